"""Exact solvers for an L1 penalty, which are warm-started from a nearby solution.

Coordinate descent converges very slowly on a polynomial's nearly collinear terms, so these solve
for all the nonzero weights at once.
"""

import numpy as np

from engine.runtime.arrays import Floats

TOLERANCE = 1e-11  # On the gradient of the loss, for standardised terms.
DAMPING = 1e-12  # Lets a step be taken where the nonzero terms are collinear.
MOST_ENTERING = 32
MOST_ROUNDS = 5000
MOST_NEWTON_STEPS = 200


class NotConvergedError(ArithmeticError):
    def __init__(self) -> None:
        super().__init__("The lasso did not converge. Raise λ or lower the degree.")


def least_squares(gram: Floats, linear: Floats, penalties: Floats, start: Floats) -> Floats:
    """Minimise ½ wᵀ·gram·w − linear·w + Σ penalties·|w|, by an active set."""
    from scipy.linalg.lapack import dposv

    weights, signs = start.copy(), np.sign(start)
    for _ in range(MOST_ROUNDS):
        while len(active := np.flatnonzero(signs)):
            block, current = gram.take(active, 0).take(active, 1), weights[active]
            downhill = linear[active] - block @ current - penalties[active] * signs[active]
            block.flat[:: len(active) + 1] += DAMPING * block.diagonal().max()
            step = dposv(block.T, downhill, lower=True, overwrite_a=True)[1]
            # Go as far as the signs allow, and drop the weights that reach 0.
            shrinking = step * signs[active] < 0
            to_zero = np.divide(-current, step, out=np.full(len(current), np.inf), where=shrinking)
            length = min(to_zero.min(), 1.0)
            weights[active] = np.where(to_zero > length, current + length * step, 0.0)
            signs[active[to_zero <= length]] = 0
            if length == 1:
                break
        # A zero weight becomes active if its negative gradient outweighs its penalty.
        downhill = linear - gram @ weights
        excess = np.where(signs == 0, np.abs(downhill) - penalties, 0.0)
        tolerance = TOLERANCE * max(1.0, np.abs(weights).max())
        if excess.max() <= tolerance:
            return weights
        # Of identical terms, such as the powers of a 0/1 column, only the first enters.
        levels, firsts = np.unique(np.ceil(excess / tolerance - 1), return_index=True)
        entering = firsts[levels > 0][-MOST_ENTERING:]
        signs[entering] = np.sign(downhill[entering])
    raise NotConvergedError


def logistic(terms: Floats, truth: Floats, penalties: Floats, start: Floats) -> Floats:
    """Minimise the mean log loss of `terms @ w` for a 0/1 `truth`, plus Σ penalties·|w|.

    Each Newton step is a weighted `least_squares` on the terms that are active or should be.
    """
    from scipy.special import expit

    def objective(weights: Floats) -> float:
        margins = (terms @ weights) * (1 - 2 * truth)
        return float(np.logaddexp(0, margins).mean() + penalties @ np.abs(weights))

    weights, value = start, objective(start)
    for _ in range(MOST_NEWTON_STEPS):
        probabilities = expit(terms @ weights)
        downhill = (truth - probabilities) @ terms / len(truth)
        excess = np.maximum(np.abs(downhill) - penalties, 0)
        violation = np.where(weights == 0, excess, np.abs(downhill - penalties * np.sign(weights)))
        if violation.max() <= 10 * TOLERANCE * max(1.0, np.abs(weights).max()):
            return weights
        active = np.flatnonzero((weights != 0) | (excess > 0))
        curvature = np.maximum(probabilities * (1 - probabilities), DAMPING) / len(truth)
        weighted = terms[:, active] * np.sqrt(curvature)[:, None]
        hessian, current = weighted.T @ weighted, weights[active]
        step = np.zeros_like(weights)
        linear = downhill[active] + hessian @ current
        step[active] = least_squares(hessian, linear, penalties[active], current) - current
        while (reached := objective(weights + step)) > value + 1e-14:
            step /= 2
        weights, value = weights + step, reached
    raise NotConvergedError
