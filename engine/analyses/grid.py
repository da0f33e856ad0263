"""Errors over a family's axes: the grid, and the curves through a point of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from engine.analyses.losses import class_balance
from engine.analyses.series import BAND_LABEL, Series, across_fits, record_all, series_by_set
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import Axis, Errors, Learner, Point
from engine.runtime.arrays import Floats, Mask
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import LeaveOneOut, Plan
from engine.study.schema import NamedPoint

# Past this many training rows, a family that fits each point apart searches the grid along its
# axes and leaves the rest of it empty.
EXHAUSTIVE_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Curve:
    """Errors along one axis, with the others held at a point."""

    axis: Axis  # Its values include the point's own.
    errors: Mapping[SetName, Series]
    band: str  # What the band is; empty if there is none.
    failures: Mapping[float, str]


@dataclass(frozen=True, eq=False)
class Grid:
    """The errors of the points scored so far, including any that lie between the axes' values."""

    axes: tuple[Axis, ...]
    sets: tuple[SetName, ...]
    known: Mapping[Point, Floats]  # (3, sets): the mean, and the band's two edges.
    failures: Mapping[Point, str]
    band: str

    def error(self, point: Point, name: SetName) -> float:
        found = self.known.get(point)
        return np.nan if found is None else float(found[0, self.sets.index(name)])

    def table(self, name: SetName) -> Floats:
        """One dimension for each axis; NaN where unknown or failed."""
        errors = [self.error(point, name) for point in points_of(self.axes)]
        return np.reshape(errors, [len(axis.values) for axis in self.axes])

    def best(self, points: Iterable[Point] | None = None, name: SetName = "val") -> Point | None:
        """The lowest error among these points (default: the whole grid), if any was fitted."""
        candidates = points_of(self.axes) if points is None else points
        errors = {point: self.error(point, name) for point in candidates}
        finite = [point for point, error in errors.items() if np.isfinite(error)]
        return min(finite, key=errors.__getitem__, default=None)

    def curve(self, along: int, point: Point) -> Curve:
        points = line(self.axes, along, point)
        unknown = np.full((3, len(self.sets)), np.nan)
        stacked = np.stack([self.known.get(each, unknown) for each in points], axis=1)
        return Curve(
            axis=replace(self.axes[along], values=tuple(each[along] for each in points)),
            errors=series_by_set(stacked, self.sets),
            band=self.band,
            failures={each[along]: self.failures[each] for each in points if each in self.failures},
        )


def points_of(axes: Sequence[Axis]) -> list[Point]:
    return list(product(*(axis.values for axis in axes)))


def start_of(axes: Sequence[Axis]) -> Point:
    return tuple(axis.start for axis in axes)


def line(axes: Sequence[Axis], along: int, point: Point) -> list[Point]:
    """The points along one axis through this one, from simple to complex."""
    values = axes[along].values
    # A single value gives no order. The second axis is regularisation, where less is more complex.
    falling = values[0] > values[-1] if len(values) > 1 else along > 0
    ordered = sorted({*values, point[along]}, reverse=falling)
    return [(*point[:along], value, *point[along + 1 :]) for value in ordered]


def cross(axes: Sequence[Axis], point: Point) -> list[Point]:
    """The point, then the curves through it."""
    lines = (each for along in range(len(axes)) for each in line(axes, along, point))
    return list(dict.fromkeys([point, *lines]))


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores points on a plan's fits, each point once, however often its job is restarted."""

    learner: Learner
    plan: Plan
    metric: Metric
    one_pass: bool
    _known: dict[Point, Floats] = field(default_factory=dict)
    _failures: dict[Point, str] = field(default_factory=dict)

    def grid(self, axes: tuple[Axis, ...], so_far: Mapping[Point, Floats] | None = None) -> Grid:
        band = BAND_LABEL if len(self.plan.fits) > 1 else ""
        if self.plan.scheme == "loo":
            band = "± 1 standard error of the left-out rows"
        known = {**(so_far or {}), **self._known}
        return Grid(axes, self.plan.sets, known, dict(self._failures), band)

    def score(self, axes: tuple[Axis, ...], wanted: Iterable[Point]) -> Job[Grid]:
        points = [point for point in dict.fromkeys(wanted) if point not in self._known]
        if not points:
            return self.grid(axes)
        fits = self.plan.fits
        errors = np.full((len(fits), len(points), len(self.plan.sets)), np.nan)
        done = np.zeros(errors.shape[:2], dtype=bool)

        def record(chunk: Errors) -> None:
            cells = np.ix_(chunk.fits, chunk.points)
            errors[cells], done[cells] = chunk.values, True
            for at in chunk.points[~np.isfinite(chunk.values).all(axis=(0, 2))]:
                self._failures[points[at]] = chunk.failure or "The error is not finite."

        def report() -> Progress:
            share = float(done.mean())
            text = f"Fit {done.sum():,} of {done.size:,}"
            if self.one_pass:
                text = f"Fit {max(1, round(share * len(fits))):,} of {len(fits):,}"
            return Progress(share, text, self.grid(axes, self._summarise(points, errors, done)))

        stream = self.learner.errors(fits, points, self.plan.sets, self.metric)
        yield from record_all(stream, record, report, at_once=not self.one_pass)
        self._summarise(points, errors, done)
        return self.grid(axes)

    def _summarise(self, points: list[Point], errors: Floats, done: Mask) -> dict[Point, Floats]:
        """Cache the points whose fits have all finished, and return those with any finished."""
        mask = done[:, :, None]
        if isinstance(self.plan.fits, LeaveOneOut):
            balance = class_balance(self.learner.data, self.plan, self.metric)
            if balance is not None:
                errors = errors.copy()
                errors[:, :, 1] *= balance[self.plan.fits.pool[self.plan.fits.bounds[:-1]], None]
            # Each fit scores one row, so the band is the standard error and not the fits' spread.
            count = mask.sum(axis=0)
            with np.errstate(invalid="ignore", over="ignore"):
                mean = errors.sum(axis=0, where=mask) / count
                margin = np.sqrt(np.square(errors - mean).sum(axis=0, where=mask)) / count
                summary = np.stack([mean, mean - margin, mean + margin])
        else:
            summary = across_fits(errors, mask)
        self._known.update((points[at], summary[:, at]) for at in np.flatnonzero(done.all(axis=0)))
        return {points[at]: summary[:, at] for at in np.flatnonzero(done.any(axis=0))}


def sweep_grid(scorer: Scorer, axes: tuple[Axis, ...]) -> Job[Grid]:
    """The whole grid, or where that is too slow, a coordinate search until it converges."""
    if scorer.one_pass:
        return (yield from scorer.score(axes, points_of(axes)))
    through: Point | None = start_of(axes)
    visited = set()
    exhaustive = scorer.plan.few_fits[0].size("train") <= EXHAUSTIVE_ROWS
    while through is not None and through not in visited:
        visited.add(through)
        points = cross(axes, through) + (points_of(axes) if exhaustive else [])
        grid = yield from scorer.score(axes, points)
        through = grid.best(points)
    # Drop the points that were cached only because the user looked at them, to be reproducible.
    searched = {each for point in visited for each in cross(axes, point)} | set(points)
    return replace(grid, known={point: grid.known[point] for point in searched})


def sweep_curves(scorer: Scorer, axes: tuple[Axis, ...], point: Point) -> Job[Grid]:
    return scorer.score(axes, cross(axes, point))


def named_point(axes: Sequence[Axis], point: Point) -> NamedPoint:
    return tuple((axis.name, value) for axis, value in zip(axes, point, strict=True))
