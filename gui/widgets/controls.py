"""Buttons, choices and fields. Each signals only what the user does, and ignores the wheel."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QTreeWidget,
    QWidget,
)

from gui.widgets.layout import row
from gui.widgets.text import ELIDE_MIDDLE, help_on, literal, tooltip

Option = tuple[str, Any]  # An option is a label and its value.
MOST_BUTTON_CHARACTERS = 34
CONTROL = Qt.KeyboardModifier.ControlModifier
CHOICE_PADDING = 30  # A combo box's margins and arrow take this many pixels.


def finish_typing() -> None:
    """Commit the field that is being edited, so that a command acts on what was just typed."""
    if isinstance(typing := QApplication.focusWidget(), Field | Spin):
        typing.clearFocus()


def _is_undo_override(event: QEvent) -> bool:
    """Whether the event asks a text field to take Ctrl+Z or Ctrl+Y from the window's shortcuts."""
    if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
        return False
    return event.modifiers() & CONTROL == CONTROL and event.key() in (Qt.Key.Key_Z, Qt.Key.Key_Y)


class Button(QPushButton):
    def __init__(self, text: str, action: Callable[[], object], tone: str = "") -> None:
        super().__init__()
        self.setProperty("tone", tone)
        self.setAutoDefault(False)
        # The Tab key reaches the button, but a click leaves no focus ring behind.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.say(text)
        self.clicked.connect(lambda: action())

    def say(self, text: str) -> None:
        self.setAccessibleName(text)
        if len(text) > MOST_BUTTON_CHARACTERS:
            self.setToolTip(tooltip(text))
            text = text[: MOST_BUTTON_CHARACTERS - 1] + "…"
        self.setText(literal(text))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter also clicks the button. Outside a dialog, Qt accepts only the space bar."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        finish_typing()
        super().mousePressEvent(event)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(QSize(110, 100))


class Choice(QComboBox):
    chosen = Signal(object)

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self._options: tuple[Option, ...] = ()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMaxVisibleItems(16)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.activated.connect(lambda at: self.chosen.emit(self._options[at][1]))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def offer(self, options: Iterable[Option], value: Any, explained: bool = False) -> None:
        """Set the options and select `value`. With `explained`, values are glossary keys, and
        each option gets its entry as a tooltip."""
        options = tuple(options)
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([" ".join(label.split()) for label, _ in options])
            for at, (_, term) in enumerate(options if explained else ()):
                self.setItemData(at, help_on(term), Qt.ItemDataRole.ToolTipRole)
        elif self.view().isVisible():
            return
        self.setCurrentIndex(next((at for at, each in enumerate(options) if each[1] == value), -1))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Elide a long name, which Qt would cut off with no sign of it."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        text = self.currentText() if self.currentIndex() >= 0 else "–"
        width = self.width() - CHOICE_PADDING
        option.currentText = self.fontMetrics().elidedText(text, ELIDE_MIDDLE, width)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SegmentedButtons(QWidget):
    """A few checkable buttons side by side, of which at most one is checked."""

    chosen = Signal(object)

    def __init__(self, options: Iterable[Option]) -> None:
        super().__init__()
        self.buttons: dict[Any, Button] = {}
        for label, value in options:
            self.buttons[value] = Button(label, partial(self.chosen.emit, value), "segment")
            self.buttons[value].setCheckable(True)
        self.setLayout(row(*self.buttons.values(), spacing=4))

    def mark(self, value: Any) -> None:
        for each, button in self.buttons.items():
            button.setChecked(each == value)


class Field(QLineEdit):
    """A line edit that signals when editing ends. `display` never overwrites unfinished typing."""

    entered = Signal(str)

    def __init__(self, name: str = "", placeholder: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.editingFinished.connect(self._finish)

    def display(self, text: str) -> None:
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        # Unless there is unfinished typing to undo, these keys undo changes to the study.
        return not (_is_undo_override(event) and not self.isModified()) and super().event(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.text().strip().replace("−", "-"))


class Spin(QDoubleSpinBox):
    """A spin box for integers as well as decimals, since QSpinBox stops at 2³¹."""

    entered = Signal(object)

    def __init__(self, low: float, high: float, whole: bool = True) -> None:
        super().__init__()
        self.setDecimals(0 if whole else 2)
        self.setSingleStep(1 if whole else 0.1)
        self.setRange(low, high)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(52)
        self.valueChanged.connect(lambda value: self.entered.emit(int(value) if whole else value))

    def event(self, event: QEvent) -> bool:
        return not _is_undo_override(event) and super().event(event)

    def fit_digits(self, digits: int) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * digits) + 30)

    def display(self, value: float) -> None:
        if value != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class FlatList(QTreeWidget):
    """A list with several columns, made from a tree that has no branches."""

    def __init__(self, name: str, columns: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setColumnCount(columns)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)


class Slider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setPageStep(1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
