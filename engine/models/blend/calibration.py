"""Class scores as probabilities."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.task import Fitted, Task
from engine.models.numerics import softmax
from engine.runtime.arrays import Floats

RIDGE = 0.02


def calibrated(task: Task, scores: Fitted) -> Fitted:
    """A least-squares fit to class indicators, as probabilities: a softmax with one temperature
    and an offset for each class, fitted to the held-out scores. A regression is left as it is."""
    if not task.classify:
        return scores
    shares = task.y.mean(axis=0)
    held_out, hot = scores.held_out - shares, task.y[task.scored]
    start = np.append(np.log(shares), 0.0)
    parameters = start.copy()
    for _ in range(15):  # Newton's method.
        p = softmax(parameters[-1] * held_out + parameters[:-1])
        spread = held_out - (p * held_out).sum(axis=1, keepdims=True)
        gradient = np.append((p - hot).sum(axis=0), ((p - hot) * held_out).sum())
        cross = (p * spread).sum(axis=0)
        curvature = np.block(
            [[np.diag(p.sum(axis=0)) - p.T @ p, cross[:, None]], [cross, (p * spread**2).sum()]]
        )
        gradient += RIDGE * (parameters - start)
        step = np.linalg.solve(curvature + RIDGE * np.eye(len(start)), gradient)
        parameters -= step / max(1, np.abs(step).max() / 3)
    # Held-out scores can fall with the truth by chance, which is no reason to reverse them.
    parameters = parameters if parameters[-1] > 0 else start
    slope, offsets = parameters[-1], parameters[:-1] - parameters[-1] * shares
    predict = partial(_probabilities, scores.predict, slope, offsets)
    return Fitted(softmax(slope * scores.held_out + offsets), predict)


def _probabilities(
    scores: Callable[[Table], Floats], slope: float, offsets: Floats, table: Table
) -> Floats:
    return softmax(slope * scores(table) + offsets)
