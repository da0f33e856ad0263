"""The polynomial terms of one fit, standardised with the statistics of its training rows.

The one-hot levels come first, then the monomials by degree, so the terms of a lower degree are the
leading columns of a higher one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Feature
from engine.models.design.encoding import ColumnEncoder
from engine.models.design.monomials import Monomials, monomials
from engine.models.family import Term
from engine.models.numerics import chunks
from engine.runtime.arrays import Floats
from engine.runtime.jobs import BUSY, Job

# A term of standardised columns that varies less than this is a constant plus rounding.
LEAST_STD = 1e-12


def mean_and_inv_std(numbers: Floats) -> tuple[Floats, Floats]:
    """The mean and 1 / standard deviation of each row; the latter is 0 for a constant row."""
    low, high = numbers.min(axis=1), numbers.max(axis=1)
    centre, varies = np.clip(numbers.mean(axis=1), low, high), high > low
    # Dividing first keeps the squares of very large and very small values in range.
    span = np.where(varies, high - low, np.inf)
    scaled = numbers - centre[:, None]
    scaled /= span[:, None]
    std = np.sqrt(np.einsum("ij,ij->i", scaled, scaled) / numbers.shape[1])
    return centre, 1 / (span * np.where(varies, std, 1))


@dataclass(frozen=True, eq=False)
class Basis:
    """The raw terms: the one-hot levels, then the monomials of z = (x − centre) · inv_std."""

    encoder: ColumnEncoder
    monomials: Monomials
    centre: Floats
    inv_std: Floats

    def width(self, degree: int | None = None) -> int:
        """How many leading terms a degree uses; by default, all of them."""
        return self.encoder.levels + self.monomials.count(degree)

    def basis_up_to(self, degree: int) -> Basis:
        lower = monomials(len(self.centre), degree, self.monomials.interactions)
        return Basis(self.encoder, lower, self.centre, self.inv_std)

    def standardised(self, numbers: Floats) -> Floats:
        """The z of (..., numeric columns) values."""
        return (numbers - self.centre) * self.inv_std

    def raw_terms(self, x: Floats, out: Floats | None = None, fill: Floats | None = None) -> Floats:
        """The (terms, rows) values. A missing cell's z is its column's `fill`, or its median's."""
        levels = self.encoder.levels
        out = np.empty((self.width(), len(x))) if out is None else out
        if levels:
            self.encoder.one_hot(x, out[:levels].T)
            x = x[:, self.encoder.numeric]
        z = out[levels : levels + len(self.centre)]
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(x.T, self.centre[:, None], out=z)
            z *= self.inv_std[:, None]
            if (missing := np.isnan(z)).any():
                fill = self.standardised(self.encoder.medians) if fill is None else fill
                np.copyto(z, fill[:, None], where=missing)
            self.monomials.expand(z, out[levels:])
        return out

    def raw_equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`weights @ raw_terms(x) + intercept` in the columns' own units, intercept first."""
        of_levels, of_monomials = np.split(weights, [self.encoder.levels])
        with np.errstate(over="ignore", invalid="ignore"):
            # A monomial of z is that monomial of x − centre, times a constant factor.
            factors = np.append(1.0, self.monomials.expand(self.inv_std))
            of_z = np.append(intercept, of_monomials)
            of_x = of_z @ self.monomials.shift(-self.centre * self.inv_std) * factors
            centred = of_z * factors
        names = [self.encoder.features[at].name for at in self.encoder.numeric]
        terms = []
        for at, monomial in enumerate([(), *self.monomials.powers]):
            powers = tuple((names[column], power) for column, power in monomial)
            centres = tuple(float(self.centre[column]) for column, _ in monomial)
            terms.append(Term(powers, float(of_x[at]), of_class, float(centred[at]), centres))
        levels = zip(self.encoder.level_names(), of_levels.tolist(), strict=True)
        return terms + [Term(((name, 1),), weight, of_class, weight) for name, weight in levels]


@dataclass(frozen=True, eq=False)
class Design(Basis):
    """A basis whose terms are standardised too: (raw term − term_mean) · term_inv_std.

    A column or term that is constant in training has an inverse standard deviation of 0.
    """

    term_mean: Floats
    term_inv_std: Floats

    @classmethod
    def learn(
        cls, features: Sequence[Feature], x: Floats, degree: int, interactions: bool
    ) -> Job[Design]:
        encoder = ColumnEncoder.learn(features, x)
        yield BUSY
        centre, inv_std = mean_and_inv_std(np.ascontiguousarray(encoder.filled(x).T))
        basis = Basis(encoder, monomials(len(centre), degree, interactions), centre, inv_std)
        mean, squares, seen = np.zeros(basis.width()), np.zeros(basis.width()), 0
        for part in chunks(len(x), basis.width()):
            yield BUSY
            terms = basis.raw_terms(x[part])
            rows, own_mean = terms.shape[1], terms.mean(axis=1)
            terms -= own_mean[:, None]
            # Chan's update merges this chunk's mean and sum of squares into the running ones.
            step, share = own_mean - mean, rows / (seen + rows)
            squares += np.einsum("ij,ij->i", terms, terms) + step**2 * seen * share
            mean += step * share
            seen += rows
        std = np.sqrt(squares / seen)
        term_inv_std = 1 / np.where(std > LEAST_STD * np.maximum(1, np.abs(mean)), std, np.inf)
        return cls(encoder, basis.monomials, centre, inv_std, mean, term_inv_std)

    def terms(self, x: Floats) -> Floats:
        """The standardised (rows, terms) design matrix, in column-major order."""
        terms = self.raw_terms(x)
        with np.errstate(over="ignore", invalid="ignore"):
            terms -= self.term_mean[:, None]
            terms *= self.term_inv_std[:, None]
        return terms.T

    def equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`terms(x) @ weights + intercept` in the columns' own units, intercept first."""
        raw = weights * self.term_inv_std
        return self.raw_equation(raw, intercept - float(raw @ self.term_mean), of_class)
