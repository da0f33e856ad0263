"""The bar along the bottom: progress with Cancel or Resume, and the export buttons."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar

from engine.pipeline.results import PARTS
from engine.runtime.jobs import Progress
from gui.state.workspace import Workspace
from gui.widgets.controls import Button
from gui.widgets.layout import Box, row
from gui.widgets.text import ElidedLabel

STEPS = 1000
VIEWED = (".html", ".pdf", ".png", ".svg")  # Opening any other kind of file might run it.


class StatusBar(Box):
    def __init__(self, workspace: Workspace, *buttons: Button) -> None:
        self._workspace = workspace
        self._message = ""
        self.bar = QProgressBar(textVisible=False, maximum=STEPS)
        self.bar.setFixedWidth(140)
        self.bar.setAccessibleName("Progress")
        self.text = ElidedLabel(tone="muted")
        self.cancel = Button("Cancel", workspace.cancel_or_resume, "link")
        self._saved: Path | None = None
        self.view = Button("", self._view, "link")
        parts = row(self.bar, self.cancel, self.view, self.text, *buttons, spacing=8)
        super().__init__(parts, "bar", (14, 5))
        self.setMinimumHeight(self.fontMetrics().height() + 22)
        self.hide()
        workspace.runner.advanced.connect(self.refresh)
        workspace.updated.connect(self.refresh)
        workspace.edited.connect(lambda: self.say(""))

    def say(self, text: str, saved: Path | None = None) -> None:
        """Set the message that shows whenever no work is under way."""
        self._message, self._saved = text, saved
        self.refresh()

    def offer(self, saved: Path) -> None:
        """Say where an export went, with a link that opens it or its folder."""
        viewed = saved.is_dir() or saved.suffix.lower() in VIEWED
        self.view.say("Open" if viewed else "Show the folder")
        self.say(f"Saved {saved}", saved if viewed else saved.parent)

    def _view(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._saved))):
            self.say(f"No program here opens {self._saved}")

    def refresh(self) -> None:
        results, jobs = self._workspace.results, self._workspace.runner.shown_jobs
        paused = self._workspace.paused and not jobs
        working = bool(jobs or results.pending) and not paused
        progress = (jobs[0].progress if jobs else results.progress) or Progress(text="Working")
        fraction = progress.fraction
        if fraction is None and not jobs:
            fraction = 1 - len(results.pending) / len(PARTS)
        self.setVisible(working or not self._workspace.is_empty)
        self.bar.setVisible(working or paused)
        self.cancel.setVisible(working or paused)
        self.view.setVisible(self._saved is not None and not (working or paused))
        self.cancel.say("Resume" if paused else "Cancel")
        if not working:
            self.bar.setMaximum(STEPS)
        else:
            self.bar.setUpdatesEnabled(False)  # Otherwise setValue repaints at once.
            self.bar.setMaximum(0 if fraction is None else STEPS)  # With 0 it only shows motion.
            self.bar.setValue(round(STEPS * (fraction or 0)))
            self.bar.setUpdatesEnabled(True)
        self.text.say(f"{progress.text}…" if working else "Paused" if paused else self._message)
