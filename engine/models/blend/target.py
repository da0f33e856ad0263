"""The target as members learn it, and their predictions in its own units again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.task import Fitted, Task
from engine.models.design.encoding import moments
from engine.runtime.arrays import Floats

SKEWED = 0.5  # A target with more skewness, and no negative value, is also learned as its log.
ZERO_SHIFT = 0.1  # Where the target has zeros, this share of its mean is added before the log.


def standardised(y: Floats) -> tuple[Floats, float, float]:
    """The values as one standardised column, their mean, and their spread. They are rounded, so
    that a change of units cannot tip a tie between two splits."""
    size = float(np.abs(y).max()) or 1.0
    centre, scale = map(float, moments(y / size))
    return ((y / size - centre) / scale).round(8)[:, None], centre * size, scale * size


def suits_log(y: Floats) -> bool:
    return bool(y.min() >= 0 and np.mean(standardised(y)[0] ** 3) > SKEWED)


def fit_on_log(fit: Callable[[Task], Fitted], y: Floats, task: Task) -> Fitted:
    """A member fitted to the log of `y`, with predictions on the scale of `task.y`."""
    _, centre, scale = standardised(y)
    shift = ZERO_SHIFT * centre * (y.min() == 0)
    positive = (y + shift) / scale
    logs, log_centre, log_scale = standardised(np.log(positive))
    fitted = fit(replace(task, y=logs))
    undo = partial(_exponential, log_centre, log_scale, float(logs.max()))
    # The exponential of a mean log falls short of the mean.
    factor = float(positive[task.scored].sum() / undo(fitted.held_out).sum())
    offset = (centre + shift) / scale
    predict = partial(_predict, fitted.predict, undo, factor, offset)
    return Fitted(factor * undo(fitted.held_out) - offset, predict)


def _exponential(centre: float, scale: float, highest: float, logs: Floats) -> Floats:
    """Held to a little over the highest training target, since an error in a log is multiplied."""
    return np.exp(centre + np.minimum(scale * logs, scale * highest + 0.2))


def _predict(
    logs: Callable[[Table], Floats],
    undo: Callable[[Floats], Floats],
    factor: float,
    offset: float,
    table: Table,
) -> Floats:
    return factor * undo(logs(table)) - offset
