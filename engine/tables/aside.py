"""Long library calls, made cancellable by waiting for them instead of making them."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from engine.jobs import BUSY, Job

T = TypeVar("T")


def begin(call: Callable[[], T]) -> Future[T]:
    """Start a call that releases the GIL. If nobody waits for it, it ends unheard."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="reading")
    future = pool.submit(call)
    pool.shutdown(wait=False)
    return future


def result_of(future: Future[T]) -> Job[T]:
    while not wait([future], timeout=0.02).done:
        yield BUSY
    return future.result()


def aside(call: Callable[[], T], rows: int | None = None) -> Job[T]:
    """The call's result. Work on few `rows` is not worth a thread."""
    if rows is not None and rows < 20_000:
        yield BUSY
        return call()
    return (yield from result_of(begin(call)))
