"""Ridge for many fits at once from their Gram matrices, with an estimate of the rounding error.

A Gram matrix G holds the sums of products of u = [y, 1, levels, monomials] in some basis. A model
is a vector v whose residual is v·u, so its squared error on a set is vᵀGv. Solving from G squares
the condition number, so a fit is returned only if rounding barely moves its predictions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from engine.data.sets import SetName
from engine.models.design.monomials import Monomials
from engine.models.design.terms import LEAST_STD
from engine.models.numerics import slices
from engine.models.polynomial.gram import ONE, TARGET, TERMS
from engine.models.polynomial.solution import RidgeFits, RidgeGrid
from engine.models.polynomial.sums import GramSums
from engine.models.polynomial.systems import solve_systems
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import Job

ROUNDING = 1e-15  # The relative rounding error of one sum of products, with a margin.
TOLERANCE = 3e-7  # How far rounding may move predictions, relative to their residuals.
ROUGH_TOLERANCE = 1e-3  # The same for a `Fit.rough`.
MSE_TOLERANCE = 3e-8  # Past this relative error in vᵀGv, the rows are scored instead.
FIRST_ORDER_LIMIT = 1e-3  # The estimate holds while rounding moves the weights by less than this.
# An error below this share of y's mean square, times the training rows, counts as zero. Over many
# rows the rounding averages out of the error, and a QR factorisation would be slow.
NOISELESS = 1e-18
PROBES = 3  # A single probe can miss the most sensitive direction.
BATCH_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class GramBatch:
    """The Gram matrices of some fits that are solved together."""

    fits: Index
    rows: Index  # The number of training rows of each fit.
    medians: Floats  # (fits, numeric columns)
    # Each set's (fits, width, width) Gram matrices, divided by its rows. "train" is always there.
    means: Mapping[SetName, Floats]
    # If the training sums are a larger sum less some rows, the diagonal of that larger sum.
    summed: Floats | None = None
    rough: bool = False

    def rms(self, name: SetName) -> Floats:
        """The (fits, width) root mean squares of what was summed. Rounding scales with them."""
        if name == "train" and self.summed is not None:
            return np.sqrt(self.summed)
        return np.asarray(np.sqrt(np.einsum("fii->fi", self.means[name])))


def batches_of(fits: Index, sums: GramSums) -> list[Index]:
    """The fits, in groups that are small enough to solve together."""
    most = max(1, BATCH_CELLS // (sums.layout.width * (sums.layout.width + 200)))
    return [fits[part] for part in slices(len(fits), most)]


class NormalEquations:
    """Each fit's equations in its own standardised terms, reached by a change of basis."""

    def __init__(self, sums: GramSums, batch: GramBatch) -> None:
        basis, means, rms = sums.basis, batch.means["train"], batch.rms("train")
        first, columns = TERMS + basis.encoder.levels, len(basis.centre)
        # A shift of the columns adds only lower degrees to each monomial.
        lower = basis.monomials.count(basis.monomials.degree - 1)
        low = first + lower if lower else TERMS
        mean = means[:, ONE]
        shift = np.zeros((*mean.shape, low))
        shift[:, first:, first:] = basis.monomials.cross_terms(-mean[:, first : first + columns])
        shift[:, :, ONE] = -mean - (shift @ mean[:, :low, None])[..., 0]
        centred = shift @ means[:, :low]
        centred += means
        centred += centred[:, :, :low] @ shift.mT
        summed = rms + (np.abs(shift) @ rms[:, :low, None])[..., 0]
        if lower and (pairs := _binary_pairs(sums, batch.medians, mean[:, first:])):
            even, combinations = _even_powers(basis.monomials, pairs)
            centred[:, first + even] = combinations @ centred[:, first:]
            centred[:, :, first + even] = centred[:, :, first:] @ combinations.mT
            summed[:, first + even] = (np.abs(combinations) @ summed[:, first:, None])[..., 0]

        std = np.sqrt(np.maximum(np.einsum("fii->fi", centred), 0))
        least = np.zeros_like(std)
        least[:, first:] = LEAST_STD * basis.monomials.expand(std[:, first:][:, :columns].T).T
        varies = std > least
        inv_std = 1 / np.where(varies, std, np.inf)[:, TERMS:]
        covariance = centred[:, TERMS:, TERMS:]
        covariance *= inv_std[:, :, None]
        covariance *= inv_std[:, None, :]
        np.einsum("fii->fi", covariance)[:] = 1
        # A column's levels add up to 1, which makes the covariance singular. No solution has a
        # component in that direction, so giving it an eigenvalue of 1 changes none.
        for levels in basis.encoder.level_slices:
            direction = std[:, TERMS:][:, levels]
            unit = direction / np.maximum(np.linalg.norm(direction, axis=1, keepdims=True), 1e-300)
            covariance[:, levels, levels] += unit[:, :, None] * unit[:, None, :]
        # A fit is unreliable if a sum overflowed, or if rounding hides whether a term is constant.
        decided = (varies | (summed <= least))[:, first:].all(axis=1)
        self.reliable: Mask = decided & np.isfinite(summed).all(axis=1)
        covariance[~self.reliable] = np.eye(inv_std.shape[1])
        self.shift = shift  # (fits, width, low): a fit's centred terms are u + shift @ u[:low].
        self.inv_std = inv_std  # (fits, terms): the factors that then standardise them.
        self.covariance = covariance  # (fits, terms, terms)
        self.target = centred[:, TERMS:, TARGET] * inv_std  # Their covariance with y.
        self.noise = summed[:, TERMS:] * inv_std  # The size of what was summed, in standard units.

    def in_basis(self, weights: Floats) -> Floats:
        """For (fits, models, terms) weights, the vectors v with v·u as the centred prediction."""
        fits, width, low = self.shift.shape
        matrix = np.zeros((fits, width - TERMS, width))
        np.einsum("fii->fi", matrix[:, :, TERMS:])[:] = self.inv_std
        matrix[:, :, :low] += self.inv_std[:, :, None] * self.shift[:, TERMS:]
        return np.asarray((matrix.mT @ weights.mT).mT)


