"""The Data panel: the table, what to predict and from what, and which rows belong together."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from engine.pipeline.results import Results
from engine.runtime.formatting import counted
from engine.study.edits import reading_changes
from engine.study.file import source_name
from engine.study.settings import Changes
from engine.tables.table import Table
from gui.panels.columns import ColumnPicker
from gui.panels.panel import Panel
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice, Option
from gui.widgets.layout import Form, Stack, card, column, row
from gui.widgets.text import ElidedLabel, Paragraph, tooltip

TASKS = (("Regression", "regression"), ("Classification", "classification"))
COPIES = (("Together if many", None), ("Always together", True), ("Dealt freely", False))


class SourcePanel(Panel):
    """A panel that names the table, and shows any notes and questions from reading it."""

    table_asked = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Data")
        self._name = ElidedLabel(tone="strong")
        self._size = ElidedLabel(tone="small")
        self._notes = Button("", self.table_asked.emit, "link")
        self._questions = Stack()
        self.body.addLayout(column(self._name, row(self._size, self._notes), spacing=0))
        self.add(self._questions)

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        source, table, deploy = results.study.data, results.table, results.deploy_table
        name = table.name if table else source_name(source)
        self._name.say(name, source.path if source else "")
        if table is None:
            self._size.say("Reading…" if "table" in results.pending else "Not read")
        else:
            self._size.say(f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}")
        notes = [note for each in (table, deploy) if each for note in each.notes]
        self._notes.setVisible(bool(notes))
        self._notes.say(counted(len(notes), "note"))
        self._notes.setToolTip(tooltip("\n".join(notes)))
        self._questions.fill((table, deploy), lambda: self._ask(table, deploy))

    def _ask(self, table: Table | None, deploy: Table | None) -> Iterator[QWidget]:
        for each, role in ((table, "data"), (deploy, "deploy")):
            for question in each.questions if each else ():
                answers = Choice("Answer")
                answers.offer(question.answers, question.answers[0][1])
                answers.chosen.connect(partial(self._answer, role))
                about = f"{each.name}: " if each and role == "deploy" else ""
                yield card(Paragraph(about + question.text), answers, tone="card-warning")

    def _answer(self, role: str, changes: Changes) -> None:
        self.workspace.change(reading_changes(self.workspace.study, role, changes))


class DataPanel(SourcePanel):
    deployment_asked = Signal(str)  # It carries "file" or "marked".

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._form, self._advanced = form, advanced = Form(), Form()
        self._target = self.controls.add_choice(form, "target")
        self._task = self.controls.add_choice(form, "task")
        self.columns = ColumnPicker(workspace)
        form.add("Columns", self.columns, "features")
        self._deployment = Choice()
        self._deployment.chosen.connect(self._deploy)
        form.add("Deployment", self._deployment, "deploy")
        self._mix = QCheckBox("Train on some of its rows")
        self._mix.clicked.connect(lambda on: workspace.change({"train_on_deployment": on}))
        form.add("", self._mix, "train_on_deployment")
        self._mix.setAccessibleName(self._mix.text())
        self._time = self.controls.add_choice(advanced, "time")
        self._gap = self.controls.add(advanced, "time_gap")
        self._group = self.controls.add_choice(advanced, "group")
        self._sets = self.controls.add_choice(advanced, "sets")
        self._copies = self.controls.add_choice(advanced, "copies_together", "Copies")
        self.add(form)
        self.add_collapsible(advanced).setToolTip(
            "Time order, groups, your own split and copied rows"
        )

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        study, table, target = results.study, results.table, results.target
        for form in (self._form, self._advanced):
            form.setEnabled(table is not None)
        self.columns.show_results(results)
        self._show_deployment(results)
        self._copies.offer(COPIES, study.sampling.copies_together)
        if table is None:
            return
        if "target" not in results.pending or study.columns.target:
            name = target.name if target else study.columns.target
            self._offer(self._target, table, name, [each.name for each in table.columns])
        if "target" not in results.pending:
            self._task.offer(TASKS, target.task if target else study.columns.task, explained=True)
        others = [each for each in table.columns if each.name != self._target.value]
        names = [each.name for each in others]
        self._offer(self._group, table, study.sampling.group, names, ("None", None))
        self._offer(self._sets, table, study.sampling.sets, names, ("None", None))
        if "plan" not in results.pending:
            time = results.plan.time_column if results.plan else study.sampling.time or ""
            ordered = [each.name for each in others if each.kind in ("date", "number")]
            self._offer(self._time, table, time, ordered, ("None", ""))
            self._advanced.reveal(self._gap, bool(time))

    def _offer(
        self, choice: Choice, table: Table, chosen: str | None, names: list[str], *first: Option
    ) -> None:
        """The chosen column stays on offer even if it is unsuitable or gone."""
        if chosen:
            chosen = found.name if (found := table.find(chosen)) else chosen
            names = names if chosen in names else [*names, chosen]
        choice.offer([*first, *zip(names, names, strict=True)], chosen)

    def _show_deployment(self, results: Results) -> None:
        where = results.study.sampling.deploy_where
        now = " = ".join(where) if where else source_name(results.study.deploy)
        options = [("None", "none"), ("From a file…", "file"), ("Marked by a column…", "marked")]
        if now:
            options.insert(0, (now, "now"))
        self._mix.setChecked(results.study.sampling.train_on_deployment)
        self._form.reveal(self._mix, bool(now))
        self._deployment.offer(options, "now" if now else "none")

    def _deploy(self, way: str) -> None:
        self._show_deployment(self.workspace.results)
        if way == "none":
            self.workspace.change({"deploy": None, "deploy_where": None})
        elif way != "now":
            self.deployment_asked.emit(way)
