"""The Gram matrix of u = [y, 1, levels, monomials], with each distinct product summed only once.

Many pairs of monomials have the same product: 8 columns at degree 4 have 122,760 pairs and 12,870
products. Write a product's factors in order of column. Past the top degree, its last factors are a
monomial of the top degree, and the rest are a monomial whose last column is no later than that
one's first. So one thin matrix product for each column gives them all.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.models.design.monomials import Monomials
from engine.models.numerics import slices
from engine.runtime.arrays import Floats, Index

TARGET, ONE, TERMS = 0, 1, 2  # Positions in u.
SMALL_PRODUCT = 800  # BLAS multiplies without copying where the result has no more cells.
FEWEST_MONOMIALS = 50  # With fewer monomials, one square product is faster.


@dataclass(frozen=True, eq=False)
class GramLayout:
    """Which matrix products give the distinct sums, and where each belongs in the Gram matrix."""

    width: int
    size: int
    products: tuple[tuple[Index | slice, slice], ...]  # Each is u[left] @ u[right].T.
    positions: Index | None  # Each Gram entry's position among the sums; None if all are summed.

    def sum_products(self, u: Floats) -> Floats:
        """The distinct sums of products, over the rows of a (width, rows) u, as a flat array."""
        return np.concatenate([(u[left] @ u[right].T).ravel() for left, right in self.products])

    def to_gram(self, sums: Floats) -> Floats:
        """The (..., width, width) Gram matrices of (..., size) distinct sums."""
        if self.positions is None:
            return sums.reshape(*sums.shape[:-1], self.width, self.width)
        return sums.take(self.positions, axis=-1)

    def means(self, sums: Floats) -> Floats:
        """The Gram matrices, each divided by its number of rows."""
        count = ONE * self.width + ONE if self.positions is None else self.positions[ONE, ONE]
        with np.errstate(invalid="ignore"):
            return self.to_gram(sums / sums[..., count, None])


@lru_cache(maxsize=8)
def gram_layout(levels: int, monomials: Monomials) -> GramLayout:
    leading, count = TERMS + levels, monomials.count()
    width = leading + count
    if monomials.degree == 1 or not monomials.interactions or count < max(FEWEST_MONOMIALS, levels):
        return GramLayout(width, width**2, ((slice(None), slice(None)),), None)
    # Hashing a monomial as the sum of its factors' random keys gives equal products equal keys.
    of_column = np.random.default_rng(0).integers(2**56, size=monomials.columns).tolist()
    keys = np.array([sum(of_column[at] * n for at, n in each) for each in monomials.powers])
    first = np.array([each[0][0] for each in monomials.powers])
    last = np.array([each[-1][0] for each in monomials.powers])
    top = monomials.count(monomials.degree - 1)
    strips = slices(width, max(SMALL_PRODUCT // leading, leading))
    products: list[tuple[Index | slice, slice]] = [(strip, slice(leading)) for strip in strips]
    product_keys, product_positions = [keys], [np.arange(leading, width) * leading + ONE]
    size = leading * width
    for column in range(monomials.columns):
        left = np.flatnonzero(last == column)
        right = top + int(np.searchsorted(first[top:], column))
        products.append((leading + left, slice(leading + right, None)))
        product_keys.append((keys[left, None] + keys[right:]).ravel())
        product_positions.append(size + np.arange(len(product_keys[-1])))
        size += len(product_keys[-1])
    all_keys = np.concatenate(product_keys)
    order = np.argsort(all_keys)
    positions = np.empty((width, width), dtype=np.intp)
    positions[:, :leading] = np.arange(leading * width).reshape(width, leading)
    positions[:leading, leading:] = positions[leading:, :leading].T
    found = np.searchsorted(all_keys[order], keys[:, None] + keys)
    positions[leading:, leading:] = np.concatenate(product_positions)[order][found]
    return GramLayout(width, size, tuple(products), positions)
