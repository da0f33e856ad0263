"""The one module that draws with pyqtgraph.

Everything is given in pixels, so the scene is never stretched, and the same items give the screen,
a PNG of any density, an SVG and a vector PDF. Each drawing reuses the items of the last.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
import shiboken6
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QTextLayout,
    QTransform,
)
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
    QGraphicsView,
    QWidget,
)

from engine.present.figures.figure import Symbol
from engine.runtime.arrays import Floats

Item = TypeVar("Item", bound=QGraphicsItem)

NO_PEN = QPen(Qt.PenStyle.NoPen)
_SYMBOLS: dict[Symbol, str] = {
    "circle": "o",
    "square": "s",
    "diamond": "d",
    "cross": "x",
    "plus": "+",
    "star": "star",
    "up": "t1",
    "down": "t",
    "left": "t3",
    "right": "t2",
}
FEW_DOTS = 40  # Up to here, one path is quicker than a scatter item.


@cache
def _outline(symbol: Symbol, size: float) -> QPainterPath:
    path: QPainterPath = Symbols[_SYMBOLS[symbol]]
    return QTransform.fromScale(size, size).map(path)


class _Cloud(pg.ScatterPlotItem):  # type: ignore[misc]
    """Stamped from a picture on screen. In a file each dot is a shape, and a brief one."""

    for_file = False

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        if not self.for_file:
            super().paint(painter, *arguments)
            return
        size, symbol = self.opts["size"], self.opts["symbol"]
        shape = QTransform.fromScale(size, size).map(Symbols[symbol])
        painter.setPen(NO_PEN)
        painter.setBrush(self.opts["brush"])
        for x, y in np.round(self.getData(), 1).T:
            if symbol == "o":
                painter.drawEllipse(QRectF(x - size / 2, y - size / 2, size, size))
            else:
                painter.drawPath(shape.translated(x, y))


def _extra_ascent(text: str, font: QFont) -> float:
    """How far letters from a taller font, such as Chinese ones, would push the baseline down."""
    layout = QTextLayout(text, font)
    layout.beginLayout()
    line = layout.createLine()
    line.setNumColumns(len(text))
    layout.endLayout()
    return line.ascent() - QFontMetricsF(font).ascent()


class Canvas:
    """Call `begin`, draw from back to front, and call `end`."""

    def __init__(self, parent: QWidget | None = None, for_file: bool = False) -> None:
        self.view: QGraphicsView = pg.GraphicsView(parent, background=None)
        self.view.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.view.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.view.scene().setItemIndexMethod(self.view.scene().ItemIndexMethod.NoIndex)
        self.clipped = False  # Whether what is drawn next is cut off at the frame.
        self._for_file = for_file
        self._frame, self._page = QGraphicsRectItem(), QGraphicsRectItem()
        self._frame.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        for holder in (self._frame, self._page):
            holder.setPen(NO_PEN)
            holder.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
            self.view.scene().addItem(holder)
        self._items: dict[tuple[object, bool], list[Any]] = defaultdict(list)
        self._used: dict[tuple[object, bool], int] = defaultdict(int)
        self._depth = 0

    def begin(self, background: QColor) -> None:
        if self.view.backgroundBrush() != QBrush(background):  # Setting it costs a repaint.
            self.view.setBackgroundBrush(background)
        self._used.clear()
        self._depth = 0
        self.clipped = False

    def end(self) -> None:
        for kind, items in self._items.items():
            for item in items[self._used[kind] :]:
                item.hide()

    def discard(self) -> None:
        """Left to Python's collector, the view could be destroyed on any thread."""
        if shiboken6.isValid(self.view):
            shiboken6.delete(self.view)

    def clip_to(self, frame: QRectF) -> None:
        self._frame.setRect(frame)

    def fade(self, opacity: float) -> None:
        self._frame.setOpacity(opacity)
        self._page.setOpacity(opacity)

    def _next(self, make: Callable[[], Item]) -> Item:
        kind = (make, self.clipped)
        items = self._items[kind]
        if self._used[kind] == len(items):
            items.append(make())
            items[-1].setParentItem(self._frame if self.clipped else self._page)
        item: Item = items[self._used[kind]]
        self._used[kind] += 1
        self._depth += 1
        item.setZValue(self._depth)
        item.show()
        return item

    def curve(self, x: Floats, y: Floats, pen: QPen) -> None:
        """NaN leaves a gap."""
        item = self._next(pg.PlotCurveItem)
        item.setSegmentedLineMode("off")
        item.setData(x, y, pen=pen, connect="finite", antialias=True)

    def area(self, x: Floats, y: Floats, fill: QColor) -> None:
        """Polygons, parted by NaN."""
        self.shape(pg.arrayToQPath(x, y, connect="finite"), fill)

    def line(self, x0: float, y0: float, x1: float, y1: float, pen: QPen) -> None:
        item = self._next(QGraphicsLineItem)
        item.setPen(pen)
        item.setLine(x0, y0, x1, y1)

    def shape(self, path: QPainterPath, fill: QColor) -> None:
        item = self._next(QGraphicsPathItem)
        item.setPen(NO_PEN)
        item.setBrush(fill)
        item.setPath(path)

    def box(self, rect: QRectF, fill: QColor | None, pen: QPen = NO_PEN) -> None:
        item = self._next(QGraphicsRectItem)
        item.setPen(pen)
        item.setBrush(QBrush() if fill is None else QBrush(fill))
        item.setRect(rect)

    def dots(self, x: Floats, y: Floats, symbol: Symbol, size: float, fill: QColor) -> None:
        drawn = np.isfinite(x) & np.isfinite(y)
        if not drawn.any():
            return
        if len(x) <= FEW_DOTS and fill.alpha() == 255:
            path, outline = QPainterPath(), _outline(symbol, size)
            path.setFillRule(Qt.FillRule.WindingFill)
            for place in zip(x[drawn].tolist(), y[drawn].tolist(), strict=True):
                path.addPath(outline.translated(*place))
            self.shape(path, fill)
            return
        item = self._next(_Cloud)
        item.for_file = self._for_file
        item.setData(
            x[drawn], y[drawn], symbol=_SYMBOLS[symbol], size=size, pen=NO_PEN, brush=QBrush(fill)
        )

    def text(
        self, text: str, x: float, y: float, font: QFont, colour: QColor, upright: bool = False
    ) -> None:
        """Plain text from its top left corner; upright text reads upwards from there."""
        item = self._next(QGraphicsSimpleTextItem)
        if item.font() != font:
            item.setFont(font)
        item.setText(text)
        item.setBrush(colour)
        item.setRotation(-90 if upright else 0)
        lift = 0 if text.isascii() else _extra_ascent(text, font)
        item.setPos(round(x - lift * upright), round(y - lift * (not upright)))

    def render(self, painter: QPainter, target: QRectF, source: QRectF) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # Apart, because Qt's SVG writer keeps the frame's clip until another replaces it.
        for hidden in (self._page, self._frame):
            hidden.setOpacity(0)
            painter.setClipRect(target)
            self.view.scene().render(painter, target, source, Qt.AspectRatioMode.IgnoreAspectRatio)
            hidden.setOpacity(1)
        painter.restore()
