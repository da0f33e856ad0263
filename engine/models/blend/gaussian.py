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
from engine.runtime.arrays import Floats, Index, Mask

TUNING_ROWS = 320
TUNING_STEPS = 20
EXACT_ROWS = 2000
CENTRES = 800  # The inducing points of the Nyström approximation.
LARGEST_LOG = 14.0  # Of a variance against the noise, which keeps the solve stable.
MIXTURES = 2
MIXED_INPUTS = 16  # With more inputs, the tuning rows cannot settle the mixtures.
MIXTURE_SPREAD = 0.17  # The prior's standard deviation for a column's part in a mixture.
SCALE_SPREAD = 0.7  # The prior's standard deviation for the log of a length scale.
LONG_TAILS = 5.0  # A column with more kurtosis is drawn towards its ranks.


def _inputs(tailed: Mask, table: Table) -> tuple[Floats, Index]:
    """The kernel's inputs, and the column of each. A category's levels share a length scale."""
    hot, owners = table.one_hot()
    warped = 3 * (table.ranks - 0.5) + np.arcsinh(table.numbers) / 3
    x = np.hstack([np.where(tailed, warped, table.numbers), hot])
    return x, np.append(np.arange(len(tailed)), owners + len(tailed))


def _matern(left: Floats, right: Floats, log_variance: float) -> tuple[Floats, Floats]:
    """The Matérn 3/2 kernel matrix, and minus twice its derivative in the squared distance."""
    distances = left @ (-2 * right.T)
    distances += np.square(left).sum(axis=1)[:, None]
    distances += np.square(right).sum(axis=1)
    np.sqrt(np.clip(distances, 0, 1e4, out=distances), out=distances)
    decay = log_variance - distances
    distances += 1
    distances *= np.exp(decay, out=decay)
    return distances, decay


def _mapped(x: Floats, owners: Index, parameters: Floats) -> Floats:
    """The rows where the Matérn kernel measures distance: each column over its length scale, and
    then some mixtures of columns, along which the target may bend more than along any one."""
    scales, mixtures = np.split(parameters[2:], [owners.max() + 1])
    return np.hstack([x * np.exp(scales)[owners], x @ mixtures.reshape(len(owners), -1)])


def _tune(x: Floats, owners: Index, y: Floats, seed: int) -> Floats:
    """The parameters that maximise the marginal likelihood times a normal prior: the logs of the
    Matérn and the linear variance over the noise variance, the log of each column's inverse length
    scale, and the mixtures. Rprop finds them from the gradient's signs alone."""
    (rows, inputs), width = x.shape, owners.max() + 1
    mixed = inputs * min(MIXTURES, width - 1) * (inputs <= MIXED_INPUTS)
    counts = np.array([1, 1, width, mixed])
    prior = np.repeat([1, -np.log(width), -np.log(width) / 2, 0], counts)
    spreads = np.repeat([5, 5, SCALE_SPREAD, MIXTURE_SPREAD], counts)
    steps, last = np.repeat([0.4, 0.4, 0.4, 0.05], counts), np.zeros(len(prior))
    # Mixtures of zero would have no gradient.
    parameters = np.append(prior[: width + 2], np.random.default_rng(seed).normal(0, 0.1, mixed))
    gram = x @ x.T
    for _ in range(TUNING_STEPS):
        mapped, linear = _mapped(x, owners, parameters), np.exp(parameters[1]) * gram
        matern, slope = _matern(mapped, mapped, parameters[0])
        precision = inverse(matern + linear + np.eye(rows))
        dual = precision @ y
        # Twice the likelihood's gradient in the kernel matrix, with the noise profiled out.
        d_kernel = rows / max(np.vdot(dual, y), 1e-100) * dual @ dual.T - precision
        slope *= d_kernel
        d_mapped = slope @ mapped - slope.sum(axis=1, keepdims=True) * mapped
        gradient = np.r_[
            np.vdot(d_kernel, matern) / 2,
            np.vdot(d_kernel, linear) / 2,
            np.bincount(owners, (mapped * d_mapped).sum(axis=0)[:inputs]),
            (x.T @ d_mapped[:, inputs:]).ravel(),
        ]
        # The rounding keeps a gradient of zero from taking its sign from rounding errors.
        signs = np.sign((gradient - (parameters - prior) / spreads**2).round(6))
        agree = signs * last
        steps = np.minimum(steps * np.select([agree > 0, agree < 0], [1.3, 0.5], 1), 1.5)
        last = np.where(agree < 0, 0, signs)
        parameters = np.minimum(parameters + last * steps, LARGEST_LOG)
    return parameters


@dataclass(frozen=True, eq=False)
class _Kernel:
    tailed: Mask
    parameters: Floats
    centres: Floats  # Already mapped.

    def features(self, table: Table) -> Floats:
        """The Matérn kernel at each centre, then the linear kernel's features and a constant."""
        x, owners = _inputs(self.tailed, table)
        matern, _ = _matern(_mapped(x, owners, self.parameters), self.centres, self.parameters[0])
        return np.hstack([matern, np.exp(self.parameters[1] / 2) * x, np.full((len(x), 1), 10.0)])


def _tuning_rows(task: Task, tailed: Mask) -> Index:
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
    y = task.y[few] - task.y[few].mean(axis=0)
    parameters = _tune(*_inputs(tailed, table[few]), y, task.seed)
    centres = table if len(table) <= EXACT_ROWS else table[:CENTRES]
    kernel = _Kernel(tailed, parameters, _mapped(*_inputs(tailed, centres), parameters))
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
