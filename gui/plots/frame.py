"""The frame of a plot: its two rulers, and the axes drawn round it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from engine.present.figures.figure import (
    Bars,
    ClassRegions,
    Dots,
    Fan,
    Figure,
    HeatMap,
    HorizontalLine,
    Line,
    Marker,
    Span,
)
from engine.runtime.arrays import Floats, Mask
from gui.plots.canvas import Canvas
from gui.plots.ruler import Ruler, Ticks
from gui.plots.style import Lettering, Style

GAP = 5
LABEL_LINES = 7
FEW_NAMES = 12
TIGHTEST = 0.85  # Lines of text from one name to the next.
NAMES_SHARE = 0.38  # Of the width, at most, for the names on a y scale.
WIDEST_PITCH = 3  # Lines of text for each bar that lies down.

Worded = list[tuple[float, list[str]]]  # Ticks, each with its lines of text.


@dataclass(frozen=True)
class Frame:
    x: Ruler
    y: Ruler
    foot: float = 0  # Where the words below it end.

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
        if isinstance(layer, Fan | Dots | ClassRegions) or (
            isinstance(layer, Line) and not layer.guide
        ):
            xs.append(layer.x)
            ys.append(layer.y.ravel())
        elif isinstance(layer, Bars):
            at, value = (ys, xs) if layer.across else (xs, ys)
            at += [layer.at - layer.thickness / 2, layer.at + layer.thickness / 2]
            value += [layer.start + layer.value, np.atleast_1d(layer.start)]
        elif isinstance(layer, Marker):
            xs.append(np.array([layer.x]))
        elif isinstance(layer, HorizontalLine):
            ys.append(np.array([layer.y]))
    kinds = {type(layer) for layer in figure.layers}
    sides, ends = (0.03, 0.03), (0.05, 0.14 if Span in kinds else 0.06)
    if ClassRegions in kinds:
        sides = ends = (0, 0)
    elif figure.square:
        ends = sides
    elif figure.y.kind == "names":
        sides = (0.03, 0.04)
    return Frame(
        Ruler.over(figure.x, np.concatenate(xs), sides),
        Ruler.over(figure.y, np.concatenate(ys), ends),
    )


def pitch(letters: Lettering, figure: Figure, width: float) -> float:
    """The height that each name of the y scale needs, to be written in full."""
    room = NAMES_SHARE * width
    lines = max(len(letters.name(name, room, LABEL_LINES)) for name in figure.y.names)
    return max(lines, 1.05 if figure.x.kind == "names" else 1.7) * letters.height + 2


def _upright_lines(letters: Lettering, figure: Figure, width: float) -> int:
    """The height, in lines, of x names that are too many to lie side by side; else 0."""
    names = figure.x.names
    if len(names) <= FEW_NAMES:
        return 0
    widest = max(map(letters.width, names))
    crowded = (widest + GAP) * len(names) > 0.75 * width
    return min(int(widest / letters.height) + 1, LABEL_LINES) * crowded


def name_lines(letters: Lettering, figure: Figure, width: float) -> int:
    """The lines that the names of the x scale need, to be written in full."""
    if upright := _upright_lines(letters, figure, width):
        return upright
    names = figure.x.names
    room = max(0.52 * width / max(1, len(names)), 3 * letters.height)
    return max((len(letters.name(name, room, LABEL_LINES)) for name in names), default=1)


def draw_axes(
    canvas: Canvas, style: Style, figure: Figure, frame: Frame, room: QRectF, whole: bool
) -> Frame:
    """Fit the frame and its axes into the room. Returns the frame with its pixels."""
    letters, most = style.plain, LABEL_LINES if whole else 1
    line = letters.height
    x_label = letters.name(
        figure.x.label + figure.x.suffix, room.width() * (0.7 if whole else 0.8), most
    )
    x_lines = name_lines(letters, figure, room.width()) if whole else 1
    if upright := _upright_lines(letters, figure, room.width()):
        x_lines = upright if whole else max(1, min(upright, int(room.height() / line / 3)))
    below = 0 if figure.x.kind == "hidden" else (x_lines + len(x_label)) * line + 4
    height = max(20.0, room.height() - below)
    if figure.square:
        height = min(height, room.width())
    elif figure.y.kind == "names" and figure.x.kind != "names" and not whole:
        height = min(height, WIDEST_PITCH * line * len(figure.y.names))
    y_label = letters.name(figure.y.label + figure.y.suffix, height + below * (not whole), most)
    # Smaller letters are better than leaving names out.
    side = style.tiny if len(figure.y.names) * TIGHTEST * line > height else letters
    y_ticks = _y_ticks(frame.y, side, height, NAMES_SHARE * room.width())
    widest = max((side.width(text) + GAP for _, texts in y_ticks for text in texts), default=0)
    if figure.y.kind in ("linear", "log"):
        # So that the frame stays put as the numbers change.
        widest = max(widest, letters.width("0.00") + GAP)
    beside = widest + line * len(y_label) + 3 * bool(y_label)
    width = max(20.0, room.width() - beside)
    left, top = room.left() + beside, room.top()
    if figure.square:
        left, width = left + (width - height) / 2, height
    left, right, top, bottom = map(round, (left, left + width, top, top + height))
    ends = (top, bottom) if figure.y.kind == "names" else (bottom, top)
    frame = Frame(
        replace(frame.x, start=left, stop=right),
        replace(frame.y, start=ends[0], stop=ends[1]),
        bottom + below,
    )
    canvas.clip_to(frame.rect)

    muted, text = style.colour("muted"), style.colour("text")
    x_ticks = (
        _upright_ticks(frame.x, side, x_lines * line)
        if upright
        else _x_ticks(frame.x, letters, x_lines)
    )
    xs, ys = (
        ruler.pixels([value for value, _ in ticks])
        for ruler, ticks in ((frame.x, x_ticks), (frame.y, y_ticks))
    )

    def centred(lines: list[str], x: float, y: float, colour: QColor) -> None:
        for at, words in enumerate(lines):
            start = min(x - letters.width(words) / 2, right + 8 - letters.width(words))
            canvas.text(words, start, y + at * line, letters.font, colour)

    for x, (_, lines) in zip(xs, x_ticks, strict=True):
        if upright:
            foot = bottom + 3 + side.width(lines[0])
            canvas.text(lines[0], x - side.height / 2, foot, side.font, muted, upright=True)
        else:
            centred(lines, x, bottom + 3, muted)
    centred(x_label, left + width / 2, bottom + x_lines * line + 4, text)
    named = text if figure.y.kind == "names" and figure.x.kind != "names" else muted
    for y, (_, lines) in zip(ys, y_ticks, strict=True):
        for at, words in enumerate(lines):
            start = left - GAP - side.width(words)
            canvas.text(words, start, y + (at - len(lines) / 2) * side.height, side.font, named)
    for at, words in enumerate(y_label):
        start = top + max((height + letters.width(words)) / 2, letters.width(words))
        canvas.text(words, left - beside + at * line, start, letters.font, text, upright=True)
    _draw_grid(canvas, style, figure, frame.rect, xs, ys)
    return frame


def _draw_grid(
    canvas: Canvas, style: Style, figure: Figure, rect: QRectF, xs: Floats, ys: Floats
) -> None:
    if figure.x.kind == "hidden" or any(isinstance(layer, HeatMap) for layer in figure.layers):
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


def _thinned(ticks: Ticks, length: float, need: float) -> Ticks:
    return ticks[:: max(1, int(np.ceil(need * len(ticks) / length)))]


def _y_ticks(ruler: Ruler, letters: Lettering, height: float, room: float) -> Worded:
    ticks = ruler.ticks(min(int(height / (1.6 * letters.height)), 9))
    if ruler.scale.kind != "names":
        return [(value, [text]) for value, text in ticks]
    lines = min(int(height / len(ticks) / letters.height), LABEL_LINES)
    kept = _thinned(ticks, height, TIGHTEST * letters.height)
    return [(value, letters.name(text, room, lines)) for value, text in kept]


def _upright_ticks(ruler: Ruler, letters: Lettering, room: float) -> Worded:
    kept = _thinned(ruler.ticks(0), ruler.length, TIGHTEST * letters.height)
    return [(value, [letters.elide(text, room, middle=True)]) for value, text in kept]


def _x_ticks(ruler: Ruler, letters: Lettering, lines: int) -> Worded:
    """As many as fit without touching."""
    if ruler.scale.kind == "names":
        ticks = ruler.ticks(0)
        widest = max((letters.width(text) for _, text in ticks), default=0)
        # Names are all kept, however short they must be cut, until nothing of them would be left.
        kept = _thinned(ticks, ruler.length, min(widest + GAP, 2.6 * letters.height))
        room = ruler.length / max(1, len(kept)) - 3
        return [(value, letters.wrap(text, room, lines)) for value, text in kept]
    most = max(2, int(ruler.length / (1.8 * letters.height if ruler.scale.whole else 38)))
    while True:
        ticks = ruler.ticks(most)
        places = ruler.pixels([value for value, _ in ticks])
        halves = [letters.width(text) / 2 + GAP for _, text in ticks]
        pairs = pairwise(zip(places, halves, strict=True))
        apart = all(b - a >= one + other for (a, one), (b, other) in pairs)
        if apart or most == 2:
            return [(value, [text]) for value, text in ticks[:: 1 if apart else 2]]
        most = max(2, int(most * 0.8))
