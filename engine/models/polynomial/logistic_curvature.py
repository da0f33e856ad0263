"""The log loss's second derivatives. They only steer the solver, so they may be approximate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.models.numerics import slices
from engine.models.polynomial.logistic_loss import Loss, contrasts
from engine.runtime.arrays import Floats

MOST_COUPLED_WEIGHTS = 2500  # Past this, each class is steered apart from the others.
MOST_BLOCK_CELLS = 30_000_000  # Past this, the classes share one block.
CHUNK_ROWS = 1024
HIDES_SINGLE_ROUNDING = 1e-6  # From this λ up, single precision steers as well, at half the cost.


def _gram(terms: Floats, weights: Floats, precision: type[np.floating]) -> Floats:
    """The weighted mean of each row's outer product."""
    gram = np.zeros((len(terms), len(terms)))
    # Lighter rows add nothing, and subnormal products are slow.
    roots = np.sqrt(weights / len(weights), where=weights > 1e-18, out=np.zeros_like(weights))
    for part in slices(len(weights), CHUNK_ROWS):
        scaled = np.multiply(terms[:, part], roots[part], dtype=precision)
        gram += scaled @ scaled.T
    return gram


def _is_coupled(loss: Loss) -> bool:
    return loss.classes == 2 or (loss.classes - 1) * len(loss.terms) <= MOST_COUPLED_WEIGHTS


def steps_per_curvature(loss: Loss) -> float:
    """About how many gradients cost as much as measuring and factoring the curvature."""
    width, rows, classes = len(loss.terms), len(loss.labels), loss.classes
    if _is_coupled(loss):
        blocks, size = classes * (classes - 1) / 2, (classes - 1) * width
        factoring = size**3 / 2 + 300 * size**2
    else:
        blocks, factoring = classes, classes * width**3 / 2
    measuring = blocks * (rows * width * (width + 60) + 4e5)
    return (measuring + factoring) / (rows * (30 * width + 400 * classes) + 4e6)


@dataclass(frozen=True, eq=False)
class Curvature:
    """One matrix over all the weights, or a block for each class, or one block for all."""

    blocks: list[Floats]
    classes: int
    width: int
    coupled: bool

    @classmethod
    def of(cls, loss: Loss, probabilities: Floats, least_penalty: float) -> "Curvature":
        classes, width = loss.classes, len(loss.terms)
        precision = np.float32 if least_penalty >= HIDES_SINGLE_ROUNDING else np.float64
        if not _is_coupled(loss):
            spreads = probabilities * (1 - probabilities)
            if classes * width**2 > MOST_BLOCK_CELLS:
                spreads = spreads.mean(axis=0, keepdims=True)
            blocks = [_gram(loss.terms, each, precision) for each in spreads]
            return cls(blocks, classes, width, False)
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
        return cls([(basis @ half).reshape(size, size)], classes, width, True)

    def inverse(self, penalty: float) -> Callable[[Floats], Floats]:
        """From a flat gradient of the penalised loss to its flat Newton step."""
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
