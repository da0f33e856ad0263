"""Many fits at once from their Gram matrices, with an estimate of what rounding does to each.

A Gram matrix holds the sums of products of u = [y, 1, levels, monomials] in some basis. A model is
a vector v with v·u as its residual, so its squared error on a set is a quadratic form.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Floats, Index, Mask
from engine.jobs import BUSY, Job
from engine.models.polynomial.design import LEAST_SPREAD
from engine.models.polynomial.packing import ONE, TARGET, TERMS
from engine.models.polynomial.solution import Solved, Wanted
from engine.models.polynomial.spectrum import responses
from engine.models.polynomial.sums import Sums
from engine.splits.plan import SetName

ROUNDING = 1e-15  # Of one sum, against the sizes of its two terms, with a margin.
DRIFT = 3e-7  # How far rounding may move predictions, against their residuals.
ROUGHNESS = 3e-8  # How far it may move a quadratic form before rows are scored instead.
LINEAR = 1e-3  # The estimates are first-order, and hold while weights move less than this share.
BATCH_CELLS = 2**17
MOST_FACTORISATIONS = 5  # For more λ than this, one eigendecomposition is faster.


@dataclass(frozen=True, eq=False)
class Batch:
    fits: Index
    medians: Floats  # (fits, numeric columns)
    grams: Mapping[SetName, Floats]  # (fits, width, width); "train" is always among them.
    summed: Floats | None = None  # The diagonal that the training sums were subtracted from.


def batches_of(fits: Index, sums: Sums) -> list[Index]:
    """Runs of fits that are small enough to solve together."""
    most = max(1, BATCH_CELLS // (sums.packing.width * (sums.packing.width + 200)))
    return [fits[start : start + most] for start in range(0, len(fits), most)]


@dataclass(frozen=True, eq=False)
class Normal:
    """Some fits' normal equations, each in its own standardised terms."""

    shift: Floats  # (fits, width, low): a fit's own centred terms are u + shift @ u[:low].
    gain: Floats  # (fits, terms): what then standardises them.
    covariance: Floats  # (fits, terms, terms)
    target: Floats  # (fits, terms): their covariance with y.
    size: Floats  # (fits, width): the root mean square of what was summed.
    noise: Floats  # (fits, terms): that size against each standardised term's.
    sound: Mask  # False where rounding hides whether a term is constant.

    def in_basis(self, weights: Floats, of_y: Floats | float) -> Floats:
        """(fits, models, terms) weights, and a multiple of the centred y, as vectors v."""
        vectors = np.empty((*weights.shape[:2], self.size.shape[1]))
        vectors[..., TARGET], vectors[..., ONE] = of_y, 0
        np.multiply(weights, self.gain[:, None], out=vectors[..., TERMS:])
        vectors[..., : self.shift.shape[2]] += vectors @ self.shift
        return vectors


def normal_equations(sums: Sums, means: Floats, size: Floats) -> Normal:
    """From the training rows' mean products, (fits, width, width)."""
    basis = sums.basis
    first, columns = TERMS + basis.coding.levels, len(basis.centre)
    # A shift of the columns adds only lower degrees to each monomial.
    lower = basis.monomials.count(basis.monomials.degree - 1)
    low = first + lower if lower else TERMS
    mean = means[:, ONE]
    moved = basis.monomials.shift(-mean[:, first : first + columns])
    shift = np.zeros((*mean.shape, low))
    shift[:, first:, first:] = moved[:, 1:, 1 : 1 + lower][..., : low - first]
    shift[:, first + np.arange(lower), first + np.arange(lower)] = 0
    shift[:, :, ONE] = -mean - (shift @ mean[:, :low, None])[..., 0]
    centred = means + shift @ means[:, :low]
    centred += centred[:, :, :low] @ shift.mT

    spread = np.sqrt(np.maximum(np.einsum("fii->fi", centred), 0))
    least = np.zeros_like(spread)
    least[:, first:] = LEAST_SPREAD * basis.monomials.expand(spread[:, first:][:, :columns].T).T
    varies = spread > least
    summed = size + (np.abs(shift) @ size[:, :low, None])[..., 0]
    gain = 1 / np.where(varies, spread, np.inf)[:, TERMS:]
    covariance = centred[:, TERMS:, TERMS:]
    covariance *= gain[:, :, None]
    covariance *= gain[:, None, :]
    np.einsum("fii->fi", covariance)[:] = 1
    # A column's levels add up to a constant. No weight lies that way, so the gap can be closed.
    for run in basis.coding.runs:
        along = spread[:, TERMS:][:, run]
        along = along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300)
        covariance[:, run, run] += along[:, :, None] * along[:, None, :]
    sound = (varies | (summed <= least))[:, first:].all(axis=1) & np.isfinite(summed).all(axis=1)
    covariance[~sound] = np.eye(gain.shape[1])
    target = centred[:, TERMS:, TARGET] * gain
    return Normal(shift, gain, covariance, target, size, summed[:, TERMS:] * gain, sound)


