"""What the panels share: a heading, a fold for rare controls, and controls made from settings."""

from collections.abc import Callable
from typing import Any

import msgspec
from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from engine.pipeline.results import Results
from engine.runtime.formatting import typed_amount, typed_number
from engine.study.settings import SETTINGS, Setting
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice, Field, Spin
from gui.widgets.layout import Form, Item, column, row
from gui.widgets.text import Label, help_on

NO_LIMIT = 1e9


def spelled(value: Any) -> str:
    """A setting's value as it would be typed."""
    if isinstance(value, tuple):
        return " ".join(map(spelled, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def spin_for(setting: Setting) -> Spin:
    shape = setting.shape
    assert isinstance(shape, msgspec.inspect.IntType | msgspec.inspect.FloatType)
    high = shape.lt - 1 if shape.lt else shape.le or NO_LIMIT
    return Spin(shape.ge or 0, high, isinstance(shape, msgspec.inspect.IntType))


class Controls:
    """Makes a control from a setting's declaration, and keeps it showing the study's value."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._displays: dict[str, Callable[[Any], None]] = {}
        self.named: dict[str, QWidget] = {}

    def make(self, name: str, placeholder: str = "Automatic") -> QWidget:
        setting = SETTINGS[name]
        control: QCheckBox | Spin
        if isinstance(setting.default, bool):
            control = QCheckBox()
            control.clicked.connect(self._sender(name))
            self._displays[name] = control.setChecked
        elif isinstance(setting.default, int | float):
            control = spin_for(setting)
            control.entered.connect(self._sender(name))
            self._displays[name] = control.display
        else:
            return self.field(name, placeholder)
        self._named(name, control)
        return control

    def field(self, name: str, placeholder: str = "") -> Field:
        field = Field(placeholder=placeholder)
        field.entered.connect(lambda text: self._sender(name)(_parsed(SETTINGS[name], text)))
        self._displays[name] = lambda value: field.display(spelled(value))
        self._named(name, field)
        return field

    def narrow(self, name: str, digits: int) -> QWidget:
        spin = self.make(name)
        assert isinstance(spin, Spin)
        spin.fit_digits(digits)
        return spin

    def choice(self, name: str) -> Choice:
        """Its options depend on the table, so its owner offers them."""
        choice = Choice()
        choice.chosen.connect(self._sender(name))
        self._named(name, choice)
        return choice

    def add(self, form: Form, name: str, placeholder: str = "Automatic") -> QWidget:
        control = self.make(name, placeholder)
        form.add(SETTINGS[name].title, control, name)
        return control

    def add_choice(self, form: Form, name: str) -> Choice:
        choice = self.choice(name)
        form.add(SETTINGS[name].title, choice, name)
        return choice

    def display(self, results: Results) -> None:
        for name, display in self._displays.items():
            display(SETTINGS[name].of(results.study))

    def _named(self, name: str, control: QWidget) -> None:
        control.setAccessibleName(SETTINGS[name].title)
        control.setToolTip(help_on(name))
        self.named[name] = control

    def _sender(self, name: str) -> Callable[[Any], None]:
        return lambda value: self._workspace.change({name: value})


def _parsed(setting: Setting, text: str) -> Any:
    if not text:
        return setting.default
    if isinstance(setting.shape, msgspec.inspect.VarTupleType):
        return [typed_number(word) for word in typed_words(text)]
    return typed_amount(text)


def typed_words(text: str) -> list[str]:
    # A comma inside a value may be a decimal mark, so only one before a space parts values.
    return text.replace(", ", " ").replace(";", " ").split()


class Panel(QFrame):
    def __init__(self, workspace: Workspace, title: str, term: str = "") -> None:
        super().__init__()
        self.setProperty("tone", "panel")
        self.workspace = workspace
        self.controls = Controls(workspace)
        self.heading = row(Label(title, "title", term), None)
        self.body = column(self.heading)
        self.body.setContentsMargins(14, 8, 14, 10)
        self.setLayout(self.body)
        self.setAccessibleName(title)

    def add(self, *items: Item) -> None:
        self.body.addLayout(column(*items))

    def add_fold(self, folded: QWidget) -> Button:
        """Controls that show only on request."""

        def toggle() -> None:
            folded.setVisible(folded.isHidden())
            button.say("More" if folded.isHidden() else "Less")

        button = Button("More", toggle, "link")
        self.heading.addWidget(button)
        self.add(folded)
        folded.hide()
        return button

    def show_results(self, results: Results) -> None:
        self.controls.display(results)
