"""The monomials of some columns, in order of degree, so that a lower degree is a leading block."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product

import numpy as np

from engine.runtime.arrays import Floats, Index

# Each column of a monomial with its exponent.
Powers = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Monomials:
    """In the order of scikit-learn's `PolynomialFeatures`, without the constant."""

    columns: int
    degree: int
    interactions: bool

    def count(self, degree: int | None = None) -> int:
        """How many monomials there are up to a degree; by default, all of them."""
        degree = self.degree if degree is None else degree
        if self.interactions:
            return math.comb(self.columns + degree, degree) - 1
        return self.columns * degree

    @cached_property
    def powers(self) -> tuple[Powers, ...]:
        columns, degrees = range(self.columns), range(1, self.degree + 1)
        if not self.interactions:
            return tuple(((column, degree),) for degree in degrees for column in columns)
        return tuple(
            tuple(Counter(factors).items())
            for degree in degrees
            for factors in combinations_with_replacement(columns, degree)
        )

    @cached_property
    def positions(self) -> dict[Powers, int]:
        return {powers: at for at, powers in enumerate(self.powers)}

    def expand(self, z: Floats, out: Floats | None = None) -> Floats:
        """The (monomials, ...) values for the (columns, ...) values `z`."""
        out = np.empty((self.count(), *z.shape[1:])) if out is None else out
        out[: self.columns] = z
        for factor, source, target in self._products:
            np.multiply(out[factor], out[source], out=out[target])
        return out

    def shift(self, offsets: Floats) -> Floats:
        """The lower triangular T with [1, monomials](z + offsets) = T @ [1, monomials](z)."""
        whole, part, rest, binomials = self._divisors
        matrix = np.zeros((self.count() + 1,) * 2)
        matrix[whole, part] = self._with_one(offsets)[rest] * binomials
        return matrix

    def cross_terms(self, offsets: Floats) -> Floats:
        """The (fits, monomials, monomials below the top degree) part of `shift` that lies off its
        diagonal and its constant column, for (fits, columns) offsets."""
        whole, part, rest, binomials = self._proper_divisors
        matrix = np.zeros((len(offsets), self.count(), self.count(self.degree - 1)))
        matrix[:, whole - 1, part - 1] = self._with_one(offsets.T)[rest].T * binomials
        return matrix

    def shifted_moments(self, gram: Floats, offsets: Floats) -> tuple[Floats, Floats]:
        """The sums of the monomials of z + offsets, and of their squares, each (fits, monomials),
        from the Gram matrix of [1, monomials](z)."""
        part, rest, binomials = self._divisors_by_whole
        weights = self._with_one(offsets.T)[rest] * binomials[..., None]
        products = gram[part[:, :, None], part[:, None]] @ weights
        # The first divisor of every monomial is 1, so that row holds the plain sums.
        return products[:, 0].T, np.einsum("mdf,mdf->fm", products, weights)

    def _with_one(self, z: Floats) -> Floats:
        values = np.ones((self.count() + 1, *z.shape[1:]))
        self.expand(z, values[1:])
        return values

    @cached_property
    def _products(self) -> list[tuple[slice, slice, slice]]:
        """The multiplications that `expand` makes, as slices: factor, source and target. Each
        multiplies a column by consecutive monomials of the degree below."""
        steps = []
        for degree in range(2, self.degree + 1):
            end = self.count(degree - 1)
            if not self.interactions:
                below = slice(end - self.columns, end)
                steps.append((slice(self.columns), below, slice(end, end + self.columns)))
                continue
            start = end
            for column in range(self.columns):
                run = math.comb(self.columns - column + degree - 2, degree - 1)
                steps.append(
                    (slice(column, column + 1), slice(end - run, end), slice(start, start + run))
                )
                start += run
        return steps

    @cached_property
    def _divisors(self) -> tuple[Index, Index, Index, Floats]:
        """Every way to write a monomial as whole = part · rest: their positions in [1, monomials],
        and the coefficient of part(z) · rest(offsets) in whole(z + offsets)."""
        position = {(): -1, **self.positions}
        found = []
        for powers, whole in position.items():
            for taken in product(*(range(power + 1) for _, power in powers)):
                pairs = list(zip(powers, taken, strict=True))
                part = tuple((column, some) for (column, _), some in pairs if some)
                rest = tuple((column, n - some) for (column, n), some in pairs if some < n)
                binomials = math.prod(math.comb(n, some) for (_, n), some in pairs)
                found.append((whole, position[part], position[rest], binomials))
        wholes, parts, rests, counts = np.array(found).T
        return wholes + 1, parts + 1, rests + 1, counts.astype(np.float64)

    @cached_property
    def _proper_divisors(self) -> tuple[Index, Index, Index, Floats]:
        whole, part, rest, binomials = self._divisors
        proper = (part > 0) & (rest > 0)
        return whole[proper], part[proper], rest[proper], binomials[proper]

    @cached_property
    def _divisors_by_whole(self) -> tuple[Index, Index, Floats]:
        """`_divisors` as tables with a row for each monomial, padded with coefficients of 0."""
        whole, *values = self._divisors
        position = np.arange(len(whole)) - np.searchsorted(whole, whole)
        table = np.zeros((3, self.count() + 1, position.max() + 1))
        table[:, whole, position] = values
        part, rest, binomials = table[:, 1:]
        return part.astype(np.intp), rest.astype(np.intp), binomials


@lru_cache(maxsize=64)
def monomials(columns: int, degree: int, interactions: bool) -> Monomials:
    """A shared instance, so that its cached tables are made only once."""
    return Monomials(columns, degree, interactions)
