"""Hit-testing: the values under the pointer, and the point that a click or a key selects."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from engine.present.figures.figure import (
    Bars,
    Dots,
    Failures,
    Figure,
    HeatMap,
    Line,
    Marker,
    SelectablePoint,
    format_value,
)
from engine.runtime.formatting import number
from gui.plots.frame import Frame
from gui.plots.layers import bar_rects

REACH = 7  # The pointer hits anything within this many pixels.


@dataclass(frozen=True)
class Readout:
    lines: tuple[str, ...]
    x: float | None = None  # If given, a vertical line is drawn at this pixel.


def readout_at(figure: Figure, frame: Frame, at: QPointF) -> Readout | None:
    if not frame.rect.adjusted(-REACH, -REACH, REACH, REACH).contains(at):
        return None
    found = (reader(figure, frame, at) for reader in (_cell, _dot, _bars, _lines))
    return next(filter(None, found), None)


def nearest_choice(figure: Figure, frame: Frame, at: QPointF) -> SelectablePoint:
    distance = np.abs(frame.x.pixels([each.x for each in figure.choices]) - at.x())
    if figure.choices[0].y is not None:
        distance += np.abs(frame.y.pixels([each.y or 0 for each in figure.choices]) - at.y())
    return figure.choices[int(distance.argmin())]


def _selected(figure: Figure) -> Marker | None:
    return next((marker for marker in figure.layers_of(Marker) if marker.strong), None)


def choice_under(figure: Figure, frame: Frame, at: QPointF) -> SelectablePoint | None:
    """The choice that a press here would start to drag: the selected point's marker, or any cell
    of a heat map."""
    if not figure.choices:
        return None
    if figure.choices[0].y is not None:
        hit = frame.rect.contains(at)
    else:
        marker = _selected(figure)
        hit = marker is not None and abs(frame.x.pixel(marker.x) - at.x()) <= REACH + 2
        hit = hit and frame.rect.adjusted(-REACH, -20, REACH, REACH).contains(at)
    return nearest_choice(figure, frame, at) if hit else None


def neighbour(figure: Figure, right: int, down: int) -> SelectablePoint | None:
    """The choice next to the selected one in this direction, if there is any."""
    marker = _selected(figure)
    if marker is None:
        return None

    def distance_ahead(choice: SelectablePoint) -> float:
        across, along = choice.x - marker.x, (choice.y or 0) - (marker.y or 0)
        return 0 if (along if right else across) else right * across + down * along

    ahead = [choice for choice in figure.choices if distance_ahead(choice) > 0]
    return min(ahead, key=distance_ahead, default=None)


def _coordinates(figure: Figure, x: float, y: float) -> tuple[str, ...]:
    return tuple(
        f"{scale.label or name}: {format_value(scale, value)}"
        for scale, name, value in ((figure.x, "x", x), (figure.y, "y", y))
        if scale.kind != "hidden"
    )


def _with_band(value: float, layer: Line, at: int) -> str:
    if layer.low is None or layer.high is None or not layer.low[at] < layer.high[at]:
        return number(value)
    return f"{number(value)} ({number(layer.low[at])} to {number(layer.high[at])})"


def _cell(figure: Figure, frame: Frame, at: QPointF) -> Readout | None:
    for cells in figure.layers_of(HeatMap):
        rows, columns = cells.values.shape
        column = int(np.abs(frame.x.pixels(np.arange(columns)) - at.x()).argmin())
        row = int(np.abs(frame.y.pixels(np.arange(rows)) - at.y()).argmin())
        value = f"{cells.label}: {cells.text(row, column)}"
        return Readout((*_coordinates(figure, column, row), value))
    return None


def _dot(figure: Figure, frame: Frame, at: QPointF) -> Readout | None:
    nearest, found = float(REACH), None
    for dots in (each for each in figure.layers_of(Dots) if len(each.x)):
        x, y = frame.clamped_pixels(dots.x, dots.y)
        distance = np.nan_to_num(np.hypot(x - at.x(), y - at.y()), nan=np.inf)
        if distance[best := int(distance.argmin())] < nearest:
            lines = (dots.label, *_coordinates(figure, dots.x[best], dots.y[best]))
            nearest, found = distance[best], Readout(tuple(filter(None, lines)))
    return found


def _bars(figure: Figure, frame: Frame, at: QPointF) -> Readout | None:
    heading, lines = "", []
    for bars in figure.layers_of(Bars):
        names, values = (figure.y, figure.x) if bars.across else (figure.x, figure.y)
        for index, rect in enumerate(bar_rects(bars, frame)):
            in_row = rect.top() <= at.y() < rect.bottom()
            if in_row if bars.across else rect.left() <= at.x() < rect.right():
                heading = format_value(names, bars.at[index])
                value = bars.texts[index] if bars.texts else number(bars.value[index])
                lines.append(f"{bars.label or values.label or 'Value'}: {value}")
    return Readout((heading, *lines)) if lines else None


def _lines(figure: Figure, frame: Frame, at: QPointF) -> Readout | None:
    curves = [each for each in figure.layers_of(Line) if not each.guide]
    if not curves:
        return None
    every = np.concatenate([each.x for each in curves])
    distance = np.nan_to_num(np.abs(frame.x.pixels(every) - at.x()), nan=np.inf)
    x = float(every[distance.argmin()])
    lines = [f"{figure.x.label or 'x'}: {format_value(figure.x, x)}"]
    for curve in curves:
        for index in np.flatnonzero((curve.x == x) & ~np.isnan(curve.y))[-1:]:
            value = _with_band(curve.y[index], curve, int(index))
            lines.append(f"{curve.label or figure.y.label or 'y'}: {value}")
    for failures in figure.layers_of(Failures):
        lines += [f"Failed: {reason}" for place, reason in failures.reasons if place == x]
    return Readout(tuple(lines), frame.x.pixel(x))
