"""Where a learning curve is heading.

The held-out error is taken to be `limit + excess · rows^-power`. A short, noisy curve fits many
such power laws, so the forecast is the posterior median over a grid of limits and powers.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.runtime.arrays import Floats

# Whether the model's terms are fixed, or it grows more flexible with its rows, as neighbours do.
CurveKind = Literal["least_squares", "fixed", "flexible", "blend", "blend_of_classifiers"]

FACTORS = (2, 10)  # The forecasts are for so many times the rows.
BAND_SHARES = (0.1, 0.5, 0.9)
SIZE_RANGE = 8  # Sizes below an eighth of the rows say little of what lies beyond them.
FEWEST_SIZES = 3
EXACT = 1e-4  # A training error below this share of the held-out one is an exact fit.
EXPLODED = 0.7  # Some fits have exploded if the typical error is below this share of the mean.

# The blend's curve has only these shares of the rows, and all of them. Its fall from a third of the
# rows is taken to go on, to this power at ten times the rows. A classifier's fall is mostly the
# luck of a few rows of its rare classes, so it counts for less.
BLEND_SHARES = (1 / 9, 1 / 3)
FALL_POWERS = {"blend": 1.5, "blend_of_classifiers": 0.5}
FALL_AT_FACTORS = (0.4, 1.0)  # For each of `FACTORS`, the part of that fall, in logarithms.
FALL_BAND = (1.0, 1.8, 0.3)  # The same for the forecast itself, and for its band's two edges.

# The grid of power laws, and their priors.
POWERS = np.geomspace(0.25, 4, 25)
POWER_SPREAD = 0.6  # The prior's standard deviation for the power's logarithm, around 0.
LIMIT_STEPS = np.square(np.linspace(0, 1, 60))  # From the current error down to the floor.
HIGHEST_FLOOR = 0.99
RISING = 0.97  # A training error that keeps this share of its first value is not falling.
# For least squares, limit = training error^p · held-out error^(1 − p), with p about a half.
MEETING_POWER, MEETING_SPREAD = 0.5, 0.1
MEETING_POWERS = np.linspace(0.3, 0.7, 21)

# The likelihood of a law, in logarithms of the error.
MEDIAN_OFFSET = 0.2  # This share of the median is added first, so that a lucky fit is no outlier.
TINY_ERROR, TINY_LIMIT = 1e-3, 1e-6  # Shares of the current error; they keep logarithms finite.
INDEPENDENT_FITS = 6  # Fits share rows, so more than this do not make their mean surer.
LAW_MISFIT = 0.15  # No law is exact, so this share of each size's log error ratio counts as noise.
LEAST_NOISE = 0.004
T_DEGREES = 4  # Residuals follow Student's t with these degrees of freedom.

# Near the interpolation peak the training error is far below the held-out one, which stays high.
PEAK_RATIO_NOW, PEAK_RATIO_AT_FIRST = 2, 50
CLEAR_FALL, CLEAR_RISE = 0.8, 1.2  # Against the held-out error at the first size.


@dataclass(frozen=True, eq=False)
class Forecast:
    factor: int
    rows: int
    error: float
    low: float
    high: float


def forecast(
    sizes: Floats, train: Floats, held: Floats, now: float, kind: CurveKind
) -> tuple[Forecast, ...]:
    """`train` and `held` are (sizes, fits) errors, and `now` is the current held-out error."""
    if kind in FALL_POWERS:
        return _continued_fall(sizes, train[-1].mean(), held.mean(axis=1), now, FALL_POWERS[kind])
    usable = np.isfinite(held).all(axis=1) & np.isfinite(train).all(axis=1)
    usable &= (sizes >= sizes[-1] / SIZE_RANGE) | (
        np.arange(len(sizes)) >= len(sizes) - FEWEST_SIZES
    )
    if usable.sum() < FEWEST_SIZES or not usable[-1] or not np.isfinite(now):
        return ()
    train, held = train[usable], held[usable]
    if now <= 0:
        ratios, weights = np.zeros((len(FACTORS), 1)), np.ones(1)
    elif not (kind == "least_squares" and _near_the_peak(train, held)):
        ratios, weights = _power_laws(sizes[usable] / sizes[-1], train / now, held / now, kind)
    elif train[-1].mean() > EXACT * now:
        ratios, weights = _past_the_peak(float(train[-1].mean()) / now)
    else:
        return ()
    forecasts = []
    for factor, ratio in zip(FACTORS, ratios, strict=True):
        quantiles = np.quantile(ratio, BAND_SHARES, weights=weights, method="inverted_cdf")
        low, middle, high = (now * quantiles).tolist()
        forecasts.append(Forecast(factor, round(factor * sizes[-1]), middle, low, high))
    return tuple(forecasts)


def _continued_fall(
    sizes: Floats, train: float, held: Floats, now: float, power: float
) -> tuple[Forecast, ...]:
    """A steep fall ends sooner than it seems to: at the geometric mean of the training and the
    held-out error, where the two curves meet."""
    if len(sizes) < 2 or not np.isfinite(held[-2:]).all():
        return ()
    ratio = 1.0
    if held[-2:].all():
        ratio = min(max((held[-1] / held[-2]) ** power, (train / held[-1]) ** MEETING_POWER), 1)
    return tuple(
        Forecast(
            factor,
            round(factor * sizes[-1]),
            *(float(now * ratio ** (part * edge)) for edge in FALL_BAND),
        )
        for factor, part in zip(FACTORS, FALL_AT_FACTORS, strict=True)
    )


def _near_the_peak(train: Floats, held: Floats) -> bool:
    """Least squares is at its worst with as many rows as terms. Up to there the error is flat or
    rises, and says nothing of what follows."""
    trained, typical = np.median(train, axis=1), np.median(held, axis=1)
    falls = typical[-1] < CLEAR_FALL * typical[0] and typical.max() < CLEAR_RISE * typical[0]
    apart = trained[-1] < typical[-1] / PEAK_RATIO_NOW
    return bool(apart and trained[0] < typical[0] / PEAK_RATIO_AT_FIRST and not falls)


def _past_the_peak(train: float) -> tuple[Floats, Floats]:
    """With p terms and n rows, the training error is about limit · (1 − p/n) and the held-out one
    limit / (1 − p/n). So their ratio gives p/n; a range of powers gives the uncertainty."""
    spare = train**MEETING_POWERS
    return spare / (1 - (1 - spare) / np.array(FACTORS)[:, None]), np.ones(len(spare))


def _power_laws(
    shares: Floats, train: Floats, held: Floats, kind: CurveKind
) -> tuple[Floats, Floats]:
    """Each power law's (factors, laws) forecasts and its posterior weight. Sizes and errors are
    relative to the current ones."""
    # A geometric mean, so that one exploding fit does not dominate.
    logs = np.log(held + MEDIAN_OFFSET * np.median(held, axis=1, keepdims=True) + TINY_ERROR)
    curve = np.exp(logs.mean(axis=1)) - MEDIAN_OFFSET * np.median(held, axis=1) - TINY_ERROR
    curve = np.maximum(curve, TINY_ERROR)
    falls = np.log(curve / curve[-1])
    spread = (logs - logs[-1]).std(axis=1) / np.sqrt(min(held.shape[1], INDEPENDENT_FITS))
    noise = np.hypot(spread, LAW_MISFIT * np.abs(falls)) + LEAST_NOISE
    limits = _limits(train.mean(axis=1), float(curve[-1]), kind)[:, None, None]
    laws = np.log(limits + (1 - limits) * shares[:-1] ** -POWERS[:, None])
    misfit = np.log1p(np.square((laws - falls[:-1]) / noise[:-1]) / T_DEGREES).sum(axis=-1)
    log_weights = -(T_DEGREES + 1) / 2 * misfit - np.square(np.log(POWERS) / POWER_SPREAD) / 2
    share = float(train[-1].mean() / curve[-1])
    if kind == "least_squares" and 0 < share < 1:
        # Its two curves meet at about their geometric mean, as `_past_the_peak` explains.
        place = np.log(np.maximum(limits[..., 0], TINY_LIMIT)) / np.log(share)
        log_weights -= np.square((place - MEETING_POWER) / MEETING_SPREAD) / 2
    ahead = np.array(FACTORS)[:, None, None] ** -POWERS
    ratios = limits[..., 0] + (1 - limits[..., 0]) * ahead
    if kind == "least_squares" and curve[-1] < EXPLODED:
        # The part of the mean that is due to a few exploding fits falls faster, as rows^-2.
        ratios = curve[-1] * ratios + (1 - curve[-1]) / np.square(FACTORS)[:, None, None]
    return ratios.reshape(len(FACTORS), -1), np.exp(log_weights - log_weights.max()).ravel()


def _limits(train: Floats, held: float, kind: CurveKind) -> Floats:
    """The candidate limits, as shares of the current error."""
    # A training error that rises with the rows is a floor: the two curves meet above it.
    rising = kind != "flexible" or train[-1] >= RISING * train[0]
    floor = float(np.clip(train[-1] / held, TINY_ERROR, HIGHEST_FLOOR)) if rising else 0.0
    return 1 - (1 - floor) * LIMIT_STEPS
