"""Works through a study's tasks one small step at a time. It knows nothing of threads."""

import time
import traceback
from collections.abc import Callable, Generator, Iterable
from enum import Enum, auto
from typing import Any

from engine.pipeline.results import Results, look
from engine.pipeline.store import KeyedTask, Store
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, POLL_SECONDS, Job, Progress
from engine.study.schema import Study

# Tasks that wait on the workers let later ones start, but only so many: the workers are shared.
MOST_AT_ONCE = 3


class Step(Enum):
    IDLE = auto()  # Nothing is left to do.
    WAITING = auto()  # Only the worker processes can get on; sleep a moment.
    WORKED = auto()
    CHANGED = auto()  # There is something new to look at.


class Scheduler:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._look: Callable[[], Results] | None = None
        self._wanted: tuple[KeyedTask, ...] = ()
        self._jobs: dict[KeyedTask, Job[Any]] = {}

    def aim(
        self, study: Study | None, revealed: bool = False, parts: Iterable[str] | None = None
    ) -> None:
        """Work towards this study from now on, or on nothing. Tasks that it shares carry on."""
        self._look = None if study is None else lambda: look(study, self.store, revealed, parts)
        self.store.begin_round()
        self._plan()

    def step(self) -> Step:
        for task in self._wanted[:MOST_AT_ONCE]:
            if (step := self._advance(task)) is not Step.WAITING:
                return step
        return Step.WAITING if self._wanted else Step.IDLE

    def _plan(self) -> None:
        self._wanted = () if self._look is None else self._look().tasks
        for task in self._jobs.keys() - set(self._wanted):
            self._jobs.pop(task).close()
            self.store.progress.pop(task, None)
        if self._look is not None:
            self.store.trim()

    def _advance(self, task: KeyedTask) -> Step:
        if task not in self._jobs:
            self._jobs[task] = _job_of(task)
        try:
            return self._report(task, next(self._jobs[task]))
        except StopIteration as end:
            self.store.write(task, end.value)
        except MemoryError:
            remedy = "There is not enough memory. Use fewer columns, a lower degree or fewer rows."
            self.store.write(task, error=InputError(remedy))
        except Exception as error:
            # The frames hold large arrays, so only their text is kept.
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
            self.store.write(task, error=error.with_traceback(None))
        self._plan()
        return Step.CHANGED

    def _report(self, task: KeyedTask, step: Progress) -> Step:
        if step.fraction is None and not step.text and step.partial is None:
            return Step.WAITING if step.waiting else Step.WORKED
        last = self.store.progress.get(task, BUSY)
        merged = Progress(
            last.fraction if step.fraction is None else step.fraction,
            step.text or last.text,
            last.partial if step.partial is None else step.partial,
        )
        self.store.progress[task] = merged
        same = (merged.fraction, merged.text) == (last.fraction, last.text) and step.partial is None
        if same:
            return Step.WAITING if step.waiting else Step.WORKED
        return Step.CHANGED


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
    scheduler = Scheduler(store or Store())
    parts = None if parts is None else tuple(parts)
    scheduler.aim(study, revealed, parts)
    try:
        while (step := scheduler.step()) is not Step.IDLE:
            if step is Step.WAITING:
                time.sleep(POLL_SECONDS)
            elif step is Step.CHANGED and on_change is not None:
                on_change(look(study, scheduler.store, revealed, parts))
    finally:
        scheduler.aim(None)
    results = look(study, scheduler.store, revealed)
    if problem := results.problem:
        raise problem
    return results
