"""Leave-one-out fits from one SVD of their pool.

Taking a few rows out of a solved system is a low-rank change, which is all that leverages account
for. But each fit also has its own means and scales, and so its own penalty. That penalty is close
to the pool's, so a few rounds of correcting for the difference reach the fit's exact weights.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from engine.data.sets import SetName
from engine.models.polynomial.factored import factor_rows
from engine.models.polynomial.normal import (
    DRIFT,
    FORM_DRIFT,
    NOISELESS,
    ROUNDING,
    Batch,
    normal_equations,
)
from engine.models.polynomial.packing import ONE, TARGET, TERMS
from engine.models.polynomial.solution import Solved, Wanted
from engine.models.polynomial.sums import Sums
from engine.models.polynomial.systems import MOST_TERMS_SIDE_BY_SIDE
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import LeaveOneOut

FEWEST_FITS = 8
MOST_ROWS = 8  # In a unit.
LEAST_VARIANCE = 0.2  # Of a term, against the pool's. Below it the rounds converge too slowly.
MOST_ROUNDS = 60
BATCH_CELLS = 2**17


def worth_downdating(sums: Sums, fits: LeaveOneOut, units: Index, wanted: Wanted) -> bool:
    small = np.count_nonzero(np.diff(fits.bounds)[units] <= MOST_ROWS)
    many_terms = sums.basis.width() > MOST_TERMS_SIDE_BY_SIDE
    return bool(many_terms and small >= FEWEST_FITS and np.isinf(wanted.steps).all())


@dataclass(frozen=True, eq=False)
class _Axes:
    """For one degree: 1, then the principal axes of the pool's standardised terms."""

    weights: Floats  # (axes, 1 + terms): each axis in the raw terms.
    variance: Floats
    target: Floats  # Their mean products with y.
    reach: Floats  # Their greatest mean squares on any set.
    noise: float  # The size of what was summed, against a standardised term's.


@dataclass(frozen=True, eq=False)
class _Units:
    """Units of one size, and the penalty of the fit that leaves each out."""

    fits: Index
    u: Floats  # (fits, rows, width)
    gained: Floats  # What turns raw weights into those of a fit's own centred terms.
    variance: Floats  # (fits, 1 + terms): of those terms.

    def only(self, places: Index | Mask) -> "_Units":
        return _Units(self.fits[places], self.u[places], self.gained[places], self.variance[places])

    def pull(self, raw: Floats, first: int, lower: int) -> Floats:
        """Half the gradient of the penalty at (fits, models, 1 + terms) weights, in place.
        Monomials start at `first`, and `lower` of them lie below the top degree."""
        gained = self.gained[:, : raw.shape[-1] - first, :lower]
        raw[..., first : first + lower] += raw[..., first:] @ gained
        raw *= self.variance[:, None, : raw.shape[-1]]
        raw[..., first:] += raw[..., first : first + lower] @ gained.mT
        return raw


