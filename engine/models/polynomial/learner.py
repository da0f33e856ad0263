"""Polynomial regression behind the `Learner` protocol."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Index
from engine.dataset import Dataset
from engine.jobs import BUSY, Job, Progress
from engine.metrics import Metric
from engine.models.family import Errors, History, Point, Predictions, Term
from engine.models.polynomial.design import Design
from engine.splits.plan import Fit, SetName
from engine.study import Fitting


@dataclass(frozen=True, eq=False)
class Polynomial:
    design: Design
    weights: Floats
    intercept: float

    @property
    def terms(self) -> Sequence[Term]:
        return self.design.equation(self.weights, self.intercept)

    def predict(self, x: Floats) -> Job[Floats]:
        yield BUSY
        return self.design.terms(x) @ self.weights + self.intercept


class RegressionLearner:
    nbytes = 0

    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self.data, self._fitting = data, fitting

    def _solve(
        self, rows: Index, points: Sequence[Point], steps: Sequence[int | None]
    ) -> tuple[Design, Floats, float]:
        x, y = self.data.x[rows], self.data.y[rows]
        top = int(max(degree for degree, _ in points))
        design = Design.learn(self.data.features, x, top, self._fitting.interactions)
        terms = design.terms(x) / len(rows) ** 0.5
        weights = np.zeros((len(points), design.width()))
        for degree in {degree for degree, _ in points}:
            width = design.width(int(degree))
            u, s, vt = np.linalg.svd(terms[:, :width], full_matrices=False)
            along = s * (u.T @ (y - y.mean())) / len(rows) ** 0.5 * (s > 1e-13 * s[0])
            for at, ((own, penalty), step) in enumerate(zip(points, steps, strict=True)):
                if own == degree:
                    curvature = np.maximum(s**2 + 2 * penalty, 1e-300)
                    rate = self._fitting.learning_rate or 1 / curvature[0]
                    with np.errstate(all="ignore"):
                        share = 1 if step is None else 1 - (1 - rate * curvature) ** step
                        weights[at, :width] = (share * along / curvature) @ vt
        return design, weights, float(y.mean())

    def _predicted(
        self,
        fit: Fit,
        points: Sequence[Point],
        steps: Sequence[int | None],
        sets: Sequence[SetName],
    ) -> dict[SetName, Floats]:
        design, weights, mean = self._solve(fit.rows("train"), points, steps)
        return {name: weights @ design.terms(self.data.x[fit.rows(name)]).T + mean for name in sets}

    def _scored(self, fit: Fit, predicted: dict[SetName, Floats], metric: Metric) -> Floats:
        errors = [metric.error(self.data.y[fit.rows(name)], predicted[name]) for name in predicted]
        return np.stack(errors, axis=-1)

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Generator[Errors | Progress, None, None]:
        for at, fit in enumerate(fits):
            predicted = self._predicted(fit, points, [self._fitting.stop_at] * len(points), sets)
            values = self._scored(fit, predicted, metric)
            yield Errors(np.array([at]), np.arange(len(points)), values[None])

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Generator[Predictions | Progress, None, None]:
        for at, fit in enumerate(fits):
            predicted = self._predicted(fit, points, [self._fitting.stop_at] * len(points), sets)
            yield Predictions(at, np.arange(len(points)), predicted)

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Generator[History | Progress, None, None]:
        steps = np.unique(np.geomspace(1, self._fitting.epochs or 1000, 100).round().astype(int))
        for at, fit in enumerate(fits):
            predicted = self._predicted(fit, [point] * len(steps), steps.tolist(), sets)
            yield History(at, steps, self._scored(fit, predicted, metric))

    def model(self, rows: Index, point: Point) -> Job[Polynomial]:
        yield BUSY
        design, weights, mean = self._solve(rows, [point], [self._fitting.stop_at])
        return Polynomial(design, weights[0], mean)
