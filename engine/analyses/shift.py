"""Which columns differ between the rows that a model learns from and those it is judged on."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.analyses.distances import Difference, compare_levels, compare_numbers, sample_rows
from engine.data.dataset import Dataset
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.reading import Kind
from engine.tables.table import Column

MOST_ROWS = 20_000  # Of each side, for the distributions. Ranges come from all rows.
FALSE_ALARMS = 0.005  # For the whole table.
SMALLEST_DISTANCE = 0.1
SMALLEST_OUTSIDE = 0.02
MOST_BINS = 24
MOST_LEVELS = 12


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
    other: Literal["later", "deployment", "validation"]  # What training rows are compared with.
    outside: float  # The share of those rows outside the training range in any predicting column.

    @property
    def moved(self) -> tuple[str, ...]:
        """The names of the predicting columns that moved."""
        return tuple(each.name for each in self.columns if each.moved and not each.is_target)


def measure_shift(data: Dataset, plan: Plan) -> Job[Shift]:
    """Compares the last fit's two sides. Test rows are never among them."""
    fit = plan.few_fits[-1]
    sides = np.sort(np.append(fit.rows("train"), fit.rows("train_val"))), fit.rows("val")
    by_time = plan.times is not None and not plan.deployed
    level = FALSE_ALARMS / (len(data.features) + 1)
    anywhere = np.zeros(len(sides[1]), dtype=bool)
    found = []
    for at, feature in enumerate(data.features):
        column = Column(feature.name, feature.kind, data.x[:, at], feature.levels)
        shift, outside = _column_shift(column, sides, plan.units, level)
        found.append(shift)
        anywhere |= outside
        yield BUSY
    target = Column(data.target, "category" if data.classes else "number", data.y, data.classes)
    shift, _ = _column_shift(target, sides, plan.units, level)
    found.append(replace(shift, is_target=True))
    found.sort(key=lambda each: (not each.moved, -each.distance))
    return Shift(
        tuple(found),
        "later" if by_time else "deployment" if plan.deployed else "validation",
        float(anywhere.mean()),
    )


def _column_shift(
    column: Column, sides: tuple[Index, Index], units: Index, level: float
) -> tuple[ColumnShift, Mask]:
    by_level = column.kind in ("category", "text")
    outside = _outside(column.values[sides[0]], column.values[sides[1]], by_level)
    rows = sample_rows(sides[0], MOST_ROWS), sample_rows(sides[1], MOST_ROWS)
    values = column.values[rows[0]], column.values[rows[1]]
    compare = compare_levels if by_level else compare_numbers
    difference = compare(values, (units[rows[0]], units[rows[1]]))
    share = float(outside.mean())
    beyond_range = not by_level and _too_many_outside(outside, len(sides[0]), difference, level)
    moved = beyond_range or (difference.chance < level and difference.distance >= SMALLEST_DISTANCE)
    edges, labels, shares = _bars(column, values) if by_level else _bins(values)
    change = None
    if moved:
        change = _level_change(labels, shares) if by_level else _number_change(column, values)
    name, kind, distance, (training, other) = column.name, column.kind, difference.distance, shares
    shift = ColumnShift(name, kind, False, distance, share, edges, labels, training, other, change)
    return shift, outside


def _outside(training: Floats, other: Floats, by_level: bool) -> Mask:
    seen = training[~np.isnan(training)]
    if by_level or not len(seen):
        return ~np.isnan(other) & ~np.isin(other, np.unique(seen))
    return np.asarray((other < seen.min()) | (other > seen.max()))


def _too_many_outside(outside: Mask, training: int, difference: Difference, level: float) -> bool:
    """By chance, each of the most extreme rows is from either side in proportion to its size."""
    count = float(outside.sum()) / difference.inflation
    log_chance = count * math.log(len(outside) / (len(outside) + training)) + math.log1p(count)
    return bool(outside.mean() >= SMALLEST_OUTSIDE and log_chance < math.log(level))


Plotted = tuple[Floats, tuple[str, ...], list[Floats]]


def _bins(values: tuple[Floats, Floats]) -> Plotted:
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


def _bars(column: Column, values: tuple[Floats, Floats]) -> Plotted:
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
