"""Solves each ridge fit by the fastest method that is accurate for it.

First come Gram matrices in a basis that all fits share, then a Gram matrix in the fit's own basis,
and last a QR factorisation of its rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.models.design.encoding import median_of, numeric_columns
from engine.models.design.terms import Design
from engine.models.family import Stream
from engine.models.numerics import rows_of
from engine.models.polynomial.leave_one_out import left_out_batches
from engine.models.polynomial.minibatch import minibatch_descent
from engine.models.polynomial.normal import GramBatch, batches_of, solve_sums
from engine.models.polynomial.qr import solve_rows
from engine.models.polynomial.solution import RidgeFits, RidgeGrid
from engine.models.polynomial.summary import ColumnSummary, summarise_columns
from engine.models.polynomial.sums import GramSums
from engine.models.streams import collect
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit, LeaveOneOut
from engine.study.schema import Fitting

# Below this many training rows for each term, rows are factored about as fast as they are summed.
ROWS_PER_TERM_TO_RETRY = 10
NEAR = 0.25  # Bases whose centres differ by fewer standard deviations lose about as many digits.
# Up to this many rows · terms², the final model comes from QR, for more exact coefficients.
MOST_FINAL_QR_WORK = 2e8


class RidgeSolver:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self._data, self._fitting, self._seed = data, fitting, seed
        self._summary: ColumnSummary | None = None

    @property
    def nbytes(self) -> int:
        return self._summary.nbytes if self._summary else 0

    def solve(
        self, fits: Sequence[Fit], grid: RidgeGrid, sets: Sequence[SetName]
    ) -> Stream[RidgeFits]:
        """Each fit's solutions, once, accurate enough to be scored on these sets."""
        self._summary = summary = self._summary or (yield from summarise_columns(self._data))
        sizes = _training_sizes(fits)
        unsolved = np.ones(len(fits), dtype=bool)
        shared: GramSums | None = None
        batch_size = self._batch_size(grid)
        if len(fits) and sizes.max() and not batch_size:
            largest = fits[int(sizes.argmax())]
            rows = fits.pool if isinstance(fits, LeaveOneOut) else largest.rows("train")
            shared = GramSums(summary, rows, grid.degree, self._fitting.interactions)
            # With more terms than rows, the rows are the smaller matrix.
            tall = np.flatnonzero(sizes > shared.layout.width)
            for item in _batches(shared, fits, tall, grid, sets):
                if isinstance(item, GramBatch):
                    item = yield from solve_sums(shared, item, grid, self._fitting.learning_rate)
                if isinstance(item, Progress):
                    yield item
                elif len(item.fits):
                    unsolved[item.fits] = False
                    yield item
        for at in np.flatnonzero(unsolved).tolist():
            solved = None
            if sizes[at] and not batch_size:
                solved = yield from self._from_own_sums(summary, fits, at, grid, sets, shared)
            if solved is None:
                rows = fits[at].rows("train")
                x, y = rows_of(self._data.x, rows), self._data.y[rows]
                solved = yield from self.from_rows(x, y, grid, at)
            yield solved

    def final(self, rows: Index, grid: RidgeGrid, terms: int) -> Job[RidgeFits]:
        """One model, for its equation and for rows that the dataset does not hold."""
        data = self._data
        if len(rows) * terms**2 <= MOST_FINAL_QR_WORK:
            x, y = data.x[rows], data.y[rows]
            solved = yield from self.from_rows(x, y, grid)
            if grid.penalties.any() or np.isfinite(grid.steps).any():
                return solved
            # One step of iterative refinement: fit the residuals, and add those weights.
            rest = yield from self.from_rows(x, y - solved.predict(0, x)[0], grid)
            return replace(solved, weights=solved.weights + rest.weights)
        (solved,) = yield from collect(self.solve([Fit({"train": (rows,)})], grid, ()))
        # New rows may have missing cells in columns that are complete here.
        medians = []
        for at in numeric_columns(data.features):
            yield BUSY
            medians.append(median_of(data.x[rows, at]))
        return replace(solved, medians=np.array([medians]))

    def from_rows(self, x: Floats, y: Floats, grid: RidgeGrid, at: int = 0) -> Job[RidgeFits]:
        """The solutions of the fit at position `at`, from its rows. With no rows they are NaN."""
        data, fitting = self._data, self._fitting
        if not len(y):
            x, y = np.full((1, len(data.features)), np.nan), np.full(1, np.nan)
        design = yield from Design.learn(data.features, x, grid.degree, fitting.interactions)
        rate = fitting.learning_rate
        if size := self._batch_size(grid):
            job = minibatch_descent(design, x, y, grid, rate, size, self._seed)
        else:
            job = solve_rows(design, x, y, grid, rate)
        try:
            weights, rates = yield from job
        except np.linalg.LinAlgError:
            weights = np.full((len(grid.models), 1 + design.width()), np.nan)
            rates = weights[:, 0]
        with np.errstate(over="ignore", invalid="ignore"):
            # Solutions hold weights of the raw terms, not of the standardised ones.
            raw = weights * np.append(1.0, design.term_inv_std)
            raw[:, 0] -= raw[:, 1:] @ design.term_mean
        medians = design.encoder.medians[None]
        return RidgeFits(np.array([at]), grid, design, medians, raw[None], rates[None])

    def _batch_size(self, grid: RidgeGrid) -> int | None:
        """The batch size, if these models come from mini-batch descent."""
        return self._fitting.batch_size if np.isfinite(grid.steps).all() else None

    def _from_own_sums(
        self,
        summary: ColumnSummary,
        fits: Sequence[Fit],
        at: int,
        grid: RidgeGrid,
        sets: Sequence[SetName],
        shared: GramSums | None,
    ) -> Job[RidgeFits | None]:
        """A second try with a Gram matrix, for a fit that pools its own levels or whose rows lie
        far from the shared basis. None if that would not help, or is not accurate."""
        rows = fits[at].rows("train")
        if shared and len(rows) < max(ROWS_PER_TERM_TO_RETRY * shared.layout.width, 2000):
            return None
        sums = GramSums(summary, rows, grid.degree, self._fitting.interactions)
        if len(rows) <= sums.layout.width:
            return None
        if shared and np.abs(sums.basis.standardised(shared.basis.centre)).max(initial=0) < NEAR:
            return None
        batch = yield from _batch(sums, fits, np.array([at]), sets)
        solved = yield from solve_sums(sums, batch, grid, self._fitting.learning_rate)
        return solved if len(solved.fits) else None


