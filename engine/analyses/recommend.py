"""The recommended point: the simplest that is as good as the best, as far as the rows can tell."""

from collections.abc import Sequence

from engine.analyses.grid import Grid, Scorer, line, start_of
from engine.analyses.losses import Losses, Tally, standard_error
from engine.errors import InputError
from engine.jobs import BUSY, Job, Progress
from engine.models.family import Point
from engine.splits.plan import SetName

ROUNDING = 1e-14  # Against the simplest model's error; smaller differences are no differences.


def held_out_losses(
    scorer: Scorer, points: Sequence[Point], sets: Sequence[SetName]
) -> Job[list[Losses]]:
    fits = scorer.plan.fits
    tallies = [Tally(scorer.learner.data, scorer.metric, scorer.plan) for _ in points]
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


def best_by_complexity(grid: Grid) -> list[Point]:
    """For each value of the first axis that could be fitted, its best point."""
    steps = line(grid.axes, 0, start_of(grid.axes))
    found = (grid.best(line(grid.axes, 1, step) if len(step) > 1 else [step]) for step in steps)
    return [point for point in found if point is not None]


def recommend(scorer: Scorer, grid: Grid) -> Job[Point]:
    """The one-standard-error rule, on the paired per-row difference."""
    candidates = best_by_complexity(grid)
    best = grid.best(candidates)
    if best is None:
        reason = next(iter(grid.failures.values()), "")
        raise InputError(f"No model could be fitted. {reason} Try another model or other settings.")
    simpler = candidates[: candidates.index(best)]
    if not simpler:
        return best
    yield Progress(text="Choosing the recommended point")
    found = yield from held_out_losses(scorer, [*simpler, best], ("val",))
    *others, lowest = (losses["val"] for losses in found)
    rounding = ROUNDING * grid.error(simpler[0], "val")
    for point, losses in zip(simpler, others, strict=True):
        margin = standard_error(losses.loss - lowest.loss, lowest, scorer.plan.units)
        if losses.error - lowest.error <= margin + rounding:
            return point
    return best
