"""Where a learning curve is heading.

The held-out error is taken to be `limit + excess · rows^-power`. A short, noisy curve fits many
such laws, so each is weighed by how well it fits, and the forecast is their weighted median.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats

FACTORS = (2, 10)
BAND_SHARES = (0.1, 0.5, 0.9)
FORECAST_BAND = "80% range of the forecast"
POWERS = np.geomspace(0.25, 4, 25)
REACH = 8  # Sizes below an eighth of the rows say little of what lies beyond them.
LEAST_NOISE = 0.004


@dataclass(frozen=True, eq=False)
class Forecast:
    factor: int
    rows: int
    error: float
    low: float
    high: float


def forecast(sizes: Floats, train: Floats, held: Floats, now: float) -> tuple[Forecast, ...]:
    """`train` and `held` are (sizes, fits) errors, and `now` is the error to carry forward."""
    usable = np.isfinite(held).all(axis=1) & np.isfinite(train).all(axis=1)
    usable &= (sizes >= sizes[-1] / REACH) | (np.arange(len(sizes)) >= len(sizes) - 3)
    if usable.sum() < 3 or not usable[-1] or not np.isfinite(now):
        return ()
    if now > 0:
        ratios, weights = _laws(sizes[usable] / sizes[-1], train[usable] / now, held[usable] / now)
    else:
        ratios, weights = np.zeros((len(FACTORS), 1)), np.ones(1)
    forecasts = []
    for factor, ratio in zip(FACTORS, ratios, strict=True):
        quantiles = np.quantile(ratio, BAND_SHARES, weights=weights, method="inverted_cdf")
        low, middle, high = (now * quantiles).tolist()
        forecasts.append(Forecast(factor, round(factor * sizes[-1]), middle, low, high))
    return tuple(forecasts)


def _laws(shares: Floats, train: Floats, held: Floats) -> tuple[Floats, Floats]:
    """Each law's error at each factor, against today's, and the law's weight. Today's is 1."""
    # In logarithms one exploding fit is no more than an outlier.
    logs = np.log(held + 0.2 * np.median(held, axis=1, keepdims=True) + 1e-3)
    curve = np.exp(logs.mean(axis=1)) - 0.2 * np.median(held, axis=1) - 1e-3
    curve = np.maximum(curve, 1e-3)
    falls = np.log(curve / curve[-1])
    spread = (logs - logs[-1]).std(axis=1) / np.sqrt(min(held.shape[1], 6))
    noise = np.hypot(spread, 0.15 * np.abs(falls)) + LEAST_NOISE
    limits = _limits(train.mean(axis=1), float(curve[-1]))[:, None, None]
    laws = np.log(limits + (1 - limits) * shares[:-1] ** -POWERS[:, None])
    misfit = np.log1p(np.square((laws - falls[:-1]) / noise[:-1]) / 4).sum(axis=-1)
    log_weights = -2.5 * misfit - np.square(np.log(POWERS) / 0.6) / 2
    ahead = np.array(FACTORS)[:, None, None] ** -POWERS
    ratios = limits[..., 0] + (1 - limits[..., 0]) * ahead
    return ratios.reshape(len(FACTORS), -1), np.exp(log_weights - log_weights.max()).ravel()


def _limits(train: Floats, held: float) -> Floats:
    """The limits worth weighing, as shares of today's error."""
    # A training error that rises with the rows is a floor: the two curves meet above it.
    rising = train[-1] >= 0.97 * train[0]
    floor = float(np.clip(train[-1] / held, 1e-3, 0.99)) if rising else 0.0
    return 1 - (1 - floor) * np.square(np.linspace(0, 1, 60))
