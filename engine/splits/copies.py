"""Rows that are copies of one another, as opposed to rows that agree by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.runtime.arrays import Index
from engine.tables.table import Column

FAR_MORE_THAN_CHANCE = 3
# A row that makes up this much of a table is a common case, which new data will hold too.
COMMON_SHARE = 0.05
COMMON_ROWS = 50
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Copies:
    labels: Index  # For every table row, the first row that it repeats, or itself.
    count: int
    beyond_chance: bool
    common: int  # Rows left apart because they are a common case.


def find_copies(columns: Sequence[Column], rows: Index) -> Copies | None:
    """None where all of these rows differ."""
    digests = _digests(columns, rows, None)
    if not _repeats(digests):
        return None
    _, first, kind, sizes = np.unique(
        digests, return_index=True, return_inverse=True, return_counts=True
    )
    by_chance = _repeats(_digests(columns, rows, np.random.default_rng(0)))
    common = sizes[kind] > max(COMMON_ROWS, COMMON_SHARE * len(rows))
    labels = np.arange(len(columns[0].values))
    labels[rows] = np.where(common, rows, rows[first[kind]])
    count = int(np.count_nonzero(labels[rows] != rows))
    beyond_chance = count > FAR_MORE_THAN_CHANCE * by_chance + 1
    return Copies(labels, count, beyond_chance, int(common.sum()))


def _digests(
    columns: Sequence[Column], rows: Index, shuffler: np.random.Generator | None
) -> NDArray[np.uint64]:
    digests = np.zeros(len(rows), dtype=np.uint64)
    for column in columns:
        values = column.values[rows] + 0.0  # −0 and 0 are one value.
        if column.missing:
            values[np.isnan(values)] = np.inf
        if shuffler is not None:
            shuffler.shuffle(values)
        digests ^= values.view(np.uint64)
        digests ^= digests >> np.uint64(32)
        digests *= _MIXER
    return digests


def _repeats(digests: NDArray[np.uint64]) -> int:
    ordered = np.sort(digests)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
