"""The settings of a model trained elsewhere: its predictions, its training logs or its errors."""

from functools import partial
from typing import Any

from msgspec import to_builtins
from PySide6.QtWidgets import QCheckBox

from engine.diagnosis.outside.predicted import find_roles
from engine.diagnosis.result import Rung
from engine.pipeline.results import Results
from engine.present.sentences.ladder import RUNG_LABELS
from engine.runtime.errors import InputError
from engine.study.file import source_name
from engine.study.schema import EnteredErrors, Logged, Predicted
from engine.tables.table import Table
from gui.dialogs.errors import error_field, typed_error
from gui.panels.data import TASKS
from gui.panels.panel import Panel, spelled
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice
from gui.widgets.layout import Form, row
from gui.widgets.text import Paragraph

WAYS = {
    Predicted: "From its predictions for each set.",
    Logged: "From its training history. Several logs are averaged as folds.",
    EnteredErrors: "From its errors. These have no intervals, so the verdict takes them as exact.",
}
COLUMNS = {"set_column": "Set", "actual_column": "Actual", "predicted_column": "Predicted"}


def _columns_found(table: Table, given: Predicted) -> tuple[str | None, ...]:
    try:
        roles = find_roles(table, given)
    except InputError:
        return given.set_column, given.actual_column, given.predicted_column
    return roles.sets.name, roles.actual.name, roles.predicted.name if roles.predicted else None


class OutsidePanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Model trained elsewhere")
        self.setProperty("tone", "")
        self._way, self._files = Paragraph(tone="muted"), Paragraph(tone="strong")
        self._forms = {way: Form() for way in WAYS}
        self._ask_for_predictions(self._forms[Predicted])
        self.measure = self._choice(self._forms[Logged], "measure", "Measure", "metric")
        self.controls.add(self._forms[Logged], "patience")
        self.errors = {rung: error_field(rung) for rung in RUNG_LABELS if rung != "bayes"}
        for rung, field in self.errors.items():
            self._forms[EnteredErrors].add(RUNG_LABELS[rung], field, rung)
            field.entered.connect(partial(self._enter, rung))
        self.leave = Button(
            "Train a model on this table", lambda: workspace.change({"outside": None}), "link"
        )
        self.add(self._way, self._files, *self._forms.values(), row(self.leave, None))

    def _ask_for_predictions(self, form: Form) -> None:
        self.columns = {name: self._choice(form, name, title) for name, title in COLUMNS.items()}
        self._task = self.controls.add_choice(form, "task")
        self._group = self.controls.add_choice(form, "group")
        self.unsealed = QCheckBox("Serve as validation")
        self.unsealed.clicked.connect(lambda ticked: self._change("test_as_validation", ticked))
        form.add("Test rows", self.unsealed, "test")

    def _choice(self, form: Form, name: str, title: str, term: str = "") -> Choice:
        choice = Choice()
        choice.chosen.connect(partial(self._change, name))
        form.add(title, choice, term)
        return choice

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        given = results.study.outside
        if given is None:
            return
        self._way.say(WAYS[type(given)])
        logs = given.logs if isinstance(given, Logged) else ()
        self._files.say("\n".join(map(source_name, logs)))
        self.leave.setVisible(results.study.data is not None)
        for way, form in self._forms.items():
            form.setVisible(isinstance(given, way))
        if isinstance(given, EnteredErrors):
            for rung, field in self.errors.items():
                field.display(spelled(getattr(given, rung)))
        elif isinstance(given, Predicted):
            self._show_predictions(results, given)
        elif (found := results.outside) is not None:
            self.measure.offer(zip(found.measures, found.measures, strict=True), found.measure)

    def _show_predictions(self, results: Results, given: Predicted) -> None:
        if (table := results.table) is None or "outside" in results.pending:
            return
        names = [(each.name, each.name) for each in table.columns]
        for choice, name in zip(self.columns.values(), _columns_found(table, given), strict=True):
            choice.offer([("Automatic", None), *names], name)
        task = results.metric.task if results.metric else results.study.columns.task
        self._task.offer(TASKS, task, explained=True)
        self._group.offer([("None", None), *names], results.study.sampling.group)
        self.unsealed.setChecked(given.test_as_validation)
        needed = given.test_as_validation or results.outside is None
        self._forms[Predicted].reveal(self.unsealed, needed)

    def _enter(self, rung: Rung, text: str) -> None:
        try:
            self._change(rung, typed_error(rung, text))
        except InputError as error:
            self.workspace.refuse(error)

    def _change(self, name: str, value: Any) -> None:
        if (given := self.workspace.study.outside) is not None:
            self.workspace.change({"outside": to_builtins(given) | {name: value}})
