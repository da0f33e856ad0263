"""Logistic regression on the polynomial's terms, behind the `Learner` protocol.

Workers solve one fit and degree at a time, for all λ. The solutions are cached here, so predicting
at a point of the grid fits nothing.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import Errors, History, Point, Predictions, Stream
from engine.models.polynomial.logistic_models import LogisticModel, LogisticPath, LogisticTrainer
from engine.models.streams import FitResults, collect, flat_map, group_points, model_error, run_fits
from engine.runtime.arrays import Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit
from engine.study.schema import Fitting

CACHE_BYTES = 64 * 2**20
SOLUTION_BYTES = 1000  # The overhead of one cached model, besides its weights.
MOST_STEPS = 100
# The default descent makes this many passes, or fewer where they would visit more rows than this.
PASSES, BATCHED_PASSES, ROW_VISITS = 1000, 100, 30_000_000
NOT_CONVERGED = "The weights did not settle. Raise λ, or lower the learning rate."

_Key = tuple[bytes, Point]  # A digest of the training rows, and a point.


class LogisticLearner:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self.data = data
        self.nbytes = 0
        self._trainer = LogisticTrainer(data, fitting, seed)
        self._cache: dict[_Key, tuple[LogisticPath, int]] = {}  # A path, and a position on it.

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        score = partial(LogisticPath.errors, sets=sets, metric=metric)
        results = self._evaluate(fits, points, score)
        return flat_map(results, lambda done: done.errors(sets))

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        results = self._evaluate(fits, points, partial(LogisticPath.predictions, sets=sets))
        return flat_map(results, lambda done: done.predictions(self.data, fits, sets))

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        fitting = self._trainer.fitting
        usual = BATCHED_PASSES if fitting.batch_size else PASSES
        epochs = fitting.epochs or max(30, min(usual, ROW_VISITS // fits[0].size("train")))
        even, widening = np.linspace(1, epochs, MOST_STEPS), np.geomspace(1, epochs, MOST_STEPS)
        steps = np.unique((even if epochs <= MOST_STEPS else widening).round().astype(np.intp))
        work = partial(self._trainer.history, sets, metric, steps.tolist())
        results = run_fits(work, fits, [point], [(range(len(fits)), [0])])
        return flat_map(results, lambda done: done.histories(steps, sets))

    def model(self, rows: Index, point: Point) -> Job[LogisticModel]:
        (done,) = yield from collect(self._paths([Fit({"train": (rows,)})], [point]))
        path, failure = done.answers[0]
        if failure := failure or _failure(path):
            raise model_error(failure)
        return LogisticModel(path)

    def _evaluate(
        self, fits: Sequence[Fit], points: Sequence[Point], evaluate: Callable[..., Job[Any]]
    ) -> Stream[FitResults]:
        """The value of `evaluate(path, data, fit)` for each fit and degree."""

        def evaluated(done: FitResults) -> Stream[FitResults]:
            if (path := done.answers[0][0]) is not None:
                value = yield from evaluate(path, self.data, fits[done.fits[0]])
                done = replace(done, answers=[(value, _failure(path))])
            yield done

        return flat_map(self._paths(fits, points), evaluated)

    def _paths(self, fits: Sequence[Fit], points: Sequence[Point]) -> Stream[FitResults]:
        """A path for one fit and degree at a time, from the cache or else from a worker."""
        by_degree = group_points(points, lambda point: point[0])
        digests, unsolved = [], []
        for at, fit in enumerate(fits):
            digests.append(digest := hashlib.sha256(fit.rows("train").tobytes()).digest())
            for group in by_degree:
                cached = {each: self._cache.get((digest, points[each])) for each in group}
                hits = {each: found for each, found in cached.items() if found}
                if misses := [each for each in group if each not in hits]:
                    unsolved.append(([at], misses))
                if hits:
                    yield FitResults([at], np.array(list(hits)), [(_joined(*hits.values()), "")])
            yield BUSY

        def remember(done: FitResults) -> Iterator[FitResults]:
            path = done.answers[0][0]
            # The grid comes first and is what is asked for again, so a full cache evicts nothing.
            if path is not None and self.nbytes < CACHE_BYTES:
                for position, each in enumerate(done.points):
                    self._cache[digests[done.fits[0]], points[each]] = path, position
                self.nbytes += path.weights.nbytes + 2 * path.design.term_mean.nbytes
                self.nbytes += SOLUTION_BYTES * len(done.points)
            yield done

        if unsolved:
            yield from flat_map(run_fits(self._trainer.path, fits, points, unsolved), remember)


def _joined(*models: tuple[LogisticPath, int]) -> LogisticPath:
    """One path of these cached models, which share a design."""
    return replace(models[0][0], weights=np.array([path.weights[at] for path, at in models]))


def _failure(path: LogisticPath) -> str:
    return "" if np.isfinite(path.weights).all() else NOT_CONVERGED
