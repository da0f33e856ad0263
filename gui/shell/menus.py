"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from engine.analyses.best_model import BEST_FAMILY
from engine.data.examples.gallery import EXAMPLES
from engine.pipeline.results import Results
from engine.present.figures.catalogue import figures_of
from gui.actions.exports import Exports
from gui.actions.studies import Studies
from gui.dialogs.about import show_about
from gui.dialogs.glossary import GlossaryDialog
from gui.documents.rendering import PLOT_FORMATS
from gui.state.remedies import Remedies
from gui.state.workspace import Workspace
from gui.tabs.centre import TITLES, Centre
from gui.theme.style import APPEARANCES, Appearance
from gui.widgets.controls import finish_typing
from gui.widgets.text import literal, tooltip

Key = QKeySequence.StandardKey


class Menus(QObject):
    # The window carries these out, as they touch its widgets.
    clear_recent_asked = Signal()
    settings_toggled = Signal()

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        remedies: Remedies,
        studies: Studies,
        exports: Exports,
        centre: Centre,
        appearance: Appearance,
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._studies, self._exports = studies, exports
        self._conditions: dict[QAction, Callable[[Results], object]] = {}
        self.actions: dict[str, QAction] = {}  # By label, for scripts and tests to trigger.
        bar = window.menuBar()
        self.export = self._export_menu()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"), remedies)
        self._examples(bar.addMenu("E&xamples"))
        self._view(bar.addMenu("&View"), centre, appearance)
        menu = bar.addMenu("&Help")
        self._add(menu, "&Glossary", lambda: GlossaryDialog(window).show(), "F1")
        self._add(menu, "&About Fitlens", lambda: show_about(window))

    def show_results(self, results: Results) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition(results)))

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: Key | str = "",
        when: Callable[[Results], object] | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(finish_typing)
        action.triggered.connect(lambda: act())
        self.actions[text.replace("&", "").removesuffix("…")] = action
        if when is not None:
            self._conditions[action] = when
        return action

    def _is_open(self, results: Results) -> bool:
        return not self._workspace.is_empty

    def _trained_here(self, results: Results) -> bool:
        return self._is_open(results) and results.study.outside is None

    def _may_have_equation(self, results: Results) -> bool:
        """The final model settles it, but the blend's is slow to come and never has one."""
        if not self._trained_here(results) or results.study.model == BEST_FAMILY:
            return False
        return results.final is None or bool(results.final.model.terms)

    def _file(self, menu: QMenu) -> None:
        studies = self._studies
        self._add(menu, "&Open…", studies.choose_and_open, Key.Open)
        recent = menu.addMenu("Open &recent")
        recent.setToolTipsVisible(True)
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        self._add(menu, "Add &deployment data…", studies.choose_deployment, when=self._trained_here)
        outside = menu.addMenu("A model &trained elsewhere")
        self._add(outside, "From its &predictions…", studies.open_predictions)
        self._add(outside, "From its training &history…", studies.open_logs)
        self._add(outside, "From its &errors…", studies.type_errors)
        menu.addSeparator()
        self._add(menu, "&Save study", studies.save, Key.Save, self._is_open)
        self._add(menu, "Save study &as…", studies.save_as, "Ctrl+Shift+S", self._is_open)
        menu.addSeparator()
        self._add(menu, "Re&port…", self._exports.report, "Ctrl+R", self._is_open)
        self._conditions[menu.addMenu(self.export)] = self._is_open
        menu.addSeparator()
        self._add(menu, "&Close", studies.close, "Ctrl+W", self._is_open)
        self._add(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        paths = self._studies.recent
        for path in paths:
            action = menu.addAction(literal(Path(path).name))
            action.setToolTip(tooltip(path))
            action.triggered.connect(lambda _=False, path=path: self._studies.open_path(path))
        menu.addSeparator()
        forget = menu.addAction("&Clear the list", self.clear_recent_asked.emit)
        forget.setEnabled(bool(paths))

    def _export_menu(self) -> QMenu:
        menu, exports = QMenu("&Export", self._window), self._exports
        one = menu.addMenu("&One plot")
        one.aboutToShow.connect(lambda: self._list_plots(one))
        every = menu.addMenu("&All plots")
        for suffix, label in PLOT_FORMATS.items():
            self._add(every, f"{literal(label)}…", partial(exports.plots, suffix))
        menu.addSeparator()
        for text, act, when in (
            ("&Predictions for a new table…", exports.predictions, self._trained_here),
            ("&Equation…", exports.equation, self._may_have_equation),
            ("scikit-learn &script…", exports.script, self._trained_here),
            ("Sp&lit as CSV…", exports.split, self._trained_here),
        ):
            self._add(menu, text, act, when=when)
        self._add(menu, "All numbers as &JSON…", exports.numbers)
        return menu

    def _list_plots(self, menu: QMenu) -> None:
        menu.clear()
        for figure in figures_of(self._workspace.results):
            action = menu.addAction(f"{literal(figure.title)}…")
            action.triggered.connect(lambda _=False, key=figure.key: self._exports.plot(key))
        if menu.isEmpty():
            menu.addAction("No plot is finished yet").setEnabled(False)

    def _edit(self, menu: QMenu, remedies: Remedies) -> None:
        workspace = self._workspace
        self._add(menu, "&Undo", workspace.undo, Key.Undo, lambda _: workspace.can_undo)
        redo = self._add(menu, "&Redo", workspace.redo, when=lambda _: workspace.can_redo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        self._add(menu, "&Paste cells as a table", self._studies.paste, Key.Paste)
        menu.addSeparator()
        self._add(menu, "&Improve", remedies.improve, "Ctrl+I", lambda _: remedies.can_improve)
        back = partial(workspace.change, {"point": ()})
        self._add(menu, "&Back to recommended", back, "Ctrl+0", lambda each: each.study.point)
        self._add(menu, "&Cancel or resume", workspace.cancel_or_resume, "Ctrl+.")

    def _examples(self, menu: QMenu) -> None:
        studies = self._studies
        menu.setToolTipsVisible(True)
        for example in EXAMPLES:
            action = self._add(menu, literal(example.title), partial(studies.open_example, example))
            action.setToolTip(tooltip(example.summary))
        menu.addSeparator()
        self._add(menu, "&Generate your own data", studies.generate)

    def _view(self, menu: QMenu, centre: Centre, appearance: Appearance) -> None:
        for at, (key, title) in enumerate(TITLES.items()):

            def offered(results: Results, at: int = at) -> bool:
                return self._is_open(results) and centre.tabs.isTabVisible(at)

            go = partial(centre.go_to, key)
            self._add(menu, literal(title), go, f"Ctrl+{at + 1}", offered)
        menu.addSeparator()
        panel = self._add(menu, "Settings &panel", self.settings_toggled.emit, "F9")
        panel.setCheckable(True)
        panel.setChecked(True)
        self._add(menu, "&Full screen", self._toggle_full_screen, "F11")
        menu.addSeparator()
        group = QActionGroup(menu)
        for choice, label in APPEARANCES.items():
            action = self._add(menu, label, partial(appearance.choose, choice))
            action.setCheckable(True)
            action.setChecked(choice == appearance.choice)
            group.addAction(action)

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)
