"""The open study, its undo history and its results. Panels read these and send changes."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.pipeline.results import Results
from engine.pipeline.scheduler import Request
from engine.pipeline.store import Store
from engine.runtime.errors import InputError
from engine.study.edits import edited
from engine.study.ledger import record_reveal, settings_digest
from engine.study.schema import Study
from engine.study.settings import Changes
from gui.state.runner import Runner

MOST_UNDO_STEPS = 500


class Workspace(QObject):
    updated = Signal(Results)  # The results are always those of the current study.
    edited = Signal()
    replaced = Signal()  # Another study was opened.
    refused = Signal(Exception)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.runner = Runner(self)
        self.runner.advanced.connect(self._advanced)
        self.study = Study()
        self.store = Store()
        self.results = Results(self.study)
        self.paused = False
        self.resealed = False  # The test set was revealed, and settings have changed since.
        self._revealed = ""  # The digest of the settings at the reveal; empty while sealed.
        self._past: list[Study] = []
        self._future: list[Study] = []
        self._dragging = False

    @property
    def is_empty(self) -> bool:
        return self.study.data is None and self.study.outside is None

    @property
    def request(self) -> Request:
        return Request(self.study, self.store, bool(self._revealed))

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def open(self, study: Study, store: Store | None = None) -> None:
        """Start afresh. Nothing that was read before is kept, since files may have changed."""
        self.store = store or Store()
        self._past, self._future = [], []
        self._revealed, self.resealed, self._dragging = "", False, False
        self.study = study
        self.replaced.emit()
        self._set_study(study)

    def change(self, changes: Changes, dragging: bool = False) -> None:
        """The changes of one drag, up to `end_drag`, are one step to undo."""
        try:
            study = edited(self.study, changes, self.results.in_effect)
        except InputError as error:
            self.refuse(error)
        else:
            self.adopt(study, dragging)

    def adopt(self, study: Study, dragging: bool = False) -> None:
        """Move to a study that edits of this one have led to, as one step to undo."""
        if study == self.study:
            self.updated.emit(self.results)  # So that the control shows the setting again.
            return
        if not (dragging and self._dragging):
            self._past = [*self._past[1 - MOST_UNDO_STEPS :], self.study]
        self._future, self._dragging = [], dragging
        self._set_study(study)

    def refuse(self, error: InputError) -> None:
        """Report a rejected change, and reset the controls to the unchanged settings."""
        self.refused.emit(error)
        self.updated.emit(self.results)

    def end_drag(self) -> None:
        self._dragging = False

    def undo(self) -> None:
        self._move_in_history(self._past, self._future)

    def redo(self) -> None:
        self._move_in_history(self._future, self._past)

    def reveal(self) -> None:
        """Unseal the test set for these settings. A reveal that cannot be counted is refused."""
        if self._revealed or self.results.reveals is None:
            return
        try:
            record_reveal(self.results.reveals.fingerprint, self.study)
        except InputError as error:
            self.refuse(error)
            return
        self._revealed, self.resealed = settings_digest(self.study), False
        self._set_study(self.study)

    def cancel(self) -> None:
        """Cancel the jobs in the status bar, and pause the study. Its results so far stay."""
        for job in self.runner.shown_jobs:
            job.cancelled = True
        if not self.paused:
            self._look()
            self.paused = bool(self.results.pending)
            self.runner.work_on(None)
        self.results = replace(self.results, progress=None)
        self.updated.emit(self.results)

    def resume(self) -> None:
        self._set_study(self.study)

    def cancel_or_resume(self) -> None:
        if self.paused and not self.runner.shown_jobs:
            self.resume()
        else:
            self.cancel()

    def retry(self) -> None:
        self.store.forget_failures()
        self.resume()

    def _move_in_history(self, source: list[Study], destination: list[Study]) -> None:
        if source:
            destination.append(self.study)
            self.end_drag()
            self._set_study(source.pop())

    def _set_study(self, study: Study) -> None:
        other_rows = (study.data, study.deploy) != (self.study.data, self.study.deploy)
        if self._revealed and (other_rows or self._revealed != settings_digest(study)):
            self._revealed, self.resealed = "", True
        self.study, self.paused = study, False
        self._look()
        self.runner.work_on(None if self.is_empty else self.request)
        self.edited.emit()
        self.updated.emit(self.results)

    def _advanced(self) -> None:
        if self.results.pending and not self.paused:
            self._look()
            self.updated.emit(self.results)

    def _look(self) -> None:
        self.results = Results(self.study) if self.is_empty else self.request.look()
