"""A method's work on whole fits: encode, train, predict and score. It runs in the workers."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.data.metrics import Metric, class_shares
from engine.data.sets import SetName
from engine.models.design.encoding import moments
from engine.models.family import Point, Term
from engine.models.method import IterativeMethod, Method, Predictor
from engine.runtime.arrays import Floats, Index
from engine.runtime.worker_process import Answer, attempt
from engine.splits.plan import Fit

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class FitTarget:
    """Between the target's own values and those that a method sees."""

    classes: int
    seen: Index  # The classes among the training rows.
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def learn(cls, method: Method, y: Floats) -> "FitTarget":
        classes = len(method.data.classes)
        seen = np.unique(y if classes else ()).astype(np.intp)
        if classes or not method.scales_target:
            return cls(classes, seen)
        centre, scale = moments(y)
        return cls(classes, seen, float(centre), float(scale))

    def encode(self, y: Floats) -> Floats:
        if self.classes:
            return np.searchsorted(self.seen, y).astype(np.float64)
        return (y - self.centre) / self.scale

    def decode(self, predicted: Floats) -> Floats:
        if not self.classes:
            return predicted * self.scale + self.centre
        probabilities = np.zeros((len(predicted), self.classes))
        probabilities[:, self.seen] = predicted
        return probabilities


@dataclass(frozen=True, eq=False)
class Trained:
    """One fit's models at the points of one path."""

    encode: Callable[[Floats], Floats]
    target: FitTarget
    predictor: Predictor

    @classmethod
    def on(cls, method: Method, rows: Index, points: Sequence[Point]) -> "Trained":
        encode, target, x, y = _prepared(method, rows)
        if len(target.seen) == 1:
            return cls(encode, target, partial(_certain, len(points)))
        return cls(encode, target, method.train(x, y, points))

    def predict(self, x: Floats) -> Iterator[Floats]:
        if len(x):
            return map(self.target.decode, self.predictor(self.encode(x)))
        # scikit-learn refuses to predict for no rows.
        return (each[:0] for each in self.predict(np.zeros((1, x.shape[1]))))


def _prepared(
    method: Method, rows: Index
) -> tuple[Callable[[Floats], Floats], FitTarget, Floats, Floats]:
    x, y = method.data.x[rows], method.data.y[rows]
    encode, target = method.encoder(x), FitTarget.learn(method, y)
    return encode, target, encode(x), target.encode(y)


def _certain(count: int, x: Floats) -> list[Floats]:
    """The predictions of a fit that saw one class."""
    return [np.ones((len(x), 1))] * count


def _query(method: Method, fit: Fit, sets: Sequence[SetName]) -> Floats:
    """The sets' rows, one set after another."""
    rows: Index = np.concatenate([fit.rows(name) for name in sets])
    return method.data.x[rows]


def _cuts(fit: Fit, sets: Sequence[SetName]) -> Index:
    return np.cumsum([fit.size(name) for name in sets[:-1]], dtype=np.intp)


def _scored(
    method: Method, fit: Fit, sets: Sequence[SetName], metric: Metric, each: Iterable[Floats]
) -> Floats:
    """Each prediction's error on each set."""
    y, classes = method.data.y, len(method.data.classes)
    shares = class_shares(y[fit.rows("train")], classes) if classes else None
    truths = [y[fit.rows(name)] for name in sets]
    cuts = _cuts(fit, sets)
    errors = [
        float(metric.error(truth, part, shares)) if len(truth) else np.nan
        for predicted in each
        for truth, part in zip(truths, np.split(predicted, cuts), strict=True)
    ]
    return np.reshape(errors, (-1, len(sets)))


def _predicted(
    method: Method, sets: Sequence[SetName], points: Sequence[Point], fit: Fit
) -> Iterator[Floats]:
    return Trained.on(method, fit.rows("train"), points).predict(_query(method, fit, sets))


def fit_errors(
    method: Method, sets: Sequence[SetName], metric: Metric, points: Sequence[Point], fit: Fit
) -> Floats:
    """(points, sets)."""
    return _scored(method, fit, sets, metric, _predicted(method, sets, points, fit))


def fit_predictions(
    method: Method, sets: Sequence[SetName], points: Sequence[Point], fit: Fit
) -> Mapping[SetName, Floats]:
    predicted = np.array(list(_predicted(method, sets, points, fit)))
    return dict(zip(sets, np.split(predicted, _cuts(fit, sets), axis=1), strict=True))


def fit_history(
    method: IterativeMethod,
    sets: Sequence[SetName],
    metric: Metric,
    steps: Sequence[int],
    points: Sequence[Point],
    fit: Fit,
) -> Floats:
    """(steps, sets), for the one point."""
    encode, target, x, y = _prepared(method, fit.rows("train"))
    query = encode(_query(method, fit, sets))
    stages: Iterable[Floats] = _certain(len(steps), query)
    if len(target.seen) != 1:
        stages = method.stages(x, y, points[0], steps, query)
    return _scored(method, fit, sets, metric, map(target.decode, stages))


def each_fit(work: Callable[[Fit], Any], fits: Sequence[Fit]) -> tuple[list[Answer], float]:
    """An answer for each fit, and the seconds that one took."""
    start = time.perf_counter()
    answers = [attempt(partial(work, fit)) for fit in fits]
    return answers, (time.perf_counter() - start) / len(fits)


def stored_model(method: Method, rows: Index, point: Point) -> tuple[Bytes, list[Term]]:
    """The model as bytes, which the app can hold without importing scikit-learn, and its terms."""
    trained = Trained.on(method, rows, [point])
    target = trained.target
    seen = [method.data.classes[at] for at in target.seen]
    terms = (
        [] if len(seen) == 1 else method.terms(trained.predictor, target.centre, target.scale, seen)
    )
    return np.frombuffer(pickle.dumps(trained, protocol=5), dtype=np.uint8), terms


def stored_predictions(stored: Bytes, x: Floats) -> Floats:
    trained: Trained = pickle.loads(stored.data)
    return next(trained.predict(x))
