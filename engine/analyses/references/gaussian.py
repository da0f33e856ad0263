"""A lean Gaussian process: a linear plus a Matérn 5/2 kernel, with a length scale per column.

The scales are tuned on a few hundred training rows by their marginal likelihood. The fit then
uses every row, through the kernel's features at some centres (exact if every row is one).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

TUNING_ROWS = 300
TUNING_STEPS = 20
CENTRES = 500
CHUNK_ROWS = 500
LARGEST_LOG = 16.0  # Of a kernel's variance against the noise, which keeps the solve sound.
PRIOR_SPREAD = 1.5  # Of the length scales' logarithms.
KNOTS = np.linspace(0, 1, 33)


@dataclass(frozen=True, eq=False)
class _MaternKernel:
    """In units of the noise variance."""

    logs: Floats  # The Matérn's variance, the linear variance, then each inverse length scale.

    def matern(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """The kernel, and minus twice its slope against the squared distance."""
        scales = 5**0.5 * np.exp(self.logs[2:])
        left, right = left * scales, right * scales
        squared = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1)
        squared -= 2 * left @ right.T
        distance = np.sqrt(np.maximum(squared, 0, out=squared))
        decay = np.exp(self.logs[0] - np.minimum(distance, 100))
        slope = (1 + distance) * decay
        return slope + squared * decay / 3, slope / 3


def _tune(curved: Floats, straight: Floats, y: Floats) -> Job[_MaternKernel]:
    """Climbs by the gradient's signs (Rprop), which needs no scale and few steps."""
    rows, width = curved.shape
    start = np.array([1.0, -np.log(width), *[-0.4 - np.log(width) / 2] * width])
    spreads = np.array([5.0, 5.0, *[PRIOR_SPREAD] * width])
    logs, steps, last = start, np.full(len(start), 0.4), np.zeros(len(start))
    linear = straight @ straight.T
    for _ in range(TUNING_STEPS):
        matern, slope = _MaternKernel(logs).matern(curved, curved)
        inverse = np.linalg.inv(matern + np.exp(logs[1]) * linear + np.eye(rows))
        dual = inverse @ y
        # The noise variance is at its best value, so only the kernel's shape is left.
        pull = rows / max(float((dual * y).sum()), 1e-300) * dual @ dual.T - inverse
        slope *= pull
        apart = slope.sum(axis=1) @ np.square(curved) - (curved * (slope @ curved)).sum(axis=0)
        gradient = np.array([np.vdot(pull, matern), np.exp(logs[1]) * np.vdot(pull, linear)]) / 2
        gradient = np.append(gradient, -5 * np.exp(2 * logs[2:]) * apart)
        signs = np.sign(gradient - (logs - start) / spreads**2)
        steps = np.minimum(
            steps * np.select([signs * last > 0, signs * last < 0], [1.3, 0.5], 1), 1.5
        )
        last = np.where(signs * last < 0, 0, signs)
        logs = np.minimum(logs + last * steps, LARGEST_LOG)
        yield BUSY
    return _MaternKernel(logs)


def _evened(x: Floats, query: Floats) -> tuple[Floats, Floats]:
    """Long-tailed columns are drawn towards their ranks, so that one length scale suits them."""
    both = np.vstack([x, query])
    for at in np.flatnonzero(np.square(np.square(x)).mean(axis=0) > 5):
        knots, first = np.unique(np.quantile(x[:, at], KNOTS), return_index=True)
        ranks = np.interp(both[:, at], knots, KNOTS[first])
        both[:, at] = 3 * (ranks - 0.5) + np.arcsinh(both[:, at]) / 3
    return both[: len(x)], both[len(x) :]


