"""The log loss's Hessian. It only preconditions the solver, so it may be approximate."""

from collections.abc import Callable

import numpy as np

from engine.models.numerics import slices
from engine.models.polynomial.logistic_loss import LogLoss, contrasts
from engine.runtime.arrays import Floats

MOST_COUPLED_WEIGHTS = 2500  # Past this, the blocks between different classes are dropped.
MOST_BLOCK_CELLS = 30_000_000  # Past this, the classes share one block.
CHUNK_ROWS = 1024
FLOAT32_LAMBDA = 1e-6  # From this λ up, float32 preconditions as well, at half the cost.


def _gram(terms: Floats, weights: Floats, precision: type[np.floating]) -> Floats:
    """Σ weight · t·tᵀ / rows, over each row's terms t."""
    gram = np.zeros((len(terms), len(terms)))
    # Rows of negligible weight are zeroed, since products of subnormal numbers are slow.
    roots = np.sqrt(weights / len(weights), where=weights > 1e-18, out=np.zeros_like(weights))
    for part in slices(len(weights), CHUNK_ROWS):
        scaled = np.multiply(terms[:, part], roots[part], dtype=precision)
        gram += scaled @ scaled.T
    return gram


def _is_coupled(loss: LogLoss) -> bool:
    return loss.classes == 2 or (loss.classes - 1) * len(loss.terms) <= MOST_COUPLED_WEIGHTS


def hessian_cost(loss: LogLoss) -> float:
    """About how many gradients cost as much as computing and factoring the Hessian."""
    width, rows, classes = len(loss.terms), len(loss.labels), loss.classes
    if _is_coupled(loss):
        blocks, size = classes * (classes - 1) / 2, (classes - 1) * width
        factoring = size**3 / 2 + 300 * size**2
    else:
        blocks, factoring = classes, classes * width**3 / 2
    computing = blocks * (rows * width * (width + 60) + 4e5)
    return (computing + factoring) / (rows * (30 * width + 400 * classes) + 4e6)


class Hessian:
    """One matrix over all the weights if `coupled`; else a block for each class, or one for all."""

    def __init__(self, loss: LogLoss, probabilities: Floats, least_penalty: float) -> None:
        classes, width = loss.classes, len(loss.terms)
        self.classes, self.width, self.coupled = classes, width, _is_coupled(loss)
        precision = np.float32 if least_penalty >= FLOAT32_LAMBDA else np.float64
        if not self.coupled:
            variances = probabilities * (1 - probabilities)
            if classes * width**2 > MOST_BLOCK_CELLS:
                variances = variances.mean(axis=0, keepdims=True)
            self.blocks = [_gram(loss.terms, each, precision) for each in variances]
            return
        # diag(p) − ppᵀ is the sum over pairs of classes of p_a·p_b·(e_a − e_b)(e_a − e_b)ᵀ.
        whole = np.zeros((classes, width, classes, width))
        for a in range(classes):
            for b in range(a):
                gram = _gram(loss.terms, probabilities[a] * probabilities[b], precision)
                whole[a, :, a] += gram
                whole[b, :, b] += gram
                whole[a, :, b] = whole[b, :, a] = -gram
        basis, size = contrasts(classes).T, (classes - 1) * width
        half = (basis @ whole.reshape(classes, -1)).reshape(size, classes, width)
        self.blocks = [(basis @ half).reshape(size, size)]

    def inverse(self, penalty: float) -> Callable[[Floats], Floats]:
        """A function that multiplies a flat gradient by the inverse of the penalised Hessian."""
        from scipy.linalg.lapack import dpotrs

        factors = [self._factor(block, penalty) for block in self.blocks]
        basis = contrasts(self.classes)

        def newton_step(gradient: Floats) -> Floats:
            if self.coupled:
                return np.asarray(dpotrs(factors[0], gradient, lower=True)[0])
            by_class = basis @ gradient.reshape(-1, self.width)
            steps = [
                dpotrs(factors[at % len(factors)], each, lower=True)[0]
                for at, each in enumerate(by_class)
            ]
            return np.ravel(basis.T @ np.array(steps))

        return newton_step

    def _factor(self, block: Floats, penalty: float) -> Floats:
        from scipy.linalg.lapack import dpotrf

        ridge = np.full(len(block), 2 * penalty)
        ridge[:: self.width] = 0 if self.coupled else min(2 * penalty, 1e-3)
        damping = 1e-15
        while True:
            damped = block.copy()
            damped.ravel()[:: len(block) + 1] += ridge + damping
            factor: Floats
            factor, failed = dpotrf(damped.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                return factor
            damping *= 100  # Rounding has made it indefinite.
