"""95% intervals for errors and their differences, by a bootstrap of per-row losses.

A wildly overfitted model has a few huge losses, so mean ± 2 standard errors would include zero
for the very worst models. Percentiles of resampled means do not have that fault.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from engine import policy
from engine.analyses.losses import RowLosses
from engine.runtime.arrays import Floats, Index

NORMAL = NormalDist()
Z = NORMAL.inv_cdf(0.975)
TINY = 1e-12

# Per-row losses, or just their mean.
Score = RowLosses | float


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, if it has one."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def least(self) -> float:
        return self.value if self.low is None else self.low

    @property
    def most(self) -> float:
        return self.value if self.high is None else self.high


@dataclass(frozen=True, eq=False)
class ResampledError:
    """An error and its bootstrap draws. One that the user entered has no draws."""

    value: float
    draws: Floats | None = None

    def interval(self) -> Estimate:
        return self.minus(ResampledError(0.0))

    def minus(self, other: ResampledError, widening: float = 1.0) -> Estimate:
        value = self.value - other.value
        if self.draws is None and other.draws is None:
            return Estimate(value)
        return _with_interval(value, self._each() - other._each(), widening)

    def share_of(self, less: ResampledError, whole: ResampledError) -> Estimate:
        """This error less another, as a share of `whole`. Each draw has its own whole, so a few
        huge losses widen the interval far less than they do that of the difference."""
        value = (self.value - less.value) / whole.value if whole.value else 0.0
        if self.draws is None or not whole.value:
            return Estimate(value)
        shares = (self.draws - less._each()) / np.maximum(whole._each(), TINY * whole.value)
        return _with_interval(value, shares)

    def scaled_to(self, value: float) -> ResampledError:
        if self.draws is None or not self.value:
            return ResampledError(value, self.draws)
        return ResampledError(value, self.draws * (value / self.value))

    def _each(self) -> Floats:
        return np.full(policy.BOOTSTRAP_DRAWS, self.value) if self.draws is None else self.draws


def _with_interval(value: float, draws: Floats, widening: float = 1.0) -> Estimate:
    tail = NORMAL.cdf(-Z * widening)
    low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
    return Estimate(value, min(low, value), max(high, value))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of draws, shared by all errors, so that differences on the same rows are paired.
    Each draw gives every bucket of rows a random weight (the Bayesian bootstrap)."""

    buckets: NDArray[np.int16]  # Each table row's bucket. A group's rows share one.
    weights: Floats  # (draws, buckets)

    def resampled(self, losses: RowLosses) -> ResampledError:
        buckets, width = self.buckets[losses.rows], self.weights.shape[1]
        mass = np.bincount(buckets, losses.weight, width)
        sums = np.bincount(buckets, losses.weight * losses.loss, width)
        value, units = losses.error, 1 / float(mass @ mass)
        if not 0 < value < np.inf:
            return ResampledError(value, np.full(policy.BOOTSTRAP_DRAWS, value))
        if np.count_nonzero(mass) == 1:
            # One unit shows no spread, so its error is known only in order of magnitude.
            return ResampledError(value, value * self.weights[:, buckets[0]] ** 2)
        ratios = np.maximum(self.weights @ (sums / value) / (self.weights @ mass), 0)
        return ResampledError(value, value * ratios ** _small_sample_widening(units))


def _small_sample_widening(units: float) -> float:
    """The factor that widens an interval on few units: a series for the ratio of Student's t
    quantile to the normal one, times a correction for the bootstrap's low variance."""
    freedom = max(units - 1, 2)
    student = 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3
    return float(student * (1 + 2 / freedom) ** 0.5)


def bootstrap(units: Index, seed: int) -> Bootstrap:
    """`units` labels each table row; rows that share a label are resampled together."""
    random = np.random.default_rng([seed, 2])
    used = np.bincount(units) > 0
    count, of_unit = int(used.sum()), np.zeros(len(used), dtype=np.int16)
    of_unit[used] = random.permutation(count) % policy.BOOTSTRAP_BUCKETS
    return Bootstrap(
        of_unit[units],
        random.standard_exponential((policy.BOOTSTRAP_DRAWS, min(count, policy.BOOTSTRAP_BUCKETS))),
    )