def smooth_predictions(x: Floats, y: Floats, classes: int, query: Floats) -> Job[Floats]:
    """From standardised columns, with rows in random order. For classes, `y` holds positions and
    the answer probabilities."""
    order = np.arange(len(y))
    targets = y[:, None]
    if classes:
        labels = y.astype(np.intp)
        targets, order = np.eye(classes)[labels], _classes_in_turn(order, labels)
    mean = targets.mean(axis=0)
    scale = float(np.abs(targets - mean).max()) or 1.0
    targets = (targets - mean) / scale
    query = np.clip(query, 2 * x.min(axis=0) - 1, 2 * x.max(axis=0) + 1)
    curved, curved_query = _evened(x, query)
    few = order[:TUNING_ROWS]
    kernel = yield from _tune(curved[few], x[few], targets[few] - targets[few].mean(axis=0))
    centres = curved[order[:CENTRES]]
    among = kernel.matern(centres, centres)[0]
    among += 1e-10 * among[0, 0] * np.eye(len(centres))
    whiten = np.linalg.inv(np.linalg.cholesky(among)).T

    def chunks(curved: Floats, straight: Floats) -> Iterator[tuple[slice, Floats]]:
        """The rows' features, which never exist whole."""
        for start in range(0, len(curved), CHUNK_ROWS):
            run = slice(start, start + CHUNK_ROWS)
            near = kernel.matern(curved[run], centres)[0] @ whiten
            line = np.exp(kernel.logs[1] / 2) * straight[run]
            yield run, np.hstack([near, line, np.ones((len(near), 1))])

    precision = np.eye(len(centres) + x.shape[1] + 1)
    moments = np.zeros((len(precision), targets.shape[1]))
    for run, features in chunks(curved, x):
        precision += features.T @ features
        moments += features.T @ targets[run]
        yield BUSY
    weights = np.linalg.solve(precision, moments)
    predicted = np.empty((len(query), targets.shape[1]))
    for run, features in chunks(curved_query, query):
        predicted[run] = features @ weights
        yield BUSY
    if not classes:
        return np.asarray(predicted[:, 0] * scale + mean)
    inverse, left_out = np.linalg.inv(precision), np.empty_like(targets)
    for run, features in chunks(curved, x):
        leverage = ((features @ inverse) * features).sum(axis=1, keepdims=True)
        own = features @ weights - leverage * targets[run]
        left_out[run] = own / np.maximum(1 - leverage, 1e-9)
        yield BUSY
    return _calibrated(left_out, labels, predicted)


def _classes_in_turn(order: Index, labels: Index) -> Index:
    """So that the first few hundred rows hold enough of a rare class."""
    turn = np.empty(len(order), dtype=np.intp)
    for label in np.unique(labels):
        members = labels[order] == label
        turn[members] = np.arange(members.sum())
    return order[np.argsort(turn, kind="stable")]


def _calibrated(scores: Floats, labels: Index, query: Floats) -> Floats:
    """Least-squares scores as probabilities: a softmax with one temperature and an offset for each
    class, fitted to the training rows' leave-one-out scores by Newton's method."""
    classes = scores.shape[1]
    hot, scores = np.eye(classes)[labels], np.clip(scores, -2, 2)
    parameters = np.append(np.log(hot.mean(axis=0) + 1e-6), 0.0)
    start = parameters.copy()

    def softmax(values: Floats) -> Floats:
        logits = parameters[-1] * values + parameters[:-1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    for _ in range(15):
        p = softmax(scores)
        spread = scores - (p * scores).sum(axis=1, keepdims=True)
        gradient = np.append((p - hot).sum(axis=0), ((p - hot) * scores).sum())
        cross = (p * spread).sum(axis=0)
        curvature = np.block(
            [[np.diag(p.sum(axis=0)) - p.T @ p, cross[:, None]], [cross, (p * spread**2).sum()]]
        )
        step = np.linalg.solve(
            curvature + 0.02 * np.eye(classes + 1), gradient + 0.02 * (parameters - start)
        )
        parameters -= step / max(1, np.abs(step).max() / 3)
    return softmax(query)
