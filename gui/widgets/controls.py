"""Buttons, choices and fields. Each signals only what the user does, and ignores the wheel."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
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

from gui.widgets.text import help_on, literal, tooltip

Option = tuple[str, Any]  # A label and its value.
MOST_BUTTON_CHARACTERS = 34
CONTROL = Qt.KeyboardModifier.ControlModifier
CHOICE_TRIM = 30  # The padding and the arrow.


def finish_typing() -> None:
    """So that a command acts on what has just been typed."""
    if isinstance(typing := QApplication.focusWidget(), Field | Spin):
        typing.clearFocus()


def _claims_undo(event: QEvent) -> bool:
    """A box that has nothing half typed leaves these keys to the study's undo."""
    if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
        return False
    return event.modifiers() & CONTROL == CONTROL and event.key() in (Qt.Key.Key_Z, Qt.Key.Key_Y)


class Button(QPushButton):
    def __init__(self, text: str, action: Callable[[], object], tone: str = "") -> None:
        super().__init__()
        self.setProperty("tone", tone)
        self.setAutoDefault(False)
        # Reached by the keyboard, but a click leaves no focus ring behind.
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
        """Outside a dialog, Qt would take only the space bar."""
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
        """With `explained`, the values are terms of the glossary."""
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
        """Qt would cut a long name off with no sign of it."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        text = self.currentText() if self.currentIndex() >= 0 else "–"
        room = self.width() - CHOICE_TRIM
        option.currentText = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Segments(QWidget):
    """A few buttons side by side, one of which is down."""

    chosen = Signal(object)

    def __init__(self, options: Iterable[Option]) -> None:
        super().__init__()
        self.buttons: dict[Any, Button] = {}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        for label, value in options:
            self.buttons[value] = button = self._button(label, value)
            button.setCheckable(True)
            row.addWidget(button)

    def _button(self, label: str, value: Any) -> Button:
        return Button(label, lambda: self.chosen.emit(value), "segment")

    def mark(self, value: Any) -> None:
        for each, button in self.buttons.items():
            button.setChecked(each == value)


class Field(QLineEdit):
    """Typed text, which counts once it is finished. Results never overwrite what is being typed."""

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
        return not (_claims_undo(event) and not self.isModified()) and super().event(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.text().strip().replace("−", "-"))


class Spin(QDoubleSpinBox):
    """Qt's box for whole numbers stops at 2³¹, so this one serves for those too."""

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
        return not _claims_undo(event) and super().event(event)

    def fit_digits(self, digits: int) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * digits) + 30)

    def display(self, value: float) -> None:
        if value != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class FlatList(QTreeWidget):
    """Lines in columns, with no branches."""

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
