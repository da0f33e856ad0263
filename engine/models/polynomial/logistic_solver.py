"""The logistic optimum along a path of λ, and plain gradient descent for the iteration curve.

Each λ starts from an extrapolation of the optima before it. Steps are L-BFGS, preconditioned by a
Hessian that is recomputed only once the steps taken with it have cost about as much as it does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.models.numerics import softmax
from engine.models.polynomial.axes import LEAST_LOGISTIC_LAMBDA
from engine.models.polynomial.logistic_hessian import Hessian, hessian_cost
from engine.models.polynomial.logistic_loss import LogLoss, class_scores, contrasts
from engine.runtime.arrays import Floats
from engine.study.schema import Fitting

# A λ is solved once no weight moves by more than this. The extra λ of `_waypoints` need less.
TOLERANCE, LOOSE_TOLERANCE = 1e-7, 3e-2
MOST_STEPS = 2000
LBFGS_PAIRS = 30
SHORTEST_STEP = 1e-10


def solve_path(loss: LogLoss, lambdas: Sequence[float]) -> Floats:
    """The (lambdas, equations, 1 + terms) optimal weights; NaN where none was reached."""
    width, rows = loss.terms.shape
    if width > rows + 1:
        # The optimum lies in the span of the rows.
        span, coordinates = np.linalg.qr(loss.terms[1:])
        narrow = LogLoss(np.vstack([loss.terms[:1], coordinates]), loss.labels, loss.classes)
        found = solve_path(narrow, lambdas)
        return np.concatenate([found[..., :1], found[..., 1:] @ span.T], axis=-1)
    targets = [max(each, LEAST_LOGISTIC_LAMBDA) for each in lambdas]
    solver, solved = _PathSolver(loss, min(targets)), {}
    for penalty in _waypoints(targets):
        # Rounding in the gradient moves the step by about 1e-16 / λ.
        tolerance = max(TOLERANCE, 1e-15 / penalty) if penalty in targets else LOOSE_TOLERANCE
        solved[penalty] = solver.solve(penalty, tolerance)
    return np.array([solved[penalty] for penalty in targets])


def _waypoints(targets: Sequence[float]) -> list[float]:
    """The λ to solve, largest first, with extra ones in wide gaps to keep warm starts close."""
    route, last = [], 1.0
    for penalty in sorted(set(targets), reverse=True):
        while min(last, 1.0) > 30 * penalty:
            last = min(last, 1.0) / 10
            route.append(last)
        route.append(last := penalty)
    return route


@dataclass(frozen=True, eq=False)
class _Iterate:
    """Flat weights, with the penalised loss and its gradient there."""

    weights: Floats
    value: float
    gradient: Floats
    probabilities: Floats


class _PathSolver:
    def __init__(self, loss: LogLoss, least_penalty: float) -> None:
        self._loss, self._least_penalty = loss, least_penalty
        self._initial = loss.initial_weights()
        self._penalised = 1.0 * (np.arange(self._initial.size) % len(loss.terms) > 0)
        self._optima: list[tuple[float, Floats]] = []  # Each optimum so far, by log λ.
        self._hessian: Hessian | None = None
        self._hessian_cost = hessian_cost(loss)
        self._age = 0  # Steps since the Hessian was computed.

    def solve(self, penalty: float, tolerance: float) -> Floats:
        current = self._start(penalty)
        inverse = None
        pairs: list[tuple[Floats, Floats, float]] = []
        for _ in range(MOST_STEPS):
            if self._hessian is None or self._age > self._hessian_cost:
                self._hessian = Hessian(self._loss, current.probabilities, self._least_penalty)
                self._age, inverse, pairs = 0, None, [] if self._hessian.coupled else pairs
            inverse = inverse or self._hessian.inverse(penalty)
            step = _direction(current.gradient, pairs, inverse)
            if np.abs(step).max() <= tolerance:
                self._optima.append((np.log(penalty), current.weights + step))
                return self._optima[-1][1].reshape(self._initial.shape)
            trial = self._line_search(current, step, penalty)
            s, y = trial.weights - current.weights, trial.gradient - current.gradient
            if (sy := float(s @ y)) > 0:
                pairs = [*pairs[-LBFGS_PAIRS:], (s, y, sy)]
            current = trial
            self._age += 1
        return np.full(self._initial.shape, np.nan)

    def _start(self, penalty: float) -> _Iterate:
        """The last optimum, or its linear extrapolation in log λ if that has a lower loss."""
        if not self._optima:
            return self._evaluate(self._initial.ravel(), penalty)
        latest = self._evaluate(self._optima[-1][1], penalty)
        if len(self._optima) == 1:
            return latest
        (before, earlier), (last, _) = self._optima[-2:]
        ratio = min(3.0, (np.log(penalty) - last) / min(last - before, -1e-9))
        ahead = self._evaluate(latest.weights + ratio * (latest.weights - earlier), penalty)
        return ahead if ahead.value < latest.value else latest

    def _evaluate(self, weights: Floats, penalty: float) -> _Iterate:
        value, gradient, probabilities = self._loss.at(weights.reshape(self._initial.shape))
        shrinkage = weights * self._penalised * penalty
        value += float(shrinkage @ weights)
        return _Iterate(weights, value, gradient.ravel() + 2 * shrinkage, probabilities)

    def _line_search(self, current: _Iterate, step: Floats, penalty: float) -> _Iterate:
        """A point along the step with a lower loss, by backtracking to Armijo's condition."""
        slope, length = float(current.gradient @ step), 1.0
        while True:
            trial = self._evaluate(current.weights + length * step, penalty)
            rise = trial.value - current.value
            # Near the optimum the change in loss is lost to rounding, so the slope decides.
            flat = rise < 1e-12 and trial.gradient @ step < -0.8 * slope
            if rise <= 1e-4 * length * slope or flat or length < SHORTEST_STEP:
                return trial
            self._age += 1
            length *= max(0.1, min(0.5, -slope * length / (2 * max(rise - slope * length, 1e-300))))


