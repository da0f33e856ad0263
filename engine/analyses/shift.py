"""Which columns differ between the rows that a model learns from and those it is judged on."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.data.dataset import DEPLOYED, Dataset
from engine.data.statistics import rows_below, sample_rows
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.schema import Kind
from engine.tables.table import Column

Compared = Literal["later", "deployment", "validation"]

MOST_ROWS = 20_000  # Of each side, for the distributions. Ranges come from all rows.
SIGNIFICANCE = 0.005  # For the whole table; Bonferroni-corrected for each column.
SMALLEST_DISTANCE = 0.1
SMALLEST_OUTSIDE = 0.02
MOST_BINS = 24
MOST_LEVELS = 12
FEWEST_EXPECTED = 3  # Rarer levels are pooled, or the χ² law would not hold.


@dataclass(frozen=True)
class TwoSampleTest:
    distance: float  # The most by which the two shares of any range, or set of levels, differ.
    p_value: float
    design_effect: float  # How many rows count as one independent row.


@dataclass(frozen=True, eq=False)
class ColumnShift:
    name: str
    kind: Kind
    is_target: bool
    distance: float  # From 0 (alike) to 1 (no overlap).
    outside: float  # The share of the other rows beyond the training range, or of unseen levels.
    edges: Floats  # Of the bins, for numbers and dates (in seconds); empty for categories.
    labels: tuple[str, ...]  # Of the bars, for categories; empty for numbers.
    training: Floats  # The share of the rows in each bin or bar.
    other: Floats
    change: Reason | None  # How it moved, if by more than chance and by enough to matter.

    @property
    def moved(self) -> bool:
        return self.change is not None


@dataclass(frozen=True, eq=False)
class Shift:
    columns: tuple[ColumnShift, ...]  # Those that moved come first, the furthest first.
    other: Compared  # What training rows are compared with.
    outside: float  # The share of those rows outside the training range in any predicting column.

    @property
    def moved(self) -> tuple[str, ...]:
        """The names of the predicting columns that moved."""
        return tuple(each.name for each in self.columns if each.moved and not each.is_target)


def measure_shift(data: Dataset, plan: Plan) -> Job[Shift]:
    """Compares the last fit's training rows with its validation rows."""
    fit = plan.few_fits[-1]
    sides = np.sort(np.append(fit.rows("train"), fit.rows("train_val"))), fit.rows("val")
    by_time = plan.times is not None
    alpha = SIGNIFICANCE / (len(data.features) + 1)
    anywhere = np.zeros(len(sides[1]), dtype=bool)
    found = []
    for at, feature in enumerate(data.features):
        if at == data.preparation.only_cycles or feature.name == DEPLOYED:
            continue  # These differ by design.
        column = Column(feature.name, feature.kind, data.x[:, at], feature.levels)
        shift, outside = _column_shift(column, sides, plan.units, alpha)
        found.append(shift)
        anywhere |= outside
        yield BUSY
    target = Column(data.target, "category" if data.classes else "number", data.y, data.classes)
    shift, _ = _column_shift(target, sides, plan.units, alpha)
    found.append(replace(shift, is_target=True))
    found.sort(key=lambda each: (not each.moved, -each.distance))
    other: Compared = "deployment" if plan.deployed else "later" if by_time else "validation"
    return Shift(tuple(found), other, float(anywhere.mean()))


def _column_shift(
    column: Column, sides: tuple[Index, Index], units: Index, alpha: float
) -> tuple[ColumnShift, Mask]:
    by_level = column.kind in ("category", "text")
    outside = _outside(column.values[sides[0]], column.values[sides[1]], by_level)
    rows = sample_rows(sides[0], MOST_ROWS), sample_rows(sides[1], MOST_ROWS)
    values = column.values[rows[0]], column.values[rows[1]]
    compare = compare_levels if by_level else compare_numbers
    test = compare(values, (units[rows[0]], units[rows[1]]))
    beyond_range = not by_level and _too_many_outside(outside, len(sides[0]), test, alpha)
    moved = beyond_range or (test.p_value < alpha and test.distance >= SMALLEST_DISTANCE)
    edges, labels, shares = _bars(column, values) if by_level else _bins(values)
    change = None
    if moved:
        change = _level_change(labels, shares) if by_level else _number_change(column, values)
    share = float(outside.mean())
    name, kind, distance, (training, other) = column.name, column.kind, test.distance, shares
    shift = ColumnShift(name, kind, False, distance, share, edges, labels, training, other, change)
    return shift, outside


def compare_numbers(values: tuple[Floats, Floats], units: tuple[Index, Index]) -> TwoSampleTest:
    """The Kolmogorov–Smirnov test for a change of location, and Kuiper's for one of spread.
    A missing cell counts as a value above all others."""
    ordered = [np.sort(side) for side in values]
    pooled = np.sort(np.concatenate(ordered))
    first, second = (np.searchsorted(side, pooled, "right") / len(side) for side in ordered)
    above, below = float((first - second).max()), float((second - first).max())
    size, design_effect = _effective_size(values, units)
    moved, spread = size * max(above, below) ** 2, max(1.0, size * (above + below) ** 2)
    p_value = min(2 * math.exp(-2 * moved), 2 * (4 * spread - 1) * math.exp(-2 * spread))
    return TwoSampleTest(above + below, min(1.0, 2 * p_value), design_effect)


