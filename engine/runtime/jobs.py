"""Long work as plain generators: each yield reports progress and is a place to cancel."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.002


@dataclass(frozen=True)
class Progress:
    """One step of a job. Fields left at their defaults keep what was last reported."""

    fraction: float | None = None
    text: str = ""
    partial: object = None  # The result so far, of the type that the job returns.
    waiting: bool = False  # Blocked on worker processes, so other jobs may run.


BUSY = Progress()
WAITING = Progress(waiting=True)

# Cancelling closes the generator, so clean up in `finally`.
Job = Generator[Progress, None, T]


def finish(job: Job[T]) -> T:
    """Run a job to its end on this thread."""
    while True:
        try:
            if next(job).waiting:
                time.sleep(POLL_SECONDS)
        except StopIteration as end:
            result: T = end.value
            return result
