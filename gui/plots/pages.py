"""A tab of plots. It makes a figure only when something that the figure reads has changed."""

from dataclasses import replace
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.pipeline.results import Results
from engine.present.figures.catalogue import PAGES, Page
from engine.present.figures.plot import Plot
from gui.plots.fit_bars import EquationBar, FollowedColumnsBar
from gui.plots.view import PlotView, Shown
from gui.theme.colours import Theme, current_theme

__all__ = ["PAGES", "Page", "PlotPage", "Shown"]

ABREAST = 2  # For a plot with several figures.
WORKING, PAUSED = "Working…", "Paused. Press Resume to finish it."


class PlotPage(QWidget):
    changes_asked = Signal(dict)
    export_asked = Signal(str)

    def __init__(self, page: Page, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.page = page
        self.setAccessibleName(page.title)
        self._theme = current_theme()
        self._results: Results | None = None
        self._waiting = WORKING
        self._subject: tuple[object, ...] = ()
        self._views: dict[Plot, list[PlotView]] = {}
        self._inputs: dict[Plot, tuple[object, ...]] = {}
        self._board = _Board(self._theme)
        self._picker = FollowedColumnsBar(page.key) if page.follows_columns else None
        self._equation = EquationBar() if page.key == "fit" else None
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self._picker, self._board, self._equation):
            if widget is not None:
                layout.addWidget(widget, stretch=widget is self._board)
        if self._picker is not None:
            self._picker.changes_asked.connect(self.changes_asked)

    def show_results(self, results: Results, paused: bool = False) -> None:
        self._results, self._waiting = results, PAUSED if paused else WORKING
        if self.isVisible():
            self._refresh(results)

    def set_theme(self, theme: Theme) -> None:
        self._theme = self._board.theme = theme
        self._board.update()
        for view in self.findChildren(PlotView):
            view.set_theme(theme)

    def views(self) -> dict[str, PlotView]:
        """By figure key, or by plot key where there is no figure."""
        return {
            view.shown.figure.key if view.shown.figure else plot.key: view
            for plot, views in self._views.items()
            for view in views
        }

    def figures(self) -> dict[str, Shown]:
        """What is drawn now."""
        return {key: view.shown for key, view in self.views().items()}

    def showEvent(self, event: QShowEvent) -> None:
        if self._results is not None:
            self._refresh(self._results)

    def _refresh(self, results: Results) -> None:
        study = results.study
        # A picture of another table or model would mislead, however dim. Generated data changes
        # under a slider, so there the old picture stays.
        data = study.data and (study.data.path, study.data.pasted, study.data.bundled)
        subject = (data, type(study.outside), study.model)
        keeps, self._subject = subject == self._subject, subject
        plots = self.page.plots(results)
        if keeps and "target" in results.pending:
            plots = list(self._views) or plots
        for plot in self._views.keys() - set(plots):
            self._resize(plot, 0)
            del self._views[plot], self._inputs[plot]
        for plot in plots:
            inputs = (*plot.inputs(results), self._waiting)
            if not keeps or self._inputs.get(plot) != inputs:
                self._inputs[plot] = inputs
                self._update(plot, results, keeps)
        self._board.arrange(self._rows(plots))
        for bar in (self._picker, self._equation):
            if bar is not None:
                if not keeps:
                    bar.forget()
                bar.show_results(results)

    def _update(self, plot: Plot, results: Results, keeps: bool) -> None:
        outcome = plot.outcome(results)
        old = [view.shown for view in self._views.get(plot, ()) if view.shown.figure]
        if outcome.figures:
            shown = [Shown(figure, partial=outcome.pending) for figure in outcome.figures]
        elif outcome.pending and keeps and old:
            shown = [replace(each, stale=True, partial=False) for each in old]
        else:
            shown = [Shown(stale=outcome.pending, message=outcome.message or self._waiting)]
        self._resize(plot, len(shown))
        for view, each in zip(self._views[plot], shown, strict=True):
            view.display(each)

    def _resize(self, plot: Plot, count: int) -> None:
        views = self._views.setdefault(plot, [])
        while len(views) > count:
            view = views.pop()
            view.hide()
            view.deleteLater()
        while len(views) < count:
            views.append(view := PlotView(plot.title, self._theme, self._board))
            view.changes_asked.connect(self.changes_asked)
            view.export_asked.connect(self.export_asked)
            view.enlarge_asked.connect(self._board.toggle)

    def _rows(self, plots: list[Plot]) -> list[list[tuple[PlotView, int]]]:
        rows = []
        for _, together in groupby(plots, lambda plot: plot.place[0]):
            abreast = list(together)
            row = [(view, 1) for plot in abreast for view in self._views[plot]]
            step = ABREAST if len(row) > len(abreast) else len(row)
            rows += [row[at : at + step] for at in range(0, len(row), step)]
        return rows


class _Board(QWidget):
    """Rows of plots with hairlines between them, or one plot enlarged."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self._rows: list[list[tuple[PlotView, int]]] = []
        self._enlarged: PlotView | None = None
        self.setMinimumSize(320, 280)

    def arrange(self, rows: list[list[tuple[PlotView, int]]]) -> None:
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
        views = [view for row in self._rows for view, _ in row]
        if self._enlarged not in views or len(views) == 1:
            self._enlarged = None
        rows = self._rows if self._enlarged is None else [[(self._enlarged, 1)]]
        for at, row in enumerate(rows):
            top, bottom = ((self.height() + 1) * edge // len(rows) for edge in (at, at + 1))
            total, used = sum(width for _, width in row), 0
            for view, width in row:
                left, right = ((self.width() + 1) * edge // total for edge in (used, used + width))
                view.corner.enlarge.setHidden(len(views) == 1)
                view.enlarged = view is self._enlarged
                view.setGeometry(left, top, right - left - 1, bottom - top - 1)
                used += width
        for view in views:
            view.setVisible(self._enlarged in (None, view))
            view.set_enlarged(view is self._enlarged)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = "grid" if self._rows else "background"
        QPainter(self).fillRect(self.rect(), self.theme.colour(colour))
