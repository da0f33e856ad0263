"""Many fits at once from their Gram matrices, with an estimate of what rounding does to each.

A Gram matrix holds the sums of products of u = [y, 1, levels, monomials] in some basis. A model is
a vector v with v·u as its residual, so its squared error on a set is a quadratic form.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from engine.data.sets import SetName
from engine.models.design.monomials import Monomials
from engine.models.design.terms import LEAST_SPREAD
from engine.models.numerics import slices
from engine.models.polynomial.packing import ONE, TARGET, TERMS
from engine.models.polynomial.solution import Solved, Wanted
from engine.models.polynomial.sums import Sums
from engine.models.polynomial.systems import solve_systems
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import Job

ROUNDING = 1e-15  # Of one sum, against the sizes of its two terms, with a margin.
DRIFT = 3e-7  # How far rounding may move predictions, against their residuals.
ROUGH_DRIFT = 1e-3  # The same for rough fits.
FORM_DRIFT = 3e-8  # How far it may move a quadratic form before rows are scored instead.
LINEAR = 1e-3  # The estimates are first-order, and hold while weights move less than this share.
# For each training row, an error against y's variance that counts as none. Over many rows the
# drift averages out of the error, and factoring them would be slow.
NOISELESS = 1e-18
PROBES = 3  # One alone can miss the weakest direction.
BATCH_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Batch:
    fits: Index
    rows: Index  # How many each trains on.
    medians: Floats  # (fits, numeric columns)
    # Gram matrices over their numbers of rows, (fits, width, width). "train" is always there.
    means: Mapping[SetName, Floats]
    # Where training sums came by subtraction, the diagonal that they were taken from.
    summed: Floats | None = None
    rough: bool = False

    def size(self, name: SetName) -> Floats:
        """(fits, width): the root mean square of what was summed, which rounding scales with."""
        if name == "train" and self.summed is not None:
            return np.sqrt(self.summed)
        return np.asarray(np.sqrt(np.einsum("fii->fi", self.means[name])))


def batches_of(fits: Index, sums: Sums) -> list[Index]:
    """Runs of fits that are small enough to solve together."""
    most = max(1, BATCH_CELLS // (sums.packing.width * (sums.packing.width + 200)))
    return [fits[part] for part in slices(len(fits), most)]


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

    def in_basis(self, weights: Floats) -> Floats:
        """(fits, models, terms) weights as vectors v, with v·u as the centred prediction."""
        fits, width, low = self.shift.shape
        matrix = np.zeros((fits, width - TERMS, width))
        np.einsum("fii->fi", matrix[:, :, TERMS:])[:] = self.gain
        matrix[:, :, :low] += self.gain[:, :, None] * self.shift[:, TERMS:]
        return (matrix.mT @ weights.mT).mT


def normal_equations(sums: Sums, batch: Batch) -> Normal:
    basis, means, size = sums.basis, batch.means["train"], batch.size("train")
    first, columns = TERMS + basis.encoder.levels, len(basis.centre)
    # A shift of the columns adds only lower degrees to each monomial.
    lower = basis.monomials.count(basis.monomials.degree - 1)
    low = first + lower if lower else TERMS
    mean = means[:, ONE]
    shift = np.zeros((*mean.shape, low))
    shift[:, first:, first:] = basis.monomials.gained(-mean[:, first : first + columns])
    shift[:, :, ONE] = -mean - (shift @ mean[:, :low, None])[..., 0]
    centred = shift @ means[:, :low]
    centred += means
    centred += centred[:, :, :low] @ shift.mT
    summed = size + (np.abs(shift) @ size[:, :low, None])[..., 0]
    if lower and (pairs := _binary_pairs(sums, batch.medians, mean[:, first:])):
        even, combinations = _even_powers(basis.monomials, pairs)
        centred[:, first + even] = combinations @ centred[:, first:]
        centred[:, :, first + even] = centred[:, :, first:] @ combinations.mT
        summed[:, first + even] = (np.abs(combinations) @ summed[:, first:, None])[..., 0]

    spread = np.sqrt(np.maximum(np.einsum("fii->fi", centred), 0))
    least = np.zeros_like(spread)
    least[:, first:] = LEAST_SPREAD * basis.monomials.expand(spread[:, first:][:, :columns].T).T
    varies = spread > least
    gain = 1 / np.where(varies, spread, np.inf)[:, TERMS:]
    covariance = centred[:, TERMS:, TERMS:]
    covariance *= gain[:, :, None]
    covariance *= gain[:, None, :]
    np.einsum("fii->fi", covariance)[:] = 1
    # A column's levels add up to a constant. No weight lies that way, so the gap can be closed.
    for run in basis.encoder.level_slices:
        along = spread[:, TERMS:][:, run]
        along = along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300)
        covariance[:, run, run] += along[:, :, None] * along[:, None, :]
    sound = (varies | (summed <= least))[:, first:].all(axis=1) & np.isfinite(summed).all(axis=1)
    covariance[~sound] = np.eye(gain.shape[1])
    target = centred[:, TERMS:, TARGET] * gain
    return Normal(shift, gain, covariance, target, size, summed[:, TERMS:] * gain, sound)


def solve_sums(sums: Sums, batch: Batch, wanted: Wanted, rate: float | None) -> Job[Solved]:
    """The fits' models, and which fits can be trusted on all of the batch's sets."""
    widths = {degree: sums.basis.width(degree) for degree in wanted.by_degree}
    with np.errstate(all="ignore"):
        normal = normal_equations(sums, batch)
        # A probe is a random error, shaped like the one that rounding makes in the equations.
        probes = normal.noise[:, None] * _draws(normal.noise.shape[1])
        sides = np.concatenate([normal.target[:, None], probes], axis=1)
    found, rates = yield from solve_systems(
        normal.covariance, sides, wanted, widths, rate, first=batch.fits[0] == 0
    )
    with np.errstate(all="ignore"):
        vectors, squares, trusted = _scored(normal, found, batch, wanted)
    weights = vectors[..., ONE:]
    weights[..., 0] += sums.y_centre
    solved = Solved(batch.fits, wanted, sums.basis, batch.medians, weights, rates, squares)
    return solved.only_fits(trusted)


@lru_cache(maxsize=16)
def _draws(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal((PROBES, count))


def _scored(
    normal: Normal, found: Floats, batch: Batch, wanted: Wanted
) -> tuple[Floats, dict[SetName, Floats], Mask]:
    """The models as vectors, their mean squared errors, and the fits that can be trusted."""
    count = len(wanted.models)

    def probed(values: Floats) -> Floats:
        """For each model, the largest value among its degree's probes."""
        largest: Floats = values[:, count:].reshape(len(values), -1, PROBES).max(axis=2)
        return largest[:, wanted.degree_places]

    both = normal.in_basis(found)
    reach = np.sqrt(np.square(found, out=found) @ np.square(normal.noise)[..., None])[..., 0]
    both[:, :count, TARGET] = -1
    both[:, :count, ONE] += batch.means["train"][:, ONE, TARGET, None]
    names = sorted(batch.means, key=lambda name: name != "train")
    sizes = np.stack(np.broadcast_arrays(*map(batch.size, names)), axis=1)
    spare = np.square(both)
    roundings = ROUNDING * np.square(sizes) @ spare.mT
    of_y = normal.size[:, TARGET, None]
    drift = ROUGH_DRIFT if batch.rough else DRIFT
    push = np.square(ROUNDING / drift * (reach[:, :count] + of_y))
    good = probed(reach) < LINEAR / ROUNDING
    noiseless = NOISELESS * batch.rows[:, None] * of_y**2
    squares, floor = {}, np.zeros(())
    for at, name in enumerate(names):
        np.matmul(batch.means[name], both.mT, out=spare.mT)
        forms = np.einsum("fmi,fmi->fm", spare, both)
        error, rounding = forms[:, :count], roundings[:, at, :count]
        # One held-out row can be met by chance, so no error counts as below the training error.
        scale = np.maximum(error - rounding, floor)
        if name == "train":
            floor, diverged = scale, np.isfinite(wanted.steps) & ~(error <= 2 * of_y**2)
        good &= push * probed(forms) <= np.maximum(scale, noiseless)
        squares[name] = np.where(rounding <= FORM_DRIFT * scale, np.maximum(error, 0), np.nan)
    # A descent that diverges has no digits to keep.
    good |= diverged | diverged[:, wanted.freest[wanted.degree_places]]
    return both[:, :count], squares, normal.sound & good.all(axis=1)


