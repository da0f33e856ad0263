"""The learner of every scikit-learn family. It deals fits and paths out to the workers."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models import trained
from engine.models.family import Errors, History, Learner, Model, Point, Predictions, Term
from engine.models.method import IterativeMethod, Method
from engine.runtime import workers
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, Progress
from engine.runtime.worker_process import Answer
from engine.splits.plan import Fit
from engine.study.schema import Fitting

CALL_SECONDS = 0.05  # Quick fits are sent together until they take this long.
MOST_STEPS = 200
NOT_FINITE = "The model's predictions are not finite."


@dataclass(frozen=True, eq=False)
class _Answered:
    """Some fits' answers at some points, by their positions in the request."""

    fits: range
    points: Index
    answers: Sequence[Answer]


@dataclass(frozen=True, eq=False)
class StoredModel:
    stored: trained.Bytes
    terms: Sequence[Term]

    def predict(self, x: Floats) -> Job[Floats]:
        return _explained(partial(trained.stored_predictions, self.stored, x))


def _explained(call: Callable[[], workers.T]) -> Job[workers.T]:
    try:
        return (yield from workers.call(call))
    except workers.CallError as error:
        raise InputError(f"The model failed. Try other settings. {error}") from error


@dataclass(frozen=True, eq=False)
class PooledLearner:
    method: Method

    @property
    def data(self) -> Dataset:
        return self.method.data

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Generator[Errors | Progress, None, None]:
        def package(done: _Answered) -> Iterator[Errors]:
            failed = np.full((len(done.points), len(sets)), np.nan)
            values = np.array([failed if reason else value for value, reason in done.answers])
            reason = next((reason for _, reason in done.answers if reason), "")
            if not reason and np.isnan(values).all(axis=-1).any():
                reason = NOT_FINITE
            yield Errors(np.array(done.fits), done.points, values, reason)

        work = partial(trained.fit_errors, self.method, sets, metric)
        return self._stream(work, fits, points, package)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Generator[Predictions | Progress, None, None]:
        classes = (len(self.data.classes),) if self.data.classes else ()

        def package(done: _Answered) -> Iterator[Predictions]:
            for at, (values, reason) in zip(done.fits, done.answers, strict=True):
                if reason:
                    values = {
                        name: np.full((len(done.points), fits[at].size(name), *classes), np.nan)
                        for name in sets
                    }
                yield Predictions(at, done.points, values, reason)

        work = partial(trained.fit_predictions, self.method, sets)
        return self._stream(work, fits, points, package)

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Generator[History | Progress, None, None]:
        method = self.method
        assert isinstance(method, IterativeMethod)
        steps = np.linspace(1, method.epochs, min(method.epochs, MOST_STEPS)).round().astype(int)

        def package(done: _Answered) -> Iterator[History]:
            for at, (values, reason) in zip(done.fits, done.answers, strict=True):
                if reason:
                    values = np.full((len(steps), len(sets)), np.nan)
                yield History(at, steps, values, method.learning_rate, reason)

        work = partial(trained.fit_history, method, sets, metric, steps.tolist())
        return self._stream(work, fits, [point], package)

    def model(self, rows: Index, point: Point) -> Job[Model]:
        stored, terms = yield from _explained(
            partial(trained.stored_model, self.method, rows, point)
        )
        return StoredModel(stored, terms)

    def _stream(
        self,
        work: Callable[[Sequence[Point], Fit], Any],
        fits: Sequence[Fit],
        points: Sequence[Point],
        package: Callable[[_Answered], Iterator[workers.T]],
    ) -> Generator[workers.T | Progress, None, None]:
        """Paths are trained in the order in which their first points were asked for."""
        paths: dict[Hashable, list[int]] = {}
        rows = fits[0].size("train") if fits else 0
        for at, point in enumerate(points):
            paths.setdefault(self.method.path(point, rows), []).append(at)
        sent: list[tuple[range, Index]] = []
        together = 1

        def calls() -> Iterator[Callable[[], tuple[list[Answer], float]]]:
            for path in paths.values():
                on_path = partial(work, [points[at] for at in path])
                some = range(0)
                while some := range(len(fits))[some.stop : some.stop + together]:
                    sent.append((some, np.array(path)))
                    yield partial(trained.each_fit, on_path, [fits[at] for at in some])

        with closing(workers.run(calls())) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Progress):
                    yield outcome
                    continue
                some, path = sent[outcome.position]
                if isinstance(outcome, workers.Failed):
                    answers: list[Answer] = [(None, outcome.reason)] * len(some)
                else:
                    answers, seconds = outcome.value
                    together = max(1, min(2 * together, int(CALL_SECONDS / max(seconds, 1e-4))))
                yield from package(_Answered(some, path, answers))


def learner_of(method: type[Method]) -> Callable[[Dataset, Fitting, int], Learner]:
    return lambda data, fitting, seed: PooledLearner(method(data, fitting, seed))
