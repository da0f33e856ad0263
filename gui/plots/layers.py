"""How each kind of layer is drawn inside a frame."""

from collections import defaultdict

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath, qGray

from engine.present.figures.figure import (
    Bars,
    ClassRegions,
    ColourKey,
    Dots,
    Failures,
    Fan,
    Figure,
    HeatMap,
    HLine,
    Layer,
    Line,
    Marker,
    Span,
    Symbol,
)
from engine.runtime.arrays import Floats, Mask
from engine.runtime.formatting import number
from gui.plots.canvas import Canvas
from gui.plots.frame import Frame
from gui.plots.legend import BAND_OPACITY, FULL_CELL_OPACITY

PALE = 130  # Above this grey level, a colour needs dark text.
CELL_SHADES = 32
# These factors make the other symbols look as heavy as a circle.
EQUAL_AREA_SIZES = {"square": 0.85, "diamond": 1.35, "plus": 1.35, "star": 1.5}


def has_arrows(layer: Layer, frame: Frame) -> bool:
    """Whether the layer has values off the scale, which are shown by arrows at the frame's edge."""
    if isinstance(layer, Bars) and layer.across:
        return bool(frame.off_scale(layer.start + layer.value, layer.at).any())
    if isinstance(layer, Dots) or (isinstance(layer, Line) and layer.dots):
        return bool(frame.off_scale(layer.x, layer.y).any())
    return False


def _true_runs(mask: Mask) -> list[slice]:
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
    ends = [value.pixels(bars.start + fraction * bars.value) for fraction in (0, 1)]
    xs, ys = (ends, sides) if bars.across else (sides, ends)
    return [
        QRectF(QPointF(x0, y0), QPointF(x1, y1)).normalized()
        for x0, x1, y0, y1 in np.nan_to_num(np.round([*xs, *ys]), nan=value.start).T
    ]


