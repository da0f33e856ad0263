"""What a member is given to learn from, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.models.blend.columns import Table
from engine.runtime.arrays import Floats, Index, Mask

FOLDS = 4
CROSS_VALIDATED_ROWS = 3000  # Past this, one inner hold-out is precise enough.
HOLD_OUT_FOLDS = 10  # That hold-out is one of so many folds, or of more if it has enough rows.
ENOUGH_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Task:
    """The training rows, in random order, dealt into inner folds."""

    table: Table
    y: Floats  # (rows, outputs): the standardised target, or an indicator for each class.
    folds: Index
    held: int  # So many of the folds, the first ones, are held out in turn.
    seed: int

    @property
    def classify(self) -> bool:
        return bool(self.y.shape[1] > 1)

    @property
    def is_learnable(self) -> bool:
        varies = np.ptp(self.y, axis=0).any()
        return bool(varies and (self.table.numbers.size or self.table.codes.size))

    @property
    def scored(self) -> Mask:
        """The rows that get a held-out prediction."""
        return self.folds < self.held


@dataclass(frozen=True, eq=False)
class Fitted:
    held_out: Floats  # (scored rows, outputs), each from a model that was not trained on its fold.
    predict: Callable[[Table], Floats]  # It must pickle.


def deal_folds(units: Index, strata: Index, random: np.random.Generator) -> tuple[Index, int]:
    """Each row's fold, and how many folds are held out. A unit's rows share a fold, and each
    stratum is spread evenly. Only which rows share a label matters, not the labels' values."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    if len(first) == 1:
        first = unit = np.arange(len(units))
    many = len(units) > CROSS_VALIDATED_ROWS and len(first) > HOLD_OUT_FOLDS * FOLDS
    count = min(max(HOLD_OUT_FOLDS, len(units) // ENOUGH_ROWS) if many else FOLDS, len(first))
    stratum = np.bincount(unit, strata) / np.bincount(unit)
    order = np.lexsort([random.random(len(units))[first], stratum])
    return (np.argsort(order) % count)[unit], 1 if many else count
