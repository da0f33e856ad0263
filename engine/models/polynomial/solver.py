"""Chooses each fit's route: shared sums, then sums of its own, then its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.models.design.encoding import median_of, numeric_columns
from engine.models.design.terms import Design
from engine.models.family import Stream
from engine.models.numerics import rows_of
from engine.models.polynomial.factored import solve_rows
from engine.models.polynomial.left_out import left_out_batches
from engine.models.polynomial.minibatch import minibatch_descent
from engine.models.polynomial.normal import Batch, batches_of, solve_sums
from engine.models.polynomial.solution import Solved, Wanted
from engine.models.polynomial.store import Store
from engine.models.polynomial.sums import BlockSums, Sums
from engine.models.polynomial.survey import Survey, take_survey
from engine.models.streams import collect
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit, LeaveOneOut
from engine.study.schema import Fitting

SUMS_BYTES = 2**27
# Below this many training rows for each term, rows are factored about as fast as they are summed.
ROWS_PER_TERM_TO_RETRY = 10
NEAR = 0.25  # Bases whose centres differ by fewer standard deviations lose about as many digits.
# Up to this much arithmetic, the final model comes from its rows, for the equation's last digits.
FACTOR_FINAL = 2e8


class Solver:
    def __init__(self, data: Dataset, fitting: Fitting, seed: int) -> None:
        self._data, self._fitting, self._seed = data, fitting, seed
        self._survey: Survey | None = None
        self._sums: Store[BlockSums] = Store(SUMS_BYTES)

    @property
    def nbytes(self) -> int:
        return self._sums.nbytes + (self._survey.nbytes if self._survey else 0)

    def solve(self, fits: Sequence[Fit], wanted: Wanted, sets: Sequence[SetName]) -> Stream[Solved]:
        """Each fit once, accurately enough to be scored on these sets."""
        self._survey = survey = self._survey or (yield from take_survey(self._data))
        sizes = _training_sizes(fits)
        doubtful = np.ones(len(fits), dtype=bool)
        tried: Sums | None = None
        by_batches = self._by_batches(wanted)
        if survey.encoder and len(fits) and sizes.max() and not by_batches:
            largest = fits.pool if isinstance(fits, LeaveOneOut) else None
            largest = fits[int(sizes.argmax())].rows("train") if largest is None else largest
            tried = self._near(survey, largest, wanted)
            # With more terms than rows, the rows are the smaller matrix.
            tall = np.flatnonzero(sizes > tried.packing.width)
            for item in _batches(tried, fits, tall, wanted, sets):
                if isinstance(item, Batch):
                    item = yield from solve_sums(tried, item, wanted, self._fitting.learning_rate)
                if isinstance(item, Progress):
                    yield item
                elif len(item.fits):
                    doubtful[item.fits] = False
                    yield item
        for at in np.flatnonzero(doubtful).tolist():
            alone = None
            if sizes[at] and not by_batches:
                alone = yield from self._from_own_sums(survey, fits, at, wanted, sets, tried)
            if alone is None:
                rows = fits[at].rows("train")
                x, y = rows_of(self._data.x, rows), self._data.y[rows]
                alone = yield from self.from_rows(x, y, wanted, at)
            yield alone

    def final(self, rows: Index, wanted: Wanted, terms: int) -> Job[Solved]:
        """One model, for its equation and for rows that the dataset does not hold."""
        data = self._data
        if len(rows) * terms**2 <= FACTOR_FINAL:
            x, y = data.x[rows], data.y[rows]
            solved = yield from self.from_rows(x, y, wanted)
            if wanted.penalties.any() or np.isfinite(wanted.steps).any():
                return solved
            # Least squares is linear in y, so fitting the residuals removes their rounding.
            rest = yield from self.from_rows(x, y - solved.predict(0, x)[0], wanted)
            return replace(solved, weights=solved.weights + rest.weights)
        (solved,) = yield from collect(self.solve([Fit({"train": (rows,)})], wanted, ()))
        # New rows may have gaps in columns that have none here.
        medians = []
        for at in numeric_columns(data.features):
            yield BUSY
            medians.append(median_of(data.x[rows, at]))
        return replace(solved, medians=np.array([medians]))

    def from_rows(self, x: Floats, y: Floats, wanted: Wanted, at: int = 0) -> Job[Solved]:
        data, fitting = self._data, self._fitting
        if not len(y):
            x, y = np.full((1, len(data.features)), np.nan), np.full(1, np.nan)
        design = yield from Design.learn(data.features, x, wanted.degree, fitting.interactions)
        rate = fitting.learning_rate
        if size := self._by_batches(wanted):
            job = minibatch_descent(design, x, y, wanted, rate, size, self._seed)
        else:
            job = solve_rows(design, x, y, wanted, rate)
        try:
            weights, rates = yield from job
        except np.linalg.LinAlgError:
            weights = np.full((len(wanted.models), 1 + design.width()), np.nan)
            rates = weights[:, 0]
        with np.errstate(over="ignore", invalid="ignore"):
            # Solutions hold weights of the raw terms, not of the standardised ones.
            raw = weights * np.append(1.0, design.term_gain)
            raw[:, 0] -= raw[:, 1:] @ design.term_mean
        medians = design.encoder.medians[None]
        return Solved(np.array([at]), wanted, design, medians, raw[None], rates[None])

    def _by_batches(self, wanted: Wanted) -> int | None:
        """The batch size, if these models come from mini-batch descent."""
        return self._fitting.batch_size if np.isfinite(wanted.steps).all() else None

    def _near(self, survey: Survey, rows: Index, wanted: Wanted) -> Sums:
        return Sums.near(survey, rows, wanted.degree, self._fitting.interactions, self._sums)

    def _from_own_sums(
        self,
        survey: Survey,
        fits: Sequence[Fit],
        at: int,
        wanted: Wanted,
        sets: Sequence[SetName],
        tried: Sums | None,
    ) -> Job[Solved | None]:
        """For a fit with levels of its own, or whose rows lie far from the shared basis."""
        rows = fits[at].rows("train")
        if tried and len(rows) < max(ROWS_PER_TERM_TO_RETRY * tried.packing.width, 2000):
            return None
        sums = self._near(survey, rows, wanted)
        if len(rows) <= sums.packing.width:
            return None
        if tried and np.abs(sums.basis.standardised(tried.basis.centre)).max(initial=0) < NEAR:
            return None
        batch = yield from _batch(sums, fits, np.array([at]), sets)
        solved = yield from solve_sums(sums, batch, wanted, self._fitting.learning_rate)
        return solved if len(solved.fits) else None


def _training_sizes(fits: Sequence[Fit]) -> Index:
    if isinstance(fits, LeaveOneOut):
        return len(fits.pool) - np.diff(fits.bounds)
    return np.array([fit.size("train") for fit in fits], dtype=np.intp)


def _batches(
    sums: Sums, fits: Sequence[Fit], places: Index, wanted: Wanted, sets: Sequence[SetName]
) -> Stream[Batch | Solved]:
    if isinstance(fits, LeaveOneOut):
        yield from left_out_batches(sums, fits, places, wanted, sets)
        return
    for some in batches_of(places, sums):
        yield (yield from _batch(sums, fits, some, sets))


def _batch(sums: Sums, fits: Sequence[Fit], places: Index, sets: Sequence[SetName]) -> Job[Batch]:
    medians = np.empty((len(places), len(sums.basis.centre)))
    packed: dict[SetName, Floats] = {
        name: np.empty((len(places), sums.packing.size)) for name in ("train", *sets)
    }
    for place, at in enumerate(places.tolist()):
        blocks = fits[at].blocks
        medians[place] = yield from sums.survey.medians(blocks["train"])
        gap = sums.basis.standardised(medians[place])
        for name, each in packed.items():
            each[place] = yield from sums.packed(blocks.get(name, ()), gap)
    own = [fits[at] for at in places.tolist()]
    means = {name: sums.packing.means(each) for name, each in packed.items()}
    return Batch(places, _training_sizes(own), medians, means, rough=all(f.rough for f in own))
