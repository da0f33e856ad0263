"""A dataset's missing cells, binary columns and levels, and the medians of a fit's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine.data.dataset import Dataset
from engine.models.design.encoding import (
    ColumnEncoder,
    category_columns,
    level_counts,
    numeric_columns,
    sorted_median,
)
from engine.models.lru import LruCache
from engine.models.numerics import chunks, rows_of
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

PATTERN_BITS = 15
SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class BlockSums:
    """The sums of products over one block of rows, for each common pattern of missing cells."""

    block: Index
    by_pattern: dict[int, Floats]
    rare: Index  # The rows whose pattern is too rare to have sums of its own.


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """Facts about the rows that have a target, and caches for blocks of those rows. They speed up
    the work, and change no fit."""

    data: Dataset
    incomplete: Index  # Of the numeric columns, the positions of those with missing cells.
    # For each row, bit i is set if column `incomplete[i]` is missing. Later columns share bit 15.
    patterns: NDArray[np.uint16]
    binary: dict[int, Floats]  # The two values of each numeric column that has only two.
    encoder: ColumnEncoder  # It has every level.
    block_sums: LruCache[BlockSums] = field(default_factory=LruCache)
    _sorted: LruCache[tuple[Index, list[Floats]]] = field(default_factory=LruCache)

    @property
    def nbytes(self) -> int:
        return self.patterns.nbytes + self._sorted.nbytes + self.block_sums.nbytes

    def medians(self, blocks: Sequence[Index]) -> Job[Floats]:
        """Each numeric column's median over these blocks; 0 for a column with no missing cell."""
        medians = np.zeros(len(numeric_columns(self.data.features)))
        if len(self.incomplete):
            ordered = []
            for block in blocks:
                ordered.append((yield from self.ordered(block)))
            medians[self.incomplete] = [_median(runs) for runs in zip(*ordered, strict=True)]
        return medians

    def ordered(self, block: Index) -> Job[list[Floats]]:
        """Each incomplete column's known values in a block of rows, sorted."""
        if kept := self._sorted.get(id(block)):
            return kept[1]
        columns = np.array(numeric_columns(self.data.features))[self.incomplete]
        values = np.empty((len(columns), len(block)))
        for part in chunks(len(block), 4 * len(self.data.features)):
            yield BUSY
            values[:, part] = rows_of(self.data.x, block[part])[:, columns].T
        runs = []
        for column in values:
            column.sort()
            runs.append(column[: column.searchsorted(np.nan)])
            yield BUSY
        self._sorted.put(id(block), (block, runs), values.nbytes + block.nbytes)
        return runs


def _median(runs: Sequence[Floats]) -> float:
    """The median of sorted runs. It lies between their own, so only that range is merged."""
    runs = [run for run in runs if len(run)]
    if not runs:
        return 0.0
    low = min(run[(len(run) - 1) // 2] for run in runs)
    high = max(run[len(run) // 2] for run in runs)
    if low == high:
        return float(low)
    starts = [int(run.searchsorted(low)) for run in runs]
    middles = [
        run[start : run.searchsorted(high, "right")]
        for run, start in zip(runs, starts, strict=True)
    ]
    return sorted_median(np.sort(np.concatenate(middles)), sum(map(len, runs)), sum(starts))


def _binary_in_sample(data: Dataset) -> dict[int, Floats]:
    """The two values of each numeric column that has only two in a sample of the rows."""
    rows = np.flatnonzero(~np.isnan(data.y))
    sample = data.x[rows[:: 1 + len(rows) // SAMPLE_ROWS]].T[numeric_columns(data.features)]
    low, high = (ends.reduce(sample, axis=1, initial=np.nan) for ends in (np.fmin, np.fmax))
    between = ((sample > low[:, None]) & (sample < high[:, None])).any(axis=1)
    binary = np.flatnonzero((low < high) & ~between).tolist()
    return {at: np.array([low[at], high[at]]) for at in binary}


def summarise_columns(data: Dataset) -> Job[ColumnSummary]:
    features = data.features
    numeric, categories = numeric_columns(features), category_columns(features)
    counts = [np.zeros(len(features[at].levels) + 1, dtype=np.intp) for at in categories]
    has_missing = np.zeros(len(features), dtype=bool)
    parts = list(chunks(len(data.y), len(features)))
    binary = _binary_in_sample(data)
    for part in parts:
        yield BUSY
        x, known = data.x[part], ~np.isnan(data.y[part])
        if not has_missing[numeric].all():
            missing = np.flatnonzero(np.isnan(x))
            has_missing[missing[known[missing // len(features)]] % len(features)] = True
        for column, (low, high) in list(binary.items()):
            values = x[:, numeric[column]]
            third = (values < low) | (values > high) | (values > low) & (values < high)
            if (known & third).any():
                del binary[column]
        for total, count in zip(counts, level_counts(features, x, known), strict=True):
            total += count
    incomplete = np.flatnonzero(has_missing[numeric])
    patterns = np.zeros(len(data.y), dtype=np.uint16)
    if len(incomplete):
        bits = np.zeros(len(features), dtype=np.float32)
        exponents = np.minimum(np.arange(len(incomplete)), PATTERN_BITS)
        bits[np.array(numeric)[incomplete]] = 2.0**exponents
        for part in parts:
            yield BUSY
            patterns[part] = np.minimum(np.isnan(data.x[part]) @ bits, 2**PATTERN_BITS)
    encoder = ColumnEncoder(features, np.zeros(len(numeric)), counts)
    return ColumnSummary(data, incomplete, patterns, binary, encoder)
