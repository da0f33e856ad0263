"""Leave-one-out ridge from one SVD of the pool of all rows.

Removing a few rows from a solved system is a low-rank update, as in the usual leverage formula. But
each fit also standardises on its own rows, which changes its penalty matrix. That matrix is close
to the pool's, so a few fixed-point iterations on the difference reach the fit's weights.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from engine.data.sets import SetName
from engine.models.polynomial.gram import ONE, TARGET, TERMS
from engine.models.polynomial.normal import (
    MSE_TOLERANCE,
    NOISELESS,
    ROUNDING,
    TOLERANCE,
    GramBatch,
    NormalEquations,
)
from engine.models.polynomial.qr import factor_rows
from engine.models.polynomial.solution import RidgeFits, RidgeGrid
from engine.models.polynomial.sums import GramSums
from engine.models.polynomial.systems import MOST_STACKED_TERMS
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import LeaveOneOut

FEWEST_FITS = 8
MOST_UNIT_ROWS = 8  # Larger units are not downdated.
# The least variance of a term in a fit, relative to the pool's. With less, iteration is too slow.
LEAST_VARIANCE = 0.2
MOST_ROUNDS = 60
BATCH_CELLS = 2**17


def worth_downdating(sums: GramSums, fits: LeaveOneOut, units: Index, grid: RidgeGrid) -> bool:
    small = np.count_nonzero(np.diff(fits.bounds)[units] <= MOST_UNIT_ROWS)
    many_terms = sums.basis.width() > MOST_STACKED_TERMS
    return bool(many_terms and small >= FEWEST_FITS and np.isinf(grid.steps).all())


class _PrincipalAxes:
    """For one degree, a basis in which the pool's Gram matrix is diagonal: the constant, then the
    principal axes of the standardised terms."""

    def __init__(self, standardised: Floats, factor: Floats, pool: GramBatch) -> None:
        terms, width = standardised.shape
        own = slice(1, 1 + terms)
        left, singular, right = np.linalg.svd(factor[own, own])
        # Each axis's variance, and its mean product with y. Axes past the number of rows have none.
        self.variance, self.target = np.zeros((2, 1 + terms))
        rank, mean_y = 1 + len(singular), factor[0, -1] / factor[0, 0]
        self.variance[:rank] = 1, *singular**2
        self.target[:rank] = mean_y, *singular * (factor[own, -1] @ left)
        # The terms are centred only up to rounding, which large weights magnify.
        axes = np.vstack([np.eye(1, width, ONE), right @ standardised])
        axes[1:, ONE] -= right @ factor[0, own] / factor[0, 0]
        self.weights = np.ascontiguousarray(axes[:, ONE:])  # Each axis in the raw terms.
        grams = [each[0, :width, :width] for each in pool.means.values()]
        on_sets = [np.einsum("ai,ai->a", axes @ gram, axes) for gram in grams]
        self.mean_square = np.max(on_sets, axis=0).clip(0)  # Each axis's largest on any set.
        # The typical size of the raw terms, in units of the standardised ones.
        noise = np.square(np.abs(standardised) @ pool.rms("train")[0, :width])
        self.noise = float(np.append(1, noise).mean()) ** 0.5


@dataclass(frozen=True, eq=False)
class _HeldOutUnits:
    """Held-out units with the same number of rows, and the scaling of the fit that omits each."""

    fits: Index
    u: Floats  # (fits, rows, width)
    cross_terms: Floats  # `Monomials.cross_terms` for each fit's own centre.
    variance: Floats  # (fits, 1 + terms): the variance of each fit's own centred terms.

    def only(self, keep: Index | Mask) -> _HeldOutUnits:
        parts = self.fits[keep], self.u[keep], self.cross_terms[keep], self.variance[keep]
        return _HeldOutUnits(*parts)

    def times_penalty(self, raw: Floats, first: int, lower: int) -> Floats:
        """Pw in place, for raw (fits, models, 1 + terms) weights w, where wᵀPw is ‖w‖² in a fit's
        own standardised terms. Monomials start at `first`; `lower` are below the top degree."""
        cross_terms = self.cross_terms[:, : raw.shape[-1] - first, :lower]
        raw[..., first : first + lower] += raw[..., first:] @ cross_terms
        raw *= self.variance[:, None, : raw.shape[-1]]
        raw[..., first:] += raw[..., first : first + lower] @ cross_terms.mT
        return raw


def downdate(
    sums: GramSums, pool: GramBatch, fits: LeaveOneOut, units: Index, grid: RidgeGrid
) -> Generator[RidgeFits | Progress, None, Index]:
    """Yields solutions for these fits, which share the pool's medians; returns those left over."""
    with np.errstate(all="ignore"):
        normal = NormalEquations(sums, pool)
        inv_std = normal.inv_std[0]
        standardised = normal.in_basis(np.eye(len(inv_std))[None])[0]
    if not (normal.reliable.all() and all(np.isfinite(each).all() for each in pool.means.values())):
        return units
    fill, varying = sums.basis.standardised(pool.medians[0]), standardised[inv_std > 0]
    y = sums.summary.data.y[fits.pool] - sums.y_centre
    factor = yield from factor_rows(
        lambda part: (varying @ sums.rows(fits.pool[part], fill)).T, len(varying), y
    )
    axes = {}
    for degree in grid.by_degree:
        yield BUSY
        width = sums.basis.width(degree)
        own = varying[: np.count_nonzero(inv_std[:width]), : TERMS + width]
        axes[degree] = _PrincipalAxes(own, factor, pool)
    sizes, unsolved = np.diff(fits.bounds)[units], np.zeros(len(fits), dtype=bool)
    unsolved[units] = True
    lower = sums.basis.monomials.count(grid.degree - 1)
    most = max(1, BATCH_CELLS // len(inv_std) // max(len(grid.models) // len(axes), lower // 8))
    for size in np.unique(sizes[sizes <= MOST_UNIT_ROWS]).tolist():
        same_size = units[sizes == size]
        for some in np.split(same_size, range(most, len(same_size), most)):
            left = _units_of(sums, pool, some, fits.pool[fits.bounds[some, None] + np.arange(size)])
            variance = left.variance[:, 1:]
            near = np.where(inv_std > 0, variance * inv_std**2 > LEAST_VARIANCE, variance == 0)
            if (near := near.all(axis=1)).any():
                solved = yield from _solve(sums, pool, axes, left.only(near), grid, fits.held_out)
                unsolved[solved.fits] = False
                yield solved
    return np.flatnonzero(unsolved)


def _units_of(sums: GramSums, pool: GramBatch, fits: Index, rows: Index) -> _HeldOutUnits:
    basis, total = sums.basis, int(pool.rows[0])
    first, left = TERMS + basis.encoder.levels, total - rows.shape[1]
    u = sums.rows(rows.ravel(), basis.standardised(pool.medians[0])).T.reshape(*rows.shape, -1)
    gram = pool.means["train"][0] * total
    mean = (gram[ONE] - u.sum(axis=1)) / left
    columns, monomials = slice(first, first + len(basis.centre)), basis.monomials
    centre, inner = mean[:, columns], np.r_[ONE, first : len(gram)]
    summed, squared = monomials.shifted_moments(gram[np.ix_(inner, inner)], -centre)
    own = monomials.expand((u[..., columns] - centre[:, None]).T).T
    variance = np.zeros((len(rows), len(gram) - ONE))
    variance[:, 1 : first - ONE] = mean[:, TERMS:first] * (1 - mean[:, TERMS:first])
    variance[:, first - ONE :] = (squared - np.square(own).sum(axis=1)) / left
    variance[:, first - ONE :] -= np.square((summed - own.sum(axis=1)) / left)
    return _HeldOutUnits(fits, np.ascontiguousarray(u), monomials.cross_terms(centre), variance)


def _solve(
    sums: GramSums,
    pool: GramBatch,
    axes: dict[int, _PrincipalAxes],
    units: _HeldOutUnits,
    grid: RidgeGrid,
    held: SetName,
) -> Job[RidgeFits]:
    """The solutions of those units' fits that are accurate."""
    count, _, width = units.u.shape
    vectors, all_accurate = np.zeros((count, len(grid.models), width)), np.ones(count, dtype=bool)
    vectors[..., TARGET] = -1
    mse = {name: np.empty(vectors.shape[:2]) for name in (*pool.means, held)}
    for degree, models in grid.by_degree.items():
        yield BUSY
        own, penalties = slice(TERMS + sums.basis.width(degree)), grid.penalties[models]
        with np.errstate(all="ignore"):
            raw, accurate = _weights(sums, pool, axes[degree], units, degree, penalties)
            vectors[:, models, ONE : own.stop] = raw
            errors = _mean_squared_errors(pool, units.u, vectors[:, models, own], held)
        for name, each in errors.items():
            mse[name][:, models] = each
        all_accurate &= accurate
    weights = vectors[..., ONE:]
    weights[..., 0] += sums.y_centre
    medians, rates = pool.medians.repeat(count, axis=0), np.full(vectors.shape[:2], np.nan)
    solved = RidgeFits(units.fits, grid, sums.basis, medians, weights, rates, mse)
    return solved.only_fits(all_accurate)


def _times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one large product, where numpy would make a small one for each fit."""
    return np.asarray((stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1))


def _weights(
    sums: GramSums,
    pool: GramBatch,
    axes: _PrincipalAxes,
    units: _HeldOutUnits,
    degree: int,
    penalties: Floats,
) -> tuple[Floats, Mask]:
    """The (fits, models, 1 + terms) raw weights, and which fits are accurate and converged."""
    total, (count, size, _) = int(pool.rows[0]), units.u.shape
    z = _times(units.u[..., ONE : ONE + axes.weights.shape[1]], axes.weights.T)
    y = units.u[:, None, :, TARGET]
    penalty = np.outer(penalties * (1 - size / total), np.arange(len(axes.variance)) > 0)
    inverse = 1 / (axes.variance + penalty)
    # Woodbury's identity, with D the pool's diagonal system, n its rows and Z a unit's rows:
    # (D − ZᵀZ/n)⁻¹ = D⁻¹ + D⁻¹Zᵀ (nI − ZD⁻¹Zᵀ)⁻¹ ZD⁻¹.
    leverage = np.moveaxis(_times(z[:, :, None] * z[:, None], inverse.T), -1, 1)
    woodbury = _inverted(total * np.eye(size) - leverage)

    def downdated(rhs: Floats, fits: Index | slice, models: Index | slice, y: Floats) -> Floats:
        """Solves the downdated system in place, for the right-hand side `rhs` − Zᵀy/n."""
        rhs *= inverse[models]
        residuals = np.einsum("fmab,fmb->fma", woodbury[fits][:, models], rhs @ z[fits].mT - y)
        rhs += (residuals @ z[fits]) * inverse[models]
        return rhs

    every = slice(None)
    found = downdated(np.tile(axes.target, (count, len(penalties), 1)), every, every, y)
    y_square = float(pool.means["train"][0, TARGET, TARGET])
    error = np.maximum(y_square - inverse @ axes.target**2, NOISELESS * total * y_square)
    allowed, held_error = TOLERANCE**2 * error, np.square(found @ z.mT - y).mean(axis=-1)

    weakest = int(penalties.argmin())
    # To first order, a rounding error E in the rows X moves the weights by D⁻¹(Eᵀr − XᵀEw), with r
    # the residuals. `sensitivity` estimates what both parts do to the predictions, squared.
    inflation, weak_inverse = woodbury[:, weakest] * total, inverse[weakest]
    mean_square = np.square(inflation @ z).max(axis=1) + axes.mean_square
    norms = np.square(found[:, weakest]).sum(axis=-1) + y_square
    sensitivity = error[weakest] * (mean_square @ weak_inverse**2)
    sensitivity += norms * (mean_square @ weak_inverse + np.square(inflation).max(axis=(1, 2)))
    tolerated = np.maximum(allowed[weakest], TOLERANCE**2 * held_error[:, weakest])
    accurate = (ROUNDING * axes.noise) ** 2 * sensitivity <= tolerated

    first, lower = 1 + sums.basis.encoder.levels, sums.basis.monomials.count(degree - 1)
    fits, models = np.flatnonzero(accurate), np.flatnonzero(penalties)
    live, step = units.only(fits), found[np.ix_(fits, models)]
    # Each round corrects the last step for the difference between the two penalty matrices.
    last = np.zeros_like(held_error)
    for _ in range(MOST_ROUNDS):
        if not step.size:
            return _times(found, axes.weights), accurate
        step -= _times(live.times_penalty(_times(step, axes.weights), first, lower), axes.weights.T)
        step *= penalty[models]
        step = downdated(step, fits, models, np.zeros(()))
        cells = np.ix_(fits, models)
        found[cells] += step
        moved = np.square(step) @ axes.mean_square
        # The steps shrink geometrically, so the rest add up to step · ratio / (1 − ratio).
        ratio = np.fmin(np.sqrt(moved / last[cells]), 0.9).clip(0.2)
        tail, last[cells] = np.square(ratio / (1 - ratio)), moved
        held_moved = np.square(step @ z[fits].mT).mean(axis=-1)
        unconverged = ~(tail * moved <= allowed[models])
        unconverged |= tail * held_moved > TOLERANCE**2 * held_error[cells]
        open_fits, open_models = unconverged.any(axis=1), unconverged.any(axis=0)
        fits, models = fits[open_fits], models[open_models]
        step = step[np.ix_(open_fits, open_models)]
        live = live if open_fits.all() else live.only(open_fits)
    accurate[fits] = False
    return _times(found, axes.weights), accurate


def _inverted(matrices: Floats) -> Floats:
    """The inverses of tiny positive definite matrices, in place by Gauss–Jordan elimination. Unlike
    `np.linalg.inv`, it does not raise if one of them is singular."""
    for at in range(matrices.shape[-1]):
        column, pivot = matrices[..., at].copy(), matrices[..., at, at, None].copy()
        matrices[..., at], matrices[..., at, at], column[..., at] = 0, 1, 0
        matrices[..., at, :] /= pivot
        matrices -= column[..., None] * matrices[..., at, None, :]
    return matrices


def _mean_squared_errors(
    pool: GramBatch, u: Floats, vectors: Floats, held: SetName
) -> dict[SetName, Floats]:
    """Each set's (fits, models) mean squared errors; NaN where rounding would spoil them."""
    own, total, size = slice(vectors.shape[-1]), int(pool.rows[0]), u.shape[1]
    mse = {held: np.square(vectors @ u[..., own].mT).mean(axis=-1)}
    for name, means in pool.means.items():
        error = np.einsum("fmi,fmi->fm", _times(vectors, means[0, own, own]), vectors)
        if name == "train":
            error = (total * error - size * mse[held]) / (total - size)
        rounding = ROUNDING * np.square(vectors) @ np.square(pool.rms(name)[0, own])
        mse[name] = np.where(rounding <= MSE_TOLERANCE * error, error, np.nan)
    return mse
