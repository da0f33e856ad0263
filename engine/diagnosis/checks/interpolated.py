"""Rows that lie on the line between two others, as oversampling by SMOTE makes them. Held-out rows
are then blends of training rows, and even noise can be predicted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.statistics import sample_rows
from engine.diagnosis.checks.check import Check, CheckContext
from engine.diagnosis.checks.sums import rounding
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Progress
from engine.runtime.reasons import Reason

FEWEST_ROWS, FEWEST_VALUES, FEWEST_FOUND = 20, 20, 6
MOST_COLUMNS, MOST_SEARCHED = 16, 60
PROBES, NEIGHBOURS = 120, 20
LEAST_SHARE = 0.08  # Of a class's rows, where another class has far fewer on a line.
CLEAR_SHARE, PRECISE = 0.2, 0.003  # Otherwise; and the most rounding, over a column's spread.
OWN_PART = 0.02  # Of a column's spread; with less, it only repeats the columns before it.
NEAREST = 0.1  # In standard deviations. Any smooth curve is straight over a shorter stretch.
CLEAR_STEP = 5  # Times the rounding.
NEAR_MISS = 4
# Designed levels and regular times part a line in simple ratios; SMOTE does so at random.
SIMPLE_RATIOS = np.unique([top / bottom for bottom in range(2, 9) for top in range(1, bottom)])


@dataclass(frozen=True)
class Lines:
    on_a_line: float  # The share of rows that lie between two others,
    at_random: float  # and of those that do so at no simple ratio.
    hits: int
    near_misses: int  # Rows that meet lines by chance, or along a curve, have more of these.


def on_table(context: CheckContext) -> Iterator[Check | Progress]:
    classes = context.target.classes
    x, complete = _measurements(context)
    if x.shape[1] < (2 if classes else 3):
        return
    spread = x.std(axis=0)
    slack = np.maximum([2 * rounding(each[:1000]) for each in x.T], 1e-5 * spread)
    x, labels = x - x.mean(axis=0), context.y[complete] if classes else np.zeros(len(x))
    lines = {}
    for label in np.unique(labels):
        if len(own := np.unique(x[labels == label], axis=0)) >= FEWEST_ROWS:
            lines[int(label)] = _lines_in(own, spread, slack)
            yield BUSY
    # Lines have honest causes too, such as sweeps and tariffs, but those show in every class.
    usual = min((each.on_a_line for each in lines.values()), default=0)
    precise = np.count_nonzero(slack < PRECISE * spread) >= 3
    odds = 2 if x.shape[1] == 2 else 0.5  # In a plane, chance alone gives a hit to 3 near misses.
    found = {
        label: each.at_random
        for label, each in lines.items()
        if (each.at_random > max(LEAST_SHARE, 3 * usual) and each.hits > odds * each.near_misses)
        or (precise and each.at_random > CLEAR_SHARE and each.hits > 2 * each.near_misses)
    }
    if not found:
        return
    share = min(found.values())
    if classes:
        reason = Reason("interpolated_in", share=share, labels=[classes[at] for at in found])
    else:
        reason = Reason("interpolated", share=share)
    yield Check("interpolated", (), Reason("blended_rows", why=reason))


def _measurements(context: CheckContext) -> tuple[Floats, Mask]:
    """The finely graded columns that are no blend of one another, and the rows that have all."""
    columns = [] if context.target.classes else [context.y]
    for column in [each for each in context.used if each.kind == "number"][:MOST_SEARCHED]:
        columns.append(column.values[context.rows])
    columns = [
        values
        for values in columns
        if np.isnan(values).mean() < 0.05 and len(np.unique(values)) >= FEWEST_VALUES
    ]
    x = np.array(columns).reshape(-1, len(context.rows)).T
    complete = ~np.isnan(x).any(axis=1)
    if complete.sum() < FEWEST_ROWS:
        return x[:, :0], complete
    x = x[complete]
    return x[:, _independent(x[sample_rows(np.arange(len(x)), 2000)])], complete


def _independent(x: Floats) -> list[int]:
    kept: list[int] = []
    basis = np.empty((0, len(x)))
    for at, values in enumerate(x.T):
        with np.errstate(over="ignore", invalid="ignore"):
            centred = values - values.mean()
            own = centred - (basis @ centred) @ basis
            length, whole = np.linalg.norm(own), np.linalg.norm(centred)
        if len(kept) < MOST_COLUMNS and length > OWN_PART * whole:
            kept.append(at)
            basis = np.vstack([basis, own / length])
    return kept


def _lines_in(x: Floats, spread: Floats, slack: Floats) -> Lines:
    probes = sample_rows(np.arange(len(x)), PROBES)
    scaled = _squared_distances(x / spread, probes)
    too_near = scaled < NEAREST**2
    # SMOTE may have chosen its neighbours before the columns were scaled, or after.
    spaces = (scaled, _squared_distances(x / spread.max(), probes))
    most = min(NEIGHBOURS, len(x) - 1)
    nearest = np.hstack(
        [np.argpartition(np.where(too_near, np.inf, each), most)[:, :most] for each in spaces]
    )
    between = found = hits = near_misses = 0
    for probe, others, skipped in zip(probes, nearest, too_near, strict=True):
        misses, places = _lines_past((x[np.unique(others[~skipped[others]])] - x[probe]) / slack)
        on_line = misses <= 1
        hits += int(on_line.sum())
        near_misses += int((misses <= NEAR_MISS).sum() - on_line.sum())
        if on_line.any():
            between += 1
            simple = np.abs(places[on_line, None] - SIMPLE_RATIOS).min(axis=1) < 0.002
            found += bool(simple.mean() < 0.3)
    at_random = found / len(probes) if found >= FEWEST_FOUND else 0.0
    return Lines(between / len(probes), at_random, hits, near_misses)


def _squared_distances(x: Floats, probes: Index) -> Floats:
    squares = np.square(x).sum(axis=1)
    return np.asarray(squares[probes, None] + squares - 2 * x[probes] @ x.T)


def _lines_past(offsets: Floats) -> tuple[Floats, Floats]:
    """For each two rows on opposite sides of the origin: by how much their line misses it in any
    column, and where along the line it comes nearest."""
    width = offsets.shape[1]
    # Rows that differ in one column alone always lie on a line.
    offsets = offsets[(np.abs(offsets) > CLEAR_STEP).sum(axis=1) >= min(3, width)]
    first, second = np.nonzero(np.triu(offsets @ offsets.T < 0))
    start, along = offsets[first], offsets[second] - offsets[first]
    places = -(start * along).sum(axis=1) / np.square(along).sum(axis=1)
    return np.abs(start + places[:, None] * along).max(axis=1), places
