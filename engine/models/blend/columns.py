"""The columns in the forms that the members read, by rules learned from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.statistics import linear_strength
from engine.models.design.encoding import median_of, moments
from engine.runtime.arrays import Floats, Index

MOST_COLUMNS = 200  # A table with more numbers is screened.
BEYOND_CHANCE = 3.3  # In standard errors of a correlation.
MOST_ONE_HOT = 400  # The commonest levels of all category columns together.
TAIL = 3.0  # Past so many standard deviations, a number grows only as a logarithm.
REACH = 1.0  # Trends carry on for so many more past the training rows, and then level off.
QUANTILES = np.linspace(0, 1, 65)


@dataclass(frozen=True, eq=False)
class Table:
    numbers: Floats  # Imputed, standardised and with short tails; then marks for missing cells.
    ranks: Floats  # The same columns as quantiles, from 0 to 1.
    codes: Index  # (rows, category columns), the commonest level first; -1 if unseen.
    counts: Sequence[Index]  # For each category column, its levels' training rows.

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Index) -> Table:
        return Table(self.numbers[rows], self.ranks[rows], self.codes[rows], self.counts)

    def tails(self) -> Floats:
        """What shortening the tails took off each number."""
        beyond = self.numbers - np.clip(self.numbers, -TAIL, TAIL)
        return np.asarray(np.sinh(3 * beyond) / 3 - beyond)

    def one_hot(self) -> tuple[Floats, Index]:
        """The indicators of the commonest levels, and the category column of each."""
        sizes = [len(each) for each in self.counts]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        levels = np.arange(len(owners)) - np.searchsorted(owners, owners)
        kept = np.argsort(-np.concatenate([[], *self.counts]), kind="stable")[:MOST_ONE_HOT]
        return 1.0 * (self.codes[:, owners[kept]] == levels[kept]), owners[kept]


class Columns:
    """Turns rows into a `Table`. It depends on the order of the level codes, not their values."""

    def __init__(self, x: Floats, outputs: Floats, categories: Sequence[int]) -> None:
        self.levels, self.counts = {}, []
        for at in categories:
            levels, counts = np.unique(np.nan_to_num(x[:, at], nan=-1), return_counts=True)
            if 1 < len(levels) < len(x):
                order = np.argsort(-counts, kind="stable")
                self.levels[at] = levels, np.argsort(order)
                self.counts.append(counts[order])
        self.numeric = np.setdiff1d(np.arange(x.shape[1]), categories)
        self.medians = np.array([median_of(x[:, at]) for at in self.numeric])
        gaps = np.isnan(x[:, self.numeric])
        # Columns that are missing in the same rows share one mark.
        patterns = {gaps[:, at].tobytes(): at for at in np.flatnonzero(gaps.any(axis=0))}
        self.marked = self.numeric[list(patterns.values())]
        filled = self._filled(x)
        self.kept = np.flatnonzero(np.ptp(filled, axis=0) > 0)
        filled = np.asfortranarray(filled[:, self.kept])
        # Dividing by the size first keeps the squares of huge or tiny values finite.
        sizes = np.abs(filled).max(axis=0)
        self.means, self.scales = (each * sizes for each in moments(filled / sizes))
        numbers = _short_tailed((filled - self.means) / self.scales)
        if len(self.kept) > MOST_COLUMNS:
            best = _strongest(numbers, outputs)
            self.kept, self.means, self.scales = (
                self.kept[best],
                self.means[best],
                self.scales[best],
            )
            numbers = numbers[:, best]
        self.low, self.high = numbers.min(axis=0) - REACH, numbers.max(axis=0) + REACH
        self.knots = [_mid_ranks(column) for column in numbers.T]

    def _filled(self, x: Floats) -> Floats:
        numbers = x[:, self.numeric]
        filled = np.where(np.isnan(numbers), self.medians, numbers)
        return np.hstack([filled, np.isnan(x[:, self.marked])])

    def table(self, x: Floats) -> Table:
        with np.errstate(over="ignore"):
            numbers = _short_tailed((self._filled(x)[:, self.kept] - self.means) / self.scales)
        numbers = np.ascontiguousarray(np.clip(numbers, self.low, self.high))
        ranks = np.empty_like(numbers)
        for at, knots in enumerate(self.knots):
            ranks[:, at] = np.interp(numbers[:, at], *knots)
        codes = np.empty((len(x), len(self.levels)), dtype=np.intp)
        for place, (at, (levels, renumbered)) in enumerate(self.levels.items()):
            values = np.nan_to_num(x[:, at], nan=-1)
            found = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
            codes[:, place] = np.where(levels[found] == values, renumbered[found], -1)
        return Table(numbers, ranks, codes, self.counts)


def _short_tailed(numbers: Floats) -> Floats:
    body = np.clip(numbers, -TAIL, TAIL)
    return np.asarray(body + np.arcsinh(3 * (numbers - body)) / 3)


def _strongest(numbers: Floats, outputs: Floats) -> Index:
    """The columns that correlate with an output beyond chance, as they are or folded about their
    mean. Keeping many that do so by chance would make the held-out errors look too good."""
    scaled = outputs / moments(outputs)[1] / len(outputs) ** 0.5
    scores = np.maximum(*(linear_strength(each, scaled) for each in (numbers, np.abs(numbers))))
    count = np.clip(np.count_nonzero(scores > BEYOND_CHANCE), 1, MOST_COLUMNS)
    return np.argsort(-scores, kind="stable")[:count]


def _mid_ranks(column: Floats) -> tuple[Floats, Floats]:
    """Some of the column's values, and their ranks from 0 to 1. Ties take their middle rank."""
    ordered = np.sort(column)
    knots = np.unique(ordered[np.round(QUANTILES * (len(column) - 1)).astype(np.intp)])
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
    return knots, (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1)
