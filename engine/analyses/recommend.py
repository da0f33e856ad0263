"""The recommended point: the simplest that is as good as the best, as far as the rows can tell."""

from collections.abc import Sequence

from engine.analyses.grid import Grid, Scorer, line, start_of
from engine.analyses.losses import LossAccumulator, Losses, standard_error
from engine.data.sets import SetName
from engine.models.family import Point
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress

ROUNDING = 1e-14  # Against the simplest model's error; smaller differences are no differences.
BLUNTED = 0.05  # A point this far above the best error on training-validation rows is too blunt.


def held_out_losses(
    scorer: Scorer, points: Sequence[Point], sets: Sequence[SetName]
) -> Job[list[Losses]]:
    fits = scorer.plan.fits
    tallies = [LossAccumulator(scorer.learner.data, scorer.metric, scorer.plan) for _ in points]
    for chunk in scorer.learner.predictions(fits, points, sets):
        if isinstance(chunk, Progress):
            yield chunk
            continue
        fit = fits[chunk.fit]
        for name in sets:
            for at, predicted in zip(chunk.points, chunk.values[name], strict=True):
                tallies[at].add(fit, name, predicted)
        yield BUSY
    return [tally.losses() for tally in tallies]


def best_by_complexity(grid: Grid, name: SetName) -> list[Point]:
    """For each value of the first axis that could be fitted, its best point."""
    steps = line(grid.axes, 0, start_of(grid.axes))
    lines = (line(grid.axes, 1, step) if len(step) > 1 else [step] for step in steps)
    found = (grid.best(points, name) for points in lines)
    return [point for point in found if point is not None]


def recommend(scorer: Scorer, grid: Grid) -> Job[Point]:
    """By the validation rows. Deployment rows that differ, though, favour a model too blunt to
    notice, and the mismatch would pass for bias. Then the training-validation rows choose."""
    point = yield from simplest_as_good(scorer, grid, "val")
    if scorer.plan.deployed:
        name = scorer.plan.like_training
        best = grid.best(name=name) or point
        if grid.error(point, name) > (1 + BLUNTED) * grid.error(best, name):
            return (yield from simplest_as_good(scorer, grid, name))
    return point


def simplest_as_good(scorer: Scorer, grid: Grid, name: SetName) -> Job[Point]:
    """The one-standard-error rule, on the paired per-row difference."""
    candidates = best_by_complexity(grid, name)
    best = grid.best(candidates, name)
    if best is None:
        reason = next(iter(grid.failures.values()), "")
        raise InputError(f"No model could be fitted. {reason} Try another model or other settings.")
    simpler = candidates[: candidates.index(best)]
    if not simpler:
        return best
    yield Progress(text="Choosing the recommended point")
    found = yield from held_out_losses(scorer, [*simpler, best], (name,))
    *others, least = (losses[name] for losses in found)
    rounding = ROUNDING * grid.error(simpler[0], name)
    for point, losses in zip(simpler, others, strict=True):
        margin = standard_error(losses.loss - least.loss, least, scorer.plan.units)
        if losses.error - least.error <= margin + rounding:
            return point
    return best
