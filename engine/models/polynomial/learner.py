"""Polynomial regression behind the `Learner` protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SetName
from engine.models.design.axes import term_counts
from engine.models.family import Errors, History, Point, Predictions, Stream
from engine.models.lru import BUDGET_BYTES, LruCache
from engine.models.numerics import rows_of
from engine.models.polynomial.solution import CLOSED_FORM, RidgeFits, RidgeGrid, RidgeModel
from engine.models.polynomial.solver import RidgeSolver
from engine.models.streams import collect, flat_map
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit, LeaveOneOut
from engine.study.schema import Fitting

MOST_STEPS = 200
ROUND_EPOCHS: list[int] = [first * 10**power for power in range(1, 6) for first in (2, 5, 10)]
NEAR_CLOSED_FORM = 0.002  # As a share of its error.
TRIAL_FITS = 5  # This many fits decide the default number of epochs.
EPOCHS_TO_DIVERGE = 100  # Enough to show a descent that diverges.
BATCHES_BY_DEFAULT = 20_000


@dataclass(frozen=True, eq=False)
class _CachedRequest:
    """The solutions of a finished request, and the sets on which they are accurate."""

    fits: Sequence[Fit]  # Fits compare by identity, and so does a `LeaveOneOut`.
    sets: frozenset[SetName]
    grid: RidgeGrid
    solved: Sequence[RidgeFits]


class RegressionLearner:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self.data, self._fitting = data, fitting
        self._solver = RidgeSolver(data, fitting, seed)
        self._requests: LruCache[_CachedRequest] = LruCache()

    @property
    def nbytes(self) -> int:
        return self._solver.nbytes + self._requests.nbytes

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        def convert(solved: RidgeFits) -> Stream[Errors]:
            values = yield from self._score(fits, solved, sets, metric)
            failure = _failure(fits, solved, [values])
            yield Errors(solved.fits, np.arange(len(points)), values, failure)

        return flat_map(self._solutions(fits, self._grid(points), sets), convert)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        def convert(solved: RidgeFits) -> Stream[Predictions]:
            for position, at in enumerate(solved.fits.tolist()):
                fit, values = fits[at], {}
                for name in sets:
                    rows = fit.rows(name)
                    values[name] = np.empty((len(points), len(rows)))
                    for part in solved.chunks(len(rows)):
                        yield BUSY
                        x = rows_of(self.data.x, rows[part])
                        values[name][:, part] = solved.predict(position, x)
                failure = _failure(fits, solved, list(values.values()))
                yield Predictions(at, np.arange(len(points)), values, failure)

        return flat_map(self._solutions(fits, self._grid(points), sets), convert)

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        if not fits:
            return
        epochs = self._fitting.epochs or (
            yield from self._enough_epochs(fits[:TRIAL_FITS], point, sets)
        )
        steps = recorded_steps(epochs)

        def convert(solved: RidgeFits) -> Stream[History]:
            values = yield from self._score(fits, solved, sets, metric)
            for position, at in enumerate(solved.fits.tolist()):
                yield History(at, steps, values[position], float(solved.rates[position, 0]))

        yield from flat_map(
            self._solutions(fits, _descent_grid(point, steps.tolist()), sets), convert
        )

    def model(self, rows: Index, point: Point) -> Job[RidgeModel]:
        terms = term_counts(self.data, self._fitting)[int(point[0])]
        return RidgeModel((yield from self._solver.final(rows, self._grid([point]), terms)))

    def _grid(self, points: Sequence[Point]) -> RidgeGrid:
        step = self._fitting.stop_at or CLOSED_FORM
        return RidgeGrid([(degree, penalty, step) for degree, penalty in points])

    def _solutions(
        self, fits: Sequence[Fit], grid: RidgeGrid, sets: Sequence[SetName]
    ) -> Stream[RidgeFits]:
        """The solutions from a cached request that covers this one, or else from the solver."""
        if not grid.models:
            return
        fits = fits if isinstance(fits, LeaveOneOut) else tuple(fits)
        for request in self._requests.values():
            if request.fits == fits and request.sets >= set(sets):
                positions = request.grid.positions_of(grid)
                if positions is not None:
                    self._requests.get(request)  # Marks it as recently used.
                    yield from (each.only_models(grid, positions) for each in request.solved)
                    return
        kept, nbytes = [], 0
        for solved in self._solver.solve(fits, grid, sets):
            if isinstance(solved, RidgeFits) and nbytes <= BUDGET_BYTES:
                kept.append(solved)
                nbytes += solved.nbytes
            yield solved
        request = _CachedRequest(fits, frozenset(("train", *sets)), grid, kept)
        self._requests.put(request, request, nbytes)

    def _score(
        self, fits: Sequence[Fit], solved: RidgeFits, sets: Sequence[SetName], metric: Metric
    ) -> Job[Floats]:
        """The (fits, models, sets) errors, from Gram matrices where possible and else from rows."""
        values = np.full((*solved.weights.shape[:2], len(sets)), np.nan)
        for column, name in enumerate(sets):
            if metric.name == "mse" and name in solved.mse:
                values[..., column] = solved.mse[name]
            for position in np.flatnonzero(np.isnan(values[..., column]).any(axis=1)).tolist():
                rows = fits[int(solved.fits[position])].rows(name)
                total = np.zeros(values.shape[1])
                for part in solved.chunks(len(rows)):
                    yield BUSY
                    predicted = solved.predict(position, rows_of(self.data.x, rows[part]))
                    with np.errstate(over="ignore"):
                        total += metric.losses(self.data.y[rows[part]], predicted).sum(axis=1)
                values[position, :, column] = total / len(rows) if len(rows) else np.nan
        return values

    def _enough_epochs(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName]
    ) -> Job[int]:
        """The default number of epochs. For full batches it is the first round number from which
        these fits' errors stay near the closed form's."""
        if size := self._fitting.batch_size:
            affordable = BATCHES_BY_DEFAULT * size // max(1, fits[0].size("train"))
            return max(5, min(affordable, MOST_STEPS))
        scores = []
        grid = _descent_grid(point, [*ROUND_EPOCHS, CLOSED_FORM])
        for solved in (yield from collect(self._solutions(fits, grid, sets))):
            scores.append((yield from self._score(fits, solved, sets, METRICS["mse"])))
        errors = np.concatenate(scores).swapaxes(0, 1)
        if not np.isfinite(errors[:-1]).all():
            return EPOCHS_TO_DIVERGE
        near = NEAR_CLOSED_FORM * errors[-1] + 1e-9 * errors[0]
        far = np.flatnonzero((np.abs(errors[:-1] - errors[-1]) > near).any(axis=(1, 2)))
        return ROUND_EPOCHS[min(int(far.max(initial=-1)) + 1, len(ROUND_EPOCHS) - 1)]


def recorded_steps(epochs: int) -> Index:
    """The steps to record: all at first, then ever more widely spaced, as descent slows down."""
    if epochs <= MOST_STEPS:
        return np.arange(1, epochs + 1)
    extra = np.geomspace(1, epochs - MOST_STEPS + 1, MOST_STEPS).round().astype(np.intp)
    return extra + np.arange(MOST_STEPS)


def _descent_grid(point: Point, steps: Sequence[float]) -> RidgeGrid:
    return RidgeGrid([(point[0], point[1], step) for step in steps])


def _failure(fits: Sequence[Fit], solved: RidgeFits, results: Sequence[Floats]) -> str:
    """Why some results are not finite, if any are. Those become NaN."""
    if all(np.isfinite(values).all() for values in results):
        return ""
    for values in results:
        values[np.isinf(values)] = np.nan
    if not fits[int(solved.fits[0])].size("train"):
        return "There are no training rows."
    if np.isfinite(solved.grid.steps).any():
        return "Gradient descent diverged. Lower the learning rate."
    return "The numbers grew too large to compute with. Look for extreme values in the table."
