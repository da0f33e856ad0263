"""Logistic regression on the polynomial's terms, behind the `Learner` protocol.

Workers solve one fit and degree at a time, along λ. The solutions are kept here, so predicting at
a point of the grid fits nothing.
"""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import Errors, History, Point, Predictions
from engine.models.polynomial.logistic_models import LogisticModel, Logistics, Trainer
from engine.runtime import workers
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit
from engine.study.schema import Fitting

KEPT_BYTES = 64 * 2**20
SOLUTION_BYTES = 1000  # Besides its weights.
MOST_STEPS = 100
# The default descent makes this many passes, or fewer where they would visit more rows than this.
PASSES, BATCHED_PASSES, ROW_VISITS = 1000, 100, 30_000_000
UNSETTLED = "The weights did not settle. Raise λ, or lower the learning rate."

_Key = tuple[bytes, float, float]  # The training rows' digest, the degree and λ.


@dataclass(frozen=True, eq=False)
class _Solved:
    """One fit's models at some points of one degree, by their positions in the request."""

    fit: int
    points: Index
    models: Logistics | None
    failure: str = ""


def _answer(fit: int, points: Sequence[int], models: Logistics) -> _Solved:
    failure = "" if np.isfinite(models.weights).all() else UNSETTLED
    return _Solved(fit, np.array(points), models, failure)


class LogisticLearner:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self.data = data
        self.nbytes = 0
        self._trainer = Trainer(data, fitting, seed)
        self._kept: dict[_Key, tuple[Logistics, int]] = {}  # A path, and the place on it.

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Generator[Errors | Progress, None, None]:
        with closing(self._solve(fits, points)) as stream:
            for solved in stream:
                if isinstance(solved, Progress):
                    yield solved
                    continue
                values: Floats = np.full((len(solved.points), len(sets)), np.nan)
                if solved.models is not None:
                    fit = fits[solved.fit]
                    values = yield from solved.models.errors(self.data, fit, sets, metric)
                yield Errors(np.array([solved.fit]), solved.points, values[None], solved.failure)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Generator[Predictions | Progress, None, None]:
        with closing(self._solve(fits, points)) as stream:
            for solved in stream:
                if isinstance(solved, Progress):
                    yield solved
                    continue
                values: dict[SetName, Floats] = {}
                for name in sets:
                    rows = fits[solved.fit].rows(name)
                    if solved.models is None:
                        shape = len(solved.points), len(rows), len(self.data.classes)
                        values[name] = np.full(shape, np.nan)
                    else:
                        values[name] = yield from solved.models.probabilities(self.data.x[rows])
                yield Predictions(solved.fit, solved.points, values, solved.failure)

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Generator[History | Progress, None, None]:
        fitting = self._trainer.fitting
        usual = BATCHED_PASSES if fitting.batch_size else PASSES
        epochs = fitting.epochs or max(30, min(usual, ROW_VISITS // fits[0].size("train")))
        spacing = np.linspace if epochs <= MOST_STEPS else np.geomspace
        steps = np.unique(spacing(1, epochs, MOST_STEPS).round().astype(np.intp))
        train = self._trainer.history
        calls = (partial(train, fit, point, steps.tolist(), sets, metric) for fit in fits)
        with closing(workers.run(calls)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Progress):
                    yield outcome
                elif isinstance(outcome, workers.Failed):
                    blank = np.full((len(steps), len(sets)), np.nan)
                    yield History(outcome.position, steps, blank, failure=outcome.reason)
                else:
                    yield History(outcome.position, steps, *outcome.value)

    def model(self, rows: Index, point: Point) -> Job[LogisticModel]:
        with closing(self._solve([Fit({"train": (rows,)})], [point])) as stream:
            while isinstance(solved := next(stream), Progress):
                yield solved
        if solved.models is None or solved.failure:
            raise InputError(f"The model failed. Try other settings. {solved.failure}")
        return LogisticModel(solved.models)

    def _solve(
        self, fits: Sequence[Fit], points: Sequence[Point]
    ) -> Generator[_Solved | Progress, None, None]:
        by_degree: dict[float, list[int]] = {}
        for at, (degree, _) in enumerate(points):
            by_degree.setdefault(degree, []).append(at)
        unsolved: list[tuple[int, list[int], list[_Key]]] = []
        for at, fit in enumerate(fits):
            digest = hashlib.sha256(fit.rows("train").tobytes()).digest()
            for degree, along in by_degree.items():
                keys = {each: (digest, degree, points[each][1]) for each in along}
                if missing := [each for each in along if keys[each] not in self._kept]:
                    unsolved.append((at, missing, [keys[each] for each in missing]))
                if known := [each for each in along if each not in missing]:
                    yield _answer(at, known, self._recall([keys[each] for each in known]))
            yield BUSY

        def calls() -> Iterator[Callable[[], Logistics]]:
            for at, _, keys in unsolved:
                yield partial(self._trainer.path, fits[at], keys[0][1], [key[2] for key in keys])

        if not unsolved:
            return
        with closing(workers.run(calls())) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Progress):
                    yield outcome
                    continue
                at, along, solved = unsolved[outcome.position]
                if isinstance(outcome, workers.Failed):
                    yield _Solved(at, np.array(along), None, outcome.reason)
                else:
                    self._keep(solved, outcome.value)
                    yield _answer(at, along, outcome.value)

    def _recall(self, keys: Sequence[_Key]) -> Logistics:
        found = [self._kept[key] for key in keys]
        return replace(found[0][0], weights=np.array([path.weights[at] for path, at in found]))

    def _keep(self, keys: Sequence[_Key], path: Logistics) -> None:
        """The grid comes first and is what gets asked for again, so a full store takes no more."""
        if self.nbytes < KEPT_BYTES:
            self._kept.update((key, (path, at)) for at, key in enumerate(keys))
            self.nbytes += path.weights.nbytes + 2 * path.design.term_mean.nbytes
            self.nbytes += SOLUTION_BYTES * len(keys)
