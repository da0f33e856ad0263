"""The one background thread. Nothing else in the window knows about threads.

The thread never touches Qt. It leaves word in plain attributes, which a timer on the window's
thread reads for as long as there is work.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.pipeline.results import Results, look
from engine.pipeline.scheduler import Scheduler, Step
from engine.pipeline.store import Store
from engine.runtime.jobs import BUSY, POLL_SECONDS, WAITING, Job, Progress
from engine.study.schema import Study

T = TypeVar("T")

POLL_MILLISECONDS = 4
# Reports take time from the work, so they thin out: the first comes after a frame, and each later
# one after a share of the time so far. In the end they leave the work most of the time.
FRAME_SECONDS, QUIET_SHARE = 0.016, 0.25
QUIET_SECONDS, QUIET_RATIO = 0.08, 3
STOP_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Request:
    study: Study
    store: Store
    revealed: bool = False

    def look(self) -> Results:
        return look(self.study, self.store, self.revealed)


@dataclass(eq=False)
class BackgroundJob:
    """A one-off job, which no change to the study cancels. Its callbacks run on the window's
    thread, and exactly one of them does unless it is cancelled."""

    steps: Job[Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    progress: Progress
    draws: bool  # With Qt, so its steps are taken on the window's thread.
    cancelled: bool = False
    ended: bool = False
    value: Any = None
    error: Exception | None = None


class Runner(QObject):
    advanced = Signal()  # There is something new to look at.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        # Each of these is written by one thread only, and replaced rather than changed.
        self.jobs: tuple[BackgroundJob, ...] = ()
        self._aim: Request | None = None
        self._stopping = False
        self._for_exports: tuple[Request, ...] = ()
        self._reached: Request | None = None
        self._news = 0
        self._fault: Exception | None = None

        self._seen = 0
        self._quiet_until = self._aimed_at = 0.0
        self._wake = Event()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._thread = Thread(target=self._work, name="runner", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def aim(self, aim: Request | None) -> None:
        """Work towards this study from now on, or on nothing."""
        self._aim = aim
        self._aimed_at = time.perf_counter()
        self._quiet_until = self._aimed_at + FRAME_SECONDS
        self._rouse()

    def start(
        self,
        steps: Job[T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
        text: str = "",
        draws: bool = False,
    ) -> BackgroundJob:
        """A job without a text is housekeeping, which the window does not show."""
        job = BackgroundJob(steps, done, failed, Progress(text=text), draws)
        self.jobs += (job,)
        self._rouse()
        return job

    def complete(self, aim: Request) -> Job[Results]:
        """For a background job: all of this study's results, whatever the window moves on to."""
        self._for_exports += (aim,)
        try:
            while self._reached is not aim:
                yield WAITING
            return aim.look()
        finally:
            self._for_exports = tuple(each for each in self._for_exports if each is not aim)

    def stop(self) -> None:
        for job in self.jobs:
            job.cancelled = True
        self._stopping = True
        self._timer.stop()
        self._wake.set()
        self._close_jobs(draws=True)
        self._thread.join(STOP_SECONDS)

    def _rouse(self) -> None:
        if not self._stopping:
            self._wake.set()
            if not self._timer.isActive():
                self._timer.start()

    def _poll(self) -> None:
        drew = Step.CHANGED in self._advance_jobs(draws=True)
        ended = [job for job in self.jobs if job.ended]
        self.jobs = tuple(job for job in self.jobs if job not in ended)
        idle = self._reached is self._aim and not self.jobs
        started = time.perf_counter()
        if idle:
            self._timer.stop()
        news = drew or self._news != self._seen
        if idle or ended or (news and started >= self._quiet_until):
            self._seen = self._news
            # Posted one by one, so that an error in one of them cannot swallow another.
            for job in ended:
                QTimer.singleShot(0, self, lambda job=job: _answer(job))
            self.advanced.emit()
            now = time.perf_counter()
            longest = max(QUIET_SECONDS, QUIET_RATIO * (now - started))
            self._quiet_until = now + min(QUIET_SHARE * (now - self._aimed_at), longest)
        if fault := self._fault:
            self._fault = None
            raise fault

    def _work(self) -> None:
        scheduler, aimed = Scheduler(Store()), None
        while not self._stopping:
            self._wake.clear()
            steps = self._advance_jobs(draws=False)
            wanted = self._for_exports[0] if self._for_exports else self._aim
            try:
                if wanted is not aimed:
                    aimed = wanted
                    scheduler = _aimed(scheduler, wanted)
                steps.append(scheduler.step())
            except Exception as error:
                # A fault of the scheduler itself. The window hears of it, and the thread lives on.
                self._fault, scheduler = error, Scheduler(scheduler.store)
                steps.append(Step.IDLE)
            if Step.CHANGED in steps:
                self._news += 1
            self._reached = aimed if steps[-1] is Step.IDLE else _NOWHERE
            if set(steps) <= {Step.IDLE, Step.WAITING}:
                self._wake.wait(POLL_SECONDS if Step.WAITING in steps else None)
        scheduler.aim(None)
        self._close_jobs(draws=False)

    def _close_jobs(self, draws: bool) -> None:
        for job in self.jobs:
            if job.draws == draws:
                job.steps.close()

    def _advance_jobs(self, draws: bool) -> list[Step]:
        jobs = (each for each in self.jobs if each.draws == draws and not each.ended)
        return [self._advance(job) for job in jobs]

    def _advance(self, job: BackgroundJob) -> Step:
        try:
            if job.cancelled:
                job.steps.close()
            step = next(job.steps)
        except StopIteration as end:
            job.value = end.value
        except Exception as error:
            job.error = error
        else:
            if step.fraction is None or not job.progress.text:
                return Step.WAITING if step.waiting else Step.WORKED
            job.progress = Progress(step.fraction, job.progress.text)
            return Step.CHANGED
        job.ended = True
        return Step.CHANGED


_NOWHERE = Request(Study(), Store())


def calling(function: Callable[[], T]) -> Job[T]:
    """A plain call as a job."""
    yield BUSY
    return function()


def _aimed(scheduler: Scheduler, aim: Request | None) -> Scheduler:
    if aim is None or aim.store is not scheduler.store:
        scheduler.aim(None)
    if aim is not None:
        if aim.store is not scheduler.store:
            scheduler = Scheduler(aim.store)
        scheduler.aim(aim.study, aim.revealed)
    return scheduler


def _answer(job: BackgroundJob) -> None:
    if job.cancelled:
        return
    if job.error is not None:
        job.failed(job.error)
    else:
        job.done(job.value)
