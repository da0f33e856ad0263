"""Gradient descent on the logistic objective, and the same descent as source for a script."""

from collections.abc import Sequence

import numpy as np

from engine.models.family import Script
from engine.models.polynomial.logistic_loss import Loss, class_scores, contrasts, softmax
from engine.runtime.arrays import Floats
from engine.study.schema import Fitting


def learning_rate(loss: Loss, penalty: float, fitting: Fitting) -> float:
    """By default one over the most that the objective can curve, so no full step overshoots."""
    if fitting.learning_rate:
        return fitting.learning_rate
    steepest = np.linalg.eigvalsh(loss.terms @ loss.terms.T)[-1] / len(loss.labels)
    return float(1 / (steepest / (4 if loss.classes == 2 else 2) + 2 * penalty))


def descend(
    loss: Loss, penalty: float, fitting: Fitting, seed: int, epochs: Sequence[int]
) -> Floats:
    """(epochs, equations, 1 + terms): the weights after each of these rising numbers of passes,
    from those that predict the class shares."""
    rate, rows = learning_rate(loss, penalty, fitting), len(loss.labels)
    size = min(fitting.batch_size or rows, rows)
    basis = contrasts(loss.classes)
    truth = np.eye(loss.classes)[:, loss.labels]
    weights, random, kept = loss.guess(), np.random.default_rng(seed), []
    shrink = np.append(1, np.full(len(loss.terms) - 1, 1 - 2 * rate * penalty))
    with np.errstate(over="ignore", invalid="ignore"):
        for count in np.diff(epochs, prepend=0):
            for _ in range(count):
                order = random.permutation(rows) if size < rows else None
                for start in range(0, rows, size):
                    batch = slice(None) if order is None else order[start : start + size]
                    terms = loss.terms[:, batch]
                    misses = softmax(class_scores(weights @ terms)) - truth[:, batch]
                    gradient = (basis.T @ misses) @ terms.T
                    weights = weights * shrink - rate / terms.shape[1] * gradient
            kept.append(weights)
    return np.array(kept)


def descent_source(penalty: float, fitting: Fitting, seed: int) -> Script:
    """Defines `Descent`, an estimator that does what `descend` does up to `Fitting.stop_at`."""
    rate = "1 / (np.linalg.norm(x, 2) ** 2 / len(x) / (4 if binary else 2) + 2 * penalty)"
    batches = "[slice(None)]"
    if size := fitting.batch_size:
        batches = f"np.split(random.permutation(len(x)), range({size}, len(x), {size}))"
    shuffler = f"\n        random = np.random.default_rng({seed})" if size else ""
    code = f'''class Descent(ClassifierMixin, BaseEstimator):
    """Logistic regression by gradient descent, stopped early."""

    def fit(self, x, y):
        penalty = {penalty!r}
        self.classes_, labels = np.unique(y, return_inverse=True)
        truth, binary = np.eye(len(self.classes_))[labels], len(self.classes_) == 2
        x = np.column_stack([np.ones(len(x)), x])
        rate = {fitting.learning_rate or rate}
        self.weights_ = np.zeros((x.shape[1], truth.shape[1]))
        self.weights_[0] = np.log(truth.mean(axis=0)){shuffler}
        for _ in range({fitting.stop_at}):
            for batch in {batches}:
                misses = softmax(x[batch] @ self.weights_, axis=1) - truth[batch]
                gradient = x[batch].T @ misses / len(misses)
                gradient[1:] += 2 * penalty * self.weights_[1:]
                if binary:  # Two classes have one equation.
                    gradient[:, 0] = 0
                self.weights_ -= rate * gradient
        return self

    def predict_proba(self, x):
        return softmax(x @ self.weights_[1:] + self.weights_[0], axis=1)

    def predict(self, x):
        return self.classes_[self.predict_proba(x).argmax(axis=1)]
'''
    imports = (
        "import numpy as np",
        "from scipy.special import softmax",
        "from sklearn.base import BaseEstimator, ClassifierMixin",
    )
    return Script(imports, code)
