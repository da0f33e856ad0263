"""The Compare tab: the selected model beside pinned ones, on the same fits."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from engine.analyses.comparison import ComparedModel, try_all_families
from engine.pipeline.results import Results
from engine.present.sentences.models import name_of, standing_of
from engine.runtime.formatting import number
from engine.study.settings import Changes
from gui.panels.ladder import spell_interval
from gui.state.workspace import Workspace
from gui.tabs.table_view import NUMBERS_SIDE
from gui.theme.style import theme_in_use
from gui.widgets.controls import Button, FlatList
from gui.widgets.layout import Box, column, row
from gui.widgets.text import help_on, tooltip

HEADINGS = ("Model", "Training", "Validation", "Standing", "")
NUMBERS = (1, 2)
INKS = {"better": "good", "worse": "bad"}
MOST_LINES = 9
PADDING = QSize(12, 10)


class Ranking(Box):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._shown: object = None
        self.pin = Button("Pin this model", lambda: workspace.change(workspace.results.pinning))
        self.try_all = Button("Try all families", self.try_all_families, "primary")
        self.pin.setToolTip("Keep this model in the list while you try others")
        self.try_all.setToolTip("Rank every family's recommended model, on the same fits")
        self._clear = Button("Unpin all", lambda: workspace.change({"pins": ()}), "link")
        self.list = FlatList("Models, the best first", len(HEADINGS))
        self.list.setHeaderLabels(HEADINGS)
        self.list.headerItem().setToolTip(3, help_on("interval", "Against the selected model."))
        for at in NUMBERS:
            self.list.headerItem().setTextAlignment(at, NUMBERS_SIDE)
        self.list.setSelectionMode(FlatList.SelectionMode.NoSelection)
        header = self.list.header()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        buttons = row(self.try_all, self.pin, None, self._clear)
        super().__init__(column(buttons, self.list, spacing=8), margins=(12, 8))

    def try_all_families(self) -> None:
        self._workspace.change(try_all_families(self._workspace.study))

    def show_results(self, results: Results) -> None:
        self.pin.setEnabled(bool(results.pinning))
        self.try_all.setEnabled(bool(try_all_families(results.study)))
        self._clear.setVisible(bool(results.study.pins))
        comparison = results.comparison
        stale = comparison is None and "comparison" in results.pending
        self.list.setEnabled(not stale)
        entries = (*comparison.entries, comparison.baseline) if comparison else ()
        content = (tuple(map(vars, entries)), theme_in_use(), self._workspace.paused)
        if stale or content == self._shown:
            return
        self._shown = content
        self.list.clear()
        for entry in entries:
            self._add(entry)
        lines = min(max(len(entries), 2), MOST_LINES)
        pitch = max(self.list.sizeHintForRow(0), self.fontMetrics().height())
        self.list.setFixedHeight(self.list.header().sizeHint().height() + lines * pitch + 4)

    def _add(self, entry: ComparedModel) -> None:
        waits = self._workspace.paused and entry.status == "pending"
        brief, remark = ("Paused" if waits else standing_of(entry, full) for full in (False, True))
        cells = [name_of(entry), number(entry.train_error), number(entry.error)]
        item = QTreeWidgetItem(self.list, [*cells, brief])
        item.setToolTip(0, tooltip(name_of(entry)))
        apart = entry.difference
        size = f": {spell_interval(apart.value, apart.low, apart.high)}" if apart else ""
        item.setToolTip(3, tooltip(remark + size))
        item.setForeground(3, theme_in_use().colour(INKS.get(entry.standing, "muted")))
        for at in NUMBERS:
            item.setTextAlignment(at, NUMBERS_SIDE)
        if entry.selected:
            for at in range(len(HEADINGS)):
                item.setBackground(at, theme_in_use().colour("accent", 0.11))
        actions = (("Use", entry.select), ("Unpin", entry.unpin))
        buttons = [self._button(label, entry, changes) for label, changes in actions if changes]
        self.list.setItemWidget(item, 4, cell := Box(row(None, *buttons)))
        cell.ensurePolished()
        item.setSizeHint(4, QSize(cell.sizeHint().width(), self.fontMetrics().height()) + PADDING)

    def _button(self, label: str, entry: ComparedModel, changes: Changes) -> QWidget:
        button = Button(label, lambda: self._workspace.change(changes), "link")
        button.setAccessibleDescription(name_of(entry))
        return button
