"""The preparation in a line, with a popup to change it."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QCheckBox, QMenu, QWidget, QWidgetAction

from engine.pipeline.results import Results
from engine.present.sentences.preparation import preparation_words, product_words, step_words
from engine.runtime.formatting import counted
from engine.study.schema import Preparing
from gui.dialogs.term import TermDialog
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice
from gui.widgets.layout import Box, Form, Stack, column, row
from gui.widgets.text import ElidedLabel, help_on, literal

LOSSES = (("Automatic", None), ("Squared error", "squared"), ("Absolute error", "absolute"))
WIDTH = 340


class PreparationSummary(Choice):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.date_parts = self._switch("date_parts", "Hour, weekday and season of dates")
        self.trend = self._switch("trend", "A trend along the time column")
        self.log = self._switch("transform", "Fit the target's logarithm", "log", "none")
        self.nonnegative = self._switch("nonnegative", "Predict nothing below 0")
        self.loss, self._form = Choice(), Form()
        self.loss.chosen.connect(lambda loss: workspace.change({"loss": loss}))
        self._form.add("Fit by", self.loss, "loss")
        self.terms = Stack()
        self.add_term = Button("Add a logarithm, product or step…", self._ask_for_term)
        switches = self.date_parts, self.trend, self.log, self.nonnegative
        self._box = Box(column(*switches, self._form, self.terms, self.add_term), margins=(10, 8))
        self._box.setFixedWidth(WIDTH)
        self.menu = QMenu(self)
        self._action = QWidgetAction(self.menu)
        self._action.setDefaultWidget(self._box)
        self.menu.addAction(self._action)

    def _switch(self, name: str, text: str, on: object = True, off: object = False) -> QCheckBox:
        box = QCheckBox(literal(text))
        box.setToolTip(help_on(name))
        box.clicked.connect(lambda checked: self._workspace.change({name: on if checked else off}))
        return box

    def showPopup(self) -> None:
        self._action.setVisible(False)  # The menu measures its content again only after a change.
        self._action.setVisible(True)
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def show_results(self, results: Results) -> None:
        asked, data, family = results.study.preparing, results.data, results.family
        self.date_parts.setChecked(asked.date_parts)
        self.log.setChecked(asked.transform == "log")
        self.nonnegative.setChecked(asked.nonnegative)
        self.loss.offer(LOSSES, asked.loss)
        self.terms.fill(asked, lambda: self._term_rows(asked))
        if "data" in results.pending:
            return
        words = preparation_words(data, family) if data and family else ""
        self.offer([(_brief(results), None)], None)
        self.setToolTip(help_on("preparation", words[:1].upper() + words[1:]))
        # Whatever is on can be turned off, as it may be what keeps the data from being prepared.
        numeric = bool(results.target and not results.target.classes)
        self.log.setEnabled(numeric or self.log.isChecked())
        self.nonnegative.setEnabled(numeric or asked.nonnegative)
        self._form.setEnabled(numeric and bool(family and family.fits_absolute))
        self.add_term.setEnabled(bool(data and data.amounts))
        columns = results.table.columns if results.table else ()
        self.date_parts.setEnabled(any(each.kind == "date" for each in columns))
        clock = results.plan.clock if results.plan else ""
        self.trend.setEnabled(bool(clock))
        used = results.selection is not None and clock in results.selection.used
        self.trend.setChecked(used and data is not None and data.preparation.only_cycles is None)

    def _term_rows(self, asked: Preparing) -> Iterator[QWidget]:
        listed = (
            *(("log_columns", name, f"the logarithm of “{name}”") for name in asked.log_columns),
            *(("products", pair, product_words(*pair)) for pair in asked.products),
            *(("steps", step, step_words(*step)) for step in asked.steps),
        )
        for setting, term, words in listed:
            label = ElidedLabel(words[:1].upper() + words[1:])
            remove = Button("Remove", partial(self._remove, setting, term), "link")
            remove.setAccessibleDescription(words)
            yield Box(row(label, remove, stretch=label))

    def _remove(self, setting: str, term: object) -> None:
        had = getattr(self._workspace.study.preparing, setting)
        self._workspace.change({setting: tuple(each for each in had if each != term)})

    def _ask_for_term(self) -> None:
        self.menu.close()
        if data := self._workspace.results.data:
            TermDialog(self.window(), self._workspace, data).open()


def _brief(results: Results) -> str:
    if results.data is None:
        return "…"
    steps = results.data.preparation
    count = len(steps.logs) + len(steps.products) + len(steps.steps)
    parts = {
        "date parts": bool(steps.cycles),
        "trend": bool(results.study.preparing.trend),
        "log target": steps.log_shift is not None,
        counted(count, "term"): count > 0,
        "absolute error": steps.absolute,
        "never below 0": steps.nonnegative,
    }
    first, *rest = [words for words, on in parts.items() if on] or ["nothing"]
    return (f"{first} + {len(rest)} more" if rest else first).capitalize()
