"""Dealing rows into parts of given shares, without parting rows that belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Each array has a value for every table row."""

    random: np.random.Generator
    together: Index | None = None  # Rows that share a label go to one part.
    strata: Index | None = None  # Each part gets its share of every stratum.
    times: Floats | None = None  # Parts follow one another in time, and nothing is shuffled.
    noun: str = "row"  # What is dealt, for messages.

    def deal(
        self, rows: Index, shares: Sequence[float], purpose: str, spare: int = 1
    ) -> tuple[Index, ...]:
        """Parts in row order. Only a share of zero gives an empty part. The first part gets
        enough to be dealt `spare` ways again, if there is enough."""
        lined_up, bounds = self.line_up(rows)
        needed = np.count_nonzero(shares)
        if len(bounds) - 1 < needed:
            raise InputError(
                f"There {'is' if len(bounds) == 2 else 'are'} only "
                f"{counted(len(bounds) - 1, self.noun)} for {purpose}, and {needed} are needed. "
                "Use more data, fewer folds or a smaller test share."
            )
        return tuple(np.sort(part) for part in np.split(lined_up, _cuts(bounds, shares, spare)))

    def line_up(self, rows: Index) -> tuple[Index, Index]:
        """The rows in dealing order, and the places where that line may be cut."""
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
            return rows, _changes(self.times[rows])
        if self.together is None:
            rows = self.random.permutation(rows)
            if self.strata is not None:
                rows = rows[_interleaved(self.strata[rows], np.ones(len(rows), dtype=np.intp))]
            return rows, np.arange(len(rows) + 1)
        _, first, unit, sizes = np.unique(
            self.together[rows], return_index=True, return_inverse=True, return_counts=True
        )
        order = self.random.permutation(len(sizes))
        if self.strata is not None:
            order = order[_interleaved(self.strata[rows[first[order]]], sizes[order])]
        place = np.argsort(order)[unit]
        return rows[np.argsort(place, kind="stable")], np.append(0, np.cumsum(sizes[order]))


def _changes(values: Floats) -> Index:
    edges = np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1, [len(values)]])
    return np.unique(edges)


def _interleaved(strata: Index, sizes: Index) -> Index:
    """An order in which every stretch holds the strata in their overall proportions."""
    position = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = strata == stratum
        reached = np.cumsum(sizes[members])
        position[members] = (reached - sizes[members] / 2) / reached[-1]
    return np.argsort(position, kind="stable")


def _cuts(bounds: Index, shares: Sequence[float], spare: int) -> list[int]:
    """The allowed cuts nearest to the shares that leave no wanted part empty."""
    ideals = np.cumsum(shares)[:-1] / sum(shares) * bounds[-1]
    cuts, at, last = [], 0, len(bounds) - 1
    for part, ideal in enumerate(ideals):
        if shares[part]:
            above = min(int(np.searchsorted(bounds, np.intp(np.ceil(ideal)))), last)
            nearest = above - int(ideal - bounds[above - 1] < bounds[above] - ideal)
            at = min(max(nearest, at + 1, spare), last - int(np.count_nonzero(shares[part + 1 :])))
        cuts.append(int(bounds[at]))
    return cuts
