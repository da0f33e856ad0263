"""Ridge from a QR factorisation of one fit's rows: slower than a Gram matrix, but stable."""

from collections.abc import Callable

import numpy as np

from engine.models.design.terms import Design
from engine.models.numerics import EPSILON, chunks
from engine.models.polynomial.solution import RidgeGrid
from engine.models.polynomial.spectrum import filter_factors
from engine.runtime.arrays import Floats
from engine.runtime.jobs import BUSY, Job

LEAST_SINGULAR = 1e-13
# numpy's QR holds the GIL, which the window notices past this many terms.
WIDEST_FOR_NUMPY = 600


def _qr_factor(matrix: Floats) -> Floats:
    if matrix.shape[1] <= WIDEST_FOR_NUMPY:
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    from scipy.linalg import qr

    return np.asarray(qr(matrix, mode="raw", overwrite_a=True, check_finite=False)[1])


def factor_rows(terms_of: Callable[[slice], Floats], count: int, y: Floats) -> Job[Floats]:
    """The R of a QR factorisation of [1, terms, y] / √rows. `terms_of` gives the `count` terms of
    one chunk of rows at a time."""
    width = count + 2
    factor = np.empty((0, width))
    for part in chunks(len(y), width, least=2000):
        yield BUSY
        terms = terms_of(part)
        stacked = np.empty((len(factor) + len(terms), width), order="F")
        stacked[: len(factor)] = factor
        below = stacked[len(factor) :]
        below[:, 0], below[:, 1:-1], below[:, -1] = 1, terms, y[part]
        factor = _qr_factor(stacked)
    return np.asarray(factor / np.sqrt(len(y)))


def solve_rows(
    design: Design, x: Floats, y: Floats, grid: RidgeGrid, rate: float | None
) -> Job[tuple[Floats, Floats]]:
    """The (models, 1 + terms) weights of the standardised terms, and the learning rates."""
    mean = y.mean()
    factor = yield from factor_rows(lambda part: design.terms(x[part]), design.width(), y - mean)
    weights = np.zeros((len(grid.models), 1 + design.width()))
    rates = np.empty(len(grid.models))
    for degree, models in grid.by_degree.items():
        yield BUSY
        own = slice(1, 1 + design.width(degree))
        left, singular, right = np.linalg.svd(factor[own, own], full_matrices=False)
        penalties = grid.penalties[models]
        factors, rates[models] = filter_factors(singular**2, penalties, grid.steps[models], rate)
        # Without a penalty, singular values at the level of rounding count as 0, as in a
        # pseudo-inverse. That gives the least-squares solution of the smallest norm.
        largest = singular.max(initial=0)
        negligible = singular <= max(LEAST_SINGULAR, len(y) * EPSILON) * largest
        factors[(penalties <= largest**2 * EPSILON**2)[:, None] & negligible] = 0
        with np.errstate(over="ignore", invalid="ignore"):
            weights[models, own] = (factors * (singular * (factor[own, -1] @ left))) @ right
    with np.errstate(over="ignore", invalid="ignore"):
        # The terms and y are centred only up to rounding, which large weights magnify.
        weights[:, 0] = mean + (factor[0, -1] - weights[:, 1:] @ factor[0, 1:-1]) / factor[0, 0]
    return weights, rates