def solve_sums(
    sums: GramSums, batch: GramBatch, grid: RidgeGrid, rate: float | None
) -> Job[RidgeFits]:
    """The solutions of those fits that are accurate on all of the batch's sets."""
    widths = {degree: sums.basis.width(degree) for degree in grid.by_degree}
    with np.errstate(all="ignore"):
        normal = NormalEquations(sums, batch)
        # A probe is a random error, shaped like the one that rounding makes in the equations.
        probes = normal.noise[:, None] * _probe_draws(normal.noise.shape[1])
        rhs = np.concatenate([normal.target[:, None], probes], axis=1)
    found, rates = yield from solve_systems(
        normal.covariance, rhs, grid, widths, rate, first=batch.fits[0] == 0
    )
    with np.errstate(all="ignore"):
        vectors, mse, accurate = _score_and_check(normal, found, batch, grid)
    weights = vectors[..., ONE:]
    weights[..., 0] += sums.y_centre
    solved = RidgeFits(batch.fits, grid, sums.basis, batch.medians, weights, rates, mse)
    return solved.only_fits(accurate)


@lru_cache(maxsize=16)
def _probe_draws(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal((PROBES, count))


def _score_and_check(
    normal: NormalEquations, found: Floats, batch: GramBatch, grid: RidgeGrid
) -> tuple[Floats, dict[SetName, Floats], Mask]:
    """The models as vectors v, their mean squared errors, and which fits are accurate.

    Rounding perturbs the equations by about ROUNDING · (‖noise · w‖ + rms of y) times a probe. The
    probe's solution, scaled by that, shows how far the predictions can move on each set.
    """
    count = len(grid.models)

    def worst_probe(values: Floats) -> Floats:
        """For each model, the largest value among its degree's probes."""
        largest: Floats = values[:, count:].reshape(len(values), -1, PROBES).max(axis=2)
        return largest[:, grid.degree_of]

    vectors = normal.in_basis(found)
    norms = np.sqrt(np.square(found, out=found) @ np.square(normal.noise)[..., None])[..., 0]
    vectors[:, :count, TARGET] = -1
    vectors[:, :count, ONE] += batch.means["train"][:, ONE, TARGET, None]
    names = sorted(batch.means, key=lambda name: name != "train")
    rms = np.stack(np.broadcast_arrays(*map(batch.rms, names)), axis=1)
    scratch = np.square(vectors)
    roundings = ROUNDING * np.square(rms) @ scratch.mT
    y_rms = rms[:, 0, TARGET, None]
    tolerance = ROUGH_TOLERANCE if batch.rough else TOLERANCE
    perturbation = np.square(ROUNDING / tolerance * (norms[:, :count] + y_rms))
    accurate = worst_probe(norms) < FIRST_ORDER_LIMIT / ROUNDING
    noiseless = NOISELESS * batch.rows[:, None] * y_rms**2
    mse, floor = {}, np.zeros(())
    for at, name in enumerate(names):
        np.matmul(batch.means[name], vectors.mT, out=scratch.mT)
        forms = np.einsum("fmi,fmi->fm", scratch, vectors)
        error, rounding = forms[:, :count], roundings[:, at, :count]
        # A held-out row can be predicted well by chance, so the training error is a floor.
        scale = np.maximum(error - rounding, floor)
        if name == "train":
            floor, diverged = scale, np.isfinite(grid.steps) & ~(error <= 2 * y_rms**2)
        accurate &= perturbation * worst_probe(forms) <= np.maximum(scale, noiseless)
        mse[name] = np.where(rounding <= MSE_TOLERANCE * scale, np.maximum(error, 0), np.nan)
    # A diverging descent has no accuracy to lose, so it needs no slower solver.
    accurate |= diverged | diverged[:, grid.least_regularised[grid.degree_of]]
    return vectors[:, :count], mse, normal.reliable & accurate.all(axis=1)


def _even_powers(monomials: Monomials, pairs: Mapping[int, Floats]) -> tuple[Index, Floats]:
    """The monomials that are even powers of binary columns alone, and how to write each, up to a
    constant, as a combination of the others: (fits, even powers, monomials).

    If a column's two values are about equally common, z is near ±1, and rounding swamps what little
    its even powers vary. But on two values zᵏ = α + βz, so their sums follow from those of z.
    `pairs` gives each binary column's two centred values in each fit, (2, fits).
    """
    position = monomials.positions
    even = [each for each in position if all(at in pairs and n % 2 == 0 for at, n in each)]
    fits = next(iter(pairs.values())).shape[1]
    combinations = np.zeros((fits, len(even), len(position)))
    for row, powers in enumerate(even):
        lines = []
        for column, power in powers:
            low, high = pairs[column]
            slope = (high**power - low**power) / (high - low)
            lines.append([((), low**power - slope * low), (((column, 1),), slope)])
        for chosen in product(*lines):
            if factors := tuple(factor for each, _ in chosen for factor in each):
                combinations[:, row, position[factors]] = np.prod([by for _, by in chosen], axis=0)
    return np.array([position[each] for each in even], dtype=np.intp), combinations


def _binary_pairs(sums: GramSums, medians: Floats, mean: Floats) -> dict[int, Floats]:
    """The two centred z of each column that is still binary once its medians are imputed."""
    basis, pairs = sums.basis, {}
    for at, values in sums.summary.binary.items():
        if at not in sums.summary.incomplete or np.isin(medians[:, at], values).all():
            pairs[at] = ((values - basis.centre[at]) * basis.inv_std[at])[:, None] - mean[:, at]
    return pairs
