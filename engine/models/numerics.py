"""Array helpers that several families share. They need only numpy, so they are quick to import."""

from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Floats, Index

EPSILON = float(np.finfo(np.float64).eps)
CHUNK_CELLS = 2**18


def slices(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of `size` items that together cover `count` items."""
    return (slice(start, start + size) for start in range(0, count, size))


def chunks(rows: int, width: int, least: int = 256) -> Iterator[slice]:
    """Slices of the rows, each small enough to expand to `width` columns in memory."""
    return slices(rows, max(least, CHUNK_CELLS // max(width, 1)))


def rows_of(x: Floats, rows: Index) -> Floats:
    """`x[rows]`, by the faster call where the layout allows it."""
    return x.take(rows, axis=0) if x.flags.c_contiguous else x[rows]


def softmax(scores: Floats, axis: int = -1, out: Floats | None = None) -> Floats:
    """The probabilities exp(scores) / Σ exp(scores) along `axis`. `out` may be `scores` itself."""
    with np.errstate(invalid="ignore"):  # A score of +∞ gives NaN, which marks a failed fit.
        shares: Floats = np.subtract(scores, scores.max(axis=axis, keepdims=True), out=out)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=axis, keepdims=True)
    return shares