def downdate(
    sums: Sums, pool: Batch, fits: LeaveOneOut, units: Index, wanted: Wanted
) -> Generator[Solved | Progress, None, Index]:
    """Solves what it can of these fits, which share the pool's medians, and returns the rest."""
    with np.errstate(all="ignore"):
        normal = normal_equations(sums, pool)
        gain = normal.gain[0]
        standardised = normal.in_basis(np.eye(len(gain))[None])[0]
    if not (normal.sound.all() and all(np.isfinite(each).all() for each in pool.means.values())):
        return units
    gap, varying = sums.basis.standardised(pool.medians[0]), standardised[gain > 0]
    y = sums.survey.data.y[fits.pool] - sums.y_centre
    factor = yield from factor_rows(
        lambda part: (varying @ sums.rows(fits.pool[part], gap)).T, len(varying), y
    )
    axes = {}
    for degree in wanted.by_degree:
        yield BUSY
        width = sums.basis.width(degree)
        own = varying[: np.count_nonzero(gain[:width]), : TERMS + width]
        axes[degree] = _axes_of(own, factor, pool)
    sizes, unsolved = np.diff(fits.bounds)[units], np.zeros(len(fits), dtype=bool)
    unsolved[units] = True
    lower = sums.basis.monomials.count(wanted.degree - 1)
    most = max(1, BATCH_CELLS // len(gain) // max(len(wanted.models) // len(axes), lower // 8))
    for size in np.unique(sizes[sizes <= MOST_ROWS]).tolist():
        alike = units[sizes == size]
        for some in np.split(alike, range(most, len(alike), most)):
            left = _units_of(sums, pool, some, fits.pool[fits.bounds[some, None] + np.arange(size)])
            variance = left.variance[:, 1:]
            near = np.where(gain > 0, variance * gain**2 > LEAST_VARIANCE, variance == 0).all(1)
            if near.any():
                solved = yield from _solve(sums, pool, axes, left.only(near), wanted, fits.held_out)
                unsolved[solved.fits] = False
                yield solved
    return np.flatnonzero(unsolved)


def _axes_of(standardised: Floats, factor: Floats, pool: Batch) -> _Axes:
    terms, width = standardised.shape
    means = {name: each[0, :width, :width] for name, each in pool.means.items()}
    own = slice(1, 1 + terms)
    left, singular, right = np.linalg.svd(factor[own, own])
    # With more terms than rows, the last axes have no variance.
    variance, target = np.zeros((2, 1 + terms))
    variance[: 1 + len(singular)] = 1, *singular**2
    target[: 1 + len(singular)] = factor[0, -1] / factor[0, 0], *singular * (factor[own, -1] @ left)
    # The terms' means are rounding, but weights can be large enough to show it.
    weights = np.vstack([np.eye(1, width, ONE), right @ standardised])
    weights[1:, ONE] -= right @ factor[0, own] / factor[0, 0]
    reach = np.max([np.einsum("ai,ai->a", weights @ each, weights) for each in means.values()], 0)
    noise = np.square(np.abs(standardised) @ pool.size("train")[0, :width])
    return _Axes(
        weights=np.ascontiguousarray(weights[:, ONE:]),
        variance=variance,
        target=target,
        reach=reach.clip(0),
        noise=float(np.append(1, noise).mean()) ** 0.5,
    )


def _units_of(sums: Sums, pool: Batch, fits: Index, rows: Index) -> _Units:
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
    return _Units(fits, np.ascontiguousarray(u), monomials.gained(centre), variance)


def _solve(
    sums: Sums, pool: Batch, axes: dict[int, _Axes], units: _Units, wanted: Wanted, held: SetName
) -> Job[Solved]:
    """The fits that can be trusted, by their places among the units."""
    count, _, width = units.u.shape
    vectors, trusted = np.zeros((count, len(wanted.models), width)), np.ones(count, dtype=bool)
    vectors[..., TARGET] = -1
    squares = {name: np.empty(vectors.shape[:2]) for name in (*pool.means, held)}
    for degree, models in wanted.by_degree.items():
        yield BUSY
        own = slice(TERMS + sums.basis.width(degree))
        with np.errstate(all="ignore"):
            raw, good = _weights(sums, pool, axes[degree], units, degree, wanted.penalties[models])
            vectors[:, models, ONE : own.stop] = raw
            for name, each in _squares(pool, units.u, vectors[:, models, own], held).items():
                squares[name][:, models] = each
        trusted &= good
    weights = vectors[..., ONE:]
    weights[..., 0] += sums.y_centre
    medians, rates = pool.medians.repeat(count, axis=0), np.full(vectors.shape[:2], np.nan)
    solved = Solved(units.fits, wanted, sums.basis, medians, weights, rates, squares)
    return solved.only_fits(trusted)


def _times(stack: Floats, matrix: Floats) -> Floats:
    """One large product, where `@` would make a small one for each fit."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


def _weights(
    sums: Sums, pool: Batch, axes: _Axes, units: _Units, degree: int, penalties: Floats
) -> tuple[Floats, Mask]:
    """(fits, models, 1 + terms) raw weights, and the fits that rounding leaves alone."""
    total, (count, size, _) = int(pool.rows[0]), units.u.shape
    z = _times(units.u[..., ONE : ONE + axes.weights.shape[1]], axes.weights.T)
    y = units.u[:, None, :, TARGET]
    penalty = np.outer(penalties * (1 - size / total), np.arange(len(axes.variance)) > 0)
    inverse = 1 / (axes.variance + penalty)
    # Woodbury's identity, for the pool's system less each unit's rows.
    leverage = np.moveaxis(_times(z[:, :, None] * z[:, None], inverse.T), -1, 1)
    boost = _inverted(total * np.eye(size) - leverage)

    def solution(sides: Floats, fits: Index | slice, models: Index | slice, y: Floats) -> Floats:
        """`sides` less what these targets of the unit's rows add to them."""
        sides *= inverse[models]
        misses = np.einsum("fmab,fmb->fma", boost[fits][:, models], sides @ z[fits].mT - y)
        sides += (misses @ z[fits]) * inverse[models]
        return sides

    every = slice(None)
    found = solution(np.tile(axes.target, (count, len(penalties), 1)), every, every, y)
    of_y = float(pool.means["train"][0, TARGET, TARGET])
    error = np.maximum(of_y - inverse @ axes.target**2, NOISELESS * total * of_y)
    allowed, missed = DRIFT**2 * error, np.square(found @ z.mT - y).mean(axis=-1)

    freest = int(penalties.argmin())
    # Rounding in the rows pushes on the weights through the residuals, and through themselves.
    grown, loose = boost[:, freest] * total, inverse[freest]
    reach = np.square(grown @ z).max(axis=1) + axes.reach
    sizes = np.square(found[:, freest]).sum(axis=-1) + of_y
    push = error[freest] * (reach @ loose**2)
    push += sizes * (reach @ loose + np.square(grown).max(axis=(1, 2)))
    tolerated = np.maximum(allowed[freest], DRIFT**2 * missed[:, freest])
    good = (ROUNDING * axes.noise) ** 2 * push <= tolerated

    first, lower = 1 + sums.basis.encoder.levels, sums.basis.monomials.count(degree - 1)
    fits, models = np.flatnonzero(good), np.flatnonzero(penalties)
    live, step = units.only(fits), found[np.ix_(fits, models)]
    last = np.zeros_like(missed)
    for _ in range(MOST_ROUNDS):
        if not step.size:
            return _times(found, axes.weights), good
        step -= _times(live.pull(_times(step, axes.weights), first, lower), axes.weights.T)
        step *= penalty[models]
        step = solution(step, fits, models, np.zeros(()))
        cells = np.ix_(fits, models)
        found[cells] += step
        moved = np.square(step) @ axes.reach
        # The steps to come form a geometric series.
        ratio = np.fmin(np.sqrt(moved / last[cells]), 0.9).clip(0.2)
        ahead, last[cells] = np.square(ratio / (1 - ratio)), moved
        moving = ~(ahead * moved <= allowed[models])
        moving |= ahead * np.square(step @ z[fits].mT).mean(axis=-1) > DRIFT**2 * missed[cells]
        going, changing = moving.any(axis=1), moving.any(axis=0)
        fits, models, step = fits[going], models[changing], step[np.ix_(going, changing)]
        live = live if going.all() else live.only(going)
    good[fits] = False
    return _times(found, axes.weights), good


def _inverted(matrices: Floats) -> Floats:
    """Gauss–Jordan on a stack of tiny positive definite matrices; a singular one gives no error."""
    for at in range(matrices.shape[-1]):
        column, pivot = matrices[..., at].copy(), matrices[..., at, at, None].copy()
        matrices[..., at], matrices[..., at, at], column[..., at] = 0, 1, 0
        matrices[..., at, :] /= pivot
        matrices -= column[..., None] * matrices[..., at, None, :]
    return matrices


def _squares(pool: Batch, u: Floats, vectors: Floats, held: SetName) -> dict[SetName, Floats]:
    """(fits, models) mean squared errors; NaN where the sums cannot give them."""
    own, total, size = slice(vectors.shape[-1]), int(pool.rows[0]), u.shape[1]
    squares = {held: np.square(vectors @ u[..., own].mT).mean(axis=-1)}
    for name, means in pool.means.items():
        error = np.einsum("fmi,fmi->fm", _times(vectors, means[0, own, own]), vectors)
        if name == "train":
            error = (total * error - size * squares[held]) / (total - size)
        rounding = ROUNDING * np.square(vectors) @ np.square(pool.size(name)[0, own])
        squares[name] = np.where(rounding <= FORM_DRIFT * error, error, np.nan)
    return squares
