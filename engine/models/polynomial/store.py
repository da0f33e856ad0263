"""What a learner keeps between calls, up to a size in bytes."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Store(Generic[T]):
    """Drops the least recently used. A value must hold every object whose id is in its key."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.nbytes = 0
        self._kept: dict[Hashable, tuple[T, int]] = {}

    def get(self, key: Hashable) -> T | None:
        if key not in self._kept:
            return None
        self._kept[key] = self._kept.pop(key)
        return self._kept[key][0]

    def put(self, key: Hashable, value: T, nbytes: int) -> None:
        if nbytes > self.budget or key in self._kept:
            return
        self._kept[key] = value, nbytes
        self.nbytes += nbytes
        while self.nbytes > self.budget:
            self.nbytes -= self._kept.pop(next(iter(self._kept)))[1]

    def values(self) -> list[T]:
        return [value for value, _ in self._kept.values()]
