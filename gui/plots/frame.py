"""The frame of a plot: its two rulers, and the axes drawn round it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF

from engine.arrays import Floats, Mask
from engine.figures.figure import Bars, Cells, Dots, Fan, Figure, Line, Marker, Patches, Rule, Span
from gui.plots.canvas import Canvas
from gui.plots.ruler import Ruler, Ticks
from gui.plots.style import Lettering, Style

GAP = 5


@dataclass(frozen=True)
class Frame:
    x: Ruler
    y: Ruler

    @cached_property
    def rect(self) -> QRectF:
        top = min(self.y.start, self.y.stop)
        return QRectF(self.x.start, top, self.x.length, self.y.length)

    def beyond(self, x: Floats, y: Floats) -> Mask:
        """True for the points that are off the scale."""
        return np.maximum(np.abs(self.x.share(x) - 0.5), np.abs(self.y.share(y) - 0.5)) > 0.5001

    def pinned(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Pixels, with points that are off the scale held at the frame's edge."""
        rect = self.rect
        return (
            np.clip(self.x.pixels(x), rect.left(), rect.right()),
            np.clip(self.y.pixels(y), rect.top(), rect.bottom()),
        )


def measure(figure: Figure) -> Frame:
    """The rulers, before they are given any pixels."""
    xs: list[Floats] = [np.empty(0)]
    ys: list[Floats] = [np.empty(0)]
    for layer in figure.layers:
        if isinstance(layer, Fan | Dots | Patches) or (isinstance(layer, Line) and not layer.guide):
            xs.append(layer.x)
            ys.append(layer.y.ravel())
        elif isinstance(layer, Bars):
            at, value = (ys, xs) if layer.across else (xs, ys)
            at += [layer.at - layer.thickness / 2, layer.at + layer.thickness / 2]
            value += [layer.start + layer.value, np.atleast_1d(layer.start)]
        elif isinstance(layer, Marker):
            xs.append(np.array([layer.x]))
        elif isinstance(layer, Rule):
            ys.append(np.array([layer.y]))
    kinds = {type(layer) for layer in figure.layers}
    sides, ends = (0.03, 0.03), (0.05, 0.14 if Span in kinds else 0.06)
    if Patches in kinds:
        sides = ends = (0, 0)
    elif figure.square:
        ends = sides
    elif figure.y.kind == "names":
        sides = (0.03, 0.04)
    return Frame(
        Ruler.over(figure.x, np.concatenate(xs), sides),
        Ruler.over(figure.y, np.concatenate(ys), ends),
    )


def draw_axes(canvas: Canvas, style: Style, figure: Figure, frame: Frame, room: QRectF) -> Frame:
    """Fit the frame and its axes into the room. Returns the frame with its pixels."""
    letters = style.plain
    line = letters.height
    below = 0 if figure.x.kind == "hidden" else line + 3 + (line + 1) * bool(figure.x.label)
    height = max(20.0, room.height() - below)
    if figure.square:
        height = min(height, room.width() - (0 if figure.y.kind == "hidden" else 3.5 * line))
    y_ticks = _thinned(frame.y.ticks(int(height / (2.1 * line))), frame.y, height, line)
    y_ticks = [(value, letters.elide(text, 0.33 * room.width(), True)) for value, text in y_ticks]
    widest = max((letters.width(text) + GAP for _, text in y_ticks), default=0)
    if figure.y.kind in ("linear", "log") and not figure.square:
        # So that the frame stays put as the numbers change.
        widest = max(widest, letters.width("0.00") + GAP)
    beside = widest + (line + 3) * bool(figure.y.label)
    width = max(20.0, room.width() - beside)
    left, top = room.left() + beside, room.top()
    if figure.square:
        side = min(width, height)
        left, width, height = left + (width - side) / 2, side, side
    left, right, top, bottom = map(round, (left, left + width, top, top + height))
    ends = (top, bottom) if figure.y.kind == "names" else (bottom, top)
    frame = Frame(
        replace(frame.x, start=left, stop=right), replace(frame.y, start=ends[0], stop=ends[1])
    )
    canvas.clip_to(frame.rect)

    muted, text = style.colour("muted"), style.colour("text")
    x_ticks = _x_ticks(frame.x, letters)
    xs, ys = (
        ruler.pixels([value for value, _ in ticks])
        for ruler, ticks in ((frame.x, x_ticks), (frame.y, y_ticks))
    )
    for x, (_, words) in zip(xs, x_ticks, strict=True):
        start = min(x - letters.width(words) / 2, right + 8 - letters.width(words))
        canvas.text(words, start, bottom + 3, letters.font, muted)
    named = text if figure.y.kind == "names" and figure.x.kind != "names" else muted
    for y, (_, words) in zip(ys, y_ticks, strict=True):
        canvas.text(words, left - GAP - letters.width(words), y - line / 2, letters.font, named)
    if words := letters.elide(figure.x.label, width + min(beside, 16), middle=True):
        start = left + (width - letters.width(words)) / 2
        canvas.text(words, start, bottom + line + 4, letters.font, text)
    if words := letters.elide(figure.y.label, height + below, middle=True):
        start = top + max((height + letters.width(words)) / 2, letters.width(words))
        canvas.text(words, left - beside, start, letters.font, text, upright=True)
    _draw_grid(canvas, style, figure, frame.rect, xs, ys)
    return frame


def _draw_grid(
    canvas: Canvas, style: Style, figure: Figure, rect: QRectF, xs: Floats, ys: Floats
) -> None:
    if figure.x.kind == "hidden" or any(isinstance(layer, Cells) for layer in figure.layers):
        return
    canvas.clipped = True
    grid = style.colour("grid")
    for x in xs if figure.x.kind != "names" else ():
        canvas.box(QRectF(int(x), rect.top(), 1, rect.height()), grid)
    for y in ys if figure.y.kind != "names" else ():
        canvas.box(QRectF(rect.left(), int(y), rect.width(), 1), grid)
    canvas.clipped = False
    canvas.box(QRectF(rect.left(), rect.bottom(), rect.width(), 1), style.colour("border"))
    canvas.box(QRectF(rect.left() - 1, rect.top(), 1, rect.height() + 1), style.colour("border"))


def _thinned(ticks: Ticks, ruler: Ruler, length: float, need: float) -> Ticks:
    if ruler.scale.kind != "names":
        return ticks
    return ticks[:: max(1, int(np.ceil(need * len(ticks) / length)))]


def _x_ticks(ruler: Ruler, letters: Lettering) -> Ticks:
    """As many as fit without touching."""
    if ruler.scale.kind == "names":
        ticks = ruler.ticks(0)
        widest = max((letters.width(text) for _, text in ticks), default=0)
        kept = _thinned(ticks, ruler, ruler.length, min(widest + GAP, 2.2 * letters.height))
        room = ruler.length / max(1, len(kept)) - 3
        return [(value, letters.elide(text, room)) for value, text in kept]
    most = max(2, int(ruler.length / (1.8 * letters.height if ruler.scale.whole else 38)))
    while True:
        ticks = ruler.ticks(most)
        places = ruler.pixels([value for value, _ in ticks])
        halves = [letters.width(text) / 2 + GAP for _, text in ticks]
        pairs = pairwise(zip(places, halves, strict=True))
        if all(b - a >= one + other for (a, one), (b, other) in pairs):
            return ticks
        if most == 2:
            return ticks[::2]
        most = max(2, int(most * 0.8))
