"""Results by key. A task's key is its function and arguments, which are all it depends on."""

import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, is_dataclass
from threading import Lock
from typing import Any

import numpy as np

from engine.runtime.jobs import Progress

BUDGET_BYTES = 512 * 2**20


@dataclass(frozen=True)
class KeyedTask:
    key: Hashable
    function: Callable[..., Any] = field(compare=False)
    arguments: tuple[Any, ...] = field(compare=False)
    keywords: Mapping[str, Any] = field(compare=False)

    @classmethod
    def of(cls, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> KeyedTask:
        key = function, _key_of(arguments), _key_of(tuple(sorted(keywords.items())))
        return cls(key, function, arguments, keywords)


def _key_of(value: Any) -> Hashable:
    """Settings compare by value. Results compare by weak reference, so no key keeps one alive."""
    if isinstance(value, tuple):
        return tuple([each if type(each) is float else _key_of(each) for each in value])
    kind: Any = type(value)
    by_identity = value is not None and kind.__hash__ is object.__hash__
    key: Hashable = weakref.ref(value) if by_identity else value
    return key


class Pending(Exception):
    """A result is needed that has not been computed."""

    def __init__(self, *tasks: KeyedTask, so_far: object = None) -> None:
        self.tasks = tasks
        self.so_far = so_far  # A partial result that the step itself has put together.


@dataclass
class _StoredResult:
    value: Any
    error: Exception | None
    size: int
    last_used: int = 0


class Store:
    """Safe to read on one thread while another computes."""

    def __init__(self, budget: int = BUDGET_BYTES) -> None:
        self.progress: dict[KeyedTask, Progress] = {}  # Of the tasks under way.
        self._budget = budget
        self._entries: OrderedDict[Hashable, _StoredResult] = OrderedDict()
        self._lock = Lock()
        self._round = 0

    def read(self, task: KeyedTask) -> Any:
        """The task's result. Raises what the task raised, or Pending."""
        with self._lock:
            entry = self._entries.get(task.key)
            if entry is None:
                raise Pending(task)
            self._entries.move_to_end(task.key)
            entry.last_used = self._round
        if entry.error is not None:
            raise entry.error.with_traceback(None)
        return entry.value

    def write(self, task: KeyedTask, value: Any = None, error: Exception | None = None) -> None:
        size = _size_of(value, {id(each) for each in (*task.arguments, *task.keywords.values())})
        with self._lock:
            self._entries[task.key] = _StoredResult(value, error, size, self._round)

    def forget_failures(self) -> None:
        with self._lock:
            for key in [key for key, entry in self._entries.items() if entry.error]:
                del self._entries[key]

    def begin_round(self) -> None:
        """From here on, whatever is read or written counts as in use."""
        self._round += 1

    def trim(self) -> None:
        """Drop the longest unused results until the rest fit the budget."""
        with self._lock:
            # A learner's caches grow after it is stored.
            sizes = {
                key: entry.size + getattr(entry.value, "nbytes", 0)
                for key, entry in self._entries.items()
            }
            excess = sum(sizes.values()) - self._budget
            for key, size in sizes.items():
                if excess > 0 and self._entries[key].last_used < self._round:
                    del self._entries[key]
                    excess -= size


def _size_of(value: Any, counted: set[int]) -> int:
    if id(value) in counted:
        return 0
    counted.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes + 100
    if isinstance(value, Mapping):
        return sum(_size_of(each, counted) for each in list(value.values()))
    if isinstance(value, tuple | list) and value and not isinstance(value[0], str | float | int):
        return sum(_size_of(each, counted) for each in value)
    if is_dataclass(value) and hasattr(value, "__dict__"):
        return 1000 + _size_of(vars(value), counted)
    return 0
