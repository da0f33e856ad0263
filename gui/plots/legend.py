"""The legend: rows above the frame, so that it never covers a curve."""

from typing import Literal

import numpy as np
from PySide6.QtCore import QRectF

from engine.present.figures.figure import (
    Bars,
    Dots,
    Failures,
    Fan,
    Figure,
    HeatMap,
    HLine,
    Layer,
    Line,
    Marker,
)
from gui.plots.canvas import Canvas
from gui.plots.style import MOST_LINES, MeasuredFont

MOST_ROWS = 3
FEW_ENTRIES = 8
GAP = 10
SHADES = 12
BAND_OPACITY = 0.16
FULL_CELL_OPACITY = 0.8

# What is drawn beside an entry's text: a sample of a layer, one of three fixed symbols, or nothing.
# A "note" has no symbol either, and is written in a muted colour.
Handle = Layer | Literal["band", "error bar", "arrow", "note"] | None
Entry = tuple[str, Handle]
Row = list[tuple[float, str, Handle]]  # Each entry follows its distance from the left.


def _class_order(layer: Layer) -> float:
    """A sort key that lists the classes first and in their own order, whichever is drawn on top."""
    colour = getattr(layer, "colour", "")
    return colour if isinstance(colour, int) else np.inf


def legend_entries(figure: Figure, off_scale: bool) -> list[Entry]:
    found: dict[str, Handle] = {}
    for layer in sorted(figure.layers, key=_class_order):
        if isinstance(layer, Line) and not layer.listed:
            continue
        if isinstance(layer, Line | Fan | Dots | Bars | HLine):
            found.setdefault(layer.label, layer)
        elif isinstance(layer, Marker) and layer.y is not None:
            found[layer.label] = layer
        elif isinstance(layer, HeatMap):
            found[f"{layer.label}: {layer.ends[0]}"] = None
            found[layer.ends[1]] = layer
        elif isinstance(layer, Failures) and layer.reasons:
            found["Failed"] = layer
    shaded = any(line.low is not None for line in figure.layers_of(Line))
    found[figure.band[:1].upper() + figure.band[1:]] = "band" if shaded else "error bar"
    if off_scale:
        found["Off the scale"] = "arrow"
    # In a long legend the note goes first, or it would be lost in "and 5 more".
    note: dict[str, Handle] = {figure.sampled: "note"}
    found = note | found if len(found) > FEW_ENTRIES and figure.sampled else found | note
    return [(text, handle) for text, handle in found.items() if text]


def _handle_width(handle: Handle) -> float:
    if isinstance(handle, HeatMap):
        return 5 * SHADES + 5
    if isinstance(handle, Line | Fan | HLine):
        return 22
    return 0 if handle in (None, "note") else 14


def legend_rows(
    font: MeasuredFont, entries: list[Entry], max_width: float, full_text: bool
) -> list[Row]:
    """The entries in rows. Without `full_text`, long ones are elided and the last are counted."""
    rows: list[Row] = []
    x = max_width
    for at, (label, handle) in enumerate(entries):
        indent = _handle_width(handle)
        if full_text:
            text, *rest = font.wrap(label, max_width - indent, MOST_LINES) or [""]
        else:
            named = isinstance(handle, Line | Dots | Bars) and len(entries) > 2
            widest = max(150, max_width / 3) if named else max_width - indent
            text, rest = font.elide(label, widest, middle=True), []
        width = indent + font.width(text)
        more = f"and {len(entries) - at} more"
        spare = 0 if at == len(entries) - 1 else GAP + font.width(more)
        if not full_text and len(rows) == MOST_ROWS and x + width + spare > max_width:
            rows[-1].append((x, more, "note"))
            break
        if x + width > max_width:
            rows.append([])
            x = 0
        rows[-1].append((x, text, handle))
        rows += [[(indent, line, None)] for line in rest]
        x = max_width if rest else x + width + GAP
    return rows


def draw_legend(canvas: Canvas, rows: list[Row], area: QRectF) -> None:
    font = canvas.style.plain
    for at, row in enumerate(rows):
        top = area.top() + at * (font.height + 1)
        for x, text, handle in row:
            left = area.left() + x
            _draw_handle(canvas, handle, left, round(top + font.height / 2))
            colour = "muted" if isinstance(handle, str) else "text"
            canvas.text(text, left + _handle_width(handle), top, font, colour)


def _draw_handle(canvas: Canvas, handle: Handle, left: float, y: float) -> None:
    pen, patch = canvas.style.pen, QRectF(round(left), y - 5, 10, 10)
    centre = np.array([left + 5]), np.array([y])
    stroke = left, y, left + 18, y
    match handle:
        case Line():
            canvas.line(*stroke, pen(handle.colour, handle.width, handle.style))
        case Fan():
            canvas.line(*stroke, pen(handle.colour, 1, opacity=0.6))
        case HLine():
            canvas.line(*stroke, pen(handle.colour, 1.5, "dotted"))
        case Dots():
            canvas.dots(*centre, handle.symbol, min(handle.size or 8, 11), handle.colour)
        case Bars():
            canvas.box(patch, handle.colour, handle.opacity)
        case Marker():
            style = "solid" if handle.strong else "dotted"
            canvas.box(patch, None, pen=pen(handle.colour, 2, style))
        case HeatMap():
            for at in range(SHADES):
                opacity = FULL_CELL_OPACITY * (at + 0.5) / SHADES
                canvas.box(QRectF(round(left) - 3 + 5 * at, y - 5, 5, 10), handle.colour, opacity)
        case Failures():
            canvas.dots(*centre, "cross", 10, "bad")
        case "band":
            canvas.box(patch, "muted", 1.7 * BAND_OPACITY)
        case "error bar":
            for part in ((0, 4, 10, 1), (0, 1, 1, 7), (9, 1, 1, 7)):
                canvas.box(QRectF(*part).translated(patch.topLeft()), "text")
        case "arrow":
            canvas.dots(*centre, "up", 9, "muted")
