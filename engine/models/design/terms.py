"""What one fit learns from its training rows before any weight: fills, levels and scales.

Terms are ordered as levels first, then monomials by degree, so a lower degree is leading columns.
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
LEAST_SPREAD = 1e-12


def centre_and_gain(numbers: Floats) -> tuple[Floats, Floats]:
    """What standardises each row of (columns, rows); the gain of a constant column is 0."""
    low, high = numbers.min(axis=1), numbers.max(axis=1)
    centre, varies = np.clip(numbers.mean(axis=1), low, high), high > low
    # Dividing first keeps the squares of very large and very small values in range.
    unit = np.where(varies, high - low, np.inf)
    scaled = numbers - centre[:, None]
    scaled /= unit[:, None]
    spread = np.sqrt(np.einsum("ij,ij->i", scaled, scaled) / numbers.shape[1])
    return centre, 1 / (unit * np.where(varies, spread, 1))


@dataclass(frozen=True, eq=False)
class Basis:
    """The raw terms: levels, then monomials of z = (x − centre) · gain."""

    encoder: ColumnEncoder
    monomials: Monomials
    centre: Floats
    gain: Floats

    def width(self, degree: int | None = None) -> int:
        """How many leading terms a degree uses."""
        return self.encoder.levels + self.monomials.count(degree)

    def basis_up_to(self, degree: int) -> "Basis":
        lower = monomials(len(self.centre), degree, self.monomials.interactions)
        return Basis(self.encoder, lower, self.centre, self.gain)

    def standardised(self, numbers: Floats) -> Floats:
        """(..., numeric columns) to z."""
        return (numbers - self.centre) * self.gain

    def raw_terms(self, x: Floats, out: Floats | None = None, gap: Floats | None = None) -> Floats:
        """(terms, rows). `gap` is each column's z for a missing cell, by default its median's."""
        levels = self.encoder.levels
        out = np.empty((self.width(), len(x))) if out is None else out
        if levels:
            self.encoder.one_hot(x, out[:levels].T)
            x = x[:, self.encoder.numeric]
        z = out[levels : levels + len(self.centre)]
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(x.T, self.centre[:, None], out=z)
            z *= self.gain[:, None]
            if (missing := np.isnan(z)).any():
                gap = self.standardised(self.encoder.medians) if gap is None else gap
                np.copyto(z, gap[:, None], where=missing)
            self.monomials.expand(z, out[levels:])
        return out

    def raw_equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`weights @ raw_terms(x) + intercept` in the columns' own units, intercept first."""
        of_levels, of_monomials = np.split(weights, [self.encoder.levels])
        with np.errstate(over="ignore", invalid="ignore"):
            # A monomial of z is that monomial of x − centre, times a constant factor.
            factors = np.append(1.0, self.monomials.expand(self.gain))
            of_z = np.append(intercept, of_monomials)
            of_x = of_z @ self.monomials.shift(-self.centre * self.gain) * factors
            centred = of_z * factors
        names = [self.encoder.features[at].name for at in self.encoder.numeric]
        terms = []
        for place, monomial in enumerate([(), *self.monomials.powers]):
            powers = tuple((names[column], power) for column, power in monomial)
            centres = tuple(float(self.centre[column]) for column, _ in monomial)
            terms.append(Term(powers, float(of_x[place]), of_class, float(centred[place]), centres))
        levels = zip(self.encoder.level_names(), of_levels.tolist(), strict=True)
        return terms + [Term(((name, 1),), weight, of_class, weight) for name, weight in levels]


@dataclass(frozen=True, eq=False)
class Design(Basis):
    """Fill, standardise, expand, one-hot, and standardise every term.

    Gains are inverse standard deviations. What is constant in training has a gain of 0.
    """

    term_mean: Floats
    term_gain: Floats

    @classmethod
    def learn(
        cls, features: Sequence[Feature], x: Floats, degree: int, interactions: bool
    ) -> Job["Design"]:
        encoder = ColumnEncoder.learn(features, x)
        yield BUSY
        centre, gain = centre_and_gain(np.ascontiguousarray(encoder.filled(x).T))
        basis = Basis(encoder, monomials(len(centre), degree, interactions), centre, gain)
        mean, squares, seen = np.zeros(basis.width()), np.zeros(basis.width()), 0
        for part in chunks(len(x), basis.width()):
            yield BUSY
            terms = basis.raw_terms(x[part])
            rows, own_mean = terms.shape[1], terms.mean(axis=1)
            terms -= own_mean[:, None]
            step, share = own_mean - mean, rows / (seen + rows)
            squares += np.einsum("ij,ij->i", terms, terms) + step**2 * seen * share
            mean += step * share
            seen += rows
        std = np.sqrt(squares / seen)
        term_gain = 1 / np.where(std > LEAST_SPREAD * np.maximum(1, np.abs(mean)), std, np.inf)
        return cls(encoder, basis.monomials, centre, gain, mean, term_gain)

    def terms(self, x: Floats) -> Floats:
        """(rows, terms), standardised, in column-major order."""
        terms = self.raw_terms(x)
        with np.errstate(over="ignore", invalid="ignore"):
            terms -= self.term_mean[:, None]
            terms *= self.term_gain[:, None]
        return terms.T

    def equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`terms(x) @ weights + intercept` in the columns' own units, intercept first."""
        raw = weights * self.term_gain
        return self.raw_equation(raw, intercept - float(raw @ self.term_mean), of_class)
