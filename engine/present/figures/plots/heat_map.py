"""Validation error over both of the family's axes at once."""

import numpy as np

from engine.analyses.grid import Grid, line, start_of
from engine.data.metrics import Metric
from engine.models.family import Point
from engine.present.figures.errors import finite, in_sentence, settings, to_point
from engine.present.figures.figure import Dots, Figure, HeatCells, Layer, Marker, Scale, SettingSpot
from engine.present.figures.plot import Plot
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, number

NEAR = 0.05
WORST_SHOWN = 100  # Against the lowest error. Anything higher is simply blank.


def _figure(
    grid: Grid,
    metric: Metric,
    point: Point | None = None,
    recommended: Point | None = None,
    curves: Grid | None = None,
) -> Figure:
    axes = grid.axes
    # A selected point off the grid gets its own row or column.
    through = point or start_of(axes)
    xs, ys = (sorted(each[at] for each in line(axes, at, through)) for at in (0, 1))
    ys.reverse()
    places: dict[Point, tuple[int, int]] = {
        (x, y): (column, row) for row, y in enumerate(ys) for column, x in enumerate(xs)
    }
    values = np.full((len(ys), len(xs)), np.nan)
    for source in filter(None, (curves, grid)):
        for each in source.known.keys() & places.keys():
            values[places[each][::-1]] = source.error(each, "val")
    known = finite(values)
    if not len(known):
        raise InputError("No setting could be fitted.")
    lowest = known.min()
    floor = max(lowest, known.max() * 1e-30, 1e-300) if lowest else 0.02 * known.max() or 1
    highest = max(min(float(np.quantile(known, 0.9)), WORST_SHOWN * floor), 1.1 * floor)
    # The square root spends the colours on the differences near the best.
    excess = np.log(np.clip(values, floor, highest) / floor) / np.log(highest / floor)
    label = f"Validation {in_sentence(metric.short)}"
    ends = (f"≥ {number(highest)}", number(lowest))
    layers: list[Layer] = [HeatCells(label, "val", values, 1 - np.sqrt(excess), ends)]
    if failed := [places[each] for each in grid.failures if each in places]:
        x, y = np.array(failed, float).T
        layers.append(Dots("Failed", "bad", x, y, "cross", 9))
    if recommended in places:
        layers.append(Marker("Recommended", "good", *places[recommended]))
    if point in places:
        layers.append(Marker("Selected", "accent", *places[point], strong=True))
    row, column = np.argwhere(values == lowest)[0]
    near = int((known <= (1 + NEAR) * lowest).sum())
    untried = int(np.isnan(values).sum()) - len(failed)
    return Figure(
        "heat_map",
        f"Validation error by {' and '.join(in_sentence(axis.label) for axis in axes)}",
        f"The lowest is {number(lowest)}, at {settings(axes, (xs[column], ys[row]))}. "
        f"Within {NEAR:.0%} of it: {near} of {counted(len(known), 'setting')}."
        + (" Empty cells were not tried." if untried else ""),
        Scale(axes[0].label, "names", names=tuple(map(number, xs))),
        Scale(axes[1].label, "names", names=tuple(map(number, ys))),
        tuple(layers),
        choices=tuple(SettingSpot(to_point(axes, each), *place) for each, place in places.items()),
    )


PLOTS = (Plot("heat_map", "Heat map", "grid", (0, 0), _figure),)
