"""Exact solvers for an L1 penalty, which start from a nearby solution.

Coordinate descent crawls on a polynomial's nearly collinear terms. Solving for the nonzero weights
together does not.
"""

import numpy as np

from engine.runtime.arrays import Floats

TOLERANCE = 1e-11  # On the slope of the loss, for standardised terms.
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
            block, now = gram.take(active, 0).take(active, 1), weights[active]
            slope = linear[active] - block @ now - penalties[active] * signs[active]
            block.flat[:: len(active) + 1] += DAMPING * block.diagonal().max()
            step = dposv(block.T, slope, lower=True, overwrite_a=True)[1]
            # Go as far as the signs allow, and drop the weights that reach 0.
            shrinking = step * signs[active] < 0
            room = np.divide(-now, step, out=np.full(len(now), np.inf), where=shrinking)
            length = min(room.min(), 1.0)
            weights[active] = np.where(room > length, now + length * step, 0.0)
            signs[active[room <= length]] = 0
            if length == 1:
                break
        slope = linear - gram @ weights
        excess = np.where(signs == 0, np.abs(slope) - penalties, 0.0)
        tolerance = TOLERANCE * max(1.0, np.abs(weights).max())
        if excess.max() <= tolerance:
            return weights
        # Of identical terms, such as the powers of a 0/1 column, only the first enters.
        levels, firsts = np.unique(np.ceil(excess / tolerance - 1), return_index=True)
        entering = firsts[levels > 0][-MOST_ENTERING:]
        signs[entering] = np.sign(slope[entering])
    raise NotConvergedError


def logistic(terms: Floats, truth: Floats, penalties: Floats, start: Floats) -> Floats:
    """Minimise the mean log loss of `terms @ w` for a 0/1 `truth`, plus Σ penalties·|w|.

    Each Newton step solves a weighted `least_squares` on the terms that are in play.
    """
    from scipy.special import expit

    def objective(weights: Floats) -> float:
        margins = (terms @ weights) * (1 - 2 * truth)
        return float(np.logaddexp(0, margins).mean() + penalties @ np.abs(weights))

    weights, value = start, objective(start)
    for _ in range(MOST_NEWTON_STEPS):
        chances = expit(terms @ weights)
        slope = (truth - chances) @ terms / len(truth)
        idle = np.maximum(np.abs(slope) - penalties, 0)
        unmet = np.where(weights == 0, idle, np.abs(slope - penalties * np.sign(weights)))
        if unmet.max() <= 10 * TOLERANCE * max(1.0, np.abs(weights).max()):
            return weights
        used = np.flatnonzero((weights != 0) | (idle > 0))
        curvature = np.maximum(chances * (1 - chances), DAMPING) / len(truth)
        weighted = terms[:, used] * np.sqrt(curvature)[:, None]
        hessian, now = weighted.T @ weighted, weights[used]
        step = np.zeros_like(weights)
        step[used] = least_squares(hessian, slope[used] + hessian @ now, penalties[used], now) - now
        while (reached := objective(weights + step)) > value + 1e-14:
            step /= 2
        weights, value = weights + step, reached
    raise NotConvergedError
