"""A lean Gaussian process: a linear plus a Matérn 5/2 kernel, with a length scale per column.

The scales are tuned on a few hundred training rows by their marginal likelihood. The fit then
uses every row, through the kernel's features at some centres (exact if every row is one).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import policy
from engine.data.statistics import as_outputs
from engine.models.numerics import softmax
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

KNOTS = np.linspace(0, 1, 33)


@dataclass(frozen=True, eq=False)
class _MaternKernel:
    """The kernel's hyperparameters. Its variances are in units of the noise variance."""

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


def _tune(matern_x: Floats, linear_x: Floats, y: Floats) -> Job[_MaternKernel]:
    """Maximises the marginal likelihood by Rprop, which needs only the gradient's signs."""
    rows, width = matern_x.shape
    start = np.array([1.0, -np.log(width), *[-0.4 - np.log(width) / 2] * width])
    spreads = np.array([5.0, 5.0, *[policy.KERNEL_PRIOR_SPREAD] * width])
    logs, steps, last = start, np.full(len(start), 0.4), np.zeros(len(start))
    linear = linear_x @ linear_x.T
    for _ in range(policy.KERNEL_TUNING_STEPS):
        matern, slope = _MaternKernel(logs).matern(matern_x, matern_x)
        inverse = np.linalg.inv(matern + np.exp(logs[1]) * linear + np.eye(rows))
        dual = inverse @ y
        # Twice the likelihood's gradient in the kernel matrix, with the noise profiled out.
        by_kernel = rows / max(float((dual * y).sum()), 1e-300) * dual @ dual.T - inverse
        slope *= by_kernel
        apart = slope.sum(axis=1) @ np.square(matern_x) - (matern_x * (slope @ matern_x)).sum(
            axis=0
        )
        gradient = (
            np.array([np.vdot(by_kernel, matern), np.exp(logs[1]) * np.vdot(by_kernel, linear)]) / 2
        )
        gradient = np.append(gradient, -5 * np.exp(2 * logs[2:]) * apart)
        signs = np.sign(gradient - (logs - start) / spreads**2)
        steps = np.minimum(
            steps * np.select([signs * last > 0, signs * last < 0], [1.3, 0.5], 1), 1.5
        )
        last = np.where(signs * last < 0, 0, signs)
        logs = np.minimum(logs + last * steps, policy.KERNEL_LARGEST_LOG)
        yield BUSY
    return _MaternKernel(logs)


def _tails_compressed(x: Floats, query: Floats) -> tuple[Floats, Floats]:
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
    order, targets = np.arange(len(y)), as_outputs(y, classes)
    if classes:
        labels = y.astype(np.intp)
        order = _classes_in_turn(order, labels)
    mean = targets.mean(axis=0)
    scale = float(np.abs(targets - mean).max()) or 1.0
    targets = (targets - mean) / scale
    query = np.clip(query, 2 * x.min(axis=0) - 1, 2 * x.max(axis=0) + 1)
    matern_x, matern_x_query = _tails_compressed(x, query)
    few = order[: policy.KERNEL_TUNING_ROWS]
    kernel = yield from _tune(matern_x[few], x[few], targets[few] - targets[few].mean(axis=0))
    centres = matern_x[order[: policy.KERNEL_CENTRES]]
    among = kernel.matern(centres, centres)[0]
    among += 1e-10 * among[0, 0] * np.eye(len(centres))
    whiten = np.linalg.inv(np.linalg.cholesky(among)).T

    def chunks(matern_x: Floats, linear_x: Floats) -> Iterator[tuple[slice, Floats]]:
        """The rows' features, a chunk at a time to bound the memory."""
        for start in range(0, len(matern_x), policy.KERNEL_CHUNK_ROWS):
            run = slice(start, start + policy.KERNEL_CHUNK_ROWS)
            near = kernel.matern(matern_x[run], centres)[0] @ whiten
            line = np.exp(kernel.logs[1] / 2) * linear_x[run]
            yield run, np.hstack([near, line, np.ones((len(near), 1))])

    precision = np.eye(len(centres) + x.shape[1] + 1)
    moments = np.zeros((len(precision), targets.shape[1]))
    for run, features in chunks(matern_x, x):
        precision += features.T @ features
        moments += features.T @ targets[run]
        yield BUSY
    weights = np.linalg.solve(precision, moments)
    predicted = np.empty((len(query), targets.shape[1]))
    for run, features in chunks(matern_x_query, query):
        predicted[run] = features @ weights
        yield BUSY
    if not classes:
        return np.asarray(predicted[:, 0] * scale + mean)
    inverse, left_out = np.linalg.inv(precision), np.empty_like(targets)
    for run, features in chunks(matern_x, x):
        leverage = ((features @ inverse) * features).sum(axis=1, keepdims=True)
        own = features @ weights - leverage * targets[run]
        left_out[run] = own / np.maximum(1 - leverage, 1e-9)
        yield BUSY
    return _calibrated(left_out, labels, predicted)


def _classes_in_turn(order: Index, labels: Index) -> Index:
    """The rows with classes taking turns, so that the first few hundred hold the rare ones."""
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

    for _ in range(15):
        p = softmax(parameters[-1] * scores + parameters[:-1])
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
    return softmax(parameters[-1] * query + parameters[:-1])
