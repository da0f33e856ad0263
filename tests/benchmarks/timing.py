"""What the speed benchmarks share: a row of the table, and timing side by side."""

import time
from dataclasses import dataclass

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Row:
    """`ours` and `theirs` are in `unit`. The goal is the least speed-up (theirs / ours), or, with
    `at_most`, the greatest cost (ours / theirs)."""

    work: str
    against: str
    ours: float
    theirs: float
    goal: float
    at_most: bool = False
    unit: str = "s"
    note: str = ""

    @property
    def ratio(self):
        return self.ours / self.theirs if self.at_most else self.theirs / self.ours

    @property
    def met(self):
        return self.ratio <= self.goal if self.at_most else self.ratio >= self.goal


def seconds(work, budget=2.0, most=15):
    """The best time of as many runs as fit the budget, and of one at least."""
    times = []
    while not times or (len(times) < most and sum(times) + min(times) < budget):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_seconds(work, budget=2.0):
    """A peer's time at its best number of BLAS threads."""
    times = []
    for threads in (1, None):
        with threadpool_limits(threads):
            times.append(seconds(work, budget))
    return min(times)
