"""Splitting rows into parts of given shares, by group, stratum or time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Shuffles and splits rows. Each of its arrays has a value for every row of the table."""

    random: np.random.Generator
    groups: Index | None = None  # Rows that share a label go to the same part.
    strata: Index | None = None  # Each part gets its share of every stratum.
    times: Floats | None = None  # Parts follow one another in time, and nothing is shuffled.
    noun: str = "row"  # What messages call the smallest thing that a part can get.

    def split(
        self, rows: Index, shares: Sequence[float], purpose: str, min_first: int = 1
    ) -> tuple[Index, ...]:
        """The sorted rows of each part. Only a share of zero gives an empty part. If possible,
        the first part gets `min_first` groups or more, so that it can be split into folds."""
        ordered, bounds = self.order(rows)
        needed = np.count_nonzero(shares)
        if len(bounds) - 1 < needed:
            raise InputError(
                f"There {'is' if len(bounds) == 2 else 'are'} only "
                f"{counted(len(bounds) - 1, self.noun)} for {purpose}, and {needed} are needed. "
                "Use more data, fewer folds or a smaller test share."
            )
        return tuple(
            np.sort(part) for part in np.split(ordered, _split_points(bounds, shares, min_first))
        )

    def order(self, rows: Index) -> tuple[Index, Index]:
        """The rows in random or time order, and the positions at which they may be split."""
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
            changes = np.flatnonzero(np.diff(self.times[rows])) + 1
            return rows, np.unique(np.concatenate([[0], changes, [len(rows)]]))
        if self.groups is None:
            rows = self.random.permutation(rows)
            if self.strata is not None:
                rows = rows[_stratified_order(self.strata[rows], np.ones(len(rows), dtype=np.intp))]
            return rows, np.arange(len(rows) + 1)
        _, first, group, sizes = np.unique(
            self.groups[rows], return_index=True, return_inverse=True, return_counts=True
        )
        order = self.random.permutation(len(sizes))
        if self.strata is not None:
            order = order[_stratified_order(self.strata[rows[first[order]]], sizes[order])]
        place = np.argsort(order)[group]
        return rows[np.argsort(place, kind="stable")], np.append(0, np.cumsum(sizes[order]))


def _stratified_order(strata: Index, sizes: Index) -> Index:
    """An order in which every slice holds the strata in their overall proportions."""
    position = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = strata == stratum
        cumulative = np.cumsum(sizes[members])
        position[members] = (cumulative - sizes[members] / 2) / cumulative[-1]
    return np.argsort(position, kind="stable")


def _split_points(bounds: Index, shares: Sequence[float], min_first: int) -> list[int]:
    """The `bounds` that come nearest to the shares, with no part empty unless its share is 0."""
    ideals = np.cumsum(shares)[:-1] / sum(shares) * bounds[-1]
    cuts, at, last = [], 0, len(bounds) - 1
    for part, ideal in enumerate(ideals):
        if shares[part]:
            above = min(int(np.searchsorted(bounds, np.intp(np.ceil(ideal)))), last)
            nearest = above - int(ideal - bounds[above - 1] < bounds[above] - ideal)
            at = min(
                max(nearest, at + 1, min_first), last - int(np.count_nonzero(shares[part + 1 :]))
            )
        cuts.append(int(bounds[at]))
    return cuts
