"""Ridge regression on many features, with every inner fold's fit from shared Gram matrices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.task import Task
from engine.models.numerics import slices
from engine.runtime.arrays import Floats

Features = Callable[[Table], Floats]

CHUNK_ROWS = 1000


def inverse(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix, in a third of the general method's time."""
    from scipy.linalg import cholesky, lapack

    lower, _ = lapack.dpotri(cholesky(matrix, lower=True, check_finite=False), lower=True)
    whole: Floats = lower + lower.T
    np.fill_diagonal(whole, lower.diagonal())
    return whole


def solve(matrix: Floats, right: Floats) -> Floats:
    """The solution of a positive definite system."""
    from scipy.linalg import cho_factor, cho_solve

    return np.asarray(cho_solve(cho_factor(matrix, check_finite=False), right, check_finite=False))


def linear_predictions(features: Features, weights: Floats, table: Table) -> Floats:
    return np.vstack([features(table[run]) @ weights for run in slices(len(table), CHUNK_ROWS)])


@dataclass(frozen=True, eq=False)
class Sums:
    """XᵀX and Xᵀy of each held-out fold and, last, of the rows that are never held out."""

    task: Task
    features: Features
    grams: Floats
    moments: Floats

    @classmethod
    def of(cls, task: Task, features: Features) -> Sums:
        width = features(task.table[:1]).shape[1]
        grams = np.zeros((task.held + 1, width, width))
        moments = np.zeros((task.held + 1, width, task.y.shape[1]))
        for fold in range(task.held + 1):
            rows = np.flatnonzero(np.minimum(task.folds, task.held) == fold)
            for run in slices(len(rows), CHUNK_ROWS):
                x = features(task.table[rows[run]])
                grams[fold] += x.T @ x
                moments[fold] += x.T @ task.y[rows[run]]
        return cls(task, features, grams, moments)

    def fit(self, penalty: Floats) -> tuple[Floats, Floats]:
        """The held-out predictions, and the w that minimises ‖y − Xw‖² + wᵀ · penalty · w."""
        task, held_out = self.task, np.empty_like(self.task.y)
        gram, moment = self.grams.sum(axis=0) + penalty, self.moments.sum(axis=0)
        for fold in range(task.held):
            weights = solve(gram - self.grams[fold], moment - self.moments[fold])
            rows = np.flatnonzero(task.folds == fold)
            held_out[rows] = linear_predictions(self.features, weights, task.table[rows])
        return held_out[task.scored], solve(gram, moment)
