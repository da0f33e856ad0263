"""Leave-one-out: each fit's sums are the pool's, less those of its unit."""

from collections.abc import Sequence

import numpy as np

from engine.data.sets import SetName
from engine.models.design.encoding import numeric_columns
from engine.models.family import Stream
from engine.models.polynomial.downdate import downdate, worth_downdating
from engine.models.polynomial.normal import Batch, batches_of
from engine.models.polynomial.packing import ONE
from engine.models.polynomial.solution import Solved, Wanted
from engine.models.polynomial.sums import Sums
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


def _unit_grams(sums: Sums, fits: LeaveOneOut, units: Index, gap: Floats) -> Job[Floats]:
    starts, stops = fits.bounds[units], fits.bounds[units + 1]
    u = np.ascontiguousarray(sums.rows(fits.pool[starts], gap).T)
    with np.errstate(over="ignore", invalid="ignore"):
        grams = u[:, :, None] * u[:, None, :]
    for at in np.flatnonzero(stops - starts > 1):
        packed = yield from sums.sum_rows(fits.pool[starts[at] : stops[at]], gap)
        grams[at] = sums.packing.unpack(packed)
    return grams


def left_out_batches(
    sums: Sums, fits: LeaveOneOut, places: Index, wanted: Wanted, sets: Sequence[SetName]
) -> Stream[Batch | Solved]:
    """The fits that follow from the pool's solution come solved. Of the others, those at
    `places` come as batches."""
    data = sums.survey.data
    numeric = numeric_columns(data.features)
    medians = np.zeros((len(fits), len(numeric)))
    groups = [np.arange(len(fits))]
    if len(sums.survey.gappy):
        for column in sums.survey.gappy:
            yield BUSY
            medians[:, column] = medians_without(data.x[fits.pool, numeric[column]], fits.bounds)
        _, group, sizes = np.unique(medians, axis=0, return_inverse=True, return_counts=True)
        groups = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
    for alike in groups:
        gap = sums.basis.standardised(medians[alike[0]])
        pool = sums.packing.unpack((yield from sums.packed((fits.pool,), gap)))
        fixed: dict[SetName, Floats] = {}
        for name in fits.fixed.keys() & set(sets):
            fixed[name] = sums.packing.means((yield from sums.packed(fits.fixed[name], gap)))[None]
        if worth_downdating(sums, fits, alike, wanted):
            whole = Batch(
                alike[:1],
                np.array([len(fits.pool)]),
                medians[alike[:1]],
                {"train": pool[None] / len(fits.pool), **fixed},
            )
            alike = yield from downdate(sums, whole, fits, alike, wanted)
        for units in batches_of(np.intersect1d(alike, places), sums):
            own = yield from _unit_grams(sums, fits, units, gap)
            held = own[:, ONE, ONE, None, None]
            with np.errstate(all="ignore"):
                rest = len(fits.pool) - held
                means: dict[SetName, Floats] = {"train": (pool - own) / rest, **fixed}
            if fits.held_out in sets:
                means[fits.held_out] = own / held
            yield Batch(
                units,
                len(fits.pool) - np.diff(fits.bounds)[units],
                medians[units],
                means,
                summed=pool.diagonal() / rest[:, 0],
            )
