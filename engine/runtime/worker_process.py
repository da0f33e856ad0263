"""The inside of a worker process: pickled calls come in on one pipe, and answers leave by another.

`engine.runtime.workers` starts it and is the only one to talk to it.
"""

import _thread
import gc
import io
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.abc import MetaPathFinder
from queue import SimpleQueue
from types import FrameType
from typing import IO, Any

# A call's value and "", or None and an error message.
Answer = tuple[Any, str]

NICENESS = 5
OBJECTS_PER_COLLECTION = 20_000  # A high threshold, as imports make many objects and no garbage.


def attempt(call: Callable[[], object]) -> Answer:
    try:
        with warnings.catch_warnings(action="ignore"):
            return call(), ""
    except MemoryError:
        return None, "There was not enough memory. Use fewer rows or columns, or a simpler model."
    except Exception as error:
        return None, f"{type(error).__name__}: {error}".splitlines()[0]


class _Cancelled(BaseException):
    """Not a KeyboardInterrupt, which scikit-learn's networks swallow."""


class _Server:
    def __init__(self) -> None:
        self._calls: SimpleQueue[bytes] = SimpleQueue()
        self._arrays: dict[int, Any] = {}
        self._running = False
        self._cancelled = False

    def listen(self, requests: IO[bytes]) -> None:
        """A request is None, to cancel the latest call, or (stale keys, new arrays, call)."""
        try:
            while True:
                request = pickle.load(requests)
                self._cancelled = request is None
                if self._cancelled:
                    _thread.interrupt_main()
                    continue
                stale, fresh, call = request
                for key in stale:
                    del self._arrays[key]
                for array in fresh.values():
                    array.flags.writeable = False
                self._arrays.update(fresh)
                self._calls.put(call)
        finally:
            # The pipe closes when the app ends, however it ends.
            os._exit(0)

    def interrupt(self, _signal: int, frame: FrameType | None) -> None:
        # Never interrupt an import: a half-imported module would break later calls.
        callers = traceback.walk_stack(frame)
        importing = any("importlib._bootstrap" in at.f_code.co_filename for at, _ in callers)
        if self._running and self._cancelled and not importing:
            self._running = False
            raise _Cancelled

    def answer(self) -> Answer:
        call = self._calls.get()
        try:
            self._running = True
            answer = (None, "") if self._cancelled else attempt(lambda: self._unpickled(call)())
            self._running = False
        except _Cancelled:
            answer = (None, "")
        return answer

    def _unpickled(self, call: bytes) -> Any:
        arrays = self._arrays

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: int) -> Any:
                return arrays[key]

        return Unpickler(io.BytesIO(call)).load()


def _private_stream(descriptor: int, mode: str) -> IO[bytes]:
    """Take over a standard stream, so that a stray print cannot corrupt the pickles on it."""
    stream = os.fdopen(os.dup(descriptor), mode)
    os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return stream


class _WithoutPandas(MetaPathFinder):
    """Blocks pandas, which takes a quarter of scikit-learn's import time if it is installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def load(module: str) -> None:
    import_module(module)
    gc.freeze()


def serve() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    requests, answers = _private_stream(0, "rb"), _private_stream(1, "wb")
    server = _Server()
    signal.signal(signal.SIGINT, server.interrupt)
    threading.Thread(target=server.listen, args=(requests,), daemon=True).start()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    sys.meta_path.insert(0, _WithoutPandas())
    answer: Answer = (None, "")  # The first one says that we are ready.
    try:
        while True:
            pickle.dump(answer, answers, protocol=5)
            answers.flush()
            answer = server.answer()
    finally:
        os._exit(1)
