"""The frame of a plot: the rectangle that holds the data, and the axes drawn round it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF

from engine.present.figures.figure import (
    Bars,
    ClassRegions,
    Figure,
    HeatMap,
    HLine,
    Line,
    Marker,
    Span,
    XYLayer,
)
from engine.runtime.arrays import Floats, Mask
from gui.plots.canvas import Canvas
from gui.plots.pixel_scale import PixelScale, Ticks
from gui.plots.style import MeasuredFont

GAP = 5
LABEL_LINES = 7
FEW_NAMES = 12
LEAST_SPACING = 0.85  # Category names are at least this many line heights apart.
NAMES_SHARE = 0.38  # The names on a y axis take at most this share of the width.
MOST_BAR_LINES = 3  # On screen, a horizontal bar's row is at most this many lines high.

WrappedTicks = list[tuple[float, list[str]]]  # Each tick has a value and lines of text.


@dataclass(frozen=True)
class Frame:
    x: PixelScale
    y: PixelScale
    labels_bottom: float = 0  # The x axis's labels end at this pixel.

    @cached_property
    def rect(self) -> QRectF:
        top = min(self.y.start, self.y.stop)
        return QRectF(self.x.start, top, self.x.length, self.y.length)

    def off_scale(self, x: Floats, y: Floats) -> Mask:
        from_middle = np.abs(self.x.fraction(x) - 0.5), np.abs(self.y.fraction(y) - 0.5)
        return np.maximum(*from_middle) > 0.5001

    def clamped_pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Pixels, with points that are off the scale held at the frame's edge."""
        left, right, top, bottom = self.x.start, self.x.stop, self.rect.top(), self.rect.bottom()
        return self.x.pixels(x).clip(left, right), self.y.pixels(y).clip(top, bottom)


def autoscale(figure: Figure) -> Frame:
    """A frame whose limits cover the figure's layers. `draw_axes` gives it its place in pixels."""
    xs: list[Floats] = [np.empty(0)]
    ys: list[Floats] = [np.empty(0)]
    for layer in figure.layers:
        if isinstance(layer, Line) and layer.guide:
            continue
        if isinstance(layer, XYLayer | ClassRegions):
            xs.append(layer.x)
            ys.append(layer.y.ravel())
        elif isinstance(layer, Bars):
            at, value = (ys, xs) if layer.across else (xs, ys)
            at += [layer.at - layer.thickness / 2, layer.at + layer.thickness / 2]
            value += [layer.start + layer.value, np.atleast_1d(layer.start)]
        elif isinstance(layer, Marker):
            xs.append(np.array([layer.x]))
        elif isinstance(layer, HLine):
            ys.append(np.array([layer.y]))
    x_margins, y_margins = (0.03, 0.03), (0.05, 0.14 if figure.layers_of(Span) else 0.06)
    if figure.layers_of(ClassRegions):
        x_margins = y_margins = (0, 0)
    elif figure.square:
        y_margins = x_margins
    elif figure.y.kind == "names":
        x_margins = (0.03, 0.04)
    return Frame(
        PixelScale.covering(figure.x, np.concatenate(xs), x_margins),
        PixelScale.covering(figure.y, np.concatenate(ys), y_margins),
    )


def name_row_height(font: MeasuredFont, figure: Figure, width: float) -> float:
    """The height that each name of the y scale needs, to be written in full."""
    max_width = NAMES_SHARE * width
    lines = max(len(font.wrap_label(name, max_width, LABEL_LINES)) for name in figure.y.names)
    return max(lines, 1.05 if figure.x.kind == "names" else 1.7) * font.height + 2


def _vertical_lines(font: MeasuredFont, figure: Figure, width: float) -> int:
    """The height in lines of x names that must be turned vertical to fit, or 0 if they need not."""
    names = figure.x.names
    if len(names) <= FEW_NAMES:
        return 0
    widest = max(map(font.width, names))
    crowded = (widest + GAP) * len(names) > 0.75 * width
    return min(int(widest / font.height) + 1, LABEL_LINES) * crowded


def x_name_lines(font: MeasuredFont, figure: Figure, width: float) -> int:
    """The lines that the names of the x scale need, to be written in full."""
    if vertical := _vertical_lines(font, figure, width):
        return vertical
    names = figure.x.names
    max_width = max(0.52 * width / max(1, len(names)), 3 * font.height)
    return max((len(font.wrap_label(name, max_width, LABEL_LINES)) for name in names), default=1)


