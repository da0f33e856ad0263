"""Ridge or logistic regression with a Gaussian (RBF) kernel.

The kernel is exp(−d² / (2 · width²)), where d² is the squared distance between encoded rows,
divided by the number of columns. The objective is the polynomial's: mean loss plus λ‖w‖².
"""

from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from functools import partial

import numpy as np

from engine.models.family import Axis, Point, Script
from engine.models.method import Method, Predictor, predictor_of, step_source
from engine.models.numerics import slices
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats

WIDTHS = (8.0, 4.0, 2.0, 1.0, 0.5, 0.25, 0.12, 0.06)
LAMBDAS = (0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)
EXACT_ROWS = 2500
LANDMARK_CELLS = 50_000_000
BLOCK_ROWS = 4096
LOGISTIC = {"solver": "newton-cg", "tol": 1e-12, "max_iter": 200}


class Kernel(Method):
    scales_target = True

    @property
    def landmarks(self) -> int | None:
        """How many training rows stand in for all (Nyström's method); None for the exact kernel.

        It depends on the table's size, not the fit's, so a learning curve shows one kind of model.
        """
        rows = len(self.data.y)
        if rows <= EXACT_ROWS and not self.data.classes:
            return None
        return int(np.clip(LANDMARK_CELLS // rows, 100, 300 if self.data.classes else 500))

    def axes(self, rows: int) -> tuple[Axis, ...]:
        # More rows need less of a penalty.
        lambdas, start = (LAMBDAS[:-1], 1e-4) if rows < 2000 else (LAMBDAS[1:], 1e-6)
        return (
            Axis("width", "Width", WIDTHS, 1.0, 1e-3, 1e3, log=True),
            Axis("lambda", "λ", lambdas, start, 1e-12, 1e6, log=True),
        )

    def path(self, point: Point, rows: int) -> Hashable:
        return point[0]

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.metrics.pairwise import rbf_kernel

        gamma = 1 / (2 * points[0][0] ** 2 * len(self.data.features))
        alphas = [2 * len(x) * penalty for _, penalty in points]
        if self.landmarks is None:
            weights = _ridge(rbf_kernel(x, gamma=gamma), y, alphas)
            expand = partial(rbf_kernel, Y=x, gamma=gamma)
            return partial(_predict, expand, partial(_linear, weights, np.zeros(len(points))))
        landmarks = min(self.landmarks, len(x))
        nystroem = Nystroem(gamma=gamma, n_components=landmarks, random_state=self.seed).fit(x)
        terms = np.concatenate([nystroem.transform(x[at]) for at in slices(len(x), BLOCK_ROWS)])
        if self.data.classes:
            return partial(_predict, nystroem.transform, _logistic(terms, y, alphas))
        means = terms.mean(axis=0)
        terms -= means
        weights = _ridge(terms.T @ terms, terms.T @ y, alphas)
        # The target's mean is already 0.
        return partial(_predict, nystroem.transform, partial(_linear, weights, -weights @ means))

    def script(self, point: Point) -> Script:
        gamma = f"1 / (2 * {point[0]} ** 2 * {len(self.data.features)})"
        alpha = f"2 * rows * {point[1]}"
        if self.landmarks is None:
            exact = step_source(
                "kernel_ridge.KernelRidge", kernel='"rbf"', gamma=gamma, alpha=alpha
            )
            return self.pipeline_script(exact)
        nystroem = step_source(
            "kernel_approximation.Nystroem",
            gamma=gamma,
            n_components=f"min({self.landmarks}, rows)",
            random_state=self.seed,
        )
        if not self.data.classes:
            return self.pipeline_script(nystroem, step_source("linear_model.Ridge", alpha=alpha))
        options = {name: repr(value).replace("'", '"') for name, value in LOGISTIC.items()}
        logistic = step_source("linear_model.LogisticRegression", alpha=alpha, **options)
        return self.pipeline_script(nystroem, logistic)


def _ridge(gram: Floats, right: Floats, alphas: Sequence[float]) -> Floats:
    """The (alphas, weights) solutions of (gram + alpha · I) w = right. For a handful of λ, a
    Cholesky factorisation for each is faster than one eigendecomposition."""
    from scipy.linalg import cho_factor, cho_solve

    weights = []
    for alpha in alphas:
        shifted = gram.copy()
        shifted.flat[:: len(gram) + 1] += alpha
        weights.append(cho_solve(cho_factor(shifted.T, overwrite_a=True), right))
    return np.array(weights)


def _logistic(terms: Floats, y: Floats, alphas: Sequence[float]) -> Predictor:
    """Each λ starts from the solution of the next larger one."""
    from sklearn.linear_model import LogisticRegression

    model, fitted = LogisticRegression(warm_start=True, **LOGISTIC), {}
    for alpha in sorted(alphas, reverse=True):
        fitted[alpha] = deepcopy(model.set_params(alpha=alpha).fit(terms, y))
    return predictor_of(fitted[alpha] for alpha in alphas)


def _linear(weights: Floats, intercepts: Floats, terms: Floats) -> Floats:
    return np.asarray(weights @ terms.T + intercepts[:, None])


def _predict(expand: Callable[[Floats], Floats], predictor: Predictor, x: Floats) -> Floats:
    parts = slices(len(x), BLOCK_ROWS)
    return np.concatenate([list(predictor(expand(x[part]))) for part in parts], axis=1)


FAMILY = family_of(
    Kernel,
    name="kernel",
    label="Kernel (RBF)",
    description="A smooth surface made of bell-shaped bumps around the training rows.",
)
