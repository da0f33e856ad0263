"""Standard errors from per-row losses: the one-standard-error rule that recommends a point, and
the bands on a single fit's curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.analyses.grid import Grid, Scorer, cross, line, start_of
from engine.analyses.losses import LossAccumulator, Losses, standard_error
from engine.data.sets import SetName
from engine.models.family import Point
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress

ROUNDING = 1e-14  # Differences below this share of the simplest model's error are ties.
POINTS_AT_ONCE = 8  # Each keeps a loss for every row.


def _held_out_losses(
    scorer: Scorer, points: Sequence[Point], sets: Sequence[SetName]
) -> Job[list[Losses]]:
    data, fits = scorer.learner.data, scorer.plan.fits
    accumulators = [LossAccumulator(data, scorer.metric, scorer.plan) for _ in points]
    for chunk in scorer.learner.predictions(fits, points, sets):
        if isinstance(chunk, Progress):
            yield chunk
            continue
        fit = fits[chunk.fit]
        for name in sets:
            for at, predicted in zip(chunk.points, chunk.values[name], strict=True):
                accumulators[at].add(fit, name, predicted)
        yield BUSY
    return [each.losses() for each in accumulators]


def with_row_bands(scorer: Scorer, curves: Grid, point: Point) -> Job[Grid]:
    """A single fit has no spread across fits, so its curves take their band from the rows."""
    points = [each for each in cross(curves.axes, point) if each not in curves.failures]
    known = dict(curves.known)
    for start in range(0, len(points), POINTS_AT_ONCE):
        batch = points[start : start + POINTS_AT_ONCE]
        found = yield from _held_out_losses(scorer, batch, curves.sets[1:])
        for each, losses in zip(batch, found, strict=True):
            errors = [standard_error(one.loss, one, scorer.plan.units) for one in losses.values()]
            known[each] = known[each][0] + np.outer([0, -1, 1], [0, *errors])
    return replace(curves, known=known, band="± 1 standard error of the held-out rows")


def recommend(scorer: Scorer, grid: Grid) -> Job[Point]:
    """The one-standard-error rule, on the paired per-row difference in validation loss."""
    name: SetName = "val"
    # The candidates are the best regularisation at each complexity.
    steps = line(grid.axes, 0, start_of(grid.axes)) if grid.axes else [()]
    lines = (line(grid.axes, 1, step) if len(step) > 1 else [step] for step in steps)
    candidates = [each for points in lines if (each := grid.best(points, name)) is not None]
    best = grid.best(candidates, name)
    if best is None:
        reason = next(iter(grid.failures.values()), "")
        raise InputError(f"No model could be fitted. {reason} Try another model or other settings.")
    simpler = candidates[: candidates.index(best)]
    if not simpler:
        return best
    yield Progress(text="Choosing the recommended point")
    found = yield from _held_out_losses(scorer, [*simpler, best], (name,))
    *others, least = (losses[name] for losses in found)
    rounding = ROUNDING * grid.error(simpler[0], name)
    for point, losses in zip(simpler, others, strict=True):
        margin = standard_error(losses.loss - least.loss, least, scorer.plan.units)
        if losses.error - least.error <= margin + rounding:
            return point
    return best
