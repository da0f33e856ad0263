"""Choosing the columns to predict from, with the reason for each that is left out."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTreeWidgetItem, QWidgetAction

from engine.pipeline.results import Results
from engine.study.edits import column_changes
from engine.study.schema import name_key
from engine.tables.table import Table
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice, FlatList
from gui.widgets.layout import Box, column, row
from gui.widgets.text import tooltip

REASONS = {
    "target": "the target",
    "time": "orders the rows",
    "date": "a date with no cycle",
    "group": "groups the rows",
    "split": "defines the sets",
    "deployment": "marks deployment rows",
    "left out": "left out by you",
    "text": "free text",
    "constant": "never changes",
    "empty": "empty",
    "nearly empty": "nearly empty",
    "identifier": "an identifier",
    "leak": "gives the target away",
}
NEVER_USED = ("target", "split")


def unused_columns(results: Results) -> dict[str, str]:
    """The reason why each unused column is left out. Until the columns have been selected, only
    the reasons that follow from the settings are known."""
    if results.selection is not None:
        return results.selection.unused
    columns, table = results.study.columns, results.table
    named = set(map(name_key, columns.features or ()))
    excluded = set(map(name_key, columns.exclude))
    unused = {
        each.name: "left out"
        for each in (table.columns if table else ())
        if name_key(each.name) in excluded or (named and name_key(each.name) not in named)
    }
    return unused | ({results.target.name: "target"} if results.target else {})


class ColumnPicker(Choice):
    """A combo box whose popup is a list of columns with check boxes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._table: Table | None = None
        self._items: dict[str, QTreeWidgetItem] = {}  # By column name.
        self.list = FlatList("Columns", 2)
        self.list.setMinimumSize(400, 280)
        header = self.list.header()
        header.hide()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance(REASONS["deployment"]) + 20)
        self.list.itemChanged.connect(self._ticked)
        self._filter = QLineEdit(placeholderText="Find a column")
        self._filter.setAccessibleName("Find a column")
        self._filter.textChanged.connect(self._apply_filter)
        buttons = row(
            self._filter,
            Button("All usable", lambda: workspace.change({"features": None, "exclude": ()})),
            Button("None", self._clear),
        )
        self.menu = menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(Box(column(buttons, self.list), margins=(4, 4)))
        menu.addAction(action)

    def showPopup(self) -> None:
        self.fill()
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        self._filter.setFocus()

    def show_results(self, results: Results) -> None:
        if results.table is None or "selection" in results.pending:
            return
        total, unused = len(results.table.columns), unused_columns(results)
        self.offer([(f"{total - len(unused):,} of {total - 1:,}", None)], None)
        if self.list.isVisible():
            self.fill()

    def fill(self) -> None:
        results = self._workspace.results
        unused = unused_columns(results)
        with QSignalBlocker(self.list):
            if results.table is not self._table:
                self._table = results.table
                self._items.clear()
                self.list.clear()
                for each in self._table.columns if self._table else ():
                    item = self._items[each.name] = QTreeWidgetItem(self.list, [each.name])
                    item.setToolTip(0, tooltip(each.name))
                    item.setForeground(1, self.palette().placeholderText())
                self._apply_filter()
            for name, item in self._items.items():
                why = unused.get(name, "")
                item.setCheckState(0, Qt.CheckState.Unchecked if why else Qt.CheckState.Checked)
                item.setText(1, REASONS.get(why, why))
                item.setDisabled(why in NEVER_USED)

    def _apply_filter(self) -> None:
        wanted = name_key(self._filter.text())
        for name, item in self._items.items():
            item.setHidden(wanted not in name_key(name))

    def _ticked(self, item: QTreeWidgetItem) -> None:
        self._use([name for name, each in self._items.items() if each is item], _is_ticked(item))

    def _clear(self) -> None:
        listed = (name for name, item in self._items.items() if not item.isHidden())
        self._use([name for name in listed if _is_ticked(self._items[name])], False)

    def _use(self, names: list[str], use: bool) -> None:
        used = tuple(name for name, item in self._items.items() if _is_ticked(item))
        self._workspace.change(column_changes(self._workspace.study, used, names, use))


def _is_ticked(item: QTreeWidgetItem) -> bool:
    return item.checkState(0) == Qt.CheckState.Checked