def draw_axes(canvas: Canvas, figure: Figure, frame: Frame, area: QRectF, full_text: bool) -> Frame:
    """Draw the axes within the area, and return the frame that is left for the data."""
    font, max_lines = canvas.style.plain, LABEL_LINES if full_text else 1
    line = font.height
    x_label = font.wrap_label(
        figure.x.axis_label, area.width() * (0.7 if full_text else 0.8), max_lines
    )
    x_lines = x_name_lines(font, figure, area.width()) if full_text else 1
    if vertical := _vertical_lines(font, figure, area.width()):
        x_lines = vertical if full_text else max(1, min(vertical, int(area.height() / line / 3)))
    below = 0 if figure.x.kind == "hidden" else (x_lines + len(x_label)) * line + 4
    height = max(20.0, area.height() - below)
    if figure.square:
        height = min(height, area.width())
    elif figure.y.kind == "names" and figure.x.kind != "names" and not full_text:
        height = min(height, MOST_BAR_LINES * line * len(figure.y.names))
    y_label = font.wrap_label(figure.y.axis_label, height + below * (not full_text), max_lines)
    # A smaller font is better than leaving names out.
    tick_font = canvas.style.tiny if len(figure.y.names) * LEAST_SPACING * line > height else font
    y_ticks = _y_ticks(frame.y, tick_font, height, NAMES_SHARE * area.width())
    widest = max((tick_font.width(text) + GAP for _, texts in y_ticks for text in texts), default=0)
    if figure.y.kind in ("linear", "log"):
        # A minimum width keeps the frame from moving as the tick labels change.
        widest = max(widest, font.width("0.00") + GAP)
    beside = widest + line * len(y_label) + 3 * bool(y_label)
    width = max(20.0, area.width() - beside)
    left, top = area.left() + beside, area.top()
    if figure.square:
        left, width = left + (width - height) / 2, height
    left, right, top, bottom = map(round, (left, left + width, top, top + height))
    y_start, y_stop = (top, bottom) if figure.y.kind == "names" else (bottom, top)
    x_scale = replace(frame.x, start=left, stop=right)
    frame = Frame(x_scale, replace(frame.y, start=y_start, stop=y_stop), bottom + below)
    canvas.clip_to(frame.rect)

    if vertical:
        x_ticks = _vertical_ticks(frame.x, tick_font, x_lines * line)
    else:
        x_ticks = _x_ticks(frame.x, font, x_lines)
    xs = frame.x.pixels([value for value, _ in x_ticks])
    ys = frame.y.pixels([value for value, _ in y_ticks])

    def centred(lines: list[str], x: float, y: float, colour: str) -> None:
        for at, text in enumerate(lines):
            start = min(x - font.width(text) / 2, right + 8 - font.width(text))
            canvas.text(text, start, y + at * line, font, colour)

    for x, (_, lines) in zip(xs, x_ticks, strict=True):
        if vertical:
            start = bottom + 3 + tick_font.width(lines[0])
            canvas.text(lines[0], x - tick_font.height / 2, start, tick_font, "muted", True)
        else:
            centred(lines, x, bottom + 3, "muted")
    centred(x_label, left + width / 2, bottom + x_lines * line + 4, "text")
    tick_colour = "text" if figure.y.kind == "names" and figure.x.kind != "names" else "muted"
    for y, (_, lines) in zip(ys, y_ticks, strict=True):
        for at, text in enumerate(lines):
            text_top = y + (at - len(lines) / 2) * tick_font.height
            canvas.text(text, left - GAP - tick_font.width(text), text_top, tick_font, tick_colour)
    for at, text in enumerate(y_label):
        start = top + max((height + font.width(text)) / 2, font.width(text))
        canvas.text(text, left - beside + at * line, start, font, "text", vertical=True)
    _draw_grid(canvas, figure, frame.rect, xs, ys)
    return frame


def _draw_grid(canvas: Canvas, figure: Figure, rect: QRectF, xs: Floats, ys: Floats) -> None:
    if figure.x.kind == "hidden" or figure.layers_of(HeatMap):
        return
    canvas.clipped = True
    for x in xs if figure.x.kind != "names" else ():
        canvas.box(QRectF(int(x), rect.top(), 1, rect.height()), "grid")
    for y in ys if figure.y.kind != "names" else ():
        canvas.box(QRectF(rect.left(), int(y), rect.width(), 1), "grid")
    canvas.clipped = False
    canvas.box(QRectF(rect.left(), rect.bottom(), rect.width(), 1), "border")
    canvas.box(QRectF(rect.left() - 1, rect.top(), 1, rect.height() + 1), "border")


def _thinned(ticks: Ticks, length: float, spacing: float) -> Ticks:
    return ticks[:: max(1, int(np.ceil(spacing * len(ticks) / length)))]


def _y_ticks(axis: PixelScale, font: MeasuredFont, height: float, max_width: float) -> WrappedTicks:
    ticks = axis.ticks(min(int(height / (1.6 * font.height)), 9))
    if axis.scale.kind != "names":
        return [(value, [text]) for value, text in ticks]
    lines = min(int(height / len(ticks) / font.height), LABEL_LINES)
    kept = _thinned(ticks, height, LEAST_SPACING * font.height)
    return [(value, font.wrap_label(text, max_width, lines)) for value, text in kept]


def _vertical_ticks(axis: PixelScale, font: MeasuredFont, max_width: float) -> WrappedTicks:
    kept = _thinned(axis.ticks(0), axis.length, LEAST_SPACING * font.height)
    return [(value, [font.elide(text, max_width, middle=True)]) for value, text in kept]


def _x_ticks(axis: PixelScale, font: MeasuredFont, lines: int) -> WrappedTicks:
    """As many ticks as fit without their labels touching."""
    if axis.scale.kind == "names":
        ticks = axis.ticks(0)
        widest = max((font.width(text) for _, text in ticks), default=0)
        # Names are shortened rather than skipped, unless nothing of them would be left.
        kept = _thinned(ticks, axis.length, min(widest + GAP, 2.6 * font.height))
        max_width = axis.length / max(1, len(kept)) - 3
        return [(value, font.wrap(text, max_width, lines)) for value, text in kept]
    max_ticks = max(2, int(axis.length / (1.8 * font.height if axis.scale.whole else 38)))
    while True:
        ticks = axis.ticks(max_ticks)
        places = axis.pixels([value for value, _ in ticks])
        halves = [font.width(text) / 2 + GAP for _, text in ticks]
        pairs = pairwise(zip(places, halves, strict=True))
        apart = all(b - a >= one + other for (a, one), (b, other) in pairs)
        if apart or max_ticks == 2:
            return [(value, [text]) for value, text in ticks[:: 1 if apart else 2]]
        max_ticks = max(2, int(max_ticks * 0.8))
