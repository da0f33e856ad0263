"""The base of the small diagrams that the panels draw themselves."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from gui.theme.style import SCALES, theme_in_use
from gui.widgets.text import help_on

LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
STALE_OPACITY = 0.4


def block(painter: QPainter, area: QRectF, colour: QColor, radius: float = 2) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)


def write(
    painter: QPainter, area: QRectF, text: str, key: str = "text", side: Qt.AlignmentFlag = LEFT
) -> None:
    """Draw one line of text, elided to fit. `key` is a colour of the theme."""
    painter.setPen(theme_in_use().colour(key))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def small_font(widget: QWidget) -> QFont:
    font = widget.font()
    font.setPointSizeF(font.pointSizeF() * SCALES["small"])
    return font


def small_line(widget: QWidget) -> int:
    return QFontMetrics(small_font(widget)).height()


class Painted(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._explained: list[tuple[QRectF, str, str]] = []

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def explain(self, area: QRectF, term: str, sentence: str = "") -> None:
        """Give an area a tooltip. Call this from `draw`, since each repaint clears the tooltips."""
        self._explained.append((area, term, sentence))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._explained = []
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for area, term, sentence in self._explained:
                if area.contains(QPointF(event.pos())):
                    QToolTip.showText(event.globalPos(), help_on(term, sentence), self)
                    return True
        return super().event(event)
