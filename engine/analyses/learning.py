"""The learning curve: errors against training rows, and whether more rows would help."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.forecast import EXACT, CurveKind, Forecast, forecast
from engine.analyses.grid import Scorer
from engine.analyses.series import BAND_LABEL, Series, across_fits, record_all, series_by_set
from engine.analyses.subsets import Subsets
from engine.data.sets import SetName
from engine.models.family import Errors, Point
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job, Progress

ERRATIC = 0.5  # The curve is erratic where its band is wider than this share of the error.
STEEPEST = 2.5  # With fewer rows, an error that grows faster than rows^-2.5 has exploded.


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
        return bool(self.errors["train"].mean[-1] < 2 * EXACT * self.current)

    @property
    def fragile(self) -> bool:
        """Whether the error explodes with a few rows less, though with all of them it is low."""
        train, held = (self.errors[name].mean for name in ("train", self.scored))
        shares = self.sizes / self.sizes[-1]
        exploded = held * shares**STEEPEST > held[-1]
        return bool(held[-1] < 1.5 * train[-1] and exploded[(shares > 0.2) & (shares < 0.8)].any())

    @property
    def current(self) -> float:
        """The held-out error with all training rows."""
        return float(self.errors[self.scored].mean[-1])

    def gain(self, ahead: Forecast) -> float:
        """The share of the current held-out error that the forecast takes away."""
        return 1 - ahead.error / self.current if self.current else 0.0

    def bounded(self, noise: float) -> Learning:
        """With no forecast below the noise. The low end of a range may be, as that is uncertain."""
        floor = min(noise, self.current)
        ahead = (
            replace(each, error=max(each.error, floor), high=max(each.high, floor))
            for each in self.forecasts
        )
        return _with_level(replace(self, forecasts=tuple(ahead)))


def learning_curve(
    scorer: Scorer, subsets: Subsets, point: Point, kind: CurveKind
) -> Job[Learning]:
    plan, sizes = scorer.plan, subsets.sizes
    yield Progress(text="Tracing the learning curve")
    # The last size reuses the grid's errors, so that all curves agree there.
    whole = (yield from scorer.score((), [point])).known[point]
    levels = subsets.fits[:-1] if len(plan.fits) == 1 else subsets.fits
    fits = [fit for level in levels for fit in level]
    errors = np.full((len(sizes), len(subsets.fits[0]), len(plan.sets)), np.nan)
    done = np.zeros(errors.shape[:2], dtype=bool)
    if len(plan.fits) == 1:
        errors[-1], done[-1] = whole[0], True

    def record(chunk: Errors) -> None:
        cells = np.unravel_index(chunk.fits, done.shape)
        errors[cells], done[cells] = chunk.values[:, 0], True

    def so_far() -> Learning:
        summary = across_fits(errors.swapaxes(0, 1), done.T[:, :, None])
        if plan.scheme != "loo":
            summary[:, -1] = whole
        band = BAND_LABEL if len(plan.fits) > 1 else "middle 80% of subsets"
        by_set = series_by_set(summary, plan.sets)
        return Learning(sizes.round().astype(np.intp), by_set, band, plan.like_training)

    if fits:
        stream = scorer.learner.errors(fits, [point], plan.sets, scorer.metric)
        yield from record_all(stream, record, lambda: Progress(float(done.mean()), "", so_far()))
    return _with_forecasts(so_far(), errors, kind)


def _with_forecasts(curve: Learning, errors: Floats, kind: CurveKind) -> Learning:
    held = curve.errors[curve.scored]
    sizes = curve.sizes.astype(float)
    ahead = forecast(sizes, errors[:, :, 0], errors[:, :, 1], curve.current, kind)
    curve = replace(curve, forecasts=ahead, erratic_until=_erratic_until(curve.sizes, held))
    return _with_level(replace(curve, finished=True))


def _with_level(curve: Learning) -> Learning:
    ahead, held, slight = curve.forecasts, curve.errors[curve.scored], policy.LEVEL_SHARE
    if not (ahead and curve.gain(ahead[0]) < slight and curve.gain(ahead[-1]) < 2 * slight):
        return curve
    apart = ~(np.abs(held.mean - held.mean[-1]) <= slight * held.mean[-1])
    level = int(np.flatnonzero(apart).max(initial=-1)) + 1
    return replace(curve, level_from=int(curve.sizes[level]))


def _erratic_until(sizes: Index, held: Series) -> int | None:
    with np.errstate(invalid="ignore"):
        width = held.high - held.low
        # A small held-out set widens the band at every size, which more training rows cannot cure.
        usual = min(2 * width[-1], 3 * held.low[-1]) if held.low[-1] else 2 * width[-1]
        steady = (width <= np.maximum(ERRATIC * held.mean, usual)) & (held.mean <= 1.5 * held.high)
    steady |= width == 0
    return None if steady.all() else int(sizes[~steady][-1])
