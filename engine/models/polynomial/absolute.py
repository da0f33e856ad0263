"""The polynomial fitted by absolute error, which outliers in the target cannot pull about."""

import inspect
from collections.abc import Sequence

import numpy as np

from engine.models.design.axes import DEFAULT_TERMS, degree_axis, lambda_axis
from engine.models.design.script import design_script
from engine.models.family import Axis, Point, Script, Term
from engine.models.linear_path import LinearMethod, LinearPath
from engine.models.method import Predictor
from engine.models.polynomial.least_absolute import least_absolute
from engine.runtime.arrays import Floats

# Each model is found by iteration, so the grid is smaller than that of least squares.
LAMBDAS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)
DEFAULT_CELLS = 5_000_000  # Rows times terms, at the highest default degree.
ESTIMATOR = """\
class LeastAbsolute(RegressorMixin, BaseEstimator):
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, x, y):
        self.weights_ = least_absolute(x, y, np.array([self.penalty]))[0]
        return self

    def predict(self, x):
        return x @ self.weights_[:-1] + self.weights_[-1]
"""


class AbsolutePolynomial(LinearMethod):
    def axes(self, rows: int) -> tuple[Axis, ...]:
        degrees = degree_axis(self.data, self.fitting, min(DEFAULT_TERMS, DEFAULT_CELLS // rows))
        return degrees, lambda_axis(self.fitting, LAMBDAS)

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        design = self.design(x, points)
        solved = least_absolute(design.terms(x), y, np.array(points, dtype=float)[:, 1])[..., None]
        return LinearPath(design, solved[:, :-1], solved[:, -1], classifies=False)

    def terms(
        self, predictor: LinearPath, centre: float, scale: float, seen: list[str]
    ) -> list[Term]:
        weights, intercept = predictor.weights[0, :, 0], float(predictor.intercepts[0, 0])
        return predictor.design.equation(weights * scale, intercept * scale + centre)

    def script(self, point: Point) -> Script:
        columns = design_script(self.data.features, int(point[0]), self.fitting.interactions)
        imports = ("import numpy as np", "from sklearn.base import BaseEstimator, RegressorMixin")
        step = Script(imports, f"LeastAbsolute({float(point[1])!r})")
        model = self.pipeline_script(step, columns=columns)
        pieces = inspect.getsource(least_absolute), ESTIMATOR, model.code
        return Script(model.imports, "\n\n".join(pieces))
