"""The logistic objective on one fit's rows: mean log loss + λ‖w‖², the intercept unpenalised.

Weights are (equations, 1 + terms), intercept first. K classes have K − 1 equations, which
`contrasts` turns into one score for each class.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.runtime.arrays import Floats, Index


@lru_cache(maxsize=128)
def contrasts(classes: int) -> Floats:
    """The (classes, equations) matrix that turns equations into class scores.

    Two classes have one log-odds. With more, the optimal scores add up to 0, so they lie in the
    span of the Helmert contrasts. Those are orthonormal, which leaves ‖w‖² unchanged.
    """
    if classes == 2:
        return np.array([[0.0], [1.0]])
    counts = np.arange(1, classes)
    helmert = np.triu(np.ones((classes, classes - 1))) - np.eye(classes, classes - 1, -1) * counts
    return np.asarray(helmert / np.sqrt(counts * (counts + 1)))


def class_scores(sums: Floats) -> Floats:
    """The (..., classes, rows) scores, from the equations' (..., equations, rows) values."""
    basis = contrasts(sums.shape[-2] + 1)
    # numpy is slow to multiply matrices whose shared side is 1.
    return basis * sums if len(basis) == 2 else basis @ sums


@dataclass(frozen=True, eq=False)
class LogLoss:
    """The mean log loss. `terms` is (1 + terms, rows), ones first; `labels` count from 0."""

    terms: Floats
    labels: Index
    classes: int

    @cached_property
    def _truth(self) -> Index:
        """Where each row's own class lies in a flattened (classes, rows)."""
        return self.labels * len(self.labels) + np.arange(len(self.labels))

    def initial_weights(self) -> Floats:
        """The weights that predict the class shares."""
        weights = np.zeros((self.classes - 1, len(self.terms)))
        logs = np.log(np.bincount(self.labels))
        weights[:, 0] = (logs - logs[0]) @ contrasts(self.classes)
        return weights

    def at(self, weights: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its gradient, and the (classes, rows) probabilities."""
        basis, rows = contrasts(self.classes), len(self.labels)
        scores = class_scores(weights @ self.terms)
        # The loss needs the softmax's shifted scores and its denominators, so it is spelt out.
        scores -= scores.max(axis=0)
        own = scores.take(self._truth).sum()
        probabilities = np.exp(scores, out=scores)
        totals = probabilities.sum(axis=0)
        probabilities /= totals
        residuals = probabilities.copy()
        residuals.ravel()[self._truth] -= 1
        gradient = (basis.T @ residuals) @ self.terms.T
        return float(np.log(totals).sum() - own) / rows, gradient / rows, probabilities
