"""One figure on screen, with its hovering, dragging, keys and menu."""

from dataclasses import dataclass
from html import escape

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFontInfo,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from engine.present.figures.figure import Figure, SelectablePoint
from gui.plots.canvas import Canvas
from gui.plots.corner import CornerButtons
from gui.plots.drawing import FigureLayout, draw, draw_message
from gui.plots.frame import Frame
from gui.plots.pictures import copy_figure
from gui.plots.readout import choice_under, nearest_choice, neighbour, readout_at
from gui.plots.style import plot_style
from gui.theme.style import theme_in_use

DIMMED = 0.3
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


@dataclass(frozen=True)
class PlotContent:
    figure: Figure | None = None
    stale: bool = False  # It belongs to earlier settings, and is dimmed.
    partial: bool = False  # It belongs to these settings, and is still filling in.
    message: str = ""  # This says why there is no figure.


class PlotView(QWidget):
    changes_asked = Signal(dict)
    export_asked = Signal(str)
    enlarge_asked = Signal()  # If the plot is already enlarged, this asks to go back.

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.content = PlotContent()
        self.frame: Frame | None = None
        self.enlarged = False
        self._title = title
        self._drawn: tuple[object, ...] = ()
        self._dragged: SelectablePoint | None = None
        self._canvas = Canvas(self)
        self._cursor_line = QWidget(self)
        self._cursor_line.setAutoFillBackground(True)
        self._cursor_line.hide()
        for passive in (self._canvas.view, self._cursor_line):
            passive.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            passive.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.corner = CornerButtons(self)
        self.corner.enlarge.clicked.connect(self.enlarge_asked)
        self.corner.action.clicked.connect(self._apply_action)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(150, 130)

    def display(self, content: PlotContent) -> None:
        self.content = content
        figure = content.figure
        self.setAccessibleName(figure.title if figure else self._title)
        self.setAccessibleDescription(figure.sentence if figure else content.message)
        self.redraw()

    def redraw(self) -> None:
        if not self.isVisible():
            return
        figure, finished = self.content.figure, self._finished()
        action = finished.action[0] if finished and finished.action else ""
        status = "Out of date" if self.content.stale else "Unfinished"
        self.corner.arrange(action, status if figure and not finished else "", self.enlarged)
        self._canvas.fade(DIMMED if self.content.stale and figure else 1)
        large = self.width() > 620 and self.height() > 420
        pixels = max(11, QFontInfo(self.font()).pixelSize() - 2) + large + self.enlarged
        style = plot_style(theme_in_use(), pixels)
        lines = 5 if large else 0 if self.height() < 190 else 2 if self.width() > 300 else 3
        layout = FigureLayout(self.width(), self.height(), lines, not large, self.corner.width)
        # The canvas is drawn again only if something that it depends on has changed.
        if self._drawn == (wanted := (figure, self.content.message, style, layout)):
            return
        self._drawn = wanted
        self._cursor_line.hide()
        if figure is None:
            self.frame = None
            draw_message(self._canvas, style, self._title, self.content.message, layout)
        else:
            self.frame = draw(self._canvas, style, figure, layout)

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The edge is left free for the focus ring.
        self._canvas.view.setGeometry(self.rect().adjusted(1, 1, -1, -1))
        self.redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        colour = "accent" if self.hasFocus() and by_keyboard else "background"
        QPainter(self).fillRect(self.rect(), theme_in_use().colour(colour))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        figure, frame, at = self.content.figure, self.frame, event.position()
        if event.button() == Qt.MouseButton.LeftButton and figure and frame:
            self._dragged = choice_under(figure, frame, at)
            if self._dragged and self._dragged.y is not None:
                self.changes_asked.emit(dict(self._dragged.changes))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        figure, frame, at = self.content.figure, self.frame, event.position()
        if figure is None or frame is None:
            return
        if self._dragged is None or not figure.choices:
            self._hover(figure, frame, at)
            return
        choice = nearest_choice(figure, frame, at)
        if choice != self._dragged:
            self._dragged = choice
            self.changes_asked.emit(dict(choice.changes))
        self._show_cursor_line(frame.x.pixel(choice.x) if choice.y is None else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._dragged = None
        self.enlarge_asked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor_line.hide()

    def _hover(self, figure: Figure, frame: Frame, at: QPointF) -> None:
        shapes = Qt.CursorShape
        if choice := choice_under(figure, frame, at):
            self.setCursor(shapes.SizeHorCursor if choice.y is None else shapes.PointingHandCursor)
        else:
            self.setCursor(shapes.ArrowCursor)
        readout = None if self.content.stale else readout_at(figure, frame, at)
        self._show_cursor_line(readout.x if readout else None)
        text = ""
        if readout:
            lines = "<br>".join(escape(line[:200]) for line in readout.lines)
            text = f"<p style='white-space:pre'>{lines}</p>"
        caption = f"<p><b>{escape(figure.title)}</b><br>{escape(figure.sentence)}</p>"
        self.setToolTip(text or caption)
        QToolTip.showText(self.mapToGlobal(at).toPoint(), text, self)

    def _show_cursor_line(self, x: float | None) -> None:
        self._cursor_line.setVisible(x is not None)
        if x is not None and self.frame is not None:
            rect = self.frame.rect.toRect()
            self._cursor_line.setPalette(theme_in_use().colour("muted"))
            self._cursor_line.setGeometry(round(x), rect.top() + 1, 1, rect.height())

    def _apply_action(self) -> None:
        if self.content.figure and self.content.figure.action:
            self.changes_asked.emit(dict(self.content.figure.action[1]))

    def _finished(self) -> Figure | None:
        return None if self.content.stale or self.content.partial else self.content.figure

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, figure = event.key(), self.content.figure
        leaves = key == Qt.Key.Key_Escape and self.enlarged
        if leaves or key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.enlarge_asked.emit()
        elif key in _ARROWS and figure is not None:
            if choice := neighbour(figure, *_ARROWS[key]):
                self.changes_asked.emit(dict(choice.changes))
        elif event.matches(QKeySequence.StandardKey.Copy) and (finished := self._finished()):
            copy_figure(finished)
        else:
            super().keyPressEvent(event)

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if not self.corner.enlarge.isHidden():
            text = "&Back to all plots\tEsc" if self.enlarged else "En&large\tEnter"
            menu.addAction(text).triggered.connect(self.enlarge_asked)
        copy, export = menu.addAction("&Copy picture\tCtrl+C"), menu.addAction("&Export…")
        figure = self._finished()
        for action in (copy, export):
            action.setEnabled(figure is not None)
        if figure is not None:
            copy.triggered.connect(lambda: copy_figure(figure))
            export.triggered.connect(lambda: self.export_asked.emit(figure.key))
            if figure.action:
                menu.addSeparator()
                menu.addAction(figure.action[0]).triggered.connect(self._apply_action)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())
