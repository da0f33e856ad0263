"""What the grid and the curves share: errors summarised over fits, and shown as they arrive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic

import numpy as np

from engine.data.sets import SetName
from engine.models.family import Stream
from engine.runtime.arrays import Floats, Mask
from engine.runtime.jobs import BUSY, Job, Progress

BAND_LABEL = "middle 80% of fits"
REDRAW_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Series:
    """Errors along an axis, with a band. NaN where nothing is known yet, or a fit failed."""

    mean: Floats
    low: Floats
    high: Floats


def across_fits(errors: Floats, done: Mask | bool = True) -> Floats:
    """(3, …): the mean, 10th and 90th percentile of the (fits, …) errors that are `done`."""
    done = np.broadcast_to(done, errors.shape)
    count = done.sum(axis=0)
    ordered = np.sort(np.where(done, errors, np.nan), axis=0)
    places = np.multiply.outer([0.1, 0.9], np.maximum(count - 1, 0))
    below = np.take_along_axis(ordered, np.floor(places).astype(np.intp), axis=0)
    above = np.take_along_axis(ordered, np.ceil(places).astype(np.intp), axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        low, high = below + (above - below) * (places % 1)
        return np.stack([errors.sum(axis=0, where=done) / count, low, high])


def series_by_set(summary: Floats, sets: Sequence[SetName]) -> dict[SetName, Series]:
    """From (3, steps, sets) means and band edges."""
    return {name: Series(*summary[:, :, at]) for at, name in enumerate(sets)}


def record_all[T](
    stream: Stream[T],
    record: Callable[[T], None],
    report: Callable[[], Progress],
    at_once: bool = False,
) -> Job[None]:
    """Pass each result to `record`. At intervals, and `at_once` if asked, yield the partial
    result from `report`. Slow reports are spaced out, to take at most a tenth of the time."""
    due = monotonic() + (0 if at_once else REDRAW_SECONDS)
    for result in stream:
        if isinstance(result, Progress):
            yield result
            continue
        record(result)
        progress = BUSY
        if (began := monotonic()) >= due:
            progress = report()
            due = monotonic() + max(REDRAW_SECONDS, 10 * (monotonic() - began))
        yield progress
