"""Finding duplicated rows, and telling them from rows that agree by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.statistics import sample_rows
from engine.runtime.arrays import Floats, Index
from engine.tables.table import Column

FAR_MORE_THAN_CHANCE = 3
# A row that makes up this much of a table is a common case, which new data will hold too.
COMMON_SHARE = 0.05
COMMON_ROWS = 50
SMALL_TABLE_SHARE, SMALL_TABLE_ROWS = 0.15, 10  # These stand in where they ask for fewer rows.
VARIED = 0.1  # The most often that two rows of a varied column agree.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Copies:
    labels: Index  # For every table row, the first row that it repeats, or itself.
    count: int
    beyond_chance: bool
    common: int  # Identical rows that count as a common case, and so not as copies.


def find_copies(columns: Sequence[Column], rows: Index) -> Copies | None:
    """The copies among these rows, or None if all of them differ."""
    hashes = _row_hashes(columns, rows, ())
    if not _count_repeats(hashes):
        return None
    _, first, inverse, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    # Shuffling each column separately shows how many rows would agree by chance.
    by_chance = _count_repeats(_row_hashes(columns, rows, columns))
    many = np.clip(SMALL_TABLE_SHARE * len(rows), SMALL_TABLE_ROWS, COMMON_ROWS)
    common = sizes[inverse] > max(many, COMMON_SHARE * len(rows))
    labels = np.arange(len(columns[0].values))
    labels[rows] = np.where(common, rows, rows[first[inverse]])
    count = int(np.count_nonzero(labels[rows] != rows))
    beyond_chance = count > FAR_MORE_THAN_CHANCE * by_chance + 1
    if beyond_chance:
        # Columns that go together agree more often than that, so each varied one is shuffled alone.
        rest = rows[~common]
        chance = (_count_pairs(_row_hashes(columns, rest, [c])) for c in _varied(columns, rest))
        most = FAR_MORE_THAN_CHANCE * max(chance, default=0) + 1
        beyond_chance = _count_pairs(hashes[~common]) > most
    return Copies(labels, count, beyond_chance, int(common.sum()))


def _varied(columns: Sequence[Column], rows: Index) -> list[Column]:
    """The few columns in which two rows agree least often."""
    rows = sample_rows(rows, 2000)
    pairs = {each: _count_pairs(each.values[rows]) for each in columns}
    most = VARIED * len(rows) * (len(rows) - 1) / 2
    return [each for each in sorted(columns, key=pairs.__getitem__)[:3] if pairs[each] < most]


def _row_hashes(
    columns: Sequence[Column], rows: Index, shuffled: Sequence[Column]
) -> NDArray[np.uint64]:
    random = np.random.default_rng(0)
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for column in columns:
        values = column.values[rows] + 0.0  # −0 and 0 are one value.
        if column.missing:
            values[np.isnan(values)] = np.inf
        if column in shuffled:
            random.shuffle(values)
        hashes ^= values.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _HASH_MULTIPLIER
    return hashes


def _count_pairs(values: NDArray[np.uint64] | Floats) -> int:
    sizes = np.unique(values, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _count_repeats(hashes: NDArray[np.uint64]) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
