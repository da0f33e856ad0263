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
from gui.plots.corner import Corner
from gui.plots.drawing import Room, draw, draw_message
from gui.plots.frame import Frame
from gui.plots.pictures import copy_figure
from gui.plots.readout import grabs, nearest_choice, neighbour, read
from gui.plots.style import style_for
from gui.theme.colours import Theme

DIMMED = 0.3
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


@dataclass(frozen=True)
class Shown:
    figure: Figure | None = None
    stale: bool = False  # It belongs to earlier settings, and is dimmed.
    partial: bool = False  # It belongs to these settings, and is still filling in.
    message: str = ""  # Why there is no figure.


class PlotView(QWidget):
    changes_asked = Signal(dict)
    export_asked = Signal(str)
    enlarge_asked = Signal()  # Or to go back, if it is enlarged.

    def __init__(self, title: str, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self.shown = Shown()
        self.frame: Frame | None = None
        self.enlarged = False
        self._title, self._theme = title, theme
        self._drawn: tuple[object, ...] = ()
        self._dragged: SelectablePoint | None = None
        self._canvas = Canvas(self)
        self._hairline = QWidget(self)
        self._hairline.setAutoFillBackground(True)
        self._hairline.hide()
        for passive in (self._canvas.view, self._hairline):
            passive.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            passive.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.corner = Corner(self)
        self.corner.enlarge.clicked.connect(self.enlarge_asked)
        self.corner.action.clicked.connect(self._act)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(150, 130)

    def display(self, shown: Shown) -> None:
        self.shown = shown
        figure = shown.figure
        self.setAccessibleName(figure.title if figure else self._title)
        self.setAccessibleDescription(figure.sentence if figure else shown.message)
        self._redraw()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._redraw()

    def set_enlarged(self, enlarged: bool) -> None:
        self.enlarged = enlarged
        self._redraw()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        figure, unfinished = self.shown.figure, self.shown.stale or self.shown.partial
        action = figure.action[0] if figure and figure.action and not unfinished else ""
        status = "Out of date" if self.shown.stale else "Unfinished"
        self.corner.arrange(
            self._theme, action, status * bool(unfinished and figure), self.enlarged
        )
        self._canvas.fade(DIMMED if self.shown.stale and figure else 1)
        large = self.width() > 620 and self.height() > 420
        pixels = max(11, QFontInfo(self.font()).pixelSize() - 2) + large + self.enlarged
        style = style_for(self._theme, pixels)
        lines = 5 if large else 0 if self.height() < 190 else 2 if self.width() > 300 else 3
        room = Room(self.width(), self.height(), lines, not large, self.corner.kept)
        if self._drawn == (wanted := (figure, self.shown.message, style, room)):
            return
        self._drawn = wanted
        self._hairline.hide()
        if figure is None:
            self.frame = None
            draw_message(self._canvas, style, self._title, self.shown.message, room)
        else:
            self.frame = draw(self._canvas, style, figure, room)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The edge is left free for the focus ring.
        self._canvas.view.setGeometry(self.rect().adjusted(1, 1, -1, -1))
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        colour = "accent" if self.hasFocus() and by_keyboard else "background"
        QPainter(self).fillRect(self.rect(), self._theme.colour(colour))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        figure, frame, at = self.shown.figure, self.frame, event.position()
        if event.button() == Qt.MouseButton.LeftButton and figure and frame:
            self._dragged = nearest_choice(figure, frame, at) if grabs(figure, frame, at) else None
            if self._dragged and self._dragged.y is not None:
                self._choose(self._dragged)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        figure, frame, at = self.shown.figure, self.frame, event.position()
        if figure is None or frame is None:
            return
        if self._dragged is None or not figure.choices:
            self._hover(figure, frame, at)
            return
        choice = nearest_choice(figure, frame, at)
        if choice != self._dragged:
            self._dragged = choice
            self._choose(choice)
        self._show_hairline(frame.x.pixel(choice.x) if choice.y is None else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._dragged = None
        self.enlarge_asked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hairline.hide()

    def _hover(self, figure: Figure, frame: Frame, at: QPointF) -> None:
        cursor = Qt.CursorShape.ArrowCursor
        if grabs(figure, frame, at):
            on_map = figure.choices[0].y is not None
            cursor = Qt.CursorShape.PointingHandCursor if on_map else Qt.CursorShape.SizeHorCursor
        self.setCursor(cursor)
        readout = None if self.shown.stale else read(figure, frame, at)
        self._show_hairline(readout.x if readout else None)
        text = ""
        if readout:
            lines = "<br>".join(escape(line[:200]) for line in readout.lines)
            text = f"<p style='white-space:pre'>{lines}</p>"
        self.setToolTip(
            text or f"<p><b>{escape(figure.title)}</b><br>{escape(figure.sentence)}</p>"
        )
        QToolTip.showText(self.mapToGlobal(at).toPoint(), text, self)

    def _show_hairline(self, x: float | None) -> None:
        self._hairline.setVisible(x is not None)
        if x is not None and self.frame is not None:
            rect = self.frame.rect.toRect()
            self._hairline.setPalette(self._theme.colour("muted"))
            self._hairline.setGeometry(round(x), rect.top() + 1, 1, rect.height())

    def _choose(self, choice: SelectablePoint | None) -> None:
        if choice is not None:
            self.changes_asked.emit(dict(choice.changes))

    def _act(self) -> None:
        if self.shown.figure and self.shown.figure.action:
            self.changes_asked.emit(dict(self.shown.figure.action[1]))

    def _finished(self) -> Figure | None:
        return None if self.shown.stale or self.shown.partial else self.shown.figure

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, figure = event.key(), self.shown.figure
        leaves = key == Qt.Key.Key_Escape and self.enlarged
        if leaves or key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.enlarge_asked.emit()
        elif key in _ARROWS and figure is not None:
            self._choose(neighbour(figure, *_ARROWS[key]))
        elif event.matches(QKeySequence.StandardKey.Copy) and (finished := self._finished()):
            copy_figure(finished)
        else:
            super().keyPressEvent(event)

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if not self.corner.enlarge.isHidden():
            words = "&Back to all plots\tEsc" if self.enlarged else "En&large\tEnter"
            menu.addAction(words).triggered.connect(self.enlarge_asked)
        copy, export = menu.addAction("&Copy picture\tCtrl+C"), menu.addAction("&Export…")
        figure = self._finished()
        for action in (copy, export):
            action.setEnabled(figure is not None)
        if figure is not None:
            copy.triggered.connect(lambda: copy_figure(figure))
            export.triggered.connect(lambda: self.export_asked.emit(figure.key))
            if figure.action:
                menu.addSeparator()
                menu.addAction(figure.action[0]).triggered.connect(self._act)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())
