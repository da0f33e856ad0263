"""Gram matrices of u = [y, 1, levels, monomials], from sums made once for each block of rows.

Fits share blocks, but each imputes its own medians. So rows with the same pattern of missing cells
are summed with z = 1 in those cells, and a fit multiplies each sum by the matching product of its
own medians. Only the rows of rare patterns are summed again for each fit.
"""

from collections.abc import Sequence

import numpy as np

from engine.models.design.encoding import median_of, numeric_columns
from engine.models.design.monomials import monomials
from engine.models.design.terms import Basis, mean_and_inv_std
from engine.models.numerics import chunks, rows_of
from engine.models.polynomial.gram import ONE, TARGET, TERMS, gram_layout
from engine.models.polynomial.summary import PATTERN_BITS, SAMPLE_ROWS, BlockSums, ColumnSummary
from engine.runtime.arrays import NO_ROWS, Floats, Index
from engine.runtime.jobs import BUSY, Job

CHUNK_ROWS = 3200
FEWEST_PATTERN_ROWS = 200
SUMS_PER_ROW = 50  # A pattern's sums are kept only if they are no more than this for each row.


class GramSums:
    """Sums of products in one basis. Any basis gives the same fits, but one that is centred and
    scaled like a fit's own rows loses the fewest digits to rounding."""

    def __init__(
        self, summary: ColumnSummary, rows: Index, degree: int, interactions: bool
    ) -> None:
        """The basis standardises a sample of these rows, winsorised at 1% against outliers."""
        self.summary = summary
        data = summary.data
        encoder = summary.encoder
        rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
        sample = np.vstack([data.x[rows].T[numeric_columns(data.features)], data.y[rows]])
        for column in summary.incomplete:
            sample[column, np.isnan(sample[column])] = median_of(sample[column])
        sample.sort(axis=1)
        tail = (len(rows) + 50) // 100
        centre, inv_std = mean_and_inv_std(sample.clip(sample[:, [tail]], sample[:, [-1 - tail]]))
        expansion = monomials(len(centre) - 1, degree, interactions)
        self.basis = Basis(encoder, expansion, centre[:-1], np.where(inv_std > 0, inv_std, 1)[:-1])
        self.y_centre = float(centre[-1])
        self.layout = gram_layout(encoder.levels, expansion)
        # Equal bases share their cached sums, from one request to the next.
        arrays = (centre, self.basis.inv_std, *encoder.level_terms)
        self._key = degree, b"".join(each.tobytes() for each in arrays)

    def rows(self, rows: Index, fill: Floats) -> Floats:
        """The (width, rows) values of u for a few rows."""
        data = self.summary.data
        u = np.empty((self.layout.width, len(rows)))
        u[TARGET], u[ONE] = data.y[rows] - self.y_centre, 1
        self.basis.raw_terms(rows_of(data.x, rows), u[TERMS:], fill)
        return u

    def sum_blocks(self, blocks: Sequence[Index], fill: Floats) -> Job[Floats]:
        """The blocks' distinct sums, with `fill` as each numeric column's z in a missing cell."""
        by_pattern: dict[int, list[Floats]] = {}
        rare = []
        for block in blocks:
            cached = self.summary.block_sums.get((self._key, id(block)))
            sums = cached or (yield from self._sum_block(block))
            for pattern, each in sums.by_pattern.items():
                by_pattern.setdefault(pattern, []).append(each)
            if len(sums.rare):
                rare.append(sums.rare)
        total = np.zeros(self.layout.size)
        if rare:
            total = yield from self.sum_rows(np.concatenate(rare), fill)
        with np.errstate(over="ignore", invalid="ignore"):
            for pattern, parts in by_pattern.items():
                summed = sum(parts[1:], parts[0])
                total += summed * self._scaling(pattern, fill) if pattern else summed
        return total

    def _scaling(self, pattern: int, fill: Floats) -> Floats:
        """The factors on a pattern's sums that turn z = 1 in its missing cells into `fill`."""
        columns = self.summary.incomplete[:PATTERN_BITS]
        columns = columns[pattern >> np.arange(len(columns)) & 1 > 0]
        z, u = np.ones((len(fill), 1)), np.ones((self.layout.width, 1))
        z[columns, 0] = fill[columns]
        self.basis.monomials.expand(z, u[TERMS + self.basis.encoder.levels :])
        return self.layout.sum_products(u)

    def _sum_block(self, block: Index) -> Job[BlockSums]:
        groups, rare = {0: block}, NO_ROWS
        if len(self.summary.incomplete):
            patterns = self.summary.patterns[block]
            counts = np.bincount(patterns)
            common = counts >= max(FEWEST_PATTERN_ROWS, self.layout.size / SUMS_PER_ROW)
            common[0], common[2**PATTERN_BITS :] = True, False
            ordered, ends = block[np.argsort(patterns, kind="stable")], np.cumsum(counts)
            groups = {
                pattern: ordered[ends[pattern] - counts[pattern] : ends[pattern]]
                for pattern in np.flatnonzero(common).tolist()
            }
            rare = block[~common[patterns]]
        by_pattern = {}
        for pattern, rows in groups.items():
            by_pattern[pattern] = yield from self.sum_rows(rows, np.ones(len(self.basis.centre)))
        sums = BlockSums(block, by_pattern, rare)
        nbytes = sum(each.nbytes for each in (block, rare, *by_pattern.values()))
        self.summary.block_sums.put((self._key, id(block)), sums, nbytes)
        return sums

    def sum_rows(self, rows: Index, fill: Floats) -> Job[Floats]:
        total = np.zeros(self.layout.size)
        for part in chunks(len(rows), 2 * self.layout.width, least=CHUNK_ROWS):
            with np.errstate(over="ignore", invalid="ignore"):
                total += self.layout.sum_products(self.rows(rows[part], fill))
            yield BUSY
        return total
