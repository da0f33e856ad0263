"""A method's work on whole fits: encode, train, predict and score. It runs in the workers."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.data.metrics import Metric, class_shares
from engine.data.sets import SetName
from engine.models.design.encoding import moments
from engine.models.family import Point, Term
from engine.models.method import IterativeMethod, Method, Predictor
from engine.runtime.arrays import Floats, Index
from engine.splits.plan import Fit

Bytes = NDArray[np.uint8]


class TargetEncoder:
    """Converts between the target's own values and those that a method is trained on."""

    def __init__(self, method: Method, y: Floats) -> None:
        self.classes = len(method.data.classes)
        self.seen = np.unique(y if self.classes else ()).astype(np.intp)  # Training's classes.
        scaled = not self.classes and method.scales_target
        self.centre, self.scale = map(float, moments(y) if scaled else (0, 1))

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


class TrainedPath:
    """One fit's models at the points of one path, with the encodings learned from its rows."""

    def __init__(
        self, method: Method, rows: Index, points: Sequence[Point], steps: Sequence[int] = ()
    ) -> None:
        """Given `steps`, the models are those of one point after each number of iterations."""
        x, y = method.data.x[rows], method.data.y[rows]
        self.encode, self.target = method.encoder(x), TargetEncoder(method, y)
        x, y = self.encode(x), self.target.encode(y)
        if len(self.target.seen) == 1:
            self.predictor: Predictor = partial(_predict_only_class, len(steps or points))
        elif steps and isinstance(method, IterativeMethod):
            self.predictor = partial(method.stages, x, y, points[0], steps)
        else:
            self.predictor = method.train(x, y, points)

    def predict(self, x: Floats) -> Iterator[Floats]:
        if len(x):
            return map(self.target.decode, self.predictor(self.encode(x)))
        # scikit-learn refuses to predict for no rows.
        return (each[:0] for each in self.predict(np.zeros((1, x.shape[1]))))


def _predict_only_class(models: int, x: Floats) -> list[Floats]:
    return [np.ones((len(x), 1))] * models


def _predict_sets(
    method: Method, sets: Sequence[SetName], points: Sequence[Point], fit: Fit, steps: Sequence[int]
) -> Iterator[list[Floats]]:
    """Trains the fit, and yields each model's predictions for each set."""
    trained = TrainedPath(method, fit.rows("train"), points, steps)
    rows: Index = np.concatenate([fit.rows(name) for name in sets])
    cuts = np.cumsum([fit.size(name) for name in sets[:-1]], dtype=np.intp)
    return (np.split(predicted, cuts) for predicted in trained.predict(method.data.x[rows]))


def fit_errors(
    method: Method,
    sets: Sequence[SetName],
    metric: Metric,
    points: Sequence[Point],
    fit: Fit,
    steps: Sequence[int] = (),
) -> Floats:
    """The (models, sets) errors; NaN for an empty set."""
    predictions = _predict_sets(method, sets, points, fit, steps)
    y, classes = method.data.y, len(method.data.classes)
    shares = class_shares(y[fit.rows("train")], classes) if classes else None
    truths = [y[fit.rows(name)] for name in sets]
    errors = [
        float(metric.error(truth, predicted, shares)) if len(truth) else np.nan
        for by_set in predictions
        for truth, predicted in zip(truths, by_set, strict=True)
    ]
    return np.reshape(errors, (-1, len(sets)))


def fit_predictions(
    method: Method, sets: Sequence[SetName], points: Sequence[Point], fit: Fit
) -> Mapping[SetName, Floats]:
    """For each set, its predictions at each point."""
    by_set = zip(*_predict_sets(method, sets, points, fit, ()), strict=True)
    return {name: np.array(each) for name, each in zip(sets, by_set, strict=True)}


def fit_history(
    method: IterativeMethod,
    sets: Sequence[SetName],
    metric: Metric,
    steps: Sequence[int],
    points: Sequence[Point],
    fit: Fit,
) -> tuple[Floats, float | None]:
    """The (steps, sets) errors at the one point, and the learning rate."""
    return fit_errors(method, sets, metric, points, fit, steps), method.learning_rate


def stored_model(method: Method, rows: Index, point: Point) -> tuple[Bytes, list[Term]]:
    """The model as bytes, which the app can hold without importing scikit-learn, and its terms."""
    trained = TrainedPath(method, rows, [point])
    stored, target = np.frombuffer(pickle.dumps(trained, protocol=5), np.uint8), trained.target
    seen = [method.data.classes[at] for at in target.seen]
    if len(seen) == 1:
        return stored, []
    return stored, method.terms(trained.predictor, target.centre, target.scale, seen)


def stored_predictions(stored: Bytes, x: Floats) -> Floats:
    trained: TrainedPath = pickle.loads(stored.data)
    return next(trained.predict(x))
