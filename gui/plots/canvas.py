"""The one module that draws with pyqtgraph.

All coordinates are in pixels, so the scene is never stretched, and the same items serve the screen,
a PNG of any density, an SVG and a vector PDF. Each drawing reuses the items of the one before.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
import shiboken6
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QBrush,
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

from engine.present.figures.figure import ColourKey, Symbol
from engine.runtime.arrays import Floats
from gui.plots.style import MeasuredFont, PlotStyle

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
FEW_DOTS = 40  # Up to this many dots, one path is quicker to draw than a scatter item.


@cache
def _outline(code: str, size: float) -> QPainterPath:
    path: QPainterPath = Symbols[code]
    return QTransform.fromScale(size, size).map(path)


class _ScatterItem(pg.ScatterPlotItem):  # type: ignore[misc]
    """On screen, pyqtgraph paints dots from a pixmap. In a file, each is a compact vector shape."""

    for_file = False

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        if not self.for_file:
            super().paint(painter, *arguments)
            return
        size, symbol = self.opts["size"], self.opts["symbol"]
        painter.setPen(NO_PEN)
        painter.setBrush(self.opts["brush"])
        for x, y in np.round(self.getData(), 1).T:
            if symbol == "o":
                painter.drawEllipse(QRectF(x - size / 2, y - size / 2, size, size))
            else:
                painter.drawPath(_outline(symbol, size).translated(x, y))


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

    style: PlotStyle  # This is set by `begin`.

    def __init__(self, parent: QWidget | None = None, for_file: bool = False) -> None:
        self.view: QGraphicsView = pg.GraphicsView(parent, background=None)
        self.view.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.view.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.view.scene().setItemIndexMethod(self.view.scene().ItemIndexMethod.NoIndex)
        self.clipped = False  # Whether what is drawn next is cut off at the frame.
        self._for_file = for_file
        self._clipped_root, self._unclipped_root = QGraphicsRectItem(), QGraphicsRectItem()
        self._clipped_root.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        for root in (self._clipped_root, self._unclipped_root):
            root.setPen(NO_PEN)
            root.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
            self.view.scene().addItem(root)
        self._items: dict[tuple[object, bool], list[Any]] = defaultdict(list)
        self._used: dict[tuple[object, bool], int] = defaultdict(int)

    def begin(self, style: PlotStyle) -> None:
        self.style, background = style, style.colour("background")
        if self.view.backgroundBrush() != QBrush(background):  # Setting it costs a repaint.
            self.view.setBackgroundBrush(background)
        self._used.clear()
        self.clipped = False

    def end(self) -> None:
        for kind, items in self._items.items():
            for item in items[self._used[kind] :]:
                item.hide()

    def discard(self) -> None:
        """Destroy the view now, since Python's garbage collector might do so on any thread."""
        if shiboken6.isValid(self.view):
            shiboken6.delete(self.view)

    def clip_to(self, frame: QRectF) -> None:
        self._clipped_root.setRect(frame)

    def fade(self, alpha: float) -> None:
        self._clipped_root.setOpacity(alpha)
        self._unclipped_root.setOpacity(alpha)

    def _next[Item: QGraphicsItem](self, make: Callable[[], Item]) -> Item:
        """A spare item of this type, or a new one, placed on top of all drawn so far."""
        kind = (make, self.clipped)
        items = self._items[kind]
        if self._used[kind] == len(items):
            items.append(make())
            items[-1].setParentItem(self._clipped_root if self.clipped else self._unclipped_root)
        item: Item = items[self._used[kind]]
        self._used[kind] += 1
        item.setZValue(sum(self._used.values()))
        item.show()
        return item

    def curve(self, x: Floats, y: Floats, pen: QPen) -> None:
        """Draw a line through the points, with a gap at each NaN."""
        item = self._next(pg.PlotCurveItem)
        item.setSegmentedLineMode("off")
        item.setData(x, y, pen=pen, connect="finite", antialias=True)

    def polygon(self, x: Floats, y: Floats, colour: ColourKey, alpha: float) -> None:
        self.shape(pg.arrayToQPath(x, y, connect="finite"), colour, alpha)

    def line(self, x0: float, y0: float, x1: float, y1: float, pen: QPen) -> None:
        item = self._next(QGraphicsLineItem)
        item.setPen(pen)
        item.setLine(x0, y0, x1, y1)

    def shape(self, path: QPainterPath, colour: ColourKey, alpha: float = 1) -> None:
        item = self._next(QGraphicsPathItem)
        item.setPen(NO_PEN)
        item.setBrush(self.style.colour(colour, alpha))
        item.setPath(path)

    def box(
        self, rect: QRectF, fill: ColourKey | None, alpha: float = 1, pen: QPen = NO_PEN
    ) -> None:
        item = self._next(QGraphicsRectItem)
        item.setPen(pen)
        item.setBrush(QBrush() if fill is None else QBrush(self.style.colour(fill, alpha)))
        item.setRect(rect)

    def dots(
        self, x: Floats, y: Floats, symbol: Symbol, size: float, colour: ColourKey, alpha: float = 1
    ) -> None:
        code, drawn = _SYMBOLS[symbol], np.isfinite(x) & np.isfinite(y)
        if not drawn.any():
            return
        if len(x) <= FEW_DOTS and alpha == 1:
            path, outline = QPainterPath(), _outline(code, size)
            path.setFillRule(Qt.FillRule.WindingFill)
            for place in zip(x[drawn].tolist(), y[drawn].tolist(), strict=True):
                path.addPath(outline.translated(*place))
            self.shape(path, colour)
            return
        item = self._next(_ScatterItem)
        item.for_file = self._for_file
        brush = QBrush(self.style.colour(colour, alpha))
        item.setData(x[drawn], y[drawn], symbol=code, size=size, pen=NO_PEN, brush=brush)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        font: MeasuredFont,
        colour: ColourKey,
        vertical: bool = False,
    ) -> None:
        """Plain text from its top left corner. Vertical text reads upwards from there."""
        item = self._next(QGraphicsSimpleTextItem)
        if item.font() != font.qfont:
            item.setFont(font.qfont)
        item.setText(text)
        item.setBrush(self.style.colour(colour))
        item.setRotation(-90 if vertical else 0)
        lift = 0 if text.isascii() else _extra_ascent(text, font.qfont)
        item.setPos(round(x - lift * vertical), round(y - lift * (not vertical)))

    def render(self, painter: QPainter, target: QRectF, source: QRectF) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # Clipped and unclipped items are rendered in two passes, because Qt's SVG writer keeps a
        # clip until another replaces it.
        for hidden in (self._unclipped_root, self._clipped_root):
            hidden.setOpacity(0)
            painter.setClipRect(target)
            self.view.scene().render(painter, target, source, Qt.AspectRatioMode.IgnoreAspectRatio)
            hidden.setOpacity(1)
        painter.restore()
