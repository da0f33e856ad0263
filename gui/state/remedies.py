"""Carrying out remedies, one by Apply or all by Improve, and remembering what came before."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from engine.diagnosis.result import Advice, Diagnosis
from engine.pipeline.improving import Improvement
from engine.pipeline.results import Results
from engine.pipeline.scheduler import Request
from engine.study.schema import MetricName, Study
from gui.state.runner import BackgroundJob
from gui.state.workspace import Workspace

PART = "improvement"


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the last Apply or Improve began with."""

    before: Diagnosis
    metric: MetricName | None
    improvement: Improvement | None = None  # None after Apply.


class Remedies(QObject):
    changed = Signal()
    failed = Signal(Exception)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.outcome: Outcome | None = None
        self._job: BackgroundJob | None = None
        self._request: Request | None = None
        self._study: Study = workspace.study  # The one that the job and the outcome belong to.
        workspace.edited.connect(self._forget_if_edited)
        workspace.replaced.connect(self._forget)

    @property
    def improving(self) -> bool:
        return self._job is not None and not self._job.cancelled

    @property
    def can_improve(self) -> bool:
        return offers_improvement(self._workspace.results) and not self.improving

    @property
    def activity(self) -> str:
        """What Improve is computing at the moment, if that has a name."""
        progress = self._request.look().progress if self._request and self.improving else None
        return progress.text if progress else ""

    def apply(self, advice: Advice) -> None:
        before = self._workspace.results
        self._workspace.change(advice.changes)
        if before.diagnosis and self._workspace.study != before.study:
            self._show(Outcome(before.diagnosis, before.metric.name if before.metric else None))

    def improve(self) -> None:
        """The study stays as it is until the last step is known, so cancelling loses nothing."""
        if not self.can_improve:
            return
        workspace, runner = self._workspace, self._workspace.runner
        self._request = Request(workspace.study, workspace.store, parts=(PART,))
        steps = runner.complete(self._request)
        self._job = runner.start(steps, self._adopt, self._fail, "Improving the model")
        self.changed.emit()

    def cancel(self) -> None:
        self._drop_job()
        self.changed.emit()

    def _adopt(self, results: Results) -> None:
        if (found := results.improvement) is None:
            self._fail(results.failures[PART])
            return
        self._drop_job()
        self._workspace.adopt(found.study)
        self._show(Outcome(found.before, found.metric, found))

    def _fail(self, error: Exception) -> None:
        self.cancel()
        self.failed.emit(error)

    def _show(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.changed.emit()

    def _drop_job(self) -> None:
        if self._job:
            self._job.cancelled = True
        self._job = self._request = None

    def _forget_if_edited(self) -> None:
        # Revealing and resuming are signalled as edits too, but leave the study as it is.
        if self._workspace.study != self._study:
            self._forget()

    def _forget(self) -> None:
        self._drop_job()
        self.outcome, self._study = None, self._workspace.study


def offers_improvement(results: Results) -> bool:
    """A model trained elsewhere cannot be refitted, so Improve is never offered for one."""
    diagnosis = results.diagnosis
    return results.study.outside is None and bool(diagnosis and diagnosis.improvement)