def _inverse_times(
    covariance: Floats, sides: Floats, penalties: Floats, steps: Floats, rate: float | None
) -> tuple[Floats, Floats | float]:
    """(fits, sides, terms) to each model's solutions, (fits, sides, models, terms), and rates."""
    if len(penalties) <= MOST_FACTORISATIONS and np.isinf(steps).all():
        matrices = np.repeat(covariance[:, None], len(penalties), axis=1)
        np.einsum("fmii->fmi", matrices)[:] += penalties[:, None]
        with suppress(np.linalg.LinAlgError):
            solved = np.asarray(np.linalg.solve(matrices, sides.mT[:, None]), dtype=np.float64)
            return solved.transpose(0, 3, 1, 2), np.nan
    eigenvalues, vectors = np.linalg.eigh(covariance)
    response, rates = responses(eigenvalues, penalties, steps, rate)
    along = response[:, None] * (sides @ vectors)[:, :, None]
    solutions = along.reshape(len(along), -1, along.shape[-1]) @ vectors.mT
    return solutions.reshape(along.shape), rates


def solve_sums(
    sums: Sums, batch: Batch, wanted: Wanted, rate: float | None
) -> Job[tuple[Solved, Mask]]:
    """The fits' models, and which fits can be trusted on all of the batch's sets."""
    fits, grams = batch.fits, batch.grams
    with np.errstate(all="ignore"):
        means = {name: gram / gram[:, ONE, ONE, None, None] for name, gram in grams.items()}
        sizes = {name: np.sqrt(np.einsum("fii->fi", each)) for name, each in means.items()}
        if batch.summed is not None:
            sizes["train"] = np.sqrt(batch.summed / grams["train"][:, ONE, ONE, None])
        normal = normal_equations(sums, means["train"], sizes["train"])
        # Each model has a probe: how it answers a random error of the size that rounding makes.
        sides = np.stack([normal.target, normal.noise * _draws(normal.noise.shape[1])], axis=1)
    found = np.zeros((len(fits), 2, len(wanted.models), sides.shape[2]))
    rates = np.empty((len(fits), len(wanted.models)))
    for degree, models in wanted.by_degree.items():
        yield BUSY
        own = slice(sums.basis.width(degree))
        with np.errstate(all="ignore"):
            found[:, :, models, own], rates[:, models] = _inverse_times(
                normal.covariance[:, own, own],
                sides[..., own],
                wanted.penalties[models],
                wanted.steps[models],
                rate,
            )
    with np.errstate(all="ignore"):
        vectors, squares, trusted = _scored(normal, found, means, sizes, np.isinf(wanted.steps))
    weights = vectors[..., ONE:].copy()
    weights[..., 0] += sums.y_centre
    return Solved(fits, wanted, sums.basis, batch.medians, weights, rates, squares), trusted


@lru_cache(maxsize=16)
def _draws(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal(count)


def _scored(
    normal: Normal,
    found: Floats,
    means: Mapping[SetName, Floats],
    sizes: Mapping[SetName, Floats],
    closed_form: Mask,
) -> tuple[Floats, dict[SetName, Floats], Mask]:
    """The models as vectors, their mean squared errors, and the fits that can be trusted."""
    fits, _, count, terms = found.shape
    found = found.reshape(fits, 2 * count, terms)
    reach = np.sqrt(np.square(found) @ np.square(normal.noise)[..., None])[..., 0]
    both = normal.in_basis(found, np.repeat([-1.0, 0.0], count))
    vectors, squared = both[:, :count], np.square(both[:, :count])
    push = ROUNDING * (reach[:, :count] + normal.size[:, TARGET, None])
    good = ROUNDING * reach[:, count:] < LINEAR
    squares, floor = {}, np.zeros(())
    for name in sorted(means, key="train".__ne__):
        error, probed = np.split(np.einsum("fmi,fmi->fm", both @ means[name], both), 2, axis=1)
        rounding = ROUNDING * (squared @ np.square(sizes[name])[..., None])[..., 0]
        # One held-out row can be met by chance, so no error counts as below the training error.
        scale = np.maximum(error - rounding, floor)
        if name == "train":
            floor = scale
            diverged = ~closed_form & ~(error <= 2 * np.square(normal.size[:, TARGET, None]))
        good &= np.square(push) * probed <= DRIFT**2 * scale
        squares[name] = np.where(rounding <= ROUGHNESS * scale, np.maximum(error, 0), np.nan)
    return vectors, squares, normal.sound & (good | diverged).all(axis=1)
