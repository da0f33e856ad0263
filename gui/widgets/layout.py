"""Rows, columns, forms and cards, with the window's spacing."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from gui.widgets.text import Label, help_on

SPACING = 6
LABEL_CHARACTERS = 10
FIELD_PADDING = 11  # A label is this much taller than its text, to be level with its field.

Item = QWidget | QLayout | None  # None stands for a stretchable space.


def row(*items: Item, spacing: int = SPACING, stretch: QWidget | None = None) -> QBoxLayout:
    """The items side by side, with no margins. The widget `stretch` takes any spare space."""
    box = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item, stretch=item is stretch)
    return box


def column(*items: Item, spacing: int = SPACING, stretch: QWidget | None = None) -> QBoxLayout:
    box = row(*items, spacing=spacing, stretch=stretch)
    box.setDirection(QBoxLayout.Direction.TopToBottom)
    return box


def keep_room(widget: QWidget) -> None:
    """Let a hidden widget keep its room, so that nothing moves when it comes or goes."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


class Box(QFrame):
    """A widget that holds a layout. `tone` is a property that the style sheet selects on."""

    def __init__(self, layout: QLayout, tone: str = "", margins: tuple[int, int] = (0, 0)) -> None:
        super().__init__()
        self.setProperty("tone", tone)
        layout.setContentsMargins(*margins, *margins)
        self.setLayout(layout)


class SteadyBox(Box):
    """A box of text that keeps the most room it has needed, so that what follows does not hop."""

    def __init__(self, layout: QLayout, lines: float) -> None:
        super().__init__(layout)
        self._least = round(lines * self.fontMetrics().height())
        self.release()

    def release(self) -> None:
        """Give back the room that the text does not need, down to the box's own `lines`."""
        self.setMinimumHeight(self._least)

    def hold(self) -> None:
        """Keep the room that the present text needs. Call this before the text changes."""
        if self.isVisible():
            self.setMinimumHeight(max(self.minimumHeight(), self.heightForWidth(self.width())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.release()


def card(*items: Item, tone: str = "card") -> Box:
    return Box(column(*items), tone, (10, 8))


class Form(QWidget):
    """Labelled controls, whose labels line up from one form to the next."""

    def __init__(self, label_characters: int = LABEL_CHARACTERS) -> None:
        super().__init__()
        self._label_width = label_characters * self.fontMetrics().horizontalAdvance("0")
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setSpacing(SPACING - 1)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, title: str, control: QWidget, term: str = "") -> Label:
        label = Label(title, "muted", term)
        label.setMinimumSize(self._label_width, self.fontMetrics().height() + FIELD_PADDING)
        control.setAccessibleName(title)
        control.setToolTip(help_on(term))
        self._rows.addRow(label, control)
        return label

    def reveal(self, control: QWidget, visible: bool) -> None:
        if self._rows.isRowVisible(control) != visible:
            self._rows.setRowVisible(control, visible)


class Stack(QWidget):
    """A column of widgets that is rebuilt only when the content that it shows has changed."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: Any = None
        self._column = column()
        self.setLayout(self._column)
        self.hide()

    def fill(self, content: Any, build: Callable[[], Iterable[QWidget]]) -> None:
        if content == self._shown:
            return
        self._shown = content
        while item := self._column.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        for widget in build():
            self._column.addWidget(widget)
        self.setVisible(self._column.count() > 0)


class Scroll(QScrollArea):
    """A scroll area that scrolls only vertically, and fits its content to its width."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        content.setMinimumWidth(1)
        self.setWidget(content)

    def keep_room_for_bar(self) -> None:
        """Always show the scroll bar, so that text is not rewrapped whenever the bar appears."""
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().rangeChanged.connect(self._enable_bar)
        self._enable_bar(0, 0)

    def _enable_bar(self, least: int, most: int) -> None:
        self.verticalScrollBar().setEnabled(most > least)


class SnugScroll(Scroll):
    """A scroll area no taller than its content, so that the next widget follows closely."""

    def __init__(self, content: QWidget) -> None:
        self._content = content
        super().__init__(content)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        wrapped = self._content.heightForWidth(self.viewport().width())
        return QSize(1, wrapped if wrapped > 0 else self._content.sizeHint().height())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().viewportEvent(event)
