"""The buttons in a plot's top right corner, and the label that says it is out of date."""

from functools import lru_cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QToolButton, QWidget

from gui.theme.colours import Theme
from gui.theme.style import theme_in_use
from gui.widgets.text import Label

SIDE = 22


class CornerButtons:
    def __init__(self, view: QWidget) -> None:
        self._view = view
        self._state: tuple[object, ...] = ()
        self.width = 0  # The plot's title must leave this much free.
        self.enlarge, self.action = QToolButton(view), QToolButton(view)
        self.action.setProperty("tone", "corner")
        self.enlarge.setAutoRaise(True)
        self.enlarge.setIconSize(QSize(14, 14))
        self.enlarge.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Enter on the plot does the same.
        self._status = Label(tone="muted")
        self._status.setParent(view)
        self._status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._status.setMargin(3)
        self._status.setAutoFillBackground(True)
        self._status.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def arrange(self, action: str, status: str, enlarged: bool) -> None:
        theme, alone = theme_in_use(), self.enlarge.isHidden()
        state = (theme, action, status, enlarged, alone, self._view.width())
        if state == self._state:
            return
        self._state = state
        tip_text = "Back to all plots (Esc)" if enlarged else "Enlarge (double-click, or Enter)"
        self.enlarge.setToolTip(tip_text)
        self.enlarge.setAccessibleName(tip_text)
        self.enlarge.setIcon(_icon(theme, enlarged))
        right = self._view.width() - 4
        if not alone:
            right -= SIDE
            self.enlarge.setGeometry(right, 3, SIDE, SIDE)
        self.action.setText(action)
        self._status.setText(status)
        for widget, visible in ((self.action, bool(action)), (self._status, bool(status))):
            width = widget.sizeHint().width()
            widget.setGeometry(right - width - 2, 3, width, SIDE)
            widget.setVisible(visible)
        self.width = self._view.width() - 6 - (self.action.x() if action else right)


@lru_cache(maxsize=4)
def _icon(theme: Theme, enlarged: bool) -> QIcon:
    """Four corner marks, which point outwards to enlarge and inwards to go back."""
    pixmap = QPixmap(56, 56)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(QPen(theme.colour("muted"), 5))
        painter.translate(28, 28)
        tip, end = (9, 22) if enlarged else (22, 9)
        for _ in range(4):
            painter.drawLine(tip, tip, tip, end)
            painter.drawLine(tip, tip, end, tip)
            painter.rotate(90)
    return QIcon(pixmap)
