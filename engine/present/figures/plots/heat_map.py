"""Validation error over both of the family's axes at once."""

import numpy as np

from engine.analyses.grid import Grid, line, start_of
from engine.data.metrics import Metric
from engine.diagnosis.result import Diagnosis
from engine.models.family import Point
from engine.present.figures.error_curves import finite, in_sentence, point_text, to_point
from engine.present.figures.figure import (
    Dots,
    Figure,
    HeatMap,
    Layer,
    Marker,
    Scale,
    SelectablePoint,
)
from engine.present.figures.plot import Plot
from engine.present.figures.story import settings_remark
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, number

NEAR = 0.05  # The caption counts the settings within this share of the lowest error.
WORST_SHOWN = 100  # A cell with more than this many times the lowest error is left blank.


def _figure(
    grid: Grid,
    metric: Metric,
    point: Point | None = None,
    recommended: Point | None = None,
    curves: Grid | None = None,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    axes = grid.axes
    # A selected point off the grid gets its own row or column.
    through = point or start_of(axes)
    xs, ys = (sorted(each[at] for each in line(axes, at, through)) for at in (0, 1))
    ys.reverse()
    cells: dict[Point, tuple[int, int]] = {
        (x, y): (column, row) for row, y in enumerate(ys) for column, x in enumerate(xs)
    }
    values = np.full((len(ys), len(xs)), np.nan)
    for source in filter(None, (curves, grid)):
        for each in source.known.keys() & cells.keys():
            values[cells[each][::-1]] = source.error(each, "val")
    known = finite(values)
    if not len(known):
        raise InputError("No setting could be fitted.")
    lowest = known.min()
    floor = max(lowest, known.max() * 1e-30, 1e-300) if lowest else 0.02 * known.max() or 1
    highest = max(min(float(np.quantile(known, 0.9)), WORST_SHOWN * floor), 1.1 * floor)
    # The square root below gives more of the colour range to errors near the lowest.
    excess = np.log(np.clip(values, floor, highest) / floor) / np.log(highest / floor)
    label = f"Validation {in_sentence(metric.short)}"
    ends = (f"≥ {number(highest)}", number(lowest))
    layers: list[Layer] = [HeatMap(label, "val", values, 1 - np.sqrt(excess), ends)]
    if failed := [cells[each] for each in grid.failures if each in cells]:
        x, y = np.array(failed, float).T
        layers.append(Dots("Failed", "bad", x, y, "cross", 9))
    if recommended in cells:
        layers.append(Marker("Recommended", "good", *cells[recommended]))
    if point in cells:
        layers.append(Marker("Selected", "accent", *cells[point], strong=True))
    row, column = np.argwhere(values == lowest)[0]
    near = int((known <= (1 + NEAR) * lowest).sum())
    untried = int(np.isnan(values).sum()) - len(failed)
    sentences = (
        f"The lowest is {number(lowest)}, at {point_text(axes, (xs[column], ys[row]))}.",
        settings_remark(diagnosis, float(lowest)),
        f"Within {NEAR:.0%} of the lowest: {near} of {counted(len(known), 'setting')}.",
        "Empty cells were not tried." if untried else "",
    )
    return Figure(
        "heat_map",
        f"Validation error by {' and '.join(in_sentence(axis.label) for axis in axes)}",
        " ".join(filter(None, sentences)),
        Scale(axes[0].label, "names", names=tuple(map(number, xs))),
        Scale(axes[1].label, "names", names=tuple(map(number, ys))),
        tuple(layers),
        choices=tuple(SelectablePoint(to_point(axes, each), *cell) for each, cell in cells.items()),
    )


PLOTS = (Plot("heat_map", "Heat map", "grid", (0, 0), _figure),)
