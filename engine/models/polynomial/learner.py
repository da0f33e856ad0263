"""Polynomial regression behind the `Learner` protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SetName
from engine.models.design.axes import term_counts
from engine.models.family import Errors, History, Point, Predictions, Stream
from engine.models.numerics import rows_of
from engine.models.polynomial.solution import CLOSED_FORM, Polynomial, Solved, Wanted
from engine.models.polynomial.solver import Solver
from engine.models.polynomial.store import Store
from engine.models.streams import collect, flat_map
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit, LeaveOneOut
from engine.study.schema import Fitting

SOLVED_BYTES = 2**27
MOST_STEPS = 200
ROUND_EPOCHS: list[int] = [first * 10**power for power in range(1, 6) for first in (2, 5, 10)]
NEAR_CLOSED_FORM = 0.002
FITS_TO_TIME = 5
EPOCHS_TO_DIVERGE = 100
BATCHES_BY_DEFAULT = 20_000


@dataclass(frozen=True, eq=False)
class Answer:
    """The solutions of a finished request, and the sets on which they are accurate."""

    fits: Sequence[Fit]  # Fits compare by identity, and so does a `LeaveOneOut`.
    sets: frozenset[SetName]
    wanted: Wanted
    solved: Sequence[Solved]


class RegressionLearner:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self.data, self._fitting = data, fitting
        self._solver = Solver(data, fitting, seed)
        self._answers: Store[Answer] = Store(SOLVED_BYTES)

    @property
    def nbytes(self) -> int:
        return self._solver.nbytes + self._answers.nbytes

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        def convert(solved: Solved) -> Stream[Errors]:
            values = yield from self._score(fits, solved, sets, metric)
            failure = _failure(fits, solved, [values])
            yield Errors(solved.fits, np.arange(len(points)), values, failure)

        return flat_map(self._solutions(fits, self._wanted(points), sets), convert)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        def convert(solved: Solved) -> Stream[Predictions]:
            for place, at in enumerate(solved.fits.tolist()):
                fit, values = fits[at], {}
                for name in sets:
                    rows = fit.rows(name)
                    values[name] = np.empty((len(points), len(rows)))
                    for part in solved.chunks(len(rows)):
                        yield BUSY
                        x = rows_of(self.data.x, rows[part])
                        values[name][:, part] = solved.predict(place, x)
                failure = _failure(fits, solved, list(values.values()))
                yield Predictions(at, np.arange(len(points)), values, failure)

        return flat_map(self._solutions(fits, self._wanted(points), sets), convert)

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        if not fits:
            return
        epochs = self._fitting.epochs or (
            yield from self._enough_epochs(fits[:FITS_TO_TIME], point, sets)
        )
        steps = recorded_steps(epochs)

        def convert(solved: Solved) -> Stream[History]:
            values = yield from self._score(fits, solved, sets, metric)
            for place, at in enumerate(solved.fits.tolist()):
                yield History(at, steps, values[place], float(solved.rates[place, 0]))

        yield from flat_map(self._solutions(fits, _along(point, steps.tolist()), sets), convert)

    def model(self, rows: Index, point: Point) -> Job[Polynomial]:
        terms = term_counts(self.data, self._fitting)[int(point[0])]
        return Polynomial((yield from self._solver.final(rows, self._wanted([point]), terms)))

    def _wanted(self, points: Sequence[Point]) -> Wanted:
        step = self._fitting.stop_at or CLOSED_FORM
        return Wanted([(degree, penalty, step) for degree, penalty in points])

    def _solutions(
        self, fits: Sequence[Fit], wanted: Wanted, sets: Sequence[SetName]
    ) -> Stream[Solved]:
        """From an earlier request that covers this one, if there is any."""
        if not wanted.models:
            return
        fits = fits if isinstance(fits, LeaveOneOut) else tuple(fits)
        for answer in self._answers.values():
            if answer.fits == fits and answer.sets >= set(sets):
                places = answer.wanted.places_of(wanted)
                if places is not None:
                    self._answers.get(answer)  # Marks it as recently used.
                    yield from (each.only_models(wanted, places) for each in answer.solved)
                    return
        kept, nbytes = [], 0
        for solved in self._solver.solve(fits, wanted, sets):
            if isinstance(solved, Solved) and nbytes <= self._answers.budget:
                kept.append(solved)
                nbytes += solved.nbytes
            yield solved
        answer = Answer(fits, frozenset(("train", *sets)), wanted, kept)
        self._answers.put(answer, answer, nbytes)

    def _score(
        self, fits: Sequence[Fit], solved: Solved, sets: Sequence[SetName], metric: Metric
    ) -> Job[Floats]:
        """(fits, models, sets), from sums where they tell, and else from rows."""
        values = np.full((*solved.weights.shape[:2], len(sets)), np.nan)
        for column, name in enumerate(sets):
            if metric.name == "mse" and name in solved.squares:
                values[..., column] = solved.squares[name]
            for place in np.flatnonzero(np.isnan(values[..., column]).any(axis=1)).tolist():
                rows = fits[int(solved.fits[place])].rows(name)
                total = np.zeros(values.shape[1])
                for part in solved.chunks(len(rows)):
                    yield BUSY
                    predicted = solved.predict(place, rows_of(self.data.x, rows[part]))
                    with np.errstate(over="ignore"):
                        total += metric.losses(self.data.y[rows[part]], predicted).sum(axis=1)
                values[place, :, column] = total / len(rows) if len(rows) else np.nan
        return values

    def _enough_epochs(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName]
    ) -> Job[int]:
        """A round number by which these fits' errors have reached the closed form's."""
        if size := self._fitting.batch_size:
            affordable = BATCHES_BY_DEFAULT * size // max(1, fits[0].size("train"))
            return max(5, min(affordable, MOST_STEPS))
        scores = []
        wanted = _along(point, [*ROUND_EPOCHS, CLOSED_FORM])
        for solved in (yield from collect(self._solutions(fits, wanted, sets))):
            scores.append((yield from self._score(fits, solved, sets, METRICS["mse"])))
        errors = np.concatenate(scores).swapaxes(0, 1)
        if not np.isfinite(errors[:-1]).all():
            return EPOCHS_TO_DIVERGE
        near = NEAR_CLOSED_FORM * errors[-1] + 1e-9 * errors[0]
        far = np.flatnonzero((np.abs(errors[:-1] - errors[-1]) > near).any(axis=(1, 2)))
        return ROUND_EPOCHS[min(int(far.max(initial=-1)) + 1, len(ROUND_EPOCHS) - 1)]


def recorded_steps(epochs: int) -> Index:
    """Every step at first, then ever fewer, as descent slows down."""
    if epochs <= MOST_STEPS:
        return np.arange(1, epochs + 1)
    spare = np.geomspace(1, epochs - MOST_STEPS + 1, MOST_STEPS).round().astype(np.intp)
    return spare + np.arange(MOST_STEPS)


def _along(point: Point, steps: Sequence[float]) -> Wanted:
    return Wanted([(point[0], point[1], step) for step in steps])


def _failure(fits: Sequence[Fit], solved: Solved, results: Sequence[Floats]) -> str:
    """Why some results are not finite, if any are. Those become NaN."""
    if all(np.isfinite(values).all() for values in results):
        return ""
    for values in results:
        values[np.isinf(values)] = np.nan
    if not fits[int(solved.fits[0])].size("train"):
        return "There are no training rows."
    if np.isfinite(solved.wanted.steps).any():
        return "Gradient descent diverged. Lower the learning rate."
    return "The numbers grew too large to compute with. Look for extreme values in the table."
