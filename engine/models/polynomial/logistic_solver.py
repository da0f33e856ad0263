"""The logistic optimum along a path of λ.

Each λ starts from the trend of those before it. Steps are L-BFGS on top of a Hessian, which is
measured anew only once the steps taken with it have cost about as much as that does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.models.numerics import softmax
from engine.models.polynomial.axes import LEAST_LOGISTIC_LAMBDA
from engine.models.polynomial.logistic_curvature import Curvature, steps_per_curvature
from engine.models.polynomial.logistic_loss import Loss, class_scores, contrasts
from engine.runtime.arrays import Floats
from engine.study.schema import Fitting

LAST_STEP, ROUGH_STEP = 1e-7, 3e-2  # In the weights of standardised terms.
MOST_STEPS = 2000
MEMORY = 30
SHORTEST_STEP = 1e-10


def solve_path(loss: Loss, lambdas: Sequence[float]) -> Floats:
    """(lambdas, equations, 1 + terms); NaN where no optimum was reached."""
    width, rows = loss.terms.shape
    if width > rows + 1:
        # The optimum lies in the span of the rows.
        span, narrow = np.linalg.qr(loss.terms[1:])
        found = solve_path(
            Loss(np.vstack([loss.terms[:1], narrow]), loss.labels, loss.classes), lambdas
        )
        return np.concatenate([found[..., :1], found[..., 1:] @ span.T], axis=-1)
    wanted = [max(each, LEAST_LOGISTIC_LAMBDA) for each in lambdas]
    solver, solved = _Solver(loss, min(wanted)), {}
    for penalty in _route(wanted):
        # Rounding in the gradient moves the step by about 1e-16 / λ.
        last = max(LAST_STEP, 1e-15 / penalty) if penalty in wanted else ROUGH_STEP
        solved[penalty] = solver.solve(penalty, last)
    return np.array([solved[penalty] for penalty in wanted])


def _route(wanted: Sequence[float]) -> list[float]:
    """Downwards, with stops between λ that lie far apart."""
    route, last = [], 1.0
    for penalty in sorted(set(wanted), reverse=True):
        while min(last, 1.0) > 30 * penalty:
            last = min(last, 1.0) / 10
            route.append(last)
        route.append(last := penalty)
    return route


@dataclass(frozen=True, eq=False)
class _Place:
    """Flat weights, with the penalised loss and its gradient there."""

    weights: Floats
    value: float
    gradient: Floats
    probabilities: Floats


class _Solver:
    def __init__(self, loss: Loss, least_penalty: float) -> None:
        self._loss, self._least_penalty = loss, least_penalty
        self._guess = loss.guess()
        self._penalised = 1.0 * (np.arange(self._guess.size) % len(loss.terms) > 0)
        self._trail: list[tuple[float, Floats]] = []  # Each optimum so far, by log λ.
        self._curvature: Curvature | None = None
        self._price = steps_per_curvature(loss)
        self._age = 0  # Steps since the curvature was measured.

    def solve(self, penalty: float, last_step: float) -> Floats:
        here = self._start(penalty)
        inverse = None
        pairs: list[tuple[Floats, Floats, float]] = []
        for _ in range(MOST_STEPS):
            if self._curvature is None or self._age > self._price:
                self._curvature = Curvature.of(self._loss, here.probabilities, self._least_penalty)
                self._age, inverse, pairs = 0, None, pairs * (not self._curvature.coupled)
            inverse = inverse or self._curvature.inverse(penalty)
            step = _direction(here.gradient, pairs, inverse)
            if np.abs(step).max() <= last_step:
                self._trail.append((np.log(penalty), here.weights + step))
                return self._trail[-1][1].reshape(self._guess.shape)
            there = self._search(here, step, penalty)
            moved, change = there.weights - here.weights, there.gradient - here.gradient
            if (bend := float(moved @ change)) > 0:
                pairs = [*pairs[-MEMORY:], (moved, change, bend)]
            here = there
            self._age += 1
        return np.full(self._guess.shape, np.nan)

    def _start(self, penalty: float) -> _Place:
        if not self._trail:
            return self._place(self._guess.ravel(), penalty)
        latest = self._place(self._trail[-1][1], penalty)
        if len(self._trail) == 1:
            return latest
        (before, earlier), (last, _) = self._trail[-2:]
        reach = min(3.0, (np.log(penalty) - last) / min(last - before, -1e-9))
        ahead = self._place(latest.weights + reach * (latest.weights - earlier), penalty)
        return ahead if ahead.value < latest.value else latest

    def _place(self, weights: Floats, penalty: float) -> _Place:
        value, gradient, probabilities = self._loss.at(weights.reshape(self._guess.shape))
        pull = weights * self._penalised * penalty
        return _Place(
            weights, value + float(pull @ weights), gradient.ravel() + 2 * pull, probabilities
        )

    def _search(self, here: _Place, step: Floats, penalty: float) -> _Place:
        """Far enough along the step to lower the loss."""
        slope, length = float(here.gradient @ step), 1.0
        while True:
            there = self._place(here.weights + length * step, penalty)
            rise = there.value - here.value
            # Near the optimum the change is lost to rounding, but the slope still tells.
            level = rise < 1e-12 and there.gradient @ step < -0.8 * slope
            if rise <= 1e-4 * length * slope or level or length < SHORTEST_STEP:
                return there
            self._age += 1
            length *= max(0.1, min(0.5, -slope * length / (2 * max(rise - slope * length, 1e-300))))


def _direction(
    gradient: Floats,
    pairs: Sequence[tuple[Floats, Floats, float]],
    inverse: Callable[[Floats], Floats],
) -> Floats:
    """The two loops of L-BFGS."""
    step, shares = -gradient, []
    for moved, change, bend in reversed(pairs):
        shares.append(moved @ step / bend)
        step -= shares[-1] * change
    step = inverse(step)
    for moved, change, bend in pairs:
        step += (shares.pop() - change @ step / bend) * moved
    return step


def learning_rate(loss: Loss, penalty: float, fitting: Fitting) -> float:
    """By default one over the most that the objective can curve, so no full step overshoots."""
    if fitting.learning_rate:
        return fitting.learning_rate
    steepest = np.linalg.eigvalsh(loss.terms @ loss.terms.T)[-1] / len(loss.labels)
    return float(1 / (steepest / (4 if loss.classes == 2 else 2) + 2 * penalty))


def descend(
    loss: Loss, penalty: float, fitting: Fitting, seed: int, epochs: Sequence[int]
) -> Floats:
    """(epochs, equations, 1 + terms): the weights after each of these rising numbers of passes,
    from those that predict the class shares."""
    rate, rows = learning_rate(loss, penalty, fitting), len(loss.labels)
    size = min(fitting.batch_size or rows, rows)
    basis = contrasts(loss.classes)
    truth = np.eye(loss.classes)[:, loss.labels]
    weights, random, kept = loss.guess(), np.random.default_rng(seed), []
    shrink = np.append(1, np.full(len(loss.terms) - 1, 1 - 2 * rate * penalty))
    with np.errstate(over="ignore", invalid="ignore"):
        for count in np.diff(epochs, prepend=0):
            for _ in range(count):
                order = random.permutation(rows) if size < rows else None
                for start in range(0, rows, size):
                    batch = slice(None) if order is None else order[start : start + size]
                    terms = loss.terms[:, batch]
                    scores = class_scores(weights @ terms)
                    misses = softmax(scores, axis=0, out=scores) - truth[:, batch]
                    gradient = (basis.T @ misses) @ terms.T
                    weights = weights * shrink - rate / terms.shape[1] * gradient
            kept.append(weights)
    return np.array(kept)
