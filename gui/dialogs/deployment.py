"""Marking the deployment rows by a column's value."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.tables.table import Column, Table
from gui.dialogs.dialog import Dialog
from gui.state.workspace import Workspace
from gui.widgets.controls import Choice

MOST_ROWS_SEEN = 1000
MOST_VALUES = 300
PURPOSE = (
    "Rows with this value are where the model will be used. They become the validation and test "
    "sets, and the model learns from the others."
)


def _unlikeliness(column: Column) -> tuple[bool, int]:
    """A sort key that puts likely marker columns first: categories, and those with few values.
    A constant column marks nothing, so it counts as having many."""
    sample = column.values[:: max(1, len(column.values) // MOST_ROWS_SEEN)]
    distinct = len(np.unique(sample[~np.isnan(sample)]))
    return column.kind != "category", distinct if distinct > 1 else len(sample)


class DeploymentDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, table: Table) -> None:
        super().__init__(parent, "Deployment rows", PURPOSE, "Use these rows")
        self._workspace, self._table = workspace, table
        self.column, self.value = Choice(), Choice()
        self.form.add("Column", self.column)
        self.form.add("Value", self.value)
        target = workspace.results.target
        columns = [each for each in table.columns if not target or each.name != target.name]
        likely = min(columns or table.columns, key=_unlikeliness)
        self.column.offer(((each.name, each.name) for each in columns), likely.name)
        self.column.chosen.connect(self._list_values)
        self._list_values(likely.name)
        self.column.setFocus()

    def _list_values(self, name: str) -> None:
        column = self._table.column(name)
        values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_VALUES])
        rows = {column.spell(values[at]): counted(int(counts[at]), "row") for at in commonest}
        options = [(f"{text} ({count})", text) for text, count in rows.items()]
        self.value.offer(options, options[-1][1] if options else None)

    def apply(self) -> None:
        if self.column.value is None or self.value.value is None:
            raise InputError("Choose a column that has values, and one of them.")
        self._workspace.change({"deploy_where": (self.column.value, self.value.value)})
