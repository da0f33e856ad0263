"""A cache with a budget in bytes, for what a learner keeps between calls."""

from collections.abc import Hashable

BUDGET_BYTES = 2**27


class LruCache[T]:
    """Evicts the least recently used value. If a key holds an object's `id`, the value must hold
    that object, or the id could be reused."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._entries: dict[Hashable, tuple[T, int]] = {}

    def get(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        self._entries[key] = self._entries.pop(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: T, nbytes: int) -> None:
        if nbytes > BUDGET_BYTES or key in self._entries:
            return
        self._entries[key] = value, nbytes
        self.nbytes += nbytes
        while self.nbytes > BUDGET_BYTES:
            self.nbytes -= self._entries.pop(next(iter(self._entries)))[1]

    def values(self) -> list[T]:
        return [value for value, _ in self._entries.values()]
