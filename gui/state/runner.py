"""The one background thread. Nothing else in the window knows about threads.

The thread never touches Qt. It writes to plain attributes, which a timer on the window's thread
polls for as long as there is work.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Event, Thread
from typing import Any, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from engine.pipeline.results import Results
from engine.pipeline.scheduler import Request, Scheduler, Step
from engine.runtime.jobs import POLL_SECONDS, WAITING, Job, Progress

POLL_MILLISECONDS = 4
# Redrawing slows the work, so it is throttled. The first redraw comes one frame after a request.
# The pause then grows as a share of the time since the request, up to the longer of
# PAUSE_SECONDS and PAUSE_RATIO times what the last redraw took.
FRAME_SECONDS, PAUSE_SHARE = 0.016, 0.25
PAUSE_SECONDS, PAUSE_RATIO = 0.08, 3
STOP_SECONDS = 1.0


@dataclass(eq=False)
class BackgroundJob:
    """A one-off job, which no change to the study cancels. Unless it is cancelled, exactly one of
    `done` and `failed` is called, on the window's thread."""

    steps: Job[Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    progress: Progress
    draws: bool  # It draws with Qt, so it must run on the window's thread.
    cancelled: bool = False
    ended: Callable[[], object] | None = None  # Once it has ended, the callback that is due.

    def advance(self) -> Step:
        try:
            if self.cancelled:
                self.steps.close()
            step = next(self.steps)
        except StopIteration as end:
            self.ended = partial(self.done, end.value)
        except Exception as error:
            self.ended = partial(self.failed, error)
        else:
            if step.fraction is None or not self.progress.text:
                return Step.WAITING if step.waiting else Step.WORKED
            self.progress = Progress(step.fraction, self.progress.text)
        return Step.CHANGED

    def call_back(self) -> None:
        if self.ended and not self.cancelled:
            self.ended()


class Runner(QObject):
    advanced = Signal()  # There is new progress or a new result to show.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        # Each of these is written by one thread only, and replaced rather than changed.
        self.jobs: tuple[BackgroundJob, ...] = ()
        self._request: Request | None = None
        self._stopping = False
        self._for_exports: tuple[Request, ...] = ()  # These go before `_request`.
        self._finished: Request | Literal["busy"] | None = None
        self._changes = 0
        self._fault: Exception | None = None

        self._changes_shown = 0
        self._next_redraw = self._requested_at = 0.0
        self._wake = Event()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._thread = Thread(target=self._work, name="runner", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    @property
    def shown_jobs(self) -> list[BackgroundJob]:
        """The jobs that the user sees and may cancel. One without a text is housekeeping."""
        return [job for job in self.jobs if job.progress.text and not job.cancelled]

    def work_on(self, request: Request | None) -> None:
        """Switch to this request, or stop."""
        self._request = request
        self._requested_at = time.perf_counter()
        self._next_redraw = self._requested_at + FRAME_SECONDS
        self._wake_up()

    def start[T](
        self,
        steps: Job[T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
        text: str = "",
        draws: bool = False,
    ) -> BackgroundJob:
        job = BackgroundJob(steps, done, failed, Progress(text=text), draws)
        self.jobs += (job,)
        self._wake_up()
        return job

    def complete(self, request: Request) -> Job[Results]:
        """A job that finishes this request, even if the window moves on to another."""
        self._for_exports += (request,)
        try:
            while self._finished is not request:
                yield WAITING
            return request.look()
        finally:
            self._for_exports = tuple(each for each in self._for_exports if each is not request)

    def stop(self) -> None:
        for job in self.jobs:
            job.cancelled = True
        self._stopping = True
        self._timer.stop()
        self._wake.set()
        self._close_jobs(draws=True)
        self._thread.join(STOP_SECONDS)

    def _wake_up(self) -> None:
        if not self._stopping:
            self._wake.set()
            if not self._timer.isActive():
                self._timer.start()

    def _poll(self) -> None:
        drew = Step.CHANGED in self._advance_jobs(draws=True)
        ended = [job for job in self.jobs if job.ended]
        self.jobs = tuple(job for job in self.jobs if job not in ended)
        idle = self._finished is self._request and not self.jobs
        started = time.perf_counter()
        if idle:
            self._timer.stop()
        changed = drew or self._changes != self._changes_shown
        if idle or ended or (changed and started >= self._next_redraw):
            self._changes_shown = self._changes
            # Each callback is its own event, so that an error in one cannot skip the others.
            for job in ended:
                QTimer.singleShot(0, self, lambda job=job: job.call_back())
            self.advanced.emit()
            now = time.perf_counter()
            longest = max(PAUSE_SECONDS, PAUSE_RATIO * (now - started))
            self._next_redraw = now + min(PAUSE_SHARE * (now - self._requested_at), longest)
        if fault := self._fault:
            self._fault = None
            raise fault

    def _work(self) -> None:
        scheduler, current = Scheduler(), None
        while not self._stopping:
            self._wake.clear()
            steps = self._advance_jobs(draws=False)
            wanted = self._for_exports[0] if self._for_exports else self._request
            try:
                if wanted is not current:
                    current = wanted
                    scheduler.work_on(wanted)
                steps.append(scheduler.step())
            except Exception as error:
                # A bug in the scheduler itself. `_poll` raises it, and this thread carries on.
                self._fault, scheduler = error, Scheduler()
                steps.append(Step.IDLE)
            if Step.CHANGED in steps:
                self._changes += 1
            self._finished = current if steps[-1] is Step.IDLE else "busy"
            if set(steps) <= {Step.IDLE, Step.WAITING}:
                self._wake.wait(POLL_SECONDS if Step.WAITING in steps else None)
        scheduler.work_on(None)
        self._close_jobs(draws=False)

    def _close_jobs(self, draws: bool) -> None:
        for job in self.jobs:
            if job.draws == draws:
                job.steps.close()

    def _advance_jobs(self, draws: bool) -> list[Step]:
        return [job.advance() for job in self.jobs if job.draws == draws and not job.ended]
