"""Leave-one-out: each fit's Gram matrix is the whole pool's, less that of its held-out unit.

A unit is one row, or a group of rows that is held out together.
"""

from collections.abc import Sequence

import numpy as np

from engine.data.sets import SetName
from engine.models.design.encoding import numeric_columns
from engine.models.family import Stream
from engine.models.polynomial.downdate import downdate, worth_downdating
from engine.models.polynomial.gram import ONE
from engine.models.polynomial.normal import GramBatch, batches_of
from engine.models.polynomial.solution import RidgeFits, RidgeGrid
from engine.models.polynomial.sums import GramSums
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import LeaveOneOut


def medians_without(values: Floats, bounds: Index) -> Floats:
    """For each unit `values[bounds[i]:bounds[i + 1]]`, the median of the other known values."""
    starts, sizes = bounds[:-1], np.diff(bounds)
    unit = np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(values)
    known = ~np.isnan(values)
    others = known.sum() - np.add.reduceat(known, starts, dtype=np.intp)
    # Unit by unit, how many values of other units come before each of its own.
    before = np.argsort(unit[order], kind="stable") - (np.arange(len(values)) - starts[unit])

    def ranked(rank: Index) -> Floats:
        passed = np.add.reduceat(before <= rank[unit], starts, dtype=np.intp)
        return values[order.take(rank + passed, mode="clip")]

    return np.where(others > 0, ranked((others - 1) // 2) / 2 + ranked(others // 2) / 2, 0.0)


def _unit_grams(sums: GramSums, fits: LeaveOneOut, units: Index, fill: Floats) -> Job[Floats]:
    """The (units, width, width) Gram matrices of the units' own rows."""
    starts, stops = fits.bounds[units], fits.bounds[units + 1]
    u = np.ascontiguousarray(sums.rows(fits.pool[starts], fill).T)
    with np.errstate(over="ignore", invalid="ignore"):
        grams = u[:, :, None] * u[:, None, :]
    for at in np.flatnonzero(stops - starts > 1):
        totals = yield from sums.sum_rows(fits.pool[starts[at] : stops[at]], fill)
        grams[at] = sums.layout.to_gram(totals)
    return grams


def left_out_batches(
    sums: GramSums, fits: LeaveOneOut, positions: Index, grid: RidgeGrid, sets: Sequence[SetName]
) -> Stream[GramBatch | RidgeFits]:
    """Solutions for the fits that `downdate` can solve, and Gram matrices for the others that are
    among `positions`. Fits with the same medians share the pool's Gram matrix."""
    data = sums.summary.data
    numeric = numeric_columns(data.features)
    medians = np.zeros((len(fits), len(numeric)))
    groups = [np.arange(len(fits))]
    if len(sums.summary.incomplete):
        for column in sums.summary.incomplete:
            yield BUSY
            medians[:, column] = medians_without(data.x[fits.pool, numeric[column]], fits.bounds)
        _, group, sizes = np.unique(medians, axis=0, return_inverse=True, return_counts=True)
        groups = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
    for same_medians in groups:
        fill = sums.basis.standardised(medians[same_medians[0]])
        pool = sums.layout.to_gram((yield from sums.sum_blocks((fits.pool,), fill)))
        fixed: dict[SetName, Floats] = {}
        for name in fits.fixed.keys() & set(sets):
            totals = yield from sums.sum_blocks(fits.fixed[name], fill)
            fixed[name] = sums.layout.means(totals)[None]
        if worth_downdating(sums, fits, same_medians, grid):
            first, count = same_medians[:1], len(fits.pool)
            pool_means: dict[SetName, Floats] = {"train": pool[None] / count, **fixed}
            whole = GramBatch(first, np.array([count]), medians[first], pool_means)
            same_medians = yield from downdate(sums, whole, fits, same_medians, grid)
        for units in batches_of(np.intersect1d(same_medians, positions), sums):
            own = yield from _unit_grams(sums, fits, units, fill)
            held_rows = own[:, ONE, ONE, None, None]
            with np.errstate(all="ignore"):
                rest = len(fits.pool) - held_rows
                means: dict[SetName, Floats] = {"train": (pool - own) / rest, **fixed}
            if fits.held_out in sets:
                means[fits.held_out] = own / held_rows
            rows = len(fits.pool) - np.diff(fits.bounds)[units]
            yield GramBatch(units, rows, medians[units], means, summed=pool.diagonal() / rest[:, 0])
