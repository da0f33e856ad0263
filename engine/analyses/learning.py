"""The learning curve: errors against training rows, and whether more rows would help."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from engine import policy
from engine.analyses.forecast import EXACT, CurveKind, Forecast, forecast
from engine.analyses.grid import REDRAW_SECONDS, Scorer
from engine.analyses.series import BAND_LABEL, Series, across_fits
from engine.analyses.subsets import Subsets
from engine.data.sets import SetName
from engine.models.family import Point
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, Progress

ERRATIC = 0.5  # The band's width against the error.
STEEPEST = 2.5  # An error that rises faster than this power, as rows are taken away, explodes.


@dataclass(frozen=True, eq=False)
class Learning:
    sizes: Index  # Training rows; the mean, where fits differ.
    errors: Mapping[SetName, Series]
    band: str
    scored: SetName  # The held-out set that the marks and forecasts are for.
    erratic_until: int | None = None  # Up to this size the error depends on which rows were drawn.
    level_from: int | None = None  # From this size on, more rows change little.
    forecasts: tuple[Forecast, ...] = ()  # At 2 and 10 times the rows; none if it cannot be told.
    finished: bool = False  # Until then it has no marks or forecasts.

    @property
    def fits_exactly(self) -> bool:
        train, held = (self.errors[name].mean[-1] for name in ("train", self.scored))
        return bool(train < 2 * EXACT * held)

    @property
    def fragile(self) -> bool:
        """Whether the error explodes with a few rows less, though with all of them it is low."""
        train, held = (self.errors[name].mean for name in ("train", self.scored))
        shares = self.sizes / self.sizes[-1]
        exploded = held * shares**STEEPEST > held[-1]
        return bool(held[-1] < 1.5 * train[-1] and exploded[(shares > 0.2) & (shares < 0.8)].any())

    def gain(self, ahead: Forecast) -> float:
        """The share of today's held-out error that the forecast takes away."""
        now = float(self.errors[self.scored].mean[-1])
        return 1 - ahead.error / now if now else 0.0


def learning_curve(
    scorer: Scorer, subsets: Subsets, point: Point, kind: CurveKind
) -> Job[Learning]:
    plan, sizes = scorer.plan, subsets.sizes
    yield Progress(text="Tracing the learning curve")
    # The curve ends at the very numbers that the other curves show.
    whole = (yield from scorer.score((), [point])).known[point]
    levels = subsets.fits[:-1] if len(plan.fits) == 1 else subsets.fits
    fits = [fit for level in levels for fit in level]
    errors = np.full((len(sizes), len(subsets.fits[0]), len(plan.sets)), np.nan)
    done = np.zeros(errors.shape[:2], dtype=bool)
    if len(plan.fits) == 1:
        errors[-1], done[-1] = whole[0], True

    def so_far() -> Learning:
        series = across_fits(errors.swapaxes(0, 1), done.T[:, :, None])
        stacked = np.stack([series.mean, series.low, series.high])
        if plan.scheme != "loo":
            stacked[:, -1] = whole
        band = BAND_LABEL if len(plan.fits) > 1 else "middle 80% of subsets"
        by_set = {name: Series(*stacked[:, :, at]) for at, name in enumerate(plan.sets)}
        return Learning(sizes.round().astype(np.intp), by_set, band, plan.like_training)

    next_redraw = monotonic() + REDRAW_SECONDS
    for chunk in scorer.learner.errors(fits, [point], plan.sets, scorer.metric) if fits else ():
        if isinstance(chunk, Progress):
            yield chunk
            continue
        cells = np.unravel_index(chunk.fits, done.shape)
        errors[cells], done[cells] = chunk.values[:, 0], True
        if monotonic() < next_redraw:
            yield BUSY
            continue
        next_redraw = monotonic() + REDRAW_SECONDS
        yield Progress(float(done.mean()), partial=so_far())
    return _with_forecasts(so_far(), errors, kind)


def _with_forecasts(curve: Learning, errors: Floats, kind: CurveKind) -> Learning:
    held = curve.errors[curve.scored]
    sizes = curve.sizes.astype(float)
    ahead = forecast(sizes, errors[:, :, 0], errors[:, :, 1], float(held.mean[-1]), kind)
    curve = replace(curve, forecasts=ahead, erratic_until=_erratic_until(curve.sizes, held))
    if (
        ahead
        and curve.gain(ahead[0]) < policy.LEVEL_SHARE
        and curve.gain(ahead[-1]) < 2 * policy.LEVEL_SHARE
    ):
        apart = ~(np.abs(held.mean - held.mean[-1]) <= policy.LEVEL_SHARE * held.mean[-1])
        level = int(np.flatnonzero(apart).max(initial=-1)) + 1
        curve = replace(curve, level_from=int(curve.sizes[level]))
    return replace(curve, finished=True)


def _erratic_until(sizes: Index, held: Series) -> int | None:
    with np.errstate(invalid="ignore"):
        width = held.high - held.low
        # A small held-out set widens the band at every size, which more training rows cannot cure.
        usual = min(2 * width[-1], 3 * held.low[-1]) if held.low[-1] else 2 * width[-1]
        steady = (width <= np.maximum(ERRATIC * held.mean, usual)) & (held.mean <= 1.5 * held.high)
    steady |= width == 0
    return None if steady.all() else int(sizes[~steady][-1])
