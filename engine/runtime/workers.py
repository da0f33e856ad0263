"""Calls that run in worker processes while the engine's thread serves other jobs.

A call is a `functools.partial` of a module-level function. A large array in it reaches each
worker once, for as long as that array object lives, so it must not be changed afterwards.

Each worker has pipes of its own, so ending one cannot harm another job's calls, as it does in a
pool with a shared queue. FITLENS_WORKERS sets their number; 0 runs every call in this process.
"""

import atexit
import io
import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

import numpy as np

from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, WAITING, Job, Progress
from engine.runtime.worker_process import Answer, attempt, load

MOST_WORKERS = 6
CALLS_AHEAD = 8  # Queued for each worker. This bounds the results that a slow caller has to hold.
LARGE_ARRAY_BYTES = 16_384
WATCH_SECONDS = 0.02
GRACE_SECONDS = 0.1  # A cancelled call that has not stopped by then is killed with its worker.
LONG_CALL_SECONDS = 1.0
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Loaded one by one while a worker is idle, so that a call which needs none of them waits little.
LIBRARIES = (
    *("numpy", "scipy.linalg", "scipy.special", "scipy.sparse", "scipy.optimize", "scipy.stats"),
    *("sklearn", "sklearn.linear_model", "sklearn.ensemble"),
)
BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {load.__module__} import serve; serve()"
DIED = "The worker process was killed, perhaps for lack of memory. It has been replaced."
_NO_ANSWER: Answer = (None, DIED)
SHUT_DOWN = "The worker processes have been shut down."


@dataclass(frozen=True, eq=False)
class Done[T]:
    position: int  # Among the calls.
    value: T


@dataclass(frozen=True)
class Failed:
    position: int
    reason: str


class CallError(Exception):
    """A call raised an error or its worker died."""


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = os.environ.get("FITLENS_WORKERS") or str(min(cores, MOST_WORKERS))
    if not count.isdecimal():
        raise InputError(f"FITLENS_WORKERS cannot be “{count}”. Give a whole number, or unset it.")
    return int(count)


def run[T](calls: Iterable[Callable[[], T]]) -> Generator[Done[T] | Failed | Progress]:
    """Start the calls in order, and yield each outcome as it arrives. Closing cancels the rest."""
    numbered = enumerate(calls)
    if not worker_count():
        for position, each in numbered:
            yield BUSY
            yield _outcome(position, attempt(each))
        return
    pool, batch = _started(), _Batch()
    unanswered, most = 0, CALLS_AHEAD * worker_count()
    try:
        while True:
            more = list(islice(numbered, most - unanswered))
            if more:
                pool.submit(batch, more)
                unanswered += len(more)
            if not unanswered:
                return
            if batch.outcomes:
                unanswered -= 1
                yield batch.outcomes.popleft()
            elif pool.closed:
                raise CallError(SHUT_DOWN)
            else:
                yield WAITING
    finally:
        batch.cancelled = True


def call[T](function: Callable[[], T]) -> Job[T]:
    """One call's value. Raises CallError if it has none."""
    with closing(run([function])) as outcomes:
        while isinstance(outcome := next(outcomes), Progress):
            yield outcome
    if isinstance(outcome, Failed):
        raise CallError(outcome.reason)
    return outcome.value


def warm_up() -> None:
    """Start the workers in the background, so that scikit-learn is loaded before it is needed."""
    if worker_count():
        _started()


def calls_lost() -> int:
    """How many calls have died with their worker, since the workers were started."""
    return sum(pool.calls_lost for pool in _POOLS)


@atexit.register
def shut_down() -> None:
    """End the workers at once. A later call starts new ones."""
    with _STARTING:
        while _POOLS:
            _POOLS.pop().close()


def _outcome(position: int, answer: Answer) -> Done[Any] | Failed:
    value, reason = answer
    return Failed(position, reason) if reason else Done(position, value)


@dataclass(eq=False)
class _Batch:
    """The calls of one `run`."""

    calls: deque[tuple[int, Callable[[], object]]] = field(default_factory=deque)
    outcomes: deque[Done[Any] | Failed] = field(default_factory=deque)
    seconds: float = 0.0  # Of worker time, so far.
    cancelled: bool = False


