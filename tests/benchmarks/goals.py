"""What the benchmarks of the diagnosis share: a figure beside its goal, and its row."""

from dataclasses import dataclass

import numpy as np

from tests.benchmarks.timing import Row

# The share of the error that a change must take away on fresh rows for a fault to be beyond
# dispute. The verdict's own threshold is a tenth.
CLEAR_GAIN = 0.13


@dataclass(frozen=True)
class Figure:
    name: str
    share: float
    cases: int
    goal: float | None = None  # None for a figure that only explains the others.
    at_most: bool = False

    @property
    def met(self):
        return self.share <= self.goal if self.at_most else self.share >= self.goal


class GoalRow(Row):
    """A share beside its goal, where other benchmarks have two times."""

    @property
    def ratio(self):
        return self.ours / self.theirs if self.theirs else 1 + self.ours


def share_of(name, hits, goal=None, at_most=False):
    hits = list(hits)
    return Figure(name, float(np.mean(hits)) if hits else np.nan, len(hits), goal, at_most)


def miss_of(name, pairs, quantile, goal=None):
    """A quantile of |found / true − 1|. Finding nothing is an infinite miss."""
    misses = [np.inf if found is None else abs(found / true - 1) for found, true in pairs]
    share = float(np.quantile(misses, quantile, method="nearest")) if misses else np.nan
    return Figure(name, share, len(misses), goal, True)


def goal_rows(figures):
    """A row for each figure, given lists of them by the name of the cases that they count."""
    for group, measured in figures.items():
        for each in measured:
            goal = None if each.goal is None else 100 * each.goal
            name, note = f"{each.name} ({group})", f"{each.cases} cases"
            yield GoalRow(name, "its goal", 100 * each.share, goal, 1, each.at_most, "%", note)
