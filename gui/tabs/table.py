"""The Table tab: every row, and the corrections to how the file was read."""

from functools import partial
from typing import Any, get_args

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from engine.pipeline.results import Results
from engine.runtime.errors import InputError
from engine.runtime.formatting import typed_number
from engine.study.edits import reading_changes, role_changes
from engine.study.schema import Kind, Reading, Source
from engine.study.settings import SETTINGS
from engine.tables.table import Column, Table
from gui.panels.columns import REASONS, unused_columns
from gui.panels.panel import spelled, typed_words
from gui.state.workspace import Workspace
from gui.tabs.table_view import TableView
from gui.widgets.controls import Choice, Field, Option, SegmentedButtons
from gui.widgets.layout import Box, Scroll, column, row
from gui.widgets.text import ElidedLabel, Label, Paragraph, tooltip

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "gb18030": "GBK 简体",
    "big5": "Big5 繁體",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp932": "Shift JIS",
    "cp949": "Korean",
}
ROLES = {
    "feature": "Feature",
    "target": "Target",
    "left out": "Left out",
    "time": "Time",
    "group": "Group",
    "split": "Own split",
}
ROLE_HELP = "What the model, or the split, does with this column."
TYPE_HELP = "A category is a label, even if it is written as a number."
CODES_HELP = "Values that mean missing in this column."
NOTE_LINES = 4.6  # This fits four lines even of Chinese; in English, part of a fifth shows.


def _titled(control: QWidget, title: str, meaning: str) -> Box:
    control.setAccessibleName(title)
    control.setToolTip(tooltip(meaning))
    return Box(column(Label(title, "small"), control, None, spacing=2))


def _reading_options(labels: dict[str, str], found: str | None, given: str | None) -> list[Option]:
    """The options for a reading setting. The first is automatic, and names what was detected."""
    automatic = f"{labels.get(found, found)} (found)" if found and not given else "Automatic"
    others = {given: given} if given and given not in labels else {}
    return [(automatic, None), *((label, value) for value, label in (labels | others).items())]


