"""The middle of the window: the tabs, under an example's note and the generator's controls."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QStackedWidget, QTabBar

from engine.pipeline.results import Results
from engine.present.figures.catalogue import PAGES
from engine.study.settings import Changes
from gui.panels.generator import GeneratorBar
from gui.plots.pages import PlotPage
from gui.state.workspace import Workspace
from gui.tabs.compare import Ranking
from gui.tabs.table import TablePage
from gui.widgets.controls import Button
from gui.widgets.layout import Box, Scroll, column, row
from gui.widgets.text import Paragraph, literal

TITLES = {page.key: page.title for page in PAGES} | {"table": "Table"}
KEYS = tuple(TITLES)
WITHOUT_NOTE = ("compare", "table")  # These tabs have no room for an example's note.
# A tab is neither shown nor hidden while the part of the results that decides this is pending.
DECIDED_BY = {"grid": "axes", "shift": "shift"}
RELEASE_POLL_MILLISECONDS = 20


def _button_is_down() -> bool:
    return bool(QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton)


class Centre(Box):
    export_asked = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(layout := column(spacing=0), "page")
        self._workspace = workspace
        self._hidden_note = ""
        self.plots = {page.key: PlotPage(page) for page in PAGES}
        self.ranking, self.table = Ranking(workspace), TablePage(workspace)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("Views")
        self._stack = QStackedWidget()
        compare = column(self.ranking, plot := self.plots["compare"], spacing=0, stretch=plot)
        pages = {**self.plots, "compare": Scroll(Box(compare, "page")), "table": self.table}
        for key, title in TITLES.items():
            self.tabs.addTab(literal(title))
            self._stack.addWidget(pages[key])
        for page in self.plots.values():
            page.changes_asked.connect(self._change)
            page.export_asked.connect(self.export_asked)
        self.note = Paragraph()
        hide = Button("Hide", self._hide_note, "link")
        self._note = Box(row(self.note, hide, stretch=self.note), "card-note", (10, 6))
        self.generator = GeneratorBar(workspace)
        self._above = Box(column(self._note, self.generator), margins=(10, 6))
        for part in (Box(row(self.tabs), "top", (6, 0)), self._above, self._stack):
            layout.addWidget(part, stretch=part is self._stack)
        self.tabs.currentChanged.connect(self._switch_tab)
        self._release = QTimer(self, interval=RELEASE_POLL_MILLISECONDS)
        self._release.timeout.connect(self._await_release)

    @property
    def key(self) -> str:
        return KEYS[self.tabs.currentIndex()]

    def go_to(self, key: str) -> None:
        if self.tabs.isTabVisible(KEYS.index(key)):
            self.tabs.setCurrentIndex(KEYS.index(key))

    def compare_families(self) -> None:
        self.go_to("compare")
        self.ranking.try_all_families()

    def redraw_plots(self) -> None:
        for page in self.plots.values():
            for view in page.views().values():
                view.redraw()

    def show_results(self, results: Results) -> None:
        study = results.study
        applies = [*(page.applies(results) for page in PAGES), study.data is not None]
        for at, (key, visible) in enumerate(zip(KEYS, applies, strict=True)):
            undecided = DECIDED_BY.get(key) in results.pending
            if not undecided and visible != self.tabs.isTabVisible(at):
                if key == self.key:  # Qt would switch to the next tab, whichever that is.
                    self.tabs.setCurrentIndex(0)
                self.tabs.setTabVisible(at, visible)
        noted = study.note not in ("", self._hidden_note) and self.key not in WITHOUT_NOTE
        self.note.say(study.note)
        self._note.setVisible(noted)
        self.generator.show_results(results)
        self._above.setVisible(noted or not self.generator.isHidden())
        for page in self.plots.values():
            page.show_results(results, self._workspace.paused)
        if self.key == "table":
            self.table.show_results(results)
        elif self.key == "compare":
            self.ranking.show_results(results)

    def begin(self) -> None:
        """Reset the tabs for a study that has just been opened."""
        self._hidden_note = ""
        self.table.view.show_table(None, {})
        self.tabs.setTabVisible(0, True)
        self.tabs.setCurrentIndex(0)

    def _switch_tab(self, at: int) -> None:
        self._stack.setCurrentIndex(at)
        self.show_results(self._workspace.results)

    def _hide_note(self) -> None:
        self._hidden_note = self._workspace.study.note
        self.show_results(self._workspace.results)

    def _change(self, changes: Changes) -> None:
        """Dragging a marker is one step to undo, like dragging a slider."""
        self._workspace.change(changes, dragging=_button_is_down())
        self._release.start()

    def _await_release(self) -> None:
        if not _button_is_down():
            self._release.stop()
            self._workspace.end_drag()
