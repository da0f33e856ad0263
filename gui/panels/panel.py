"""What the panels share: a heading, a collapsible section, and controls made from settings."""

from collections.abc import Callable
from functools import partial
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


class SettingControls:
    """Makes a control from a setting's declaration, and keeps it showing the study's value."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._displays: dict[str, Callable[[Any], None]] = {}
        self.named: dict[str, QWidget] = {}

    def add(self, form: Form, name: str, placeholder: str = "Automatic") -> QWidget:
        """Add a row to the form, with the kind of control that suits the setting's type."""
        default = SETTINGS[name].default
        control: QWidget
        if isinstance(default, bool):
            control = box = self._register(name, QCheckBox())
            box.clicked.connect(lambda checked: self._change(name, checked))
            self._displays[name] = box.setChecked
        elif isinstance(default, int | float):
            control = self.spin(name)
        else:
            control = self.field(name, placeholder)
        form.add(SETTINGS[name].title, control, name)
        return control

    def add_choice(self, form: Form, name: str, title: str = "") -> Choice:
        choice = self.choice(name)
        form.add(title or SETTINGS[name].title, choice, name)
        return choice

    def spin(self, name: str, digits: int = 0) -> Spin:
        spin = self._register(name, spin_for(SETTINGS[name]))
        spin.entered.connect(partial(self._change, name))
        self._displays[name] = spin.display
        if digits:
            spin.fit_digits(digits)
        return spin

    def field(self, name: str, placeholder: str = "") -> Field:
        field = self._register(name, Field(placeholder=placeholder))
        field.entered.connect(lambda text: self._change(name, _parsed(SETTINGS[name], text)))
        self._displays[name] = lambda value: field.display(spelled(value))
        return field

    def choice(self, name: str) -> Choice:
        """A combo box with no options yet. They depend on the table, so the panel offers them."""
        choice = self._register(name, Choice())
        choice.chosen.connect(partial(self._change, name))
        return choice

    def display(self, results: Results) -> None:
        for name, display in self._displays.items():
            display(SETTINGS[name].of(results.study))

    def _register[Control: QWidget](self, name: str, control: Control) -> Control:
        control.setAccessibleName(SETTINGS[name].title)
        control.setToolTip(help_on(name))
        self.named[name] = control
        return control

    def _change(self, name: str, value: Any) -> None:
        self._workspace.change({name: value})


def _parsed(setting: Setting, text: str) -> Any:
    if not text:
        return setting.default
    if isinstance(setting.shape, msgspec.inspect.VarTupleType):
        return [typed_number(word) for word in typed_words(text)]
    return typed_amount(text)


def typed_words(text: str) -> list[str]:
    # A comma inside a value may be a decimal mark, so only one before a space separates values.
    return text.replace(", ", " ").replace(";", " ").split()


class Panel(QFrame):
    def __init__(self, workspace: Workspace, title: str, term: str = "") -> None:
        super().__init__()
        self.setProperty("tone", "panel")
        self.workspace = workspace
        self.controls = SettingControls(workspace)
        self.heading = row(Label(title, "title", term), None)
        self.body = column(self.heading)
        self.body.setContentsMargins(14, 8, 14, 10)
        self.setLayout(self.body)
        self.setAccessibleName(title)

    def add(self, *items: Item) -> None:
        self.body.addLayout(column(*items))

    def add_collapsible(self, section: QWidget) -> Button:
        """Add a section that is hidden at first, and return the button that shows or hides it."""

        def toggle() -> None:
            section.setVisible(section.isHidden())
            button.say("More" if section.isHidden() else "Less")

        button = Button("More", toggle, "link")
        self.heading.addWidget(button)
        self.add(section)
        section.hide()
        return button

    def show_results(self, results: Results) -> None:
        self.controls.display(results)
