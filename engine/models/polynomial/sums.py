"""Gram matrices of u = [y, 1, levels, monomials], from sums that are made once for each block.

Fits differ in their medians. Rows with the same gaps are summed with z = 1 in those gaps, and a
fit then scales each sum by the same product of its own medians. Only rare patterns are summed anew.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.models.design.encoding import ColumnEncoder, median_of, numeric_columns
from engine.models.design.monomials import monomials
from engine.models.design.terms import Basis, centre_and_gain
from engine.models.numerics import chunks, rows_of
from engine.models.polynomial.packing import ONE, TARGET, TERMS, Packing, packing_of
from engine.models.polynomial.store import Store
from engine.models.polynomial.survey import PATTERN_BITS, SAMPLE_ROWS, Survey
from engine.runtime.arrays import NO_ROWS, Floats, Index
from engine.runtime.jobs import BUSY, Job

CHUNK_ROWS = 3200
FEWEST_IN_PATTERN = 200
SUMS_PER_ROW = 50  # A pattern's sums are kept only if they are no more than this for each row.


@dataclass(frozen=True, eq=False)
class BlockSums:
    block: Index
    by_pattern: dict[int, Floats]
    loose: Index  # The rows of rare patterns.

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.block, self.loose, *self.by_pattern.values()))


@dataclass(frozen=True, eq=False)
class Sums:
    """Any basis gives the same fits. One near a fit's own loses the fewest digits on the way."""

    survey: Survey
    basis: Basis
    y_centre: float
    store: Store[BlockSums]

    @classmethod
    def near(
        cls, survey: Survey, rows: Index, degree: int, interactions: bool, store: Store[BlockSums]
    ) -> "Sums":
        """In a basis near that of these training rows, and unmoved by a few wild values."""
        data = survey.data
        encoder = survey.encoder or ColumnEncoder.learn(data.features, rows_of(data.x, rows))
        rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
        sample = np.vstack([data.x[rows].T[numeric_columns(data.features)], data.y[rows]])
        for column in survey.gappy:
            sample[column, np.isnan(sample[column])] = median_of(sample[column])
        sample.sort(axis=1)
        tail = (len(rows) + 50) // 100
        centre, gain = centre_and_gain(sample.clip(sample[:, [tail]], sample[:, [-1 - tail]]))
        expansion = monomials(len(centre) - 1, degree, interactions)
        basis = Basis(encoder, expansion, centre[:-1], np.where(gain > 0, gain, 1)[:-1])
        return cls(survey, basis, float(centre[-1]), store)

    @cached_property
    def packing(self) -> Packing:
        return packing_of(self.basis.encoder.levels, self.basis.monomials)

    @cached_property
    def key(self) -> Hashable:
        basis = self.basis
        arrays = (basis.centre, basis.gain, *basis.encoder.level_terms)
        return basis.monomials.degree, self.y_centre, b"".join(each.tobytes() for each in arrays)

    def rows(self, rows: Index, gap: Floats) -> Floats:
        """u for a few rows: (width, rows)."""
        data = self.survey.data
        u = np.empty((self.packing.width, len(rows)))
        u[TARGET], u[ONE] = data.y[rows] - self.y_centre, 1
        self.basis.raw_terms(rows_of(data.x, rows), u[TERMS:], gap)
        return u

    def packed(self, blocks: Sequence[Index], gap: Floats) -> Job[Floats]:
        """The blocks' sums, with `gap` as each numeric column's z where a cell is missing."""
        by_pattern: dict[int, list[Floats]] = {}
        loose = []
        for block in blocks:
            sums = self.store.get((self.key, id(block))) or (yield from self._sum_block(block))
            for pattern, each in sums.by_pattern.items():
                by_pattern.setdefault(pattern, []).append(each)
            if len(sums.loose):
                loose.append(sums.loose)
        total = np.zeros(self.packing.size)
        if loose:
            total = yield from self.sum_rows(np.concatenate(loose), gap)
        with np.errstate(over="ignore", invalid="ignore"):
            for pattern, parts in by_pattern.items():
                summed = sum(parts[1:], parts[0])
                total += summed * self._scaling(pattern, gap) if pattern else summed
        return total

    def _scaling(self, pattern: int, gap: Floats) -> Floats:
        columns = self.survey.gappy[:PATTERN_BITS]
        columns = columns[pattern >> np.arange(len(columns)) & 1 > 0]
        z, u = np.ones((len(gap), 1)), np.ones((self.packing.width, 1))
        z[columns, 0] = gap[columns]
        self.basis.monomials.expand(z, u[TERMS + self.basis.encoder.levels :])
        return self.packing.pack(u)

    def _sum_block(self, block: Index) -> Job[BlockSums]:
        groups, loose = {0: block}, NO_ROWS
        if len(self.survey.gappy):
            patterns = self.survey.patterns[block]
            counts = np.bincount(patterns)
            common = counts >= max(FEWEST_IN_PATTERN, self.packing.size / SUMS_PER_ROW)
            common[0], common[2**PATTERN_BITS :] = True, False
            ordered, ends = block[np.argsort(patterns, kind="stable")], np.cumsum(counts)
            groups = {
                pattern: ordered[ends[pattern] - counts[pattern] : ends[pattern]]
                for pattern in np.flatnonzero(common).tolist()
            }
            loose = block[~common[patterns]]
        by_pattern = {}
        for pattern, rows in groups.items():
            by_pattern[pattern] = yield from self.sum_rows(rows, np.ones(len(self.basis.centre)))
        sums = BlockSums(block, by_pattern, loose)
        self.store.put((self.key, id(block)), sums, sums.nbytes)
        return sums

    def sum_rows(self, rows: Index, gap: Floats) -> Job[Floats]:
        total = np.zeros(self.packing.size)
        for part in chunks(len(rows), 2 * self.packing.width, least=CHUNK_ROWS):
            with np.errstate(over="ignore", invalid="ignore"):
                total += self.packing.pack(self.rows(rows[part], gap))
            yield BUSY
        return total
