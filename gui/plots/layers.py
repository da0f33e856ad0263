"""How each kind of layer is drawn inside a frame."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from engine.present.figures.figure import (
    Bars,
    ClassRegions,
    ColourKey,
    Dots,
    Failures,
    Fan,
    HeatMap,
    HorizontalLine,
    Layer,
    Line,
    Marker,
    Scale,
    Span,
    Symbol,
    format_value,
)
from engine.runtime.arrays import Floats, Mask
from engine.runtime.formatting import number
from gui.plots.canvas import Canvas
from gui.plots.frame import Frame
from gui.plots.legend import BAND_OPACITY, DEEPEST_CELL
from gui.plots.style import Style

CELL_SHADES = 32
EQUAL_INK = {"square": 0.85, "diamond": 1.35, "plus": 1.35, "star": 1.5}


def off_scale(layer: Layer, frame: Frame) -> bool:
    if isinstance(layer, Bars):
        return layer.across and bool(frame.beyond(layer.start + layer.value, layer.at).any())
    marked = isinstance(layer, Dots) or (isinstance(layer, Line) and layer.dots)
    return marked and isinstance(layer, Dots | Line) and bool(frame.beyond(layer.x, layer.y).any())


def runs(mask: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def span_rect(span: Span, frame: Frame) -> QRectF:
    rect = QRectF(frame.rect)
    if span.start is not None:
        rect.setLeft(round(frame.x.pixel(span.start)))
    if span.stop is not None:
        rect.setRight(round(frame.x.pixel(span.stop)))
    return rect & frame.rect


def bar_rects(bars: Bars, frame: Frame) -> list[QRectF]:
    at, value = (frame.y, frame.x) if bars.across else (frame.x, frame.y)
    sides = [at.pixels(bars.at + sign * bars.thickness / 2) for sign in (-1, 1)]
    ends = [value.pixels(bars.start + share * bars.value) for share in (0, 1)]
    xs, ys = (ends, sides) if bars.across else (sides, ends)
    return [
        QRectF(QPointF(x0, y0), QPointF(x1, y1)).normalized()
        for x0, x1, y0, y1 in np.nan_to_num(np.round([*xs, *ys]), nan=value.start).T
    ]


def cell_rect(x: float, y: float, frame: Frame) -> QRectF:
    left, right = np.round(frame.x.pixels([x - 0.5, x + 0.5]))
    top, bottom = np.round(frame.y.pixels([y - 0.5, y + 0.5]))
    return QRectF(left, top, right - left, bottom - top)


class Layers:
    def __init__(self, canvas: Canvas, style: Style, frame: Frame) -> None:
        self.canvas, self.style, self.frame = canvas, style, frame

    def draw(self, layers: tuple[Layer, ...]) -> None:
        self.canvas.clipped = True
        for layer in layers:
            if isinstance(layer, Line):
                self._band(layer)
        for layer in layers:
            self.canvas.clipped = True
            match layer:
                case Line():
                    self._line(layer)
                case Fan():
                    self._fan(layer)
                case Dots():
                    self._dots(layer)
                case Bars():
                    self._bars(layer)
                case HeatMap():
                    self._cells(layer)
                case ClassRegions():
                    self._patches(layer)
                case HorizontalLine():
                    self._rule(layer)
                case Marker():
                    self._marker(layer)
                case Span():
                    tint = self.style.colour(layer.colour, 0.09)
                    self.canvas.box(span_rect(layer, self.frame), tint)
                case Failures():
                    self._failures(layer)
        self.canvas.clipped = False

    def _band(self, line: Line) -> None:
        if line.low is None or line.high is None:
            return
        x = self.frame.x.pixels(line.x)
        low, high = self.frame.y.pixels(line.low), self.frame.y.pixels(line.high)
        for run in runs(np.isfinite(low + high)):
            self.canvas.area(
                np.concatenate([x[run], x[run][::-1]]),
                np.concatenate([low[run], high[run][::-1]]),
                self.style.colour(line.colour, BAND_OPACITY),
            )

    def _line(self, line: Line) -> None:
        x, y = self.frame.x.pixels(line.x), self.frame.y.pixels(line.y)
        self.canvas.curve(x, y, self.style.pen(line.colour, line.width, line.style))
        if line.dots:
            crowded = self.frame.x.length < 7 * len(x)
            self._points(Dots("", line.colour, line.x, line.y, size=0 if crowded else 5), 1)

    def _fan(self, fan: Fan) -> None:
        x, y = self.frame.x.pixels(fan.x), self.frame.y.pixels(fan.y)
        pen = self.style.pen(fan.colour, 1, opacity=0.35 if len(y) > 25 else 0.55)
        for each in y:
            self.canvas.curve(x, each, pen)

    def _dots(self, dots: Dots) -> None:
        faint = float(np.clip(9 / max(1, len(dots.x)) ** 0.5, 0.3, 0.8))
        self._points(dots, 1 if dots.size else faint)

    def _points(self, dots: Dots, opacity: float) -> None:
        size = dots.size
        if size is None:
            roomy = self.frame.y.length > 300
            size = (6 if len(dots.x) < 150 else 5 if len(dots.x) < 500 else 4) + roomy
            size *= EQUAL_INK.get(dots.symbol, 1)
        x, y = self.frame.pinned(dots.x, dots.y)
        off = self.frame.beyond(dots.x, dots.y)
        # A cloud lies under the lines. Single marks lie on top, and may overhang the frame.
        self.canvas.clipped = dots.size is None
        if size:
            fill = self.style.colour(dots.colour, opacity)
            self.canvas.dots(x[~off], y[~off], dots.symbol, size, fill)
        self.canvas.clipped = False
        if off.any():
            self._arrows(x[off], y[off], dots.colour)

    def _arrows(self, x: Floats, y: Floats, colour: ColourKey) -> None:
        """One for each stretch of the edge, however many points lie beyond it."""
        kept = np.unique(x // 9 * 1e4 + y // 9, return_index=True)[1]
        x, y, rect = x[kept], y[kept], self.frame.rect
        upright = (y <= rect.top()) | (y >= rect.bottom())
        sides: dict[Symbol, Mask] = {
            "up": y <= rect.top(),
            "down": y >= rect.bottom(),
            "left": ~upright & (x <= rect.left()),
            "right": ~upright & (x >= rect.right()),
        }
        for symbol, there in sides.items():
            self.canvas.dots(x[there], y[there], symbol, 9, self.style.colour(colour))

    def _bars(self, bars: Bars) -> None:
        rects = bar_rects(bars, self.frame)
        path = QPainterPath()
        for rect in rects:
            path.addRect(rect)
        self.canvas.shape(path, self.style.colour(bars.colour, bars.opacity))
        if bars.low is not None and bars.high is not None:
            ends = self.frame.x.pixels(bars.start + np.array([bars.low, bars.high])).T
            for rect, (low, high) in zip(rects, ends, strict=True):
                if np.isfinite(low + high):
                    self._whisker(round(low), round(high), round(rect.center().y()))
        if bars.across:
            self._points(Dots("", bars.colour, bars.start + bars.value, bars.at, size=0), 1)
        self.canvas.clipped = False
        letters, right = self.style.plain, self.frame.rect.right()
        for rect, text in zip(rects, bars.texts, strict=False):
            top = rect.center().y() - letters.height / 2
            self.canvas.text(text, right + 8, top, letters.font, self.style.colour("text"))

    def _whisker(self, low: int, high: int, y: int) -> None:
        for part in ((low, y, high - low, 1), (low, y - 3, 1, 7), (high, y - 3, 1, 7)):
            self.canvas.box(QRectF(*part), self.style.colour("text"))

    def _cells(self, cells: HeatMap) -> None:
        rows, columns = cells.values.shape
        xs = np.round(self.frame.x.pixels(np.arange(columns + 1) - 0.5)).tolist()
        ys = np.round(self.frame.y.pixels(np.arange(rows + 1) - 0.5)).tolist()
        width, height = self.frame.x.length / columns, self.frame.y.length / rows
        gap = int(min(width, height) > 8)
        known = np.argwhere(np.isfinite(cells.values)).tolist()
        paths: dict[int, QPainterPath] = {}
        for row, column in known:
            path = paths.setdefault(
                round(cells.intensity[row, column] * CELL_SHADES), QPainterPath()
            )
            x, y = xs[column], ys[row]
            path.addRect(x, y, xs[column + 1] - x - gap, ys[row + 1] - y - gap)
        for shade, path in paths.items():
            opacity = 0.04 + (DEEPEST_CELL - 0.04) * shade / CELL_SHADES
            self.canvas.shape(path, self.style.colour(cells.colour, opacity))
        letters = self.style.small if len(known) > 30 else self.style.plain
        if height < letters.height or width < letters.width("000"):
            return
        for row, column in known:
            text = format_value(Scale(whole=cells.whole), cells.values[row, column])
            if (length := letters.width(text)) > width - 4 and not cells.whole:
                text = number(float(f"{cells.values[row, column]:.2g}"))
                length = letters.width(text)
            if length <= width - 2:
                deep = cells.intensity[row, column] > 0.88 and self.style.theme.dark
                self.canvas.text(
                    text,
                    xs[column] + (width - length) / 2,
                    ys[row] + (height - letters.height) / 2,
                    letters.font,
                    self.style.colour("background" if deep else "text"),
                )

    def _patches(self, patches: ClassRegions) -> None:
        rows, columns = patches.chosen.shape
        xs, ys = (
            np.round(np.linspace(ruler.start, ruler.stop, count + 1)).tolist()
            for ruler, count in ((self.frame.x, columns), (self.frame.y, rows))
        )
        starts = np.argwhere(np.diff(patches.chosen, axis=1, prepend=-1)).tolist()
        paths: dict[int, QPainterPath] = {}
        for (row, start), (_, stop) in zip(starts, [*starts[1:], (0, 0)], strict=True):
            path = paths.setdefault(int(patches.chosen[row, start]), QPainterPath())
            width = xs[stop or columns] - xs[start]
            path.addRect(xs[start], ys[row + 1], width, ys[row] - ys[row + 1])
        opacity = 0.26 if self.style.theme.dark else 0.18
        for chosen, path in paths.items():
            self.canvas.shape(path, self.style.colour(chosen, opacity))

    def _rule(self, rule: HorizontalLine) -> None:
        y = self.frame.y.pixel(rule.y)
        self.canvas.line(
            self.frame.x.start, y, self.frame.x.stop, y, self.style.pen(rule.colour, 1.5, "dotted")
        )

    def _marker(self, marker: Marker) -> None:
        self.canvas.clipped = False
        style = "solid" if marker.strong else "dotted"
        if marker.y is not None:
            rect = cell_rect(marker.x, marker.y, self.frame).adjusted(0, 0, -1, -1)
            if not marker.strong:
                rect.adjust(2, 2, -2, -2)
            self.canvas.box(rect, None, self.style.pen(marker.colour, 2 + marker.strong / 2, style))
            return
        x, rect = round(self.frame.x.pixel(marker.x)), self.frame.rect
        pen = self.style.pen(marker.colour, 1.5, style)
        self.canvas.line(x, rect.top() - 2, x, rect.bottom(), pen)
        if marker.strong:
            grip = np.array([float(x)]), np.array([rect.bottom()])
            self.canvas.dots(*grip, "diamond", 11, self.style.colour(marker.colour))

    def _failures(self, failures: Failures) -> None:
        self.canvas.clipped = False
        x = self.frame.x.pixels([at for at, _ in failures.reasons])
        y = np.full(len(x), self.frame.rect.bottom() - 8)
        self.canvas.dots(x, y, "cross", 10, self.style.colour("bad"))
