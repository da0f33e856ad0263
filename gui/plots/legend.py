"""The legend: rows above the frame, so that it never covers a curve."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from engine.present.figures.figure import (
    Bars,
    Dots,
    Failures,
    Fan,
    Figure,
    HeatMap,
    HorizontalLine,
    Layer,
    Line,
    Marker,
)
from gui.plots.canvas import Canvas
from gui.plots.style import MOST_LINES, Lettering, Style

MOST_ROWS = 3
FEW_ENTRIES = 8
GAP = 10
SHADES = 12
BAND_OPACITY = 0.16
DEEPEST_CELL = 0.8

Keyed = Line | Fan | Dots | Bars | HeatMap | HorizontalLine | Marker | Failures | str | None


@dataclass(frozen=True)
class LegendItem:
    text: str
    keyed: Keyed  # Its sample: a layer, "band", "whisker", "off", "note" or nothing.


Row = list[tuple[float, LegendItem]]  # Each with its distance from the left.


def _class_order(layer: Layer) -> float:
    """Classes are listed in their own order, whichever is drawn on top."""
    colour = getattr(layer, "ink", "")
    return colour if isinstance(colour, int) else np.inf


def entries(figure: Figure, off_scale: bool) -> list[LegendItem]:
    found: dict[str, Keyed] = {}
    for layer in sorted(figure.layers, key=_class_order):
        if isinstance(layer, Line) and not layer.listed:
            continue
        if isinstance(layer, Line | Fan | Dots | Bars | HorizontalLine):
            found.setdefault(layer.label, layer)
        elif isinstance(layer, Marker) and layer.y is not None:
            found[layer.label] = layer
        elif isinstance(layer, HeatMap):
            found[f"{layer.label}: {layer.ends[0]}"] = None
            found[layer.ends[1]] = layer
        elif isinstance(layer, Failures) and layer.reasons:
            found["Failed"] = layer
    shaded = any(isinstance(layer, Line) and layer.low is not None for layer in figure.layers)
    found[figure.band[:1].upper() + figure.band[1:]] = "band" if shaded else "whisker"
    if off_scale:
        found["Off the scale"] = "off"
    # After many classes it would be among the entries that are only counted.
    note: dict[str, Keyed] = {figure.sampled: "note"}
    found = note | found if len(found) > FEW_ENTRIES and figure.sampled else found | note
    return [LegendItem(text, keyed) for text, keyed in found.items() if text]


def _sample_width(keyed: Keyed) -> float:
    if isinstance(keyed, HeatMap):
        return 5 * SHADES + 5
    return (
        0
        if keyed in (None, "note")
        else 22
        if isinstance(keyed, Line | Fan | HorizontalLine)
        else 14
    )


def legend_rows(
    letters: Lettering, listed: list[LegendItem], room: float, whole: bool
) -> list[Row]:
    """Unless it must be `whole`, long names are shortened and the last entries are counted."""
    rows: list[Row] = []
    x = room
    for at, entry in enumerate(listed):
        sample = _sample_width(entry.keyed)
        if whole:
            text, *rest = letters.wrap(entry.text, room - sample, MOST_LINES) or [""]
        else:
            named = isinstance(entry.keyed, Line | Dots | Bars) and len(listed) > 2
            widest = max(150, room / 3) if named else room - sample
            text, rest = letters.elide(entry.text, widest, middle=True), []
        width = sample + letters.width(text)
        more = f"and {len(listed) - at} more"
        spare = 0 if at == len(listed) - 1 else GAP + letters.width(more)
        if not whole and len(rows) == MOST_ROWS and x + width + spare > room:
            rows[-1].append((x, LegendItem(more, "note")))
            break
        if x + width > room:
            rows.append([])
            x = 0
        rows[-1].append((x, LegendItem(text, entry.keyed)))
        rows += [[(sample, LegendItem(line, None))] for line in rest]
        x = room if rest else x + width + GAP
    return rows


def draw_legend(canvas: Canvas, style: Style, rows: list[Row], room: QRectF) -> None:
    letters = style.plain
    for at, row in enumerate(rows):
        top = room.top() + at * (letters.height + 1)
        for x, entry in row:
            left = room.left() + x
            _draw_sample(canvas, style, entry.keyed, left, round(top + letters.height / 2))
            colour = style.colour("muted" if isinstance(entry.keyed, str) else "text")
            canvas.text(entry.text, left + _sample_width(entry.keyed), top, letters.font, colour)


def _draw_sample(canvas: Canvas, style: Style, keyed: Keyed, left: float, y: float) -> None:
    patch = QRectF(round(left), y - 5, 10, 10)
    centre = np.array([left + 5]), np.array([y])
    stroke = left, y, left + 18, y
    match keyed:
        case Line():
            canvas.line(*stroke, style.pen(keyed.colour, keyed.width, keyed.style))
        case Fan():
            canvas.line(*stroke, style.pen(keyed.colour, 1, opacity=0.6))
        case HorizontalLine():
            canvas.line(*stroke, style.pen(keyed.colour, 1.5, "dotted"))
        case Dots():
            canvas.dots(*centre, keyed.symbol, min(keyed.size or 8, 11), style.colour(keyed.colour))
        case Bars():
            canvas.box(patch, style.colour(keyed.colour, keyed.opacity))
        case Marker():
            canvas.box(
                patch, None, style.pen(keyed.colour, 2, "solid" if keyed.strong else "dotted")
            )
        case HeatMap():
            for at in range(SHADES):
                shade = style.colour(keyed.colour, DEEPEST_CELL * (at + 0.5) / SHADES)
                canvas.box(QRectF(round(left) - 3 + 5 * at, y - 5, 5, 10), shade)
        case Failures():
            canvas.dots(*centre, "cross", 10, style.colour("bad"))
        case "band":
            canvas.box(patch, style.colour("muted", 1.7 * BAND_OPACITY))
        case "whisker":
            for part in ((0, 4, 10, 1), (0, 1, 1, 7), (9, 1, 1, 7)):
                canvas.box(QRectF(*part).translated(patch.topLeft()), style.colour("text"))
        case "off":
            canvas.dots(*centre, "up", 9, style.colour("muted"))
