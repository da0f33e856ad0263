"""The polynomial's terms under an L1 penalty: mean loss plus λ‖w‖₁.

The loss is half the squared error of the standardised target, or the log loss of each class
against the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.models import l1_solver
from engine.models.design.axes import DEFAULT_TERMS, check_point, degree_axis, lambda_axis
from engine.models.design.script import design_script
from engine.models.design.terms import Design
from engine.models.family import Axis, Point, Script, Term
from engine.models.linear_path import LinearMethod, LinearPath
from engine.models.method import Predictor, step_source
from engine.models.numerics import chunks
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.study.schema import Fitting

LAMBDAS = (0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4)
LEAST_LAMBDA = 1e-6
CLASSIFIER_CELLS = 50_000_000  # A classifier holds all of its training rows' terms.
DISTINCT_TERMS = Script(
    ("import numpy as np", "from sklearn.base import BaseEstimator, TransformerMixin"),
    '''class DistinctTerms(TransformerMixin, BaseEstimator):
    """Of terms that are the same up to their sign, the lasso needs only the first."""

    def fit(self, x, y=None):
        alike = np.abs(x.T @ x) / len(x) > 1 - 1e-10
        self.kept_ = ~np.triu(alike, 1).any(axis=0)
        return self

    def transform(self, x):
        return x[:, self.kept_]
''',
)


class Lasso(LinearMethod):
    def axes(self, rows: int) -> tuple[Axis, ...]:
        terms, default = DEFAULT_TERMS, list(LAMBDAS)
        if self.data.classes:
            terms = min(terms, CLASSIFIER_CELLS // rows)
            # Below λ = 0.1 / rows, the weights of separable classes are barely determined.
            default = [each for each in LAMBDAS if each * rows >= 0.1]
        lambdas = lambda_axis(self.fitting, default)
        _check_lambda(min(lambdas.values))
        return degree_axis(self.data, self.fitting, terms), replace(lambdas, low=LEAST_LAMBDA)

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        design = self.design(x, points)
        solve = _classification if self.data.classes else _regression
        solutions = solve(design, x, y, [penalty for _, penalty in points])
        return LinearPath(design, solutions[:, :-1], solutions[:, -1], bool(self.data.classes))

    def terms(
        self, predictor: LinearPath, centre: float, scale: float, seen: list[str]
    ) -> list[Term]:
        weights, intercepts = predictor.weights[0].T * scale, predictor.intercepts[0] * scale
        names = seen[-len(weights) :] or [""]
        return [
            term
            for each, intercept, name in zip(weights, intercepts + centre, names, strict=True)
            for term in predictor.design.equation(each, intercept, name)
            if term.value or not term.powers
        ]

    def script(self, point: Point) -> Script:
        degree, penalty = point
        columns = design_script(self.data.features, int(degree), self.fitting.interactions)
        distinct = Script(DISTINCT_TERMS.imports, "DistinctTerms()")
        model = self.pipeline_script(distinct, self._solver_source(penalty), columns=columns)
        return Script(model.imports, f"{DISTINCT_TERMS.code}\n\n{model.code}")

    def _solver_source(self, penalty: float) -> Script:
        if not self.data.classes:
            # `Lasso` has the same objective, but stops short of it on nearly collinear terms.
            return step_source("linear_model.LassoLars", alpha=penalty, max_iter=100_000)
        step = step_source(
            "linear_model.LogisticRegression",
            alpha=f"rows * {penalty}",
            l1_ratio=1,
            solver='"newton-cd-gram"',
            tol=1e-10,
            max_iter=1000,
        )
        if len(self.data.classes) > 2:
            imports = (*step.imports, "from sklearn.multiclass import OneVsRestClassifier")
            step = Script(imports, f"OneVsRestClassifier({step.code})")
        return step


def _solve_path(
    solve: Callable[[float, Floats], Floats], width: int, lambdas: Sequence[float]
) -> Floats:
    """The (lambdas, width) solutions. Each is warm-started from the next larger λ, by way of the
    default grid, which is faster than starting from zero."""
    weights, solutions = np.zeros(width), {}
    for penalty in sorted({*lambdas, *(each for each in LAMBDAS if each > min(lambdas))})[::-1]:
        solutions[penalty] = weights = solve(penalty, weights)
    return np.array([solutions[penalty] for penalty in lambdas])


def _regression(design: Design, x: Floats, y: Floats, lambdas: Sequence[float]) -> Floats:
    """The (lambdas, terms + 1, 1) weights. The intercept is last, and 0 since all is centred."""
    width = design.width()
    gram, linear = np.zeros((width, width)), np.zeros(width)
    for part in chunks(len(x), width, least=2048):
        terms = design.terms(x[part])
        gram += terms.T @ terms / len(x)
        linear += y[part] @ terms / len(x)

    def solve(penalty: float, start: Floats) -> Floats:
        return l1_solver.least_squares(gram, linear, np.full(width, penalty), start)

    return np.pad(_solve_path(solve, width, lambdas), ((0, 0), (0, 1)))[..., None]


def _classification(design: Design, x: Floats, y: Floats, lambdas: Sequence[float]) -> Floats:
    """The (lambdas, terms + 1, classes) weights, intercept last. Two classes need only one set."""
    terms = np.asfortranarray(np.column_stack([design.terms(x), np.ones(len(x))]))
    factors = np.append(np.ones(design.width()), 0)  # The intercept bears no penalty.

    def against_rest(label: float) -> Floats:
        def solve(penalty: float, start: Floats) -> Floats:
            return l1_solver.logistic(terms, 1.0 * (y == label), penalty * factors, start)

        return _solve_path(solve, len(factors), lambdas)

    labels = np.unique(y)
    return np.stack([against_rest(each) for each in labels[int(len(labels) == 2) :]], axis=-1)


def _check_lambda(penalty: float) -> None:
    if penalty < LEAST_LAMBDA:
        raise InputError(
            f"The lasso's λ cannot be {penalty:g}. Give {LEAST_LAMBDA:g} or more, "
            "or choose the polynomial model, which allows 0."
        )


def _check(data: Dataset, fitting: Fitting, point: Point) -> None:
    check_point(data, fitting, point)
    _check_lambda(point[1])


FAMILY = family_of(
    Lasso,
    name="lasso",
    label="Lasso",
    description="A polynomial whose penalty sets the weights of unhelpful terms to zero.",
    reads="terms",
    settings=("max_degree", "lambdas", "interactions"),
    against_rest=True,
    check=_check,
)
