"""A resampling plan: the rows of each set in each fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from engine.data.sets import Partition, SetName
from engine.runtime.arrays import NO_ROWS, Floats, Index
from engine.study.schema import Scheme

Sets = dict[SetName, Index]
Blocks = Mapping[SetName, tuple[Index, ...]]
Split = tuple[float, float, float]  # The training, validation and test shares, in percent.


@dataclass(frozen=True, eq=False)
class Fit:
    """One model's rows. Each set is a sequence of blocks of row indices.

    Fits share their blocks (the same array objects), so a solver can sum over a block once and
    reuse the sums. A block or a row may occur more than once in a resampled training set.
    """

    blocks: Blocks
    repeat: int = 0
    rough: bool = False  # One of many random refits, which may be solved less precisely.

    def rows(self, name: SetName) -> Index:
        """The set's blocks, joined in order. Predictions come in this order."""
        blocks = self.blocks.get(name, ())
        return blocks[0] if len(blocks) == 1 else np.concatenate((NO_ROWS, *blocks))

    def size(self, name: SetName) -> int:
        return sum(len(block) for block in self.blocks.get(name, ()))


@dataclass(frozen=True, eq=False)
class LeaveOneOut(Sequence[Fit]):
    """Fit i holds out `pool[bounds[i]:bounds[i + 1]]`: a row, a group or a row with its copies.

    Fits are made on demand, since storing them all would take quadratic memory.
    """

    pool: Index
    bounds: Index
    held_out: SetName
    fixed: Blocks  # The sets that are the same in every fit.

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, position: int) -> Fit: ...
    @overload
    def __getitem__(self, position: slice) -> list[Fit]: ...
    def __getitem__(self, position: int | slice) -> Fit | list[Fit]:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        position = range(len(self))[position]
        start, stop = self.bounds[position : position + 2]
        train = tuple(part for part in (self.pool[:start], self.pool[stop:]) if len(part))
        return Fit({**self.fixed, "train": train, self.held_out: (self.pool[start:stop],)})


@dataclass(frozen=True, eq=False)
class Plan(Partition):
    """All fits of a study. Each has a test set too, which is scored only at the reveal."""

    scheme: Scheme
    split: Split
    fits: Sequence[Fit]
    # The same as `fits`, except that ten folds replace leave-one-out. They serve the analyses that
    # must refit every fold: the learning and iteration curves, and the refits.
    few_fits: Sequence[Fit]
    # Rows that share a unit are not independent (a group, copies, a block of time) and are
    # resampled together. One label for each table row; labels are less than the number of rows.
    units: Index
    seed: int = 0
    times: Floats | None = None  # For each table row, where the split follows time.
    deployed: bool = False  # Validation and test rows come from deployment data.
    grouped: bool = False
    copies: int = 0  # Repeated rows that are kept with their originals.
    notes: tuple[str, ...] = ()

    @property
    def first_training_rows(self) -> Index:
        return self.few_fits[0].rows("train")

    @property
    def ties(self) -> Index | None:
        return self.units if self.grouped or self.copies or self.times is not None else None

    @property
    def sets(self) -> tuple[SetName, ...]:
        """The sets that are scored before the reveal."""
        has_train_val = self.few_fits[0].size("train_val") > 0
        return ("train", "train_val", "val") if has_train_val else ("train", "val")

    @property
    def like_training(self) -> SetName:
        """The held-out set that has the same distribution as the training rows."""
        return self.sets[1]
