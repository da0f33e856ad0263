"""Sums of products of u = [y, 1, levels, monomials], with each distinct product made once.

Many pairs of monomials have the same product: 8 columns at degree 4 have 122,760 pairs and
12,870 products. Write a product's factors in order of column. Past the top degree, its last
factors are a monomial of the top degree, and the rest are a monomial whose last column is no later
than that one's first. So one thin matrix product for each column gives them all.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.models.design.monomials import Monomials
from engine.models.numerics import slices
from engine.runtime.arrays import Floats, Index

TARGET, ONE, TERMS = 0, 1, 2  # Places in u.
SMALL_PRODUCT = 800  # BLAS multiplies without copying where the result has no more cells.
FEWEST_TO_THIN = 50  # With fewer monomials, one square product is faster.


@dataclass(frozen=True, eq=False)
class Packing:
    width: int
    size: int
    products: tuple[tuple[Index | slice, slice], ...]  # The rows of u on each one's two sides.
    places: Index | None  # Of each pair among the packed sums; None if they are the square.

    def pack(self, u: Floats) -> Floats:
        """The sums over the rows of (width, rows). They add, and multiply, term by term."""
        return np.concatenate([(u[left] @ u[right].T).ravel() for left, right in self.products])

    def unpack(self, sums: Floats) -> Floats:
        """(..., size) to the Gram matrices, (..., width, width)."""
        if self.places is None:
            return sums.reshape(*sums.shape[:-1], self.width, self.width)
        return sums.take(self.places, axis=-1)

    def means(self, sums: Floats) -> Floats:
        """The Gram matrices over their numbers of rows."""
        count = ONE * self.width + ONE if self.places is None else self.places[ONE, ONE]
        with np.errstate(invalid="ignore"):
            return self.unpack(sums / sums[..., count, None])


@lru_cache(maxsize=8)
def packing_of(levels: int, monomials: Monomials) -> Packing:
    side, count = TERMS + levels, monomials.count()
    width = side + count
    if monomials.degree == 1 or not monomials.interactions or count < max(FEWEST_TO_THIN, levels):
        return Packing(width, width**2, ((slice(None), slice(None)),), None)
    # A monomial's key is the sum of its factors' random keys, so a product's is a sum of keys.
    of_column = np.random.default_rng(0).integers(2**56, size=monomials.columns).tolist()
    keys = np.array([sum(of_column[at] * n for at, n in each) for each in monomials.powers])
    first = np.array([each[0][0] for each in monomials.powers])
    last = np.array([each[-1][0] for each in monomials.powers])
    top = monomials.count(monomials.degree - 1)
    strips = slices(width, max(SMALL_PRODUCT // side, side))
    products: list[tuple[Index | slice, slice]] = [(strip, slice(side)) for strip in strips]
    made, made_at = [keys], [np.arange(side, width) * side + ONE]
    size = side * width
    for column in range(monomials.columns):
        left = np.flatnonzero(last == column)
        right = top + int(np.searchsorted(first[top:], column))
        products.append((side + left, slice(side + right, None)))
        made.append((keys[left, None] + keys[right:]).ravel())
        made_at.append(size + np.arange(len(made[-1])))
        size += len(made[-1])
    every = np.concatenate(made)
    order = np.argsort(every)
    places = np.empty((width, width), dtype=np.intp)
    places[:, :side] = np.arange(side * width).reshape(width, side)
    places[:side, side:] = places[side:, :side].T
    found = np.searchsorted(every[order], keys[:, None] + keys)
    places[side:, side:] = np.concatenate(made_at)[order][found]
    return Packing(width, size, tuple(products), places)
