"""A lean Gaussian process: a linear plus a Matérn kernel, with a length scale per column.

The scales are tuned on a few hundred training rows by their marginal likelihood. The fit then
uses every row: exactly, or on many rows through Nyström features at some inducing points.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.models.blend.calibration import calibrated
from engine.models.blend.columns import Table
from engine.models.blend.ridge import Sums, inverse, linear_predictions, solve
from engine.models.blend.task import Fitted, Task
from engine.runtime.arrays import Floats, Index

TUNING_ROWS = 350
TUNING_STEPS = 16
EXACT_ROWS = 2000
CENTRES = 600  # The inducing points of the Nyström approximation.
LARGEST_LOG = 14.0  # Of a variance against the noise, which keeps the solve stable.
PRIOR_SPREAD = 1.0  # The prior's standard deviation for the log of a length scale.
LONG_TAILS = 5.0  # A column with more kurtosis is drawn towards its ranks.


def _inputs(tailed: Floats, table: Table) -> tuple[Floats, Index]:
    """The kernel's inputs, and the column of each. A category's levels share a length scale."""
    hot, owners = table.one_hot()
    warped = 3 * (table.ranks - 0.5) + np.arcsinh(table.numbers) / 3
    x = np.hstack([np.where(tailed, warped, table.numbers), hot])
    return x, np.append(np.arange(len(tailed)), owners + len(tailed))


def _distances(left: Floats, right: Floats) -> Floats:
    squared: Floats = left @ (-2 * right.T)
    squared += np.square(left).sum(axis=1)[:, None]
    squared += np.square(right).sum(axis=1)
    return np.sqrt(np.clip(squared, 0, 1e4, out=squared), out=squared)


def _matern(distances: Floats, log_variance: float) -> tuple[Floats, Floats]:
    """The kernel matrix, and minus twice its derivative in the squared distance."""
    decay = np.exp(log_variance - distances)
    return (1 + distances) * decay, decay


def _tune(x: Floats, owners: Index, y: Floats) -> Floats:
    """The log hyperparameters that maximise the marginal likelihood: the Matérn and the linear
    variance over the noise variance, then each column's inverse length scale. Rprop finds them
    from the gradient's signs alone."""
    rows, width = len(x), owners.max() + 1
    start = np.array([1.0, -np.log(width), *[-np.log(width) / 2] * width])
    spreads = np.array([5.0, 5.0, *[PRIOR_SPREAD] * width])
    logs, steps, last = start, np.full(len(start), 0.4), np.zeros(len(start))
    linear = x @ x.T
    for _ in range(TUNING_STEPS):
        scaled = x * np.exp(logs[2:])[owners]
        matern, slope = _matern(_distances(scaled, scaled), logs[0])
        precision = inverse(matern + np.exp(logs[1]) * linear + np.eye(rows))
        dual = precision @ y
        # Twice the likelihood's gradient in the kernel matrix, with the noise profiled out.
        d_kernel = rows / max(np.vdot(dual, y), 1e-100) * dual @ dual.T - precision
        slope *= d_kernel
        d_variances = [np.vdot(d_kernel, matern), np.exp(logs[1]) * np.vdot(d_kernel, linear)]
        d_scales = (scaled * (slope @ scaled)).sum(axis=0) - slope.sum(axis=1) @ np.square(scaled)
        gradient = np.append(np.divide(d_variances, 2), np.bincount(owners, d_scales))
        signs = np.sign(gradient - (logs - start) / spreads**2)
        agree = signs * last
        steps = np.minimum(steps * np.select([agree > 0, agree < 0], [1.3, 0.5], 1), 1.5)
        last = np.where(agree < 0, 0, signs)
        logs = np.minimum(logs + last * steps, LARGEST_LOG)
    return logs


@dataclass(frozen=True, eq=False)
class _Kernel:
    tailed: Floats
    logs: Floats
    centres: Floats

    def features(self, table: Table) -> Floats:
        """The Matérn kernel at each centre, then the linear kernel's features and a constant."""
        x, owners = _inputs(self.tailed, table)
        scales = np.exp(self.logs[2:])[owners]
        matern = _matern(_distances(x * scales, self.centres * scales), self.logs[0])[0]
        return np.hstack([matern, np.exp(self.logs[1] / 2) * x, np.full((len(x), 1), 10.0)])


def _tuning_rows(task: Task, tailed: Floats) -> Index:
    """Rows in which the classes take turns, so that rare ones are among them. Copies are left out,
    since they would pass for an absence of noise."""
    turn = (task.y.cumsum(axis=0) * task.y).sum(axis=1) if task.classify else np.zeros(len(task.y))
    rows = np.argsort(turn, kind="stable")[: 3 * TUNING_ROWS]
    whole = np.hstack([_inputs(tailed, task.table[rows])[0], task.y[rows]])
    distinct = {each.tobytes(): row for each, row in zip(whole, rows, strict=True)}
    return np.array(list(distinct.values())[:TUNING_ROWS])


def fit_gaussian_process(task: Task) -> Fitted:
    table = task.table
    tailed = np.square(np.square(table.numbers)).mean(axis=0) > LONG_TAILS
    few = _tuning_rows(task, tailed)
    logs = _tune(*_inputs(tailed, table[few]), task.y[few] - task.y[few].mean(axis=0))
    centres = table if len(table) <= EXACT_ROWS else table[:CENTRES]
    kernel = _Kernel(tailed, logs, _inputs(tailed, centres)[0])
    matern, linear = np.hsplit(kernel.features(centres), [len(centres)])
    if centres is table:
        held_out, weights = _exact(task, matern, linear)
    else:
        penalty = np.eye(len(centres) + linear.shape[1])
        jitter = 1e-12 * len(table) * matern[0, 0] ** 2 + 1e-8
        penalty[: len(centres), : len(centres)] = matern + jitter * np.eye(len(centres))
        held_out, weights = Sums.of(task, kernel.features).fit(penalty)
    return calibrated(task, Fitted(held_out, partial(linear_predictions, kernel.features, weights)))


def _exact(task: Task, matern: Floats, linear: Floats) -> tuple[Floats, Floats]:
    """The held-out predictions, and the features' weights. With P the inverse of the kernel matrix
    plus noise, the residuals of a held-out fold f are (P_ff)⁻¹ (P y)_f."""
    precision = inverse(matern + linear @ linear.T + np.eye(len(matern)))
    dual, held_out = precision @ task.y, task.y.copy()
    for fold in range(task.held):
        rows = np.flatnonzero(task.folds == fold)
        held_out[rows] -= solve(precision[np.ix_(rows, rows)], dual[rows])
    return held_out[task.scored], np.vstack([dual, linear.T @ dual])
