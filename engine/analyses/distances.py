"""How far apart two samples of one column lie, and whether chance could explain it."""

import math
from dataclasses import dataclass

import numpy as np

from engine.data.statistics import rows_below
from engine.runtime.arrays import Floats, Index

FEWEST_EXPECTED = 3  # Rarer levels are pooled, or the χ² law would not hold.


@dataclass(frozen=True)
class Difference:
    distance: float  # The most by which the two shares of any range, or set of levels, differ.
    chance: float  # Of a difference this large between samples of one population.
    inflation: float  # How many rows count as one independent row.


def sample_rows(rows: Index, most: int) -> Index:
    """Always the same sample, in order. It is random, since every n-th row can follow a season."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def compare_numbers(values: tuple[Floats, Floats], units: tuple[Index, Index]) -> Difference:
    """Kolmogorov–Smirnov's test for a move and Kuiper's for a change of spread.
    A missing cell counts as a value above all others."""
    ordered = [np.sort(side) for side in values]
    pooled = np.sort(np.concatenate(ordered))
    first, second = (np.searchsorted(side, pooled, "right") / len(side) for side in ordered)
    above, below = float((first - second).max()), float((second - first).max())
    size, inflation = _size(values, units)
    moved, spread = size * max(above, below) ** 2, max(1.0, size * (above + below) ** 2)
    chance = min(2 * math.exp(-2 * moved), 2 * (4 * spread - 1) * math.exp(-2 * spread))
    return Difference(above + below, min(1.0, 2 * chance), inflation)


def compare_levels(values: tuple[Floats, Floats], units: tuple[Index, Index]) -> Difference:
    """Pearson's χ² test. A missing cell is a level of its own."""
    from scipy.special import chdtrc

    _, codes, totals = np.unique(np.concatenate(values), return_inverse=True, return_counts=True)
    common = totals * min(map(len, values)) / len(codes) >= FEWEST_EXPECTED
    _, codes = np.unique(np.where(common[codes], codes, -1), return_inverse=True)
    pooled = np.bincount(codes) / len(codes)
    sides = np.split(codes, [len(values[0])])
    first, second = (np.bincount(side, minlength=len(pooled)) / len(side) for side in sides)
    size, inflation = _size(values, units)
    statistic = size * (np.square(first - second) / pooled).sum()
    chance = float(chdtrc(max(1, len(pooled) - 1), statistic))
    return Difference(float(np.abs(first - second).sum() / 2), chance, inflation)


def _size(values: tuple[Floats, Floats], units: tuple[Index, Index]) -> tuple[float, float]:
    """The two samples' joint size in independent rows, and how many rows count as one."""
    plain = sum(1 / len(side) for side in values)
    clustered = sum(_inflation(*pair) / len(pair[0]) for pair in zip(values, units, strict=True))
    return 1 / clustered, clustered / plain


def _inflation(values: Floats, units: Index) -> float:
    """Rows of one group or stretch of time are alike, so they say less than their number."""
    distinct, labels = np.unique(units, return_inverse=True)
    if not 1 < len(distinct) < len(values):
        return 1.0
    ranks = rows_below(values).astype(float)
    ranks -= ranks.mean()
    if not ranks.any():
        return 1.0
    ratio = np.square(np.bincount(labels, ranks)).sum() / (ranks @ ranks)
    return max(1.0, float(ratio) * len(distinct) / (len(distinct) - 1))