class TablePage(Box):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(page := column(spacing=8), margins=(12, 10))
        self._workspace = workspace
        self._table_role = "data"
        self._table_buttons = SegmentedButtons(
            (("Main table", "data"), ("Deployment data", "deploy"))
        )
        self._table_buttons.chosen.connect(self._switch)
        self.choices = {name: Choice() for name in ("sheet", "separator", "encoding")}
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self._correct, name))
        self.header_row, self.codes = Field(), Field(placeholder="Such as -200")
        self.header_row.entered.connect(
            lambda text: self._correct("header_row", typed_number(text) if text else None)
        )
        self.codes.entered.connect(lambda text: self._correct("missing_codes", typed_words(text)))
        controls = {**self.choices, "header_row": self.header_row, "missing_codes": self.codes}
        self._boxes = {
            name: _titled(control, SETTINGS[name].title, SETTINGS[name].description)
            for name, control in controls.items()
        }
        reading = row(*self._boxes.values())
        self.notes = Paragraph(tone="muted")
        self._notes = Scroll(Box(column(self.notes, None), "page"))
        self.view = TableView()
        self.view.selectionModel().currentColumnChanged.connect(self._set_current)

        self._name = ElidedLabel(tone="strong")
        self.kind, self.use, self.own_codes = Choice(), Choice(), Field(placeholder="None")
        self.kind.chosen.connect(lambda kind: self._set_for_column("kinds", [kind]))
        self.use.chosen.connect(self._assign)
        self.own_codes.entered.connect(
            lambda text: self._set_for_column("column_codes", typed_words(text))
        )
        self._use = _titled(self.use, "Role", ROLE_HELP)
        chosen = row(
            _titled(self._name, "Column (click a heading)", ""),
            _titled(self.kind, "Type", TYPE_HELP),
            self._use,
            _titled(self.own_codes, "Its missing codes", CODES_HELP),
        )
        self._name.setMinimumHeight(self.kind.sizeHint().height())
        for line in (reading, chosen):
            for at in range(line.count()):
                line.setStretch(at, 1)
        self._column = Box(chosen)
        for widget in (self._table_buttons, Box(reading), self._notes, self.view, self._column):
            page.addWidget(widget, stretch=widget is self.view)

    def _source_and_table(self) -> tuple[Source | None, Table | None]:
        results = self._workspace.results
        if self._table_role == "data":
            return results.study.data, results.table
        return results.study.deploy, results.deploy_table

    def show_results(self, results: Results) -> None:
        self._table_role = self._table_role if results.study.deploy else "data"
        self._table_buttons.setVisible(results.study.deploy is not None)
        self._table_buttons.mark(self._table_role)
        source, table = self._source_and_table()
        part = "table" if self._table_role == "data" else "deploy_table"
        for widget in (self.view, self._column):
            widget.setEnabled(table is not None)
        if source is None or part in results.pending:
            return
        self._show_reading(source, table)
        failure = results.failures.get(part)
        notes = table.notes if table else (str(failure or ""),)
        self.notes.say("\n".join(notes))
        self._notes.setVisible(any(notes))
        height = self.notes.heightForWidth(self.width() - 36)
        most = round(NOTE_LINES * self.fontMetrics().lineSpacing())
        self._notes.setFixedHeight(min(height, most) + 2)
        roles = self.view.summaries.roles
        self._use.setVisible(results.study.outside is None)
        if results.study.outside is not None:
            roles = {}
        elif "selection" not in results.pending or table is not self.view.table:
            unused = unused_columns(results)
            columns = results.table.columns if results.table else ()
            roles = {each.name: unused.get(each.name, "feature") for each in columns}
            if results.plan and results.plan.time_column in roles:
                roles[results.plan.time_column] = "time"  # Even if it is predicted from too.
        self.view.show_table(table, roles)
        self._show_column()

    def _show_reading(self, source: Source, table: Table | None) -> None:
        given, found = source.reading, table.reading if table else Reading()
        is_file = bool(source.path or source.pasted)
        is_text = table is None or bool(found.separator)
        sheets = {name: name for name in (table.sheets if table else ())}
        for name, labels in (("sheet", sheets), ("separator", SEPARATORS), ("encoding", ENCODINGS)):
            options = _reading_options(labels, getattr(found, name), getattr(given, name))
            self.choices[name].offer(options, getattr(given, name))
        self._boxes["sheet"].setVisible(bool(sheets or given.sheet))
        self._boxes["separator"].setVisible(is_file and is_text)
        self._boxes["encoding"].setVisible(bool(source.path) and is_text)
        for name in ("header_row", "missing_codes"):
            self._boxes[name].setVisible(is_file)
        row_found = "None" if found.header_row == 0 else found.header_row
        self.header_row.setPlaceholderText(f"{row_found} (found)" if row_found else "Automatic")
        self.header_row.display(spelled(given.header_row))
        self.codes.display(spelled(given.missing_codes))
        for control in (self.kind, self.own_codes):
            control.setEnabled(is_file)

    def _current_column(self) -> Column | None:
        columns, at = self.view.cells.columns, self.view.summaries.current
        return columns[at] if at < len(columns) else None

    def _set_current(self, index: QModelIndex) -> None:
        if index.isValid():
            self.view.summaries.current = index.column()
            self.view.summaries.viewport().update()
            self._show_column()

    def _show_column(self) -> None:
        source, current = self._source_and_table()[0], self._current_column()
        if source is None or current is None:
            return
        self._name.say(current.name)
        self.kind.offer(((kind.capitalize(), kind) for kind in get_args(Kind)), current.kind)
        role = self.view.summaries.roles.get(current.name, "left out")
        roles = ROLES if role in ROLES else {role: f"Unused: {REASONS.get(role, role)}", **ROLES}
        self.use.offer(((label, value) for value, label in roles.items()), role)
        self.use.setEnabled(self._table_role == "data")
        codes = source.reading.column_codes
        self.own_codes.display(" ".join(code for name, code in codes if name == current.name))

    def _switch(self, role: str) -> None:
        self._table_role = role
        self.show_results(self._workspace.results)

    def _correct(self, setting: str, value: Any) -> None:
        try:
            changes = reading_changes(self._workspace.study, self._table_role, {setting: value})
            self._workspace.change(changes)
        except InputError as error:
            self._workspace.refuse(error)

    def _set_for_column(self, setting: str, values: list[Any]) -> None:
        """Give the current column these values in a setting of (column, value) pairs."""
        source, current = self._source_and_table()[0], self._current_column()
        if source is not None and current is not None:
            kept = [pair for pair in getattr(source.reading, setting) if pair[0] != current.name]
            self._correct(setting, kept + [(current.name, value) for value in values])

    def _assign(self, role: str) -> None:
        if role in ROLES and (current := self._current_column()):
            roles = self.view.summaries.roles
            self._workspace.change(role_changes(self._workspace.study, roles, current.name, role))