class _Pickler(pickle.Pickler):
    """Pickles a large array as its id, so that the array is sent to each worker only once."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, protocol=5)
        self.large: dict[int, object] = {}

    def persistent_id(self, value: object) -> int | None:
        if type(value) is not np.ndarray or value.nbytes < LARGE_ARRAY_BYTES:
            return None
        self.large[id(value)] = value
        return id(value)


class _Worker:
    """One process, seen from the app."""

    def __init__(self) -> None:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        self.process = subprocess.Popen(
            [sys.executable, "-c", BOOT, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            creationflags=flags,
            process_group=0,  # Ctrl-C is for the app.
        )
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._held: dict[int, weakref.ref[Any]] = {}  # The arrays sent to it, by id.
        self.unloaded = deque(LIBRARIES)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def wait_until_ready(self) -> None:
        self._answers.get()

    def load_next(self) -> None:
        _, reason = self.ask(partial(load, self.unloaded.popleft()), _Batch())
        if reason:
            self.unloaded.clear()

    def ask(self, function: Callable[[], object], batch: _Batch) -> Answer:
        request, reason = attempt(lambda: self._request(function))
        if reason:
            return None, reason
        self._send(request)
        while not batch.cancelled:
            start = time.monotonic()
            try:
                return self._answers.get(timeout=WATCH_SECONDS)
            except Empty:
                if not self._listener.is_alive():
                    return _NO_ANSWER
            finally:
                batch.seconds += time.monotonic() - start
        self._send(None)
        try:
            return self._answers.get(timeout=GRACE_SECONDS)
        except Empty:
            self.end()
            return _NO_ANSWER

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self._requests.close()

    def _request(self, function: Callable[[], object]) -> object:
        held = {key: array for key, array in self._held.items() if array() is not None}
        stale = self._held.keys() - held.keys()
        pickled = io.BytesIO()
        pickler = _Pickler(pickled)
        pickler.dump(function)
        fresh = {key: array for key, array in pickler.large.items() if key not in held}
        self._held = held | {key: weakref.ref(array) for key, array in fresh.items()}
        return stale, fresh, pickled.getvalue()

    def _send(self, request: object) -> None:
        with suppress(OSError, ValueError):  # It has died, which the listener reports.
            pickle.dump(request, self._requests, protocol=5)
            self._requests.flush()

    def _listen(self) -> None:
        with cast(IO[bytes], self.process.stdout) as answers, suppress(Exception):
            while True:
                self._answers.put(pickle.load(answers))
        self.process.kill()
        self.process.wait()
        self._answers.put(_NO_ANSWER)


class _Pool:
    """A thread for each worker hands it calls, and replaces it if it dies.

    A spare worker starts only when all the others are busy with long calls for other jobs.
    """

    def __init__(self, count: int) -> None:
        self.closed = False
        self.calls_lost = 0
        self._spare = count
        self._changed = threading.Condition()
        self._batches: list[_Batch] = []  # Those with calls to start, the newest first.
        self._workers: dict[int, _Worker] = {}
        self._busy: dict[int, tuple[_Batch, float]] = {}  # Each slot's batch and start time.
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), daemon=True)
            for slot in range(count + 1)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, batch: _Batch, calls: Iterable[tuple[int, Callable[[], object]]]) -> None:
        with self._changed:
            batch.calls.extend(calls)
            if batch not in self._batches:
                self._batches.insert(0, batch)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()
        for worker in self._workers.values():
            worker.process.kill()
        for thread in self._threads:
            thread.join()

    def _serve(self, slot: int) -> None:
        while not self.closed:
            worker = None
            if slot != self._spare:
                with suppress(OSError):  # The next call tries again, and reports it.
                    worker = self._live_worker(slot)
            loading = worker if worker and worker.unloaded else None
            if not self._answer_next(slot, wait=not loading) and loading:
                loading.load_next()
        if slot in self._workers:
            self._workers[slot].end()

    def _answer_next(self, slot: int, wait: bool) -> bool:
        with self._changed:
            while not (wanted := self._batches_for(slot)):
                if self.closed or not wait:
                    return False
                self._changed.wait(LONG_CALL_SECONDS / 10 if self._batches else None)
            # The job that has had the least time goes first, so a new one overtakes a long queue.
            batch = min(wanted, key=lambda batch: batch.seconds)
            position, function = batch.calls.popleft()
            self._busy[slot] = (batch, time.monotonic())
        try:
            answer = self._live_worker(slot).ask(function, batch)
        except OSError as error:
            answer = (None, f"A worker process could not be started: {error}")
        with self._changed:
            del self._busy[slot]
            self.calls_lost += answer is _NO_ANSWER and not batch.cancelled
        batch.outcomes.append(_outcome(position, answer))
        return True

    def _batches_for(self, slot: int) -> list[_Batch]:
        self._batches = [batch for batch in self._batches if batch.calls and not batch.cancelled]
        if slot != self._spare:
            return self._batches
        long_ago = time.monotonic() - LONG_CALL_SECONDS
        served = [batch for batch, since in self._busy.values() if since < long_ago]
        return [each for each in self._batches if len(served) == slot and each not in served]

    def _live_worker(self, slot: int) -> _Worker:
        old = self._workers.get(slot)
        if old and old.process.poll() is None:
            return old
        with self._changed:
            if self.closed:
                raise OSError(SHUT_DOWN)
            if old:
                old.end()
            worker = self._workers[slot] = _Worker()
        worker.wait_until_ready()
        # A replacement imports first. A call cancelled during an import would get it killed again.
        while old and worker.unloaded:
            worker.load_next()
        return worker


_STARTING = threading.Lock()
_POOLS: list[_Pool] = []  # One at most.


def _started() -> _Pool:
    with _STARTING:
        if not _POOLS:
            _POOLS.append(_Pool(worker_count()))
        return _POOLS[0]
