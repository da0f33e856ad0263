"""Long work as plain generators: each yield reports progress and is a place to cancel."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

POLL_SECONDS = 0.002
MANY_ROWS = 20_000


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
type Job[T] = Generator[Progress, None, T]


def finish[T](job: Job[T]) -> T:
    """Run a job to its end on this thread."""
    while True:
        try:
            if next(job).waiting:
                time.sleep(POLL_SECONDS)
        except StopIteration as end:
            result: T = end.value
            return result


@contextmanager
def pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """Threads for calls that release the GIL. Exiting abandons running calls instead of waiting."""
    threads = ThreadPoolExecutor(size, thread_name_prefix="reading")
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def result_of[T](future: Future[T]) -> Job[T]:
    while not wait([future], timeout=0.02).done:
        yield BUSY
    return future.result()


def in_thread[T](call: Callable[[], T], rows: int | None = None) -> Job[T]:
    """Make a long call cancellable by running it on a thread, unless its `rows` are few."""
    if rows is not None and rows < MANY_ROWS:
        yield BUSY
        return call()
    with pool(1) as thread:
        return (yield from result_of(thread.submit(call)))
