"""A tab of plots. It makes a figure only when something that the figure reads has changed."""

from dataclasses import replace
from itertools import groupby, pairwise

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.pipeline.results import Results
from engine.present.figures.catalogue import Page
from engine.present.figures.plot import Plot
from gui.plots.toolbars import ColumnBar, EquationBar
from gui.plots.view import PlotContent, PlotView
from gui.theme.style import theme_in_use
from gui.widgets.layout import column

COLUMNS = 2  # A plot with several figures shows this many in each row.
WORKING, PAUSED = "Working…", "Paused. Press Resume to finish it."


class PlotPage(QWidget):
    changes_asked = Signal(dict)
    export_asked = Signal(str)

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.page = page
        self.setAccessibleName(page.title)
        self._results: Results | None = None
        self._pending_message = WORKING
        self._subject: tuple[object, ...] = ()
        self._views: dict[Plot, list[PlotView]] = {}
        self._inputs: dict[Plot, tuple[object, ...]] = {}
        self._grid = _PlotGrid()
        self._bars: list[ColumnBar | EquationBar] = []
        self.setLayout(layout := column(self._grid, spacing=0, stretch=self._grid))
        if page.follows_columns:
            self._bars.append(picker := ColumnBar(page.key))
            picker.changes_asked.connect(self.changes_asked)
            layout.insertWidget(0, picker)
        if page.key == "fit":
            self._bars.append(equation := EquationBar())
            layout.addWidget(equation)

    def show_results(self, results: Results, paused: bool = False) -> None:
        self._results, self._pending_message = results, PAUSED if paused else WORKING
        if self.isVisible():
            self._refresh(results)

    def views(self) -> dict[str, PlotView]:
        """The views, by their figure's key, or by their plot's key where there is no figure."""
        return {
            view.content.figure.key if view.content.figure else plot.key: view
            for plot, views in self._views.items()
            for view in views
        }

    def figures(self) -> dict[str, PlotContent]:
        """What each view shows now, with the same keys as `views`."""
        return {key: view.content for key, view in self.views().items()}

    def showEvent(self, event: QShowEvent) -> None:
        if self._results is not None:
            self._refresh(self._results)

    def _refresh(self, results: Results) -> None:
        study = results.study
        # While a plot is worked out again, its old figure stays, dimmed, unless it is of another
        # table or model, which would mislead. Generated data always counts as one table.
        data = study.data and (study.data.path, study.data.pasted, study.data.bundled)
        subject = (data, type(study.outside), study.model)
        same_subject, self._subject = subject == self._subject, subject
        plots = self.page.plots(results)
        if same_subject and "target" in results.pending:
            plots = list(self._views) or plots
        for plot in self._views.keys() - set(plots):
            self._set_view_count(plot, 0)
            del self._views[plot], self._inputs[plot]
        for plot in plots:
            inputs = (*plot.inputs(results), self._pending_message)
            if not same_subject or self._inputs.get(plot) != inputs:
                self._inputs[plot] = inputs
                self._update(plot, results, same_subject)
        self._grid.arrange(self._rows(plots))
        for bar in self._bars:
            if not same_subject:
                bar.hide()
            bar.show_results(results)

    def _update(self, plot: Plot, results: Results, same_subject: bool) -> None:
        outcome = plot.outcome(results)
        old = [view.content for view in self._views.get(plot, ()) if view.content.figure]
        if outcome.figures:
            contents = [PlotContent(figure, partial=outcome.pending) for figure in outcome.figures]
        elif outcome.pending and same_subject and old:
            contents = [replace(each, stale=True, partial=False) for each in old]
        else:
            message = outcome.message or self._pending_message
            contents = [PlotContent(stale=outcome.pending, message=message)]
        self._set_view_count(plot, len(contents))
        for view, each in zip(self._views[plot], contents, strict=True):
            view.display(each)

    def _set_view_count(self, plot: Plot, count: int) -> None:
        views = self._views.setdefault(plot, [])
        while len(views) > count:
            view = views.pop()
            view.hide()
            view.deleteLater()
        while len(views) < count:
            views.append(view := PlotView(plot.title, self._grid))
            view.changes_asked.connect(self.changes_asked)
            view.export_asked.connect(self.export_asked)
            view.enlarge_asked.connect(self._grid.toggle)

    def _rows(self, plots: list[Plot]) -> list[list[PlotView]]:
        rows = []
        for _, together in groupby(plots, lambda plot: plot.place[0]):
            row_plots = list(together)
            row = [view for plot in row_plots for view in self._views[plot]]
            step = COLUMNS if len(row) > len(row_plots) else len(row)
            rows += [row[at : at + step] for at in range(0, len(row), step)]
        return rows


class _PlotGrid(QWidget):
    """Rows of plots, or one plot enlarged. Its background shows through as lines between them."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[list[PlotView]] = []
        self._enlarged: PlotView | None = None
        self.setMinimumSize(320, 280)

    def arrange(self, rows: list[list[PlotView]]) -> None:
        if rows != self._rows:
            self._rows = rows
            self._place()

    def toggle(self) -> None:
        view = self.sender()
        if isinstance(view, PlotView):
            self._enlarged = None if view is self._enlarged else view
            self._place()
            view.setFocus()

    def _place(self) -> None:
        views = [view for row in self._rows for view in row]
        if self._enlarged not in views or len(views) == 1:
            self._enlarged = None
        rows = self._rows if self._enlarged is None else [[self._enlarged]]
        for at, row in enumerate(rows):
            top, bottom = ((self.height() + 1) * edge // len(rows) for edge in (at, at + 1))
            edges = [(self.width() + 1) * edge // len(row) for edge in range(len(row) + 1)]
            for view, (left, right) in zip(row, pairwise(edges), strict=True):
                view.corner.enlarge.setHidden(len(views) == 1)
                view.enlarged = view is self._enlarged
                view.setGeometry(left, top, right - left - 1, bottom - top - 1)
        for view in views:
            view.setVisible(self._enlarged in (None, view))
            view.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = "grid" if self._rows else "background"
        QPainter(self).fillRect(self.rect(), theme_in_use().colour(colour))
