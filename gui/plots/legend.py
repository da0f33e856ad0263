"""The legend: rows above the frame, so that it never covers a curve."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from engine.figures.figure import Bars, Cells, Dots, Failures, Fan, Figure, Line, Marker, Rule
from gui.plots.canvas import Canvas
from gui.plots.style import Style

MOST_ROWS = 3
GAP = 10
SHADES = 12
BAND_OPACITY = 0.16
DEEPEST_CELL = 0.8

Keyed = Line | Fan | Dots | Bars | Cells | Rule | Marker | Failures | str | None


@dataclass(frozen=True)
class Entry:
    text: str
    keyed: Keyed  # What its sample looks like: a layer, "band", "whisker", "off" or nothing.


def entries(figure: Figure, off_scale: bool) -> list[Entry]:
    found: dict[str, Keyed] = {}
    for layer in figure.layers:
        if isinstance(layer, Line) and not layer.listed:
            continue
        if isinstance(layer, Line | Fan | Dots | Bars | Rule):
            found.setdefault(layer.label, layer)
        elif isinstance(layer, Marker) and layer.y is not None:
            found[layer.label] = layer
        elif isinstance(layer, Cells):
            found[f"{layer.label}: {layer.ends[0]}"] = None
            found[layer.ends[1]] = layer
        elif isinstance(layer, Failures) and layer.reasons:
            found["Failed"] = layer
    shaded = any(isinstance(layer, Line) and layer.low is not None for layer in figure.layers)
    found[figure.band[:1].upper() + figure.band[1:]] = "band" if shaded else "whisker"
    if off_scale:
        found["Off the scale"] = "off"
    found[figure.sampled] = None
    return [Entry(text, keyed) for text, keyed in found.items() if text]


def _sample_width(keyed: Keyed) -> float:
    if isinstance(keyed, Cells):
        return 5 * SHADES + 5
    return 0 if keyed is None else 22 if isinstance(keyed, Line | Fan | Rule) else 14


def draw_legend(canvas: Canvas, style: Style, listed: list[Entry], room: QRectF) -> float:
    """Returns the height that it took."""
    letters = style.plain
    step = letters.height + 1
    x, row = 0.0, 0
    for at, entry in enumerate(listed):
        sample = _sample_width(entry.keyed)
        named = isinstance(entry.keyed, Line | Dots | Bars) and len(listed) > 4
        widest = max(150, room.width() / 3) if named else room.width() - sample
        text = letters.elide(entry.text, widest, middle=True)
        width = sample + letters.width(text)
        if x and x + width > room.width():
            x, row = 0, row + 1
        left, top = room.left() + x, room.top() + row * step
        more = f"and {len(listed) - at} more"
        full = x + width + GAP + letters.width(more) > room.width() and at < len(listed) - 1
        if row == MOST_ROWS and full:
            canvas.text(more, left, top, letters.font, style.colour("muted"))
            break
        _draw_sample(canvas, style, entry.keyed, left, round(top + letters.height / 2))
        ink = "muted" if isinstance(entry.keyed, str) else "text"
        canvas.text(text, left + sample, top, letters.font, style.colour(ink))
        x += width + GAP
    return (row + 1) * step if listed else 0


def _draw_sample(canvas: Canvas, style: Style, keyed: Keyed, left: float, y: float) -> None:
    patch = QRectF(round(left), y - 5, 10, 10)
    centre = np.array([left + 5]), np.array([y])
    stroke = np.array([left, left + 18]), np.array([y, y])
    match keyed:
        case Line():
            canvas.curve(*stroke, style.pen(keyed.ink, keyed.width, keyed.style))
        case Fan():
            canvas.curve(*stroke, style.pen(keyed.ink, 1, opacity=0.6))
        case Rule():
            canvas.curve(*stroke, style.pen(keyed.ink, 1.5, "dotted"))
        case Dots():
            canvas.dots(*centre, keyed.symbol, min(keyed.size or 8, 11), style.colour(keyed.ink))
        case Bars():
            canvas.box(patch, style.colour(keyed.ink, keyed.opacity))
        case Marker():
            canvas.box(patch, None, style.pen(keyed.ink, 2, "solid" if keyed.strong else "dotted"))
        case Cells():
            for at in range(SHADES):
                shade = style.colour(keyed.ink, DEEPEST_CELL * (at + 0.5) / SHADES)
                canvas.box(QRectF(round(left) - 3 + 5 * at, y - 5, 5, 10), shade)
        case Failures():
            canvas.dots(*centre, "cross", 10, style.colour("bad"))
        case "band":
            canvas.box(patch, style.colour("muted", 1.7 * BAND_OPACITY))
        case "whisker":
            for part in ((0, 4, 10, 1), (0, 1, 1, 7), (9, 1, 1, 7)):
                canvas.box(QRectF(*part).translated(patch.topLeft()), style.colour("text"))
        case "off":
            canvas.dots(*centre, "triangle", 9, style.colour("muted"))
