"""Per-row losses, averaged over fits. Intervals and paired differences are built on these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric, class_shares
from engine.data.sets import SetName
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit, LeaveOneOut, Plan


@dataclass(frozen=True, eq=False)
class RowLosses:
    """One set's losses. The weights add up to 1, and the weighted mean is the set's error."""

    rows: Index  # Ascending.
    loss: Floats
    weight: Floats

    @cached_property
    def error(self) -> float:
        return float(self.loss @ self.weight)


Losses = Mapping[SetName, RowLosses]


def training_shares(data: Dataset, fit: Fit) -> Floats | None:
    return class_shares(data.y[fit.rows("train")], len(data.classes)) if data.classes else None


def class_balance(data: Dataset, plan: Plan, metric: Metric) -> Floats | None:
    """Each table row's weight for the balanced error under leave-one-out, and otherwise None. A fit
    that scores one row cannot balance the classes, so the fits are weighted, by 1 on average."""
    if not isinstance(plan.fits, LeaveOneOut) or metric.name != "balanced_error":
        return None
    pool, bounds = plan.fits.pool, plan.fits.bounds
    labels = data.y[pool].astype(np.intp)
    fit = np.repeat(np.arange(len(plan.fits)), np.diff(bounds))
    holds = np.zeros((len(plan.fits), len(data.classes)))
    holds[fit, labels] = 1
    weights = holds @ (1 / np.maximum(holds.sum(axis=0), 1))
    balance = np.ones(len(data.y))
    balance[pool] = (weights / weights.mean())[fit]
    return balance


class LossAccumulator:
    """Gathers one model's losses as its fits' predictions arrive."""

    def __init__(self, data: Dataset, metric: Metric, plan: Plan | None = None) -> None:
        """Give the plan if the fits are its own and may be leave-one-out."""
        balance = None if plan is None else class_balance(data, plan, metric)
        self._balance = {} if plan is None or balance is None else {plan.like_training: balance}
        self._data = data
        self._metric = metric
        self._sums: dict[SetName, Floats] = {}
        self._single: dict[SetName, RowLosses] = {}  # One fit needs no sums for every table row.

    def add(self, fit: Fit, name: SetName, predicted: Floats) -> None:
        """`predicted` follows `fit.rows(name)`."""
        rows = fit.rows(name)
        y = self._data.y[rows]
        balanced = self._metric.name == "balanced_error"
        shares = training_shares(self._data, fit) if balanced else None
        weights = self._metric.weights(y)
        if name in self._balance:
            weights = weights * self._balance[name][rows]
        part = RowLosses(rows, self._metric.losses(y, predicted, shares), weights)
        first = name not in self._sums and name not in self._single
        if first and name not in self._balance and (rows[1:] > rows[:-1]).all():
            self._single[name] = part
            return
        if name not in self._sums:
            self._sums[name] = np.zeros((2, len(self._data.y)))
        weighted, weight = self._sums[name]
        for each in filter(None, (self._single.pop(name, None), part)):
            weighted[each.rows] += each.weight * each.loss
            weight[each.rows] += each.weight

    def losses(self) -> dict[SetName, RowLosses]:
        found = dict(self._single)
        for name, (weighted, weight) in self._sums.items():
            rows = np.flatnonzero(weight)
            shares = weight[rows]
            found[name] = RowLosses(rows, weighted[rows] / shares, shares / shares.sum())
        return found


def score_baseline(data: Dataset, plan: Plan, metric: Metric) -> Job[Losses]:
    """The held-out losses of a constant prediction, which ignores the columns."""
    accumulator = LossAccumulator(data, metric)
    for fit in plan.few_fits:
        guess = metric.best_constant(data.y[fit.rows("train")], len(data.classes))
        for name in plan.sets[1:]:
            accumulator.add(fit, name, np.broadcast_to(guess, (fit.size(name), *guess.shape)))
        yield BUSY
    return accumulator.losses()


def standard_error(values: Floats, like: RowLosses, units: Index) -> float:
    """The cluster-robust standard error of the mean of per-row values, weighted as in `like`."""
    with np.errstate(over="ignore", invalid="ignore"):
        spread = like.weight * (values - values @ like.weight)
        labels = units[like.rows]
        count = np.count_nonzero(np.bincount(labels))
        squares = np.square(np.bincount(labels, weights=spread)).sum()
    return float(np.sqrt(squares * count / max(1, count - 1)))
