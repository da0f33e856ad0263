"""Where a dataset has gaps and which levels it has, and each fit's medians."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.dataset import Dataset
from engine.models.design.encoding import (
    ColumnEncoder,
    category_columns,
    level_counts,
    most_levels,
    numeric_columns,
    sorted_median,
)
from engine.models.numerics import chunks, rows_of
from engine.models.polynomial.store import Store
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

PATTERN_BITS = 15
SAMPLE_ROWS = 2000
SORTED_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class Survey:
    """Of the rows that have a target. It shapes the work, and changes no fit."""

    data: Dataset
    gappy: Index  # Positions among the numeric columns.
    # For each row, bit i is set for a gap in column `gappy[i]`; the last bit is for any later one.
    patterns: NDArray[np.uint16]
    binary: dict[int, Floats]  # The two values of each numeric column that has only two.
    encoder: (
        ColumnEncoder | None
    )  # With every level; None where each fit pools its own rare levels.
    _sorted: Store[tuple[Index, list[Floats]]]

    @property
    def nbytes(self) -> int:
        return self.patterns.nbytes + self._sorted.nbytes

    def medians(self, blocks: Sequence[Index]) -> Job[Floats]:
        """For the numeric columns; 0 where none is needed."""
        medians = np.zeros(len(numeric_columns(self.data.features)))
        if len(self.gappy):
            ordered = []
            for block in blocks:
                ordered.append((yield from self.ordered(block)))
            medians[self.gappy] = [_median(runs) for runs in zip(*ordered, strict=True)]
        return medians

    def ordered(self, block: Index) -> Job[list[Floats]]:
        """Each gappy column's values in a block, in order."""
        if kept := self._sorted.get(id(block)):
            return kept[1]
        columns = np.array(numeric_columns(self.data.features))[self.gappy]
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
    """The median of sorted runs lies between theirs, so only that stretch needs merging."""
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
    rows = np.flatnonzero(~np.isnan(data.y))
    sample = data.x[rows[:: 1 + len(rows) // SAMPLE_ROWS]].T[numeric_columns(data.features)]
    low, high = (ends.reduce(sample, axis=1, initial=np.nan) for ends in (np.fmin, np.fmax))
    between = ((sample > low[:, None]) & (sample < high[:, None])).any(axis=1)
    binary = np.flatnonzero((low < high) & ~between).tolist()
    return {at: np.array([low[at], high[at]]) for at in binary}


def take_survey(data: Dataset) -> Job[Survey]:
    features = data.features
    numeric, categories = numeric_columns(features), category_columns(features)
    counts = [np.zeros(len(features[at].levels) + 1, dtype=np.intp) for at in categories]
    gaps = np.zeros(len(features), dtype=bool)
    parts = list(chunks(len(data.y), len(features)))
    binary = _binary_in_sample(data)
    for part in parts:
        yield BUSY
        x, known = data.x[part], ~np.isnan(data.y[part])
        if not gaps[numeric].all():
            missing = np.flatnonzero(np.isnan(x))
            gaps[missing[known[missing // len(features)]] % len(features)] = True
        for column, (low, high) in list(binary.items()):
            values = x[:, numeric[column]]
            if (
                known & ((values < low) | (values > high) | (values > low) & (values < high))
            ).any():
                del binary[column]
        for total, count in zip(counts, level_counts(features, x, known), strict=True):
            total += count
    gappy = np.flatnonzero(gaps[numeric])
    patterns = np.zeros(len(data.y), dtype=np.uint16)
    if len(gappy):
        bits = np.zeros(len(features), dtype=np.float32)
        bits[np.array(numeric)[gappy]] = 2.0 ** np.minimum(np.arange(len(gappy)), PATTERN_BITS)
        for part in parts:
            yield BUSY
            patterns[part] = np.minimum(np.isnan(data.x[part]) @ bits, 2**PATTERN_BITS)
    shared = most_levels(features) is None
    encoder = ColumnEncoder(features, np.zeros(len(numeric)), counts) if shared else None
    return Survey(data, gappy, patterns, binary, encoder, Store(SORTED_BYTES))
