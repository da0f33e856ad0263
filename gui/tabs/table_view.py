"""A table's cells, under a header that summarises each column. Only what is on screen is read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    Qt,
)
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView

from engine.runtime.arrays import Floats
from engine.tables.table import Column, Table
from gui.theme.style import theme_in_use
from gui.widgets.painted import small_font, small_line, write
from gui.widgets.text import tooltip

BARS = 24
MOST_ROWS_COUNTED = 20_000
HISTOGRAM_HEIGHT = 22
MOST_CELL_CHARACTERS = 200
MOST_NUMBER_CHARACTERS = 13
ModelIndex = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
DISPLAY, TOOLTIP, ALIGNMENT = map(int, (Role.DisplayRole, Role.ToolTipRole, Role.TextAlignmentRole))
NUMBERS_SIDE = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def histogram(column: Column) -> Floats:
    """Bar heights from 0 to 1, for equal-width bins of numbers or for the commonest levels."""
    values = column.values
    if len(values) > MOST_ROWS_COUNTED:
        values = values[np.random.default_rng(0).integers(len(values), size=MOST_ROWS_COUNTED)]
    values = values[~np.isnan(values)]
    if not len(values):
        return np.zeros(1)
    distinct, counts = np.unique(values, return_counts=True)
    if column.kind in ("category", "text"):
        counts = np.sort(counts)[::-1][:BARS]
    elif len(distinct) > BARS:
        # The values are halved, since the difference of two finite numbers can overflow.
        shares = (distinct / 2 - distinct[0] / 2) / (distinct[-1] / 2 - distinct[0] / 2)
        counts = np.histogram(shares, BARS, (0, 1), weights=counts)[0]
    return np.asarray(counts / counts.max())


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: tuple[Column, ...] = ()

    def show_columns(self, columns: tuple[Column, ...]) -> None:
        self.beginResetModel()
        self.columns = columns
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.columns)

    def data(self, index: ModelIndex, role: int = DISPLAY) -> Any:
        if role == DISPLAY:
            column, text = self.columns[index.column()], self._cell(index)
            # A long number is rounded, as eliding could hide its exponent. The tooltip is exact.
            if column.kind == "number" and "." in text and len(text) > MOST_NUMBER_CHARACTERS:
                return f"{column.values[index.row()]:.8g}"
            return " ".join(text[:MOST_CELL_CHARACTERS].split())
        if role == ALIGNMENT and self.columns[index.column()].kind == "number":
            return NUMBERS_SIDE
        return tooltip(self._cell(index)) if role == TOOLTIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, TOOLTIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            return f"{section + 1:,}" if role == DISPLAY else None
        name = self.columns[section].name if section < len(self.columns) else ""
        return name if role == DISPLAY else tooltip(name)

    def _cell(self, index: ModelIndex) -> str:
        return self.columns[index.column()].cell(index.row())


class SummaryHeader(QHeaderView):
    def __init__(self, cells: TableModel, parent: QTableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._cells = cells
        self.roles: Mapping[str, str] = {}
        self.current = 0
        self.histograms: dict[int, Floats] = {}
        self.setSectionsClickable(True)
        self.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Category · left out") + 10)
        self.setFixedHeight(3 * small_line(self) + HISTOGRAM_HEIGHT + 18)

    def paintSection(self, painter: QPainter, rect: QRect, at: int) -> None:
        theme, column = theme_in_use(), self._cells.columns[at]
        role = self.roles.get(column.name, "")
        painter.fillRect(rect, theme.colour("panel"))
        if at == self.current:
            painter.fillRect(rect, theme.colour("accent", 0.11))
        painter.fillRect(rect.right(), rect.top(), 1, rect.height(), theme.colour("muted", 0.2))
        line = QRectF(rect.left() + 7, rect.top() + 5, rect.width() - 14, small_line(self) + 1)
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        write(painter, line, " ".join(column.name.split()))
        painter.setFont(small_font(self))
        line.translate(0, line.height())
        use = "unused" if role == column.kind else role
        summary = " · ".join(filter(None, (column.kind.capitalize(), use)))
        write(painter, line, summary, "accent" if role == "target" else "muted")
        line.translate(0, line.height())
        missing = f"{column.missing:,} missing" if column.missing else "None missing"
        write(painter, line, missing, "warning" if column.missing else "muted")
        if at not in self.histograms:
            self.histograms[at] = histogram(column)
        heights = self.histograms[at]
        width = line.width() / max(len(heights), 6)
        colour = theme.colour("accent" if role in ("target", "feature") else "muted", 0.6)
        for bar, share in enumerate(heights.tolist()):
            height = max(share * HISTOGRAM_HEIGHT, 1 if share else 0)
            area = QRectF(line.left() + bar * width, rect.bottom() - 4 - height, width - 1, height)
            painter.fillRect(area, colour)


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.cells = TableModel(self)
        self.summaries = SummaryHeader(self.cells, self)
        self.setHorizontalHeader(self.summaries)
        self.setModel(self.cells)
        self.setAccessibleName("Table")
        # To select a whole column, Qt would query the model for every one of its cells.
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        rows = self.verticalHeader()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 8)
        rows.setDefaultAlignment(NUMBERS_SIDE)
        rows.setHighlightSections(False)
        self.summaries.sectionClicked.connect(self.go_to)

    def show_table(self, table: Table | None, roles: Mapping[str, str]) -> None:
        if table is not self.table:
            self.table, self.summaries.histograms = table, {}
            self.cells.show_columns(table.columns if table else ())
            widest = self.fontMetrics().horizontalAdvance(f"{self.cells.rowCount():,}")
            self.verticalHeader().setFixedWidth(widest + 18)
            self.summaries.current = min(
                self.summaries.current, max(len(self.cells.columns) - 1, 0)
            )
        if roles != self.summaries.roles:
            self.summaries.roles = roles
            self.summaries.viewport().update()

    def go_to(self, column: int) -> None:
        self.setCurrentIndex(self.cells.index(max(self.rowAt(0), 0), column))