class LayerPainter:
    def __init__(self, canvas: Canvas, frame: Frame) -> None:
        self.canvas, self.style, self.frame = canvas, canvas.style, frame

    def draw(self, figure: Figure) -> None:
        self.canvas.clipped = True
        for line in figure.layers_of(Line):  # All bands go first, so that none covers a line.
            self._band(line)
        for layer in figure.layers:
            self.canvas.clipped = not isinstance(layer, Marker | Failures)
            self._layer(layer)
        self.canvas.clipped = False

    def _layer(self, layer: Layer) -> None:
        canvas, frame, pen = self.canvas, self.frame, self.style.pen
        match layer:
            case Line():
                x, y = frame.x.pixels(layer.x), frame.y.pixels(layer.y)
                canvas.curve(x, y, pen(layer.colour, layer.width, layer.style))
                if layer.dots:
                    size = 0 if frame.x.length < 7 * len(x) else 5
                    self._dots(Dots("", layer.colour, layer.x, layer.y, size=size))
            case Fan():
                x = frame.x.pixels(layer.x)
                faint = pen(layer.colour, 1, opacity=0.35 if len(layer.y) > 25 else 0.55)
                for y in frame.y.pixels(layer.y):
                    canvas.curve(x, y, faint)
            case HLine():
                level, dotted = frame.y.pixel(layer.y), pen(layer.colour, 1.5, "dotted")
                canvas.line(frame.x.start, level, frame.x.stop, level, dotted)
            case Span():
                canvas.box(span_rect(layer, frame), layer.colour, 0.09)
            case Failures():
                x = frame.x.pixels([at for at, _ in layer.reasons])
                canvas.dots(x, np.full(len(x), frame.rect.bottom() - 8), "cross", 10, "bad")
            case Dots():
                self._dots(layer)
            case Bars():
                self._bars(layer)
            case HeatMap():
                self._heat_map(layer)
            case ClassRegions():
                self._regions(layer)
            case Marker():
                self._marker(layer)

    def _band(self, line: Line) -> None:
        if line.low is None or line.high is None:
            return
        x = self.frame.x.pixels(line.x)
        low, high = self.frame.y.pixels(line.low), self.frame.y.pixels(line.high)
        for run in _true_runs(np.isfinite(low + high)):
            outline = np.hstack([(x[run], low[run]), (x[run][::-1], high[run][::-1])])
            self.canvas.polygon(outline[0], outline[1], line.colour, BAND_OPACITY)

    def _dots(self, dots: Dots) -> None:
        """A size of 0 draws only the arrows for the points that are off the scale."""
        size, opacity = dots.size, 1.0
        if size is None:
            opacity = float(np.clip(9 / max(1, len(dots.x)) ** 0.5, 0.3, 0.8))
            roomy = self.frame.y.length > 300
            size = (6 if len(dots.x) < 150 else 5 if len(dots.x) < 500 else 4) + roomy
            size *= EQUAL_AREA_SIZES.get(dots.symbol, 1)
        x, y = self.frame.clamped_pixels(dots.x, dots.y)
        off = self.frame.off_scale(dots.x, dots.y)
        # A scatter of rows is clipped, and lies under the lines. Dots of a set size lie on top.
        self.canvas.clipped = dots.size is None
        if size:
            self.canvas.dots(x[~off], y[~off], dots.symbol, size, dots.colour, opacity)
        self.canvas.clipped = False
        if off.any():
            self._arrows(x[off], y[off], dots.colour)

    def _arrows(self, x: Floats, y: Floats, colour: ColourKey) -> None:
        """Draw one arrow for each 9 pixels of the frame's edge that has points beyond it."""
        kept = np.unique(x // 9 * 1e4 + y // 9, return_index=True)[1]
        x, y, rect = x[kept], y[kept], self.frame.rect
        vertical = (y <= rect.top()) | (y >= rect.bottom())
        sides: dict[Symbol, Mask] = {
            "up": y <= rect.top(),
            "down": y >= rect.bottom(),
            "left": ~vertical & (x <= rect.left()),
            "right": ~vertical & (x >= rect.right()),
        }
        for symbol, there in sides.items():
            self.canvas.dots(x[there], y[there], symbol, 9, colour)

    def _bars(self, bars: Bars) -> None:
        rects = bar_rects(bars, self.frame)
        path = QPainterPath()
        for rect in rects:
            path.addRect(rect)
        self.canvas.shape(path, bars.colour, bars.opacity)
        if bars.low is not None and bars.high is not None:
            ends = self.frame.x.pixels(bars.start + np.array([bars.low, bars.high])).T
            for rect, (low, high) in zip(rects, ends, strict=True):
                if np.isfinite(low + high):
                    self._error_bar(round(low), round(high), round(rect.center().y()))
        if bars.across:
            self._dots(Dots("", bars.colour, bars.start + bars.value, bars.at, size=0))
        self.canvas.clipped = False
        self._bar_texts(bars, rects)

    def _bar_texts(self, bars: Bars, rects: list[QRectF]) -> None:
        font, style = self.style.plain, self.style
        for rect, text in zip(rects, bars.texts, strict=False):
            top, width = rect.center().y() - font.height / 2, font.width(text)
            if not bars.inside:
                self.canvas.text(text, self.frame.rect.right() + 8, top, font, "text")
            elif width + 6 <= rect.width():
                pale = qGray(style.colour(bars.colour).rgb()) > PALE
                ink = "background" if pale == style.theme.dark else "text"
                self.canvas.text(text, rect.center().x() - width / 2, top, font, ink)

    def _error_bar(self, low: int, high: int, y: int) -> None:
        for part in ((low, y, high - low, 1), (low, y - 3, 1, 7), (high, y - 3, 1, 7)):
            self.canvas.box(QRectF(*part), "text")

    def _heat_map(self, cells: HeatMap) -> None:
        rows, columns = cells.values.shape
        xs = np.round(self.frame.x.pixels(np.arange(columns + 1) - 0.5)).tolist()
        ys = np.round(self.frame.y.pixels(np.arange(rows + 1) - 0.5)).tolist()
        width, height = self.frame.x.length / columns, self.frame.y.length / rows
        gap = int(min(width, height) > 8)
        known = np.argwhere(np.isfinite(cells.values)).tolist()
        paths: dict[int, QPainterPath] = defaultdict(QPainterPath)
        for row, column in known:
            path = paths[round(cells.intensity[row, column] * CELL_SHADES)]
            x, y = xs[column], ys[row]
            path.addRect(x, y, xs[column + 1] - x - gap, ys[row + 1] - y - gap)
        for shade, path in paths.items():
            opacity = 0.04 + (FULL_CELL_OPACITY - 0.04) * shade / CELL_SHADES
            self.canvas.shape(path, cells.colour, opacity)
        font = self.style.small if len(known) > 30 else self.style.plain
        if height < font.height or width < font.width("000"):
            return
        for row, column in known:
            text = cells.text(row, column)
            if (length := font.width(text)) > width - 4 and not cells.whole:
                text = number(float(f"{cells.values[row, column]:.2g}"))
                length = font.width(text)
            if length <= width - 2:
                bright = cells.intensity[row, column] > 0.88 and self.style.theme.dark
                x, y = xs[column] + (width - length) / 2, ys[row] + (height - font.height) / 2
                self.canvas.text(text, x, y, font, "background" if bright else "text")

    def _regions(self, regions: ClassRegions) -> None:
        rows, columns = regions.chosen.shape
        xs, ys = (
            np.round(np.linspace(axis.start, axis.stop, count + 1)).tolist()
            for axis, count in ((self.frame.x, columns), (self.frame.y, rows))
        )
        # Each run of one class within a row becomes one rectangle.
        starts = np.argwhere(np.diff(regions.chosen, axis=1, prepend=-1)).tolist()
        paths: dict[int, QPainterPath] = defaultdict(QPainterPath)
        for (row, start), (_, stop) in zip(starts, [*starts[1:], (0, 0)], strict=True):
            path = paths[int(regions.chosen[row, start])]
            width = xs[stop or columns] - xs[start]
            path.addRect(xs[start], ys[row + 1], width, ys[row] - ys[row + 1])
        opacity = 0.26 if self.style.theme.dark else 0.18
        for chosen, path in paths.items():
            self.canvas.shape(path, chosen, opacity)

    def _marker(self, marker: Marker) -> None:
        style = "solid" if marker.strong else "dotted"
        if marker.y is not None:
            left, right = np.round(self.frame.x.pixels([marker.x - 0.5, marker.x + 0.5]))
            top, bottom = np.round(self.frame.y.pixels([marker.y - 0.5, marker.y + 0.5]))
            rect = QRectF(left, top, right - left - 1, bottom - top - 1)
            if not marker.strong:
                rect.adjust(2, 2, -2, -2)
            pen = self.style.pen(marker.colour, 2 + marker.strong / 2, style)
            self.canvas.box(rect, None, pen=pen)
            return
        x, rect = round(self.frame.x.pixel(marker.x)), self.frame.rect
        pen = self.style.pen(marker.colour, 1.5, style)
        self.canvas.line(x, rect.top() - 2, x, rect.bottom(), pen)
        if marker.strong:
            grip = np.array([float(x)]), np.array([rect.bottom()])
            self.canvas.dots(*grip, "diamond", 11, marker.colour)
