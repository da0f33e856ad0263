"""What learners share: running fits in the workers, and turning the results into streams."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.models.family import Errors, History, Point, Predictions, Stream
from engine.runtime import workers
from engine.runtime.arrays import Index
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, Progress
from engine.runtime.worker_process import Answer, attempt
from engine.splits.plan import Fit

CALL_SECONDS = 0.05  # Quick fits are sent to a worker together until they take this long.


def flat_map[T, U](source: Stream[T], convert: Callable[[T], Iterable[U | Progress]]) -> Stream[U]:
    """`source`, with each result replaced by whatever `convert` yields for it."""
    with closing(source):
        for item in source:
            yield from [item] if isinstance(item, Progress) else convert(item)


def collect[T](source: Stream[T]) -> Job[list[T]]:
    """A job that returns all of a stream's results."""
    results: list[T] = []
    with closing(source):
        for item in source:
            if isinstance(item, Progress):
                yield item
            else:
                results.append(item)
    return results


def group_points(points: Sequence[Point], key: Callable[[Point], Hashable]) -> list[list[int]]:
    """The positions of the points that share each key, in the order of the keys' first use."""
    groups: dict[Hashable, list[int]] = {}
    for at, point in enumerate(points):
        groups.setdefault(key(point), []).append(at)
    return list(groups.values())


def model_error(reason: object) -> InputError:
    return InputError(f"The model failed. Try other settings. {reason}")


@dataclass(frozen=True, eq=False)
class FitResults:
    """What some fits gave at some points. Both are given by their positions in the request."""

    fits: Sequence[int]
    points: Index
    answers: Sequence[Answer]  # For each fit, its value or None, and why it failed or "".

    def errors(self, sets: Sequence[SetName], not_finite: str = "") -> Iterator[Errors]:
        """From (points, sets) values. `not_finite` explains a NaN that came with no reason."""
        blank = np.full((len(self.points), len(sets)), np.nan)
        values = np.array([blank if value is None else value for value, _ in self.answers])
        reason = next((reason for _, reason in self.answers if reason), "")
        if not reason and np.isnan(values).all(axis=-1).any():
            reason = not_finite
        yield Errors(np.array(self.fits), self.points, values, reason)

    def predictions(
        self, data: Dataset, fits: Sequence[Fit], sets: Sequence[SetName]
    ) -> Iterator[Predictions]:
        """From values that map each set to its predictions."""
        count, classes = len(self.points), [len(data.classes)] if data.classes else []
        for at, (values, reason) in zip(self.fits, self.answers, strict=True):
            if values is None:
                values = {s: np.full((count, fits[at].size(s), *classes), np.nan) for s in sets}
            yield Predictions(at, self.points, values, reason)

    def histories(
        self, steps: Index, sets: Sequence[SetName], rate: float | None = None
    ) -> Iterator[History]:
        """From pairs of (steps, sets) errors and a learning rate. A failed fit reports `rate`."""
        for at, (value, reason) in zip(self.fits, self.answers, strict=True):
            errors, used = value or (np.full((len(steps), len(sets)), np.nan), rate)
            yield History(at, steps, errors, used, reason)


def run_fits(
    work: Callable[[Sequence[Point], Fit], Any],
    fits: Sequence[Fit],
    points: Sequence[Point],
    tasks: Iterable[tuple[Sequence[int], Sequence[int]]],
) -> Stream[FitResults]:
    """The results of `work`, called in the workers for each fit of each task, starting in order.

    A task holds the positions of some fits, and of the points that are trained together.
    """
    sent: list[tuple[Sequence[int], Index]] = []
    per_call = 1

    def calls() -> Iterator[Callable[[], tuple[list[Answer], float]]]:
        for waiting, path in tasks:
            on_path = partial(work, [points[at] for at in path])
            while waiting:
                some, waiting = waiting[:per_call], waiting[per_call:]
                sent.append((some, np.array(path)))
                yield partial(_each_fit, on_path, [fits[at] for at in some])

    def receive(outcome: workers.Done[Any] | workers.Failed) -> Iterator[FitResults]:
        nonlocal per_call
        some, path = sent[outcome.position]
        if isinstance(outcome, workers.Failed):
            answers = [(None, outcome.reason)] * len(some)
        else:
            answers, seconds = outcome.value
            per_call = max(1, min(2 * per_call, int(CALL_SECONDS / max(seconds, 1e-4))))
        yield FitResults(some, path, answers)

    return flat_map(workers.run(calls()), receive)


def _each_fit(work: Callable[[Fit], Any], fits: Sequence[Fit]) -> tuple[list[Answer], float]:
    """An answer for each fit, and the mean seconds that one took."""
    start = time.perf_counter()
    answers = [attempt(partial(work, fit)) for fit in fits]
    return answers, (time.perf_counter() - start) / len(fits)
