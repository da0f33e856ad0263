"""Remedies read off the curves. Each gain is a share of the selected model's validation error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.grid import Grid, line, named_point
from engine.analyses.intervals import Bootstrap
from engine.analyses.iterations import Iterations, still_falling
from engine.analyses.learning import Learning
from engine.analyses.losses import RowLosses
from engine.data.sets import SetName
from engine.diagnosis.result import Advice
from engine.models.family import Axis, Point
from engine.runtime.reasons import Reason
from engine.study.settings import Changes


@dataclass(frozen=True, eq=False)
class Incumbent:
    """The selected model's validation losses, which a remedy must beat."""

    losses: RowLosses
    bootstrap: Bootstrap
    negligible: float  # An error difference too small to matter.

    def gain(self, error: float) -> float:
        saved = self.losses.error - error
        return saved / self.losses.error if saved > self.negligible else 0.0

    def clearly_beaten_by(self, other: RowLosses) -> bool:
        own, theirs = map(self.bootstrap.resampled, (self.losses, other))
        return own.minus(theirs).least > 0

    def remedy(
        self, kind: str, action: Reason, error: float, changes: Changes, sure: bool
    ) -> Iterator[Advice]:
        gain = self.gain(error)
        if gain >= (policy.LEAST_SURE_GAIN if sure else policy.MATERIAL_SHARE):
            reason = Reason("measured", action=action, error=error, gain=gain)
            yield Advice(kind, reason, gain, changes, sure)


def _move(axes: Sequence[Axis], start: Point, end: Point) -> Reason:
    return Reason("move", steps=tuple(zip(axes, start, end, strict=True)))


def settings(
    incumbent: Incumbent, curves: Grid, point: Point, tuned: Point, losses: RowLosses
) -> Iterator[Advice]:
    """The tuned point, whose validation `losses` are given, and each axis's best move."""
    axes, targets = curves.axes, {tuned: losses.error}
    lines = [line(axes, along, point) for along in range(len(axes))]
    for along, points in enumerate(lines):
        best = curves.best(points)
        if best is None or best == point:
            continue
        # The tuned point is the simplest that is as good, so going past it gains only by luck.
        passed = [each[0] for each in points[points.index(point) + 1 : points.index(best)]]
        if along or tuned[0] not in passed:
            targets.setdefault(best, curves.error(best, "val"))
    alike = [error for each, error in targets.items() if each != tuned and each[0] == tuned[0]]
    if min(alike, default=np.inf) <= (1 + policy.EQUAL_ERROR_SHARE) * losses.error:
        del targets[tuned]  # Changing one hyperparameter does as well as changing two.
    tuned_is_sure = incumbent.clearly_beaten_by(losses)
    sure_gain = incumbent.gain(losses.error) * policy.SURE_SHARE_OF_TUNED_GAIN
    towards_complex = [points[-1][along] - points[0][along] for along, points in enumerate(lines)]
    for target, error in targets.items():
        action, changes = _move(axes, point, target), {"point": named_point(axes, target)}
        sure = tuned_is_sure and incumbent.gain(error) >= sure_gain
        adds_complexity = bool((np.subtract(target, point) * towards_complex >= 0).all())
        for remedy in incumbent.remedy("setting", action, error, changes, sure):
            yield replace(remedy, adds_complexity=adds_complexity)


def beyond_the_grid(curves: Grid, point: Point) -> Iterator[Advice]:
    """A step past the grid, if the most complex point is selected and the curve still falls."""
    *others, last = line(curves.axes, 0, point)
    axis = curves.axes[0]
    if last != point or not others:
        return
    step = point[0] - others[-1][0]
    further = point[0] ** 2 / others[-1][0] if axis.log else point[0] + np.sign(step)
    further = float(np.clip(round(further) if axis.whole else further, axis.low, axis.high))
    best_simpler = min(curves.error(each, "val") for each in others)
    falling = curves.error(point, "val") < (1 - policy.LEVEL_SHARE) * best_simpler
    if falling and further != point[0]:
        target = (further, *point[1:])
        reason = Reason("past_the_grid", action=_move(curves.axes, point, target))
        changes = {"point": named_point(curves.axes, target)}
        yield Advice("setting", reason, None, changes, sure=False, adds_complexity=True)


def training(
    incumbent: Incumbent, curve: Iterations, stop_at: int | None, solved_outright: bool
) -> Iterator[Advice]:
    last = int(curve.steps[-1])
    if curve.diverged_at is not None:
        if curve.learning_rate and (stop_at or not solved_outright):
            rate = curve.learning_rate / 10
            yield Advice(
                "learning_rate", Reason("diverges", rate=rate), None, {"learning_rate": rate}
            )
        return
    step = curve.best_step
    if step is None or step == stop_at:
        return
    error = curve.error("val", step)
    sure = incumbent.gain(error) >= policy.SURE_STOPPING_GAIN
    if stop_at is not None and step > stop_at:
        action = Reason("train_to", step=step)
        yield from incumbent.remedy("train_longer", action, error, curve.changes, sure)
    elif step < last or solved_outright:
        action = Reason("stop_at", step=step)
        yield from incumbent.remedy("stop_early", action, error, curve.changes, sure)
    if stop_at is None and not solved_outright and still_falling(curve):
        reason = Reason("still_falling_to", step=3 * last)
        yield Advice("train_longer", reason, None, {"epochs": min(3 * last, 10**6)}, sure=False)


def more_rows(incumbent: Incumbent, learning: Learning) -> Iterator[Advice]:
    if learning.fits_exactly and not learning.forecasts:
        yield Advice("more_rows", Reason("more_terms_than_rows"), sure=False)
    if not learning.forecasts or learning.level_from is not None:
        return
    val = incumbent.losses.error
    # Under a mismatch the forecast is for only a part of the validation error.
    part = min(learning.current / val, 1) if val else 0
    twice, tenfold = (part * learning.gain(each) for each in learning.forecasts)
    if tenfold >= policy.LEVEL_SHARE:
        reason = Reason("more_rows", twice=twice, tenfold=tenfold)
        yield Advice("more_rows", reason, twice, sure=tenfold * val > incumbent.negligible)


def tenfold_share(learning: Learning, negligible: float) -> float:
    """The error at ten times the rows as a share of the current one; 1 unless even the upper end of
    the forecast is a gain."""
    if not learning.forecasts:
        return 1.0
    ahead, now = learning.forecasts[-1], learning.current
    clear = now - ahead.high > max(policy.LEVEL_SHARE * now, negligible)
    return 1 - learning.gain(ahead) if clear else 1.0


def simpler_share(
    curves: Grid, point: Point, iterations: Iterations | None, name: SetName
) -> float:
    """The lowest error of a simpler setting or an early stop, as a share of the selected one's."""
    now = curves.error(point, name)
    errors = [now]
    for along in range(len(curves.axes)):
        points = line(curves.axes, along, point)
        errors += [curves.error(each, name) for each in points[: points.index(point)]]
    if iterations is not None and iterations.best_step not in (None, iterations.steps[-1]):
        errors.append(iterations.error(name, iterations.best_step or 1))
    return float(np.nanmin(errors) / now) if now else 1.0