def _training_sizes(fits: Sequence[Fit]) -> Index:
    if isinstance(fits, LeaveOneOut):
        return len(fits.pool) - np.diff(fits.bounds)
    return np.array([fit.size("train") for fit in fits], dtype=np.intp)


def _batches(
    sums: GramSums, fits: Sequence[Fit], positions: Index, grid: RidgeGrid, sets: Sequence[SetName]
) -> Stream[GramBatch | RidgeFits]:
    if isinstance(fits, LeaveOneOut):
        yield from left_out_batches(sums, fits, positions, grid, sets)
        return
    for some in batches_of(positions, sums):
        yield (yield from _batch(sums, fits, some, sets))


def _batch(
    sums: GramSums, fits: Sequence[Fit], positions: Index, sets: Sequence[SetName]
) -> Job[GramBatch]:
    medians = np.empty((len(positions), len(sums.basis.centre)))
    totals: dict[SetName, Floats] = {
        name: np.empty((len(positions), sums.layout.size)) for name in ("train", *sets)
    }
    for position, at in enumerate(positions.tolist()):
        blocks = fits[at].blocks
        medians[position] = yield from sums.summary.medians(blocks["train"])
        fill = sums.basis.standardised(medians[position])
        for name, each in totals.items():
            each[position] = yield from sums.sum_blocks(blocks.get(name, ()), fill)
    own = [fits[at] for at in positions.tolist()]
    means = {name: sums.layout.means(each) for name, each in totals.items()}
    return GramBatch(
        positions, _training_sizes(own), medians, means, rough=all(f.rough for f in own)
    )
