"""Errors along an axis: the mean over fits, and a band that shows how the fits differ."""

from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Mask

BAND_LABEL = "middle 80% of fits"


@dataclass(frozen=True, eq=False)
class Series:
    """NaN where nothing is known yet, or a fit failed."""

    mean: Floats
    low: Floats
    high: Floats


def across_fits(errors: Floats, done: Mask | None = None) -> Series:
    """Summarise (fits, …) errors. `done` marks the entries that have been computed."""
    done = np.broadcast_to(True if done is None else done, errors.shape)
    count = done.sum(axis=0)
    ordered = np.sort(np.where(done, errors, np.nan), axis=0)

    def quantile(share: float) -> Floats:
        place = share * np.maximum(count - 1, 0)
        below, above = (
            np.take_along_axis(ordered, edge(place).astype(np.intp)[None], axis=0)[0]
            for edge in (np.floor, np.ceil)
        )
        return np.asarray(below + (above - below) * (place % 1))

    with np.errstate(invalid="ignore", over="ignore"):
        return Series(errors.sum(axis=0, where=done) / count, quantile(0.1), quantile(0.9))
