"""The learner of every scikit-learn family. It trains a `Method` in the worker processes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models import trained
from engine.models.family import Errors, Family, History, Model, Point, Predictions, Stream, Term
from engine.models.method import IterativeMethod, Method
from engine.models.streams import FitResults, flat_map, group_points, model_error, run_fits
from engine.runtime import workers
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job
from engine.splits.plan import Fit

MOST_STEPS = 200
NOT_FINITE = "The model's predictions are not finite."


@dataclass(frozen=True, eq=False)
class StoredModel:
    stored: trained.Bytes
    terms: Sequence[Term]

    def predict(self, x: Floats) -> Job[Floats]:
        return in_worker(partial(trained.stored_predictions, self.stored, x))


def in_worker[T](call: Callable[[], T]) -> Job[T]:
    try:
        return (yield from workers.call(call))
    except workers.CallError as error:
        raise model_error(error) from error


class PooledLearner:
    def __init__(self, method: Method) -> None:
        self.method, self.data = method, method.data

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        results = self._run(partial(trained.fit_errors, self.method, sets, metric), fits, points)
        return flat_map(results, lambda done: done.errors(sets, NOT_FINITE))

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        results = self._run(partial(trained.fit_predictions, self.method, sets), fits, points)
        return flat_map(results, lambda done: done.predictions(self.data, fits, sets))

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        method = self.method
        assert isinstance(method, IterativeMethod)
        steps = np.linspace(1, method.epochs, min(method.epochs, MOST_STEPS)).round().astype(int)
        work = partial(trained.fit_history, method, sets, metric, steps.tolist())
        results = self._run(work, fits, [point])
        return flat_map(results, lambda done: done.histories(steps, sets, method.learning_rate))

    def model(self, rows: Index, point: Point) -> Job[Model]:
        call = partial(trained.stored_model, self.method, rows, point)
        return StoredModel(*(yield from in_worker(call)))

    def _run(
        self, work: Callable[..., Any], fits: Sequence[Fit], points: Sequence[Point]
    ) -> Stream[FitResults]:
        """Trains path by path, so that the first point asked for is the first to be complete."""
        rows = fits[0].size("train") if fits else 0
        paths = group_points(points, lambda point: self.method.path(point, rows))
        return run_fits(work, fits, points, [(range(len(fits)), path) for path in paths])


def family_of(method: type[Method], **fields: Any) -> Family:
    """The family that `method` trains. `fields` are the rest of `Family`'s, such as its name."""
    return Family(
        axes=lambda data, rows, fitting: method(data, fitting, seed=0).axes(rows),
        learner=lambda data, fitting, seed: PooledLearner(method(data, fitting, seed)),
        script=lambda data, fitting, seed, point: method(data, fitting, seed).script(point),
        **fields,
    )
