"""A lean Gaussian process: a linear plus a Matérn 5/2 kernel, with a length scale per column.

The scales are tuned on a few hundred training rows by their marginal likelihood. The fit then
uses every row, through Nyström features at some inducing points (exact if every row is one).
"""

from collections.abc import Iterator

import numpy as np

from engine import policy
from engine.data.statistics import as_outputs
from engine.models.numerics import slices, softmax
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

KNOTS = np.linspace(0, 1, 33)


def _matern(logs: Floats, left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The kernel matrix, and minus twice its derivative in the squared distance. `logs` holds the
    log hyperparameters: the Matérn and linear variances over the noise variance, then each column's
    inverse length scale."""
    scales = 5**0.5 * np.exp(logs[2:])
    left, right = left * scales, right * scales
    squared = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1)
    squared -= 2 * left @ right.T
    distance = np.sqrt(np.maximum(squared, 0, out=squared))
    decay = np.exp(logs[0] - np.minimum(distance, 100))
    slope = (1 + distance) * decay
    return slope + squared * decay / 3, slope / 3


def _tune(warped: Floats, x: Floats, y: Floats) -> Job[Floats]:
    """The log hyperparameters that maximise the marginal likelihood, by Rprop, which needs only
    the gradient's signs. The Matérn kernel reads `warped`, and the linear one `x`."""
    rows, width = warped.shape
    start = np.array([1.0, -np.log(width), *[-0.4 - np.log(width) / 2] * width])
    spreads = np.array([5.0, 5.0, *[policy.KERNEL_PRIOR_SPREAD] * width])
    logs, steps, last = start, np.full(len(start), 0.4), np.zeros(len(start))
    linear = x @ x.T
    for _ in range(policy.KERNEL_TUNING_STEPS):
        matern, slope = _matern(logs, warped, warped)
        inverse = np.linalg.inv(matern + np.exp(logs[1]) * linear + np.eye(rows))
        dual = inverse @ y
        # Twice the likelihood's gradient in the kernel matrix, with the noise profiled out.
        d_kernel = rows / max(float((dual * y).sum()), 1e-300) * dual @ dual.T - inverse
        slope *= d_kernel
        d_variances = [np.vdot(d_kernel, matern), np.exp(logs[1]) * np.vdot(d_kernel, linear)]
        d_scales = slope.sum(axis=1) @ np.square(warped) - (warped * (slope @ warped)).sum(axis=0)
        gradient = np.append(np.divide(d_variances, 2), -5 * np.exp(2 * logs[2:]) * d_scales)
        signs = np.sign(gradient - (logs - start) / spreads**2)
        agree = signs * last
        steps = np.minimum(steps * np.select([agree > 0, agree < 0], [1.3, 0.5], 1), 1.5)
        last = np.where(agree < 0, 0, signs)
        logs = np.minimum(logs + last * steps, policy.KERNEL_LARGEST_LOG)
        yield BUSY
    return logs


def _warp_tails(x: Floats, query: Floats) -> tuple[Floats, Floats]:
    """Long-tailed columns are drawn towards their ranks, so that one length scale suits them."""
    both = np.vstack([x, query])
    for at in np.flatnonzero(np.square(np.square(x)).mean(axis=0) > 5):
        knots, first = np.unique(np.quantile(x[:, at], KNOTS), return_index=True)
        ranks = np.interp(both[:, at], knots, KNOTS[first])
        both[:, at] = 3 * (ranks - 0.5) + np.arcsinh(both[:, at]) / 3
    return both[: len(x)], both[len(x) :]


def gaussian_process_predictions(x: Floats, y: Floats, classes: int, query: Floats) -> Job[Floats]:
    """Predictions for `query`, as probabilities if `y` holds class indices. The columns must be
    standardised, and the rows in random order."""
    order = _interleave_classes(y) if classes else np.arange(len(y))
    targets = as_outputs(y, classes)
    mean = targets.mean(axis=0)
    scale = float(np.abs(targets - mean).max()) or 1.0
    targets = (targets - mean) / scale
    query = np.clip(query, 2 * x.min(axis=0) - 1, 2 * x.max(axis=0) + 1)
    warped, warped_query = _warp_tails(x, query)
    few = order[: policy.KERNEL_TUNING_ROWS]
    logs = yield from _tune(warped[few], x[few], targets[few] - targets[few].mean(axis=0))
    centres = warped[order[: policy.KERNEL_CENTRES]]
    gram = _matern(logs, centres, centres)[0]
    gram += 1e-10 * gram[0, 0] * np.eye(len(centres))
    whiten = np.linalg.inv(np.linalg.cholesky(gram)).T

    def chunks(warped: Floats, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """The rows' features, a chunk at a time to bound the memory."""
        for run in slices(len(x), policy.KERNEL_CHUNK_ROWS):
            nonlinear = _matern(logs, warped[run], centres)[0] @ whiten
            linear = np.exp(logs[1] / 2) * x[run]
            yield run, np.hstack([nonlinear, linear, np.ones((len(nonlinear), 1))])

    precision = np.eye(len(centres) + x.shape[1] + 1)
    moments = np.zeros((len(precision), targets.shape[1]))
    for run, features in chunks(warped, x):
        precision += features.T @ features
        moments += features.T @ targets[run]
        yield BUSY
    weights = np.linalg.solve(precision, moments)
    predicted = np.empty((len(query), targets.shape[1]))
    for run, features in chunks(warped_query, query):
        predicted[run] = features @ weights
        yield BUSY
    if not classes:
        return np.asarray(predicted[:, 0] * scale + mean)
    inverse, left_out = np.linalg.inv(precision), np.empty_like(targets)
    for run, features in chunks(warped, x):
        leverage = ((features @ inverse) * features).sum(axis=1, keepdims=True)
        own = features @ weights - leverage * targets[run]
        left_out[run] = own / np.maximum(1 - leverage, 1e-9)
        yield BUSY
    return _calibrated(left_out, as_outputs(y, classes), predicted)


def _interleave_classes(y: Floats) -> Index:
    """A row order in which classes take turns, so that the first few hundred hold the rare ones."""
    turn = np.empty(len(y), dtype=np.intp)
    for label in np.unique(y):
        turn[y == label] = np.arange(np.count_nonzero(y == label))
    return np.argsort(turn, kind="stable")


def _calibrated(scores: Floats, hot: Floats, query: Floats) -> Floats:
    """Least-squares scores as probabilities: a softmax with one temperature and an offset for each
    class, fitted by Newton's method to leave-one-out scores and their one-hot labels."""
    classes, scores = scores.shape[1], np.clip(scores, -2, 2)
    parameters = np.append(np.log(hot.mean(axis=0) + 1e-6), 0.0)
    start, ridge = parameters.copy(), 0.02
    for _ in range(15):
        p = softmax(parameters[-1] * scores + parameters[:-1])
        spread = scores - (p * scores).sum(axis=1, keepdims=True)
        gradient = np.append((p - hot).sum(axis=0), ((p - hot) * scores).sum())
        cross = (p * spread).sum(axis=0)
        curvature = np.block(
            [[np.diag(p.sum(axis=0)) - p.T @ p, cross[:, None]], [cross, (p * spread**2).sum()]]
        )
        gradient += ridge * (parameters - start)
        step = np.linalg.solve(curvature + ridge * np.eye(classes + 1), gradient)
        parameters -= step / max(1, np.abs(step).max() / 3)
    return softmax(parameters[-1] * query + parameters[:-1])