def compare_levels(values: tuple[Floats, Floats], units: tuple[Index, Index]) -> TwoSampleTest:
    """Pearson's χ² test. A missing cell is a level of its own."""
    from scipy.special import chdtrc

    _, codes, totals = np.unique(np.concatenate(values), return_inverse=True, return_counts=True)
    common = totals * min(map(len, values)) / len(codes) >= FEWEST_EXPECTED
    _, codes = np.unique(np.where(common[codes], codes, -1), return_inverse=True)
    pooled = np.bincount(codes) / len(codes)
    sides = np.split(codes, [len(values[0])])
    first, second = (np.bincount(side, minlength=len(pooled)) / len(side) for side in sides)
    size, design_effect = _effective_size(values, units)
    statistic = size * (np.square(first - second) / pooled).sum()
    p_value = float(chdtrc(max(1, len(pooled) - 1), statistic))
    return TwoSampleTest(float(np.abs(first - second).sum() / 2), p_value, design_effect)


def _effective_size(
    values: tuple[Floats, Floats], units: tuple[Index, Index]
) -> tuple[float, float]:
    """The test's effective sample size, n₁n₂ / (n₁ + n₂) in independent rows, and design effect."""
    plain = sum(1 / len(side) for side in values)
    clustered = sum(_design_effect(v, u) / len(v) for v, u in zip(values, units, strict=True))
    return 1 / clustered, clustered / plain


def _design_effect(values: Floats, units: Index) -> float:
    """How many rows count as one, since those of a group or a stretch of time are correlated."""
    distinct, labels = np.unique(units, return_inverse=True)
    if not 1 < len(distinct) < len(values):
        return 1.0
    ranks = rows_below(values).astype(float)
    ranks -= ranks.mean()
    if not ranks.any():
        return 1.0
    ratio = np.square(np.bincount(labels, ranks)).sum() / (ranks @ ranks)
    return max(1.0, float(ratio) * len(distinct) / (len(distinct) - 1))


def _outside(training: Floats, other: Floats, by_level: bool) -> Mask:
    seen = training[~np.isnan(training)]
    if by_level or not len(seen):
        return ~np.isnan(other) & ~np.isin(other, np.unique(seen))
    return np.asarray((other < seen.min()) | (other > seen.max()))


def _too_many_outside(outside: Mask, training: int, test: TwoSampleTest, alpha: float) -> bool:
    """Without a shift, each extreme row comes from either sample in proportion to its size."""
    count = float(outside.sum()) / test.design_effect
    log_p = count * math.log(len(outside) / (len(outside) + training)) + math.log1p(count)
    return bool(outside.mean() >= SMALLEST_OUTSIDE and log_p < math.log(alpha))


Histogram = tuple[Floats, tuple[str, ...], list[Floats]]


def _bins(values: tuple[Floats, Floats]) -> Histogram:
    """The end bins also hold the far tails, so that one wild value does not flatten the rest."""
    known = [side[~np.isnan(side)] for side in values]
    distinct = np.unique(np.concatenate(known))
    if len(distinct) and np.ptp(distinct) < MOST_BINS and not (distinct % 1).any():
        edges = np.arange(distinct[0] - 0.5, distinct[-1] + 1)
    else:
        ends = [np.quantile(side, [0.005, 0.995]) for side in known if len(side)] or [np.zeros(2)]
        low, high = (np.min(ends), np.max(ends)) if np.ptp(ends) else (-0.5, 0.5)
        if not np.ptp(ends) and len(distinct):
            low, high = low + distinct[0], high + distinct[-1]
        count = int(np.clip(np.sqrt(min(map(len, values))) * 1.5, 8, MOST_BINS))
        edges = np.linspace(low, high, count + 1)
    bins = [np.searchsorted(edges[1:-1], side, "right") for side in known]
    counts = [np.bincount(side, minlength=len(edges) - 1) for side in bins]
    return edges, (), [count / len(side) for count, side in zip(counts, values, strict=True)]


def _bars(column: Column, values: tuple[Floats, Floats]) -> Histogram:
    names = (*column.levels, "(missing)")
    codes = [np.nan_to_num(side, nan=len(names) - 1).astype(np.intp) for side in values]
    shares = np.array([np.bincount(side, minlength=len(names)) / len(side) for side in codes])
    by_size = np.argsort(-shares.sum(axis=0), kind="stable")[: np.count_nonzero(shares.any(axis=0))]
    shown, rest = np.sort(by_size[:MOST_LEVELS]), by_size[MOST_LEVELS:]
    labels, bars = tuple(names[at] for at in shown), shares[:, shown]
    if len(rest):
        labels, bars = (*labels, "(others)"), np.column_stack([bars, shares[:, rest].sum(axis=1)])
    return np.empty(0), labels, list(bars)


def _level_change(labels: tuple[str, ...], shares: list[Floats]) -> Reason:
    at = int(np.argmax(shares[1] - shares[0]))
    return Reason("level_grew", level=labels[at], old=shares[0][at], new=shares[1][at])


def _number_change(column: Column, values: tuple[Floats, Floats]) -> Reason:
    """The plainest thing that changed: the missing cells, the middle or the spread."""
    gaps = [float(np.isnan(side).mean()) for side in values]
    if abs(gaps[1] - gaps[0]) >= SMALLEST_DISTANCE or 1 in gaps:
        return Reason("missing_changed", old=gaps[0], new=gaps[1])
    typed = column.spell if column.kind == "date" else float
    old, new = (np.nanquantile(side, [0.1, 0.5, 0.9]) for side in values)
    if abs(new[1] - old[1]) > abs(np.ptp(new) - np.ptp(old)) / 4:
        return Reason("median_moved", old=typed(old[1]), new=typed(new[1]))
    if (old == new).all():
        before, after = (typed(float(np.nanmean(side))) for side in values)
        return Reason("mean_moved", old=before, new=after)
    return Reason("spread_changed", old=[*map(typed, old)], new=[*map(typed, new)])