def _even_powers(monomials: Monomials, pairs: Mapping[int, Floats]) -> tuple[Index, Floats]:
    """The monomials that are even powers of binary columns alone, and each as a combination of
    other monomials, (fits, even ones, monomials), up to a constant.

    `pairs` gives each binary column's two centred values in each fit, (2, fits).
    """
    place = monomials.places
    even = [each for each in place if all(at in pairs and n % 2 == 0 for at, n in each)]
    fits = next(iter(pairs.values())).shape[1]
    combinations = np.zeros((fits, len(even), len(place)))
    for row, powers in enumerate(even):
        lines = []
        for column, power in powers:
            low, high = pairs[column]
            slope = (high**power - low**power) / (high - low)
            lines.append([((), low**power - slope * low), (((column, 1),), slope)])
        for chosen in product(*lines):
            if factors := tuple(factor for each, _ in chosen for factor in each):
                combinations[:, row, place[factors]] = np.prod([by for _, by in chosen], axis=0)
    return np.array([place[each] for each in even], dtype=np.intp), combinations


def _binary_pairs(sums: Sums, medians: Floats, mean: Floats) -> dict[int, Floats]:
    """The centred z of each column that still holds two values once its gaps are filled."""
    basis, pairs = sums.basis, {}
    for at, values in sums.survey.binary.items():
        if at not in sums.survey.gappy or np.isin(medians[:, at], values).all():
            pairs[at] = ((values - basis.centre[at]) * basis.gain[at])[:, None] - mean[:, at]
    return pairs
