"""Works through a study's tasks one small step at a time. It knows nothing of threads."""

import time
import traceback
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from engine.pipeline.results import Results, every_part, look
from engine.pipeline.store import KeyedTask, Store
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, POLL_SECONDS, Job, Progress
from engine.study.schema import Study

# While a task waits for the workers the next may start, up to this many, as they share the workers.
MOST_AT_ONCE = 3


class Step(Enum):
    IDLE = auto()  # Nothing is left to do.
    WAITING = auto()  # Everything waits for the worker processes, so the caller may sleep.
    WORKED = auto()
    CHANGED = auto()  # There is new progress or a new result to show.


@dataclass(frozen=True, eq=False)
class Request:
    """A study to compute, and the store for its results."""

    study: Study
    store: Store
    revealed: bool = False
    parts: Iterable[str] | None = None  # None for all of them.

    def look(self) -> Results:
        return look(self.study, self.store, self.revealed, self.parts)


class Scheduler:
    def __init__(self) -> None:
        self._store = Store()
        self._request: Request | None = None
        self._wanted: tuple[KeyedTask, ...] = ()
        self._jobs: dict[KeyedTask, Job[Any]] = {}

    def work_on(self, request: Request | None) -> None:
        """Switch to this request, or stop. Running tasks that it also needs carry on."""
        if request is None or request.store is not self._store:
            self._keep_only(())
        self._request = request
        if request is not None:
            self._store = request.store
            self._store.begin_round()
            self._plan()

    def step(self) -> Step:
        for task in self._wanted[:MOST_AT_ONCE]:
            if (step := self._advance(task)) is not Step.WAITING:
                return step
        return Step.WAITING if self._wanted else Step.IDLE

    def _plan(self) -> None:
        self._keep_only(self._request.look().tasks if self._request else ())
        self._store.trim()

    def _keep_only(self, wanted: tuple[KeyedTask, ...]) -> None:
        self._wanted = wanted
        for task in self._jobs.keys() - set(wanted):
            self._jobs.pop(task).close()
            self._store.progress.pop(task, None)

    def _advance(self, task: KeyedTask) -> Step:
        if task not in self._jobs:
            self._jobs[task] = _job_of(task)
        try:
            return self._report(task, next(self._jobs[task]))
        except StopIteration as end:
            self._store.write(task, end.value)
        except MemoryError:
            remedy = "There is not enough memory. Use fewer columns, a lower degree or fewer rows."
            self._store.write(task, error=InputError(remedy))
        except Exception as error:
            # The frames hold large arrays, so only their text is kept.
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
            self._store.write(task, error=error.with_traceback(None))
        self._plan()
        return Step.CHANGED

    def _report(self, task: KeyedTask, step: Progress) -> Step:
        """Merge the step into the task's last progress, if it brings anything new."""
        if step.fraction is not None or step.text or step.partial is not None:
            last = self._store.progress.get(task, BUSY)
            fraction = last.fraction if step.fraction is None else step.fraction
            text = step.text or last.text
            partial = last.partial if step.partial is None else step.partial
            self._store.progress[task] = Progress(fraction, text, partial)
            if step.partial is not None or (fraction, text) != (last.fraction, last.text):
                return Step.CHANGED
        return Step.WAITING if step.waiting else Step.WORKED


def _job_of(task: KeyedTask) -> Job[Any]:
    result = task.function(*task.arguments, **task.keywords)
    return (yield from result) if isinstance(result, Generator) else result


def compute(
    study: Study,
    revealed: bool = False,
    parts: Iterable[str] | None = None,
    store: Store | None = None,
    on_change: Callable[[Results], None] | None = None,
) -> Results:
    """Finish these parts (default: all) on this thread. Raises the study's problem, if any."""
    request = Request(study, store or Store(), revealed, None if parts is None else tuple(parts))
    scheduler = Scheduler()
    scheduler.work_on(request)
    try:
        while (step := scheduler.step()) is not Step.IDLE:
            if step is Step.WAITING:
                time.sleep(POLL_SECONDS)
            elif step is Step.CHANGED and on_change is not None:
                on_change(request.look())
    finally:
        scheduler.work_on(None)
    results = look(study, request.store, revealed, [*every_part(study), *(request.parts or ())])
    if problem := results.problem:
        raise problem
    return results
