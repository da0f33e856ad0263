"""The main window, which joins the workspace to the panels, tabs and menus."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from engine.pipeline.results import Results
from engine.runtime.errors import InputError
from gui.actions.exports import Exports
from gui.actions.recovery import Recovery, RecoveryCopy
from gui.actions.studies import Studies, local_files
from gui.dialogs.deployment import DeploymentDialog
from gui.panels.data import DataPanel, SourcePanel
from gui.panels.diagnosis import DiagnosisPanel
from gui.panels.model import ModelPanel
from gui.panels.outside import OutsidePanel
from gui.panels.split import SplitPanel
from gui.panels.validation import ValidationPanel
from gui.shell.menus import Menus
from gui.shell.status import StatusBar
from gui.state.preferences import Preferences
from gui.state.remedies import Remedies
from gui.state.workspace import Workspace
from gui.tabs.centre import Centre
from gui.tabs.welcome import Welcome
from gui.theme.style import Appearance, icon
from gui.widgets import prompts
from gui.widgets.controls import Button
from gui.widgets.focus import order_tabs
from gui.widgets.layout import Box, Scroll, SnugScroll, column
from gui.widgets.notices import Notices

SIZE = (1440, 860)
# The widths of the settings and the diagnosis, in characters.
SETTINGS_WIDTH, DIAGNOSIS_WIDTH = 37, 40
REFUSAL = "refusal"  # The topic of notices about a rejected change.


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.appearance = Appearance(self.preferences.text("appearance"), self)
        self.workspace = workspace = Workspace(self)
        self.remedies = Remedies(workspace)
        self.notices = Notices()
        self.studies = Studies(self, workspace, self.notices, self.preferences)
        self.exports = Exports(self, workspace, self.notices, self.studies)
        self.recovery = Recovery(workspace)
        self.welcome = Welcome(self.studies)
        self.outside = OutsidePanel(workspace)
        self.data, self.split = DataPanel(workspace), SplitPanel(workspace)
        self.validation, self.model = ValidationPanel(workspace), ModelPanel(workspace)
        self._source = SourcePanel(workspace)
        self._panels = (
            self._source,
            self.outside,
            self.data,
            self.split,
            self.validation,
            self.model,
        )
        self.centre, self.diagnosis = Centre(workspace), DiagnosisPanel(workspace, self.remedies)
        self._export = Button("Export", lambda: None, "menu")
        self.report = Button("Report…", self.exports.report, "primary")
        self.status = StatusBar(workspace, self._export, self.report)
        self.menus = Menus(
            self, workspace, self.remedies, self.studies, self.exports, self.centre, self.appearance
        )
        self._export.setMenu(self.menus.export)
        self._arrange()
        self._connect()
        self.setWindowIcon(icon())
        self.setAcceptDrops(True)
        self._begin()
        # Last, since a style sheet restyles each widget whenever it gets a parent, which is slow.
        self.appearance.apply()
        for copy in self.recovery.orphans:
            self._offer_recovery(copy)

    def _arrange(self) -> None:
        # The sliders are what is used most, so they never scroll away.
        self._upper = SnugScroll(Box(column(*self._panels[:-1], None, spacing=0)))
        settings = column(self._upper, self.model, None, spacing=0)
        settings.setStretch(0, 1000)
        self._settings = Box(settings)
        self._findings = Scroll(self.diagnosis)
        self._findings.keep_room_for_bar()
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        for part in (self._settings, self.centre, self._findings):
            self.splitter.addWidget(part)
        self.splitter.setStretchFactor(1, 1)
        character = self.fontMetrics().horizontalAdvance("0")
        self._settings.setMinimumWidth(SETTINGS_WIDTH * character)
        self._findings.setMinimumWidth(DIAGNOSIS_WIDTH * character)
        self.splitter.setSizes([1, SIZE[0], 1])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.splitter)
        whole = column(self.notices, self._pages, self.status, spacing=0)
        whole.setStretch(1, 1)
        self._whole = Box(whole)
        self.setCentralWidget(self._whole)
        if not self.restoreGeometry(self.preferences.layout("geometry")):
            room = self.screen().availableSize()
            self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height()))
            if room.width() < SIZE[0] or room.height() < SIZE[1]:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.splitter.restoreState(self.preferences.layout("splitter"))

    def _connect(self) -> None:
        workspace = self.workspace
        workspace.updated.connect(self._show_results)
        workspace.replaced.connect(self._begin)
        workspace.refused.connect(partial(self.notices.report, topic=REFUSAL))
        workspace.edited.connect(partial(self.notices.clear, REFUSAL))
        workspace.runner.advanced.connect(self._follow_improve)
        self.remedies.changed.connect(lambda: self._show_results(workspace.results))
        self.remedies.changed.connect(self.status.refresh)
        self.remedies.failed.connect(self.notices.report)
        self.studies.changed.connect(self._update_title)
        self.studies.status_message.connect(self.status.say)
        self.exports.saved.connect(self.status.offer)
        self.recovery.failed.connect(self._warn_of_no_recovery)
        self.appearance.changed.connect(self.centre.redraw_plots)
        self.appearance.changed.connect(lambda: self._show_results(workspace.results))
        self.centre.export_asked.connect(self.exports.plot)
        self.diagnosis.checks_asked.connect(self._scroll_to)
        self.diagnosis.advice.comparison_asked.connect(self.centre.compare_families)
        self.data.deployment_asked.connect(self.ask_for_deployment)
        self.menus.clear_recent_asked.connect(self._clear_recent)
        self.menus.settings_toggled.connect(self._toggle_settings)
        for asked in (
            self.studies.correction_asked,
            self.data.table_asked,
            self._source.table_asked,
        ):
            asked.connect(partial(self.centre.go_to, "table"))

    def _begin(self) -> None:
        empty = self.workspace.is_empty
        self.centre.begin()
        self.welcome.show_recent(self.preferences.recent if empty else [])
        self._pages.setCurrentWidget(self.welcome if empty else self.splitter)
        for button in (self._export, self.report):
            button.setVisible(not empty)
        for side in (self._upper, self._findings):
            side.verticalScrollBar().setValue(0)
        self._update_title()
        self._pages.setFocus()

    def _show_results(self, results: Results) -> None:
        if not self.workspace.is_empty:
            self._show_study(results)
        self.menus.show_results(results)

    def _show_study(self, results: Results) -> None:
        outside = results.study.outside is not None
        shown = {self.outside: outside, self._source: outside and results.study.data is not None}
        for panel in self._panels:
            panel.setVisible(shown.get(panel, not outside))
            if not panel.isHidden():
                panel.show_results(results)
        for part in (self.centre, self.diagnosis):
            part.show_results(results)
        for error in results.failures.values():
            if not isinstance(error, InputError):
                self.notices.report(error)

    def _follow_improve(self) -> None:
        """Improve works on other studies, so its progress brings no new results."""
        if self.remedies.improving:
            self.diagnosis.advice.show_results(self.workspace.results)

    def _update_title(self) -> None:
        name = " ".join(self.studies.name.split()).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – Fitlens" if name else "Fitlens[*]")
        self.setWindowModified(self.studies.unsaved)

    def _scroll_to(self, part: QWidget) -> None:
        self._findings.verticalScrollBar().setValue(part.y())

    def ask_for_deployment(self, way: str) -> None:
        if way == "file":
            self.studies.choose_deployment()
        elif table := self.workspace.results.table:
            DeploymentDialog(self, self.workspace, table).open()

    def _clear_recent(self) -> None:
        self.preferences.keep("recent", "")
        self.welcome.show_recent([])

    def _toggle_settings(self) -> None:
        self._settings.setVisible(self._settings.isHidden())

    def _offer_recovery(self, copy: RecoveryCopy) -> None:
        def restore() -> None:
            self.studies.open_saved(copy.path, then=lambda: self.recovery.adopt(copy))

        text = f"Fitlens did not close properly, and has kept {copy.describe()}."
        actions = {"Restore": restore, "Discard": copy.discard}
        self.notices.say(text, "warning", actions, topic=str(copy.path))

    def _warn_of_no_recovery(self, error: Exception) -> None:
        self.notices.say(f"No recovery copy can be kept, so save your study. {error}", "warning")

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self._whole)
        return super().focusNextPrevChild(forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.welcome.await_drop(True)

    def dragLeaveEvent(self, event: QEvent) -> None:
        self.welcome.await_drop(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.await_drop(False)
        # Deferred, so that a dialog does not block the program that the file was dragged from.
        paths = local_files(event.mimeData())
        QTimer.singleShot(0, self, lambda: self.studies.open_first(paths))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        question = "An export is still under way, and quitting cancels it."
        abandoned = not self.exports.under_way or prompts.ask(self, question, ["Quit"])
        if not (abandoned and self.studies.may_leave()):
            event.ignore()
            return
        self.workspace.runner.stop()
        self.recovery.close()
        self.preferences.keep("geometry", self.saveGeometry())
        self.preferences.keep("splitter", self.splitter.saveState())
        self.preferences.keep("appearance", self.appearance.choice)
        event.accept()
