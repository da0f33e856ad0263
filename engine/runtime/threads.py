"""Long library calls, made cancellable by waiting for them instead of making them."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from engine.runtime.jobs import BUSY, Job

T = TypeVar("T")

MANY_ROWS = 20_000


@contextmanager
def pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """Threads for calls that release the GIL. Leaving does not wait: a call then ends unheard."""
    threads = ThreadPoolExecutor(size, thread_name_prefix="reading")
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def result_of(future: Future[T]) -> Job[T]:
    while not wait([future], timeout=0.02).done:
        yield BUSY
    return future.result()


def in_thread(call: Callable[[], T], rows: int | None = None) -> Job[T]:
    """The call's result. Work on few `rows` is not worth a thread."""
    if rows is not None and rows < MANY_ROWS:
        yield BUSY
        return call()
    with pool(1) as thread:
        return (yield from result_of(thread.submit(call)))
