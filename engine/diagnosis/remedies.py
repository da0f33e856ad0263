"""Changes that the curves suggest: those worth a trial, and those that cannot be tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine import policy
from engine.analyses.grid import Grid, line, named_point
from engine.analyses.iterations import Iterations, still_falling
from engine.data.sets import SetName
from engine.diagnosis.result import Advice
from engine.models.family import Axis, Point
from engine.runtime.reasons import Reason
from engine.study.settings import Changes


@dataclass(frozen=True, eq=False)
class Proposal:
    kind: str  # As in `Advice`.
    action: Reason
    changes: Changes


def move(axes: Sequence[Axis], start: Point, end: Point) -> Proposal:
    action = Reason("move", steps=tuple(zip(axes, start, end, strict=True)))
    return Proposal("setting", action, {"point": named_point(axes, end)})


def promising_points(curves: Grid, point: Point, tuned: Point, tuned_error: float) -> list[Point]:
    """The recommended point and each axis's best move, where they lower the validation error."""
    targets = {tuned: tuned_error}
    for along in range(len(curves.axes)):
        points = line(curves.axes, along, point)
        best = curves.best(points) or point
        # The tuned point is the simplest that is as good, so going past it gains only by luck.
        passed = [each[0] for each in points[points.index(point) + 1 : points.index(best)]]
        if along or tuned[0] not in passed:
            targets.setdefault(best, curves.error(best, "val"))
    alike = [error for each, error in targets.items() if each != tuned and each[0] == tuned[0]]
    if min(alike, default=np.inf) <= (1 + policy.EQUAL_ERROR_SHARE) * tuned_error:
        del targets[tuned]  # Changing one hyperparameter does as well as changing two.
    goal = (1 - policy.LEAST_SURE_GAIN) * curves.error(point, "val")
    return [each for each, error in targets.items() if error < goal]


def errors_either_way(curves: Grid, point: Point, name: SetName) -> tuple[float, float]:
    """The lowest errors of a simpler setting and of a more complex one, along either axis."""
    simpler, more_complex = [], []
    for along in range(len(curves.axes)):
        points = line(curves.axes, along, point)
        simpler += points[: points.index(point)]
        more_complex += points[points.index(point) + 1 :]
    found = (curves.best(points, name) for points in (simpler, more_complex))
    steadier, sharper = (np.inf if best is None else curves.error(best, name) for best in found)
    return steadier, sharper


def best_stop(curve: Iterations, stop_at: int | None, error: float) -> Proposal | None:
    """Stopping at the best step, if that lowers the selected model's validation `error`."""
    step = curve.best_step
    if step is None or step == stop_at or curve.diverged_at is not None:
        return None
    if not curve.error("val", step) < (1 - policy.LEAST_SURE_GAIN) * error:
        return None
    if stop_at is not None and step > stop_at:
        return Proposal("train_longer", Reason("train_to", step=step), curve.changes)
    return Proposal("stop_early", Reason("stop_at", step=step), curve.changes)


def beyond_the_grid(curves: Grid, point: Point) -> Iterator[Advice]:
    """A step past the grid, if the most complex point is selected and the curve still falls."""
    *others, last = line(curves.axes, 0, point) if curves.axes else [point]
    if last != point or not others:
        return
    axis, step = curves.axes[0], point[0] - others[-1][0]
    further = point[0] ** 2 / others[-1][0] if axis.log else point[0] + np.sign(step)
    further = float(np.clip(round(further) if axis.whole else further, axis.low, axis.high))
    best_simpler = min(curves.error(each, "val") for each in others)
    falling = curves.error(point, "val") < (1 - policy.LEVEL_SHARE) * best_simpler
    if falling and further != point[0]:
        onward = move(curves.axes, point, (further, *point[1:]))
        reason = Reason("past_the_grid", action=onward.action)
        yield Advice("setting", reason, None, onward.changes, sure=False)


def beyond_the_curve(
    curve: Iterations, stop_at: int | None, solved_outright: bool
) -> Iterator[Advice]:
    """A lower learning rate if training diverges, or more steps if the error still falls."""
    if curve.diverged_at is not None:
        if curve.learning_rate and (stop_at or not solved_outright):
            changes = {"learning_rate": curve.learning_rate / 10}
            reason = Reason("diverges", rate=changes["learning_rate"])
            yield Advice("learning_rate", reason, None, changes)
    elif stop_at is None and not solved_outright and still_falling(curve):
        step = min(3 * int(curve.steps[-1]), 10**6)
        reason = Reason("still_falling_to", step=step)
        yield Advice("train_longer", reason, None, {"epochs": step}, sure=False)