def _direction(
    gradient: Floats,
    pairs: Sequence[tuple[Floats, Floats, float]],
    inverse: Callable[[Floats], Floats],
) -> Floats:
    """The step from L-BFGS's two-loop recursion. Each pair is a change s in the weights, the change
    y in the gradient, and s·y."""
    step, alphas = -gradient, []
    for s, y, sy in reversed(pairs):
        alphas.append(s @ step / sy)
        step -= alphas[-1] * y
    step = inverse(step)
    for s, y, sy in pairs:
        step += (alphas.pop() - y @ step / sy) * s
    return step


def learning_rate(loss: LogLoss, penalty: float, fitting: Fitting) -> float:
    """The rate of the settings, or 1 / a bound on the Hessian, so no full step overshoots."""
    if fitting.learning_rate:
        return fitting.learning_rate
    largest = np.linalg.eigvalsh(loss.terms @ loss.terms.T)[-1] / len(loss.labels)
    return float(1 / (largest / (4 if loss.classes == 2 else 2) + 2 * penalty))


def descend(
    loss: LogLoss, penalty: float, fitting: Fitting, seed: int, epochs: Sequence[int]
) -> Floats:
    """The (epochs, equations, 1 + terms) weights after each of these rising numbers of passes,
    starting from the weights that predict the class shares."""
    rate, rows = learning_rate(loss, penalty, fitting), len(loss.labels)
    size = min(fitting.batch_size or rows, rows)
    basis = contrasts(loss.classes)
    truth = np.eye(loss.classes)[:, loss.labels]
    weights, random, kept = loss.initial_weights(), np.random.default_rng(seed), []
    shrink = np.append(1, np.full(len(loss.terms) - 1, 1 - 2 * rate * penalty))
    with np.errstate(over="ignore", invalid="ignore"):
        for count in np.diff(epochs, prepend=0):
            for _ in range(count):
                order = random.permutation(rows) if size < rows else None
                for start in range(0, rows, size):
                    batch = slice(None) if order is None else order[start : start + size]
                    terms = loss.terms[:, batch]
                    scores = class_scores(weights @ terms)
                    residuals = softmax(scores, axis=0, out=scores) - truth[:, batch]
                    gradient = (basis.T @ residuals) @ terms.T
                    weights = weights * shrink - rate / terms.shape[1] * gradient
            kept.append(weights)
    return np.array(kept)
