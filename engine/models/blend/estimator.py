"""The blend as an estimator in scikit-learn's manner. The exported script uses it too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.models.blend.columns import Columns
from engine.models.blend.members import fit_members
from engine.models.blend.robust import winsorised
from engine.models.blend.target import standardised
from engine.models.blend.task import Task, deal_folds
from engine.models.blend.weights import blend_weights
from engine.models.numerics import slices
from engine.runtime.arrays import Floats

# On a row unlike any training row, smooth members can be far off where trees only level off. So
# each stays within a leash of the anchor, longer by as much as its held-out error is lower.
ANCHOR = "boosting"
LEASH = 1.2  # In standard deviations of the target.
MOST_ROWS = 150_000
MOST_CELLS = 10_000_000  # Rows times columns and classes.
CHUNK_ROWS = 10_000


class Blend:
    """A weighted mean of unlike models, with weights from their held-out predictions.

    In `x`, NaN is a missing cell, and the columns at `categories` hold level codes from 0. With
    `log`, every member learns the target's logarithm; with `absolute`, they aim at the median. A
    target with no negative value gets no negative prediction.
    """

    def __init__(
        self,
        categories: Sequence[int] = (),
        classify: bool = False,
        seed: int = 0,
        log: bool = False,
        absolute: bool = False,
    ) -> None:
        self.categories, self.classify, self.seed = categories, classify, seed
        self.log, self.absolute = log, absolute

    def fit(self, x: ArrayLike, y: ArrayLike, units: ArrayLike | None = None) -> Self:
        """Rows that share a label in `units` are never parted by an inner fold."""
        random, x = np.random.default_rng(self.seed), np.asarray(x, dtype=float)
        width = x.shape[1] + (len(np.unique(y)) if self.classify else 0)
        rows = random.permutation(len(x))[: min(MOST_ROWS, MOST_CELLS // max(width, 1))]
        x, target = x[rows], np.asarray(y, dtype=None if self.classify else float)[rows]
        if self.classify:
            self.classes_, strata = np.unique(target, return_inverse=True)
            outputs, self._centre, self._scale = np.eye(len(self.classes_))[strata], 0.0, 1.0
        else:
            (outputs, self._centre, self._scale), strata = standardised(target), 0 * rows
            self._least = 0.0 if target.min() >= 0 else -np.inf
        self._columns = Columns(x, outputs, self.categories)
        folds = deal_folds(rows if units is None else np.asarray(units)[rows], strata, random)
        task = Task(self._columns.table(x), outputs, *folds, self.seed)
        # The script then does the same arithmetic as a worker, whatever the number of cores.
        with _one_thread():
            if self.absolute and task.is_learnable:
                target = winsorised(task) * self._scale + self._centre
                target = np.maximum(target, self._least)
                outputs, self._centre, self._scale = standardised(target)
                task = replace(task, y=outputs)
            self._members = fit_members(task, target, self.log)
        held_out = np.array([fitted.held_out for _, fitted in self._members])
        self._weights = blend_weights(held_out, outputs[task.scored])
        self._names = np.array([name for name, _ in self._members])
        self.weights_ = {
            name: float(self._weights[self._names == name].sum()) for name, _ in self._members
        }
        # No class is ever ruled out: each probability is shrunk by one row of the class shares.
        self._floor = outputs.mean(axis=0) / len(outputs)
        self._anchor = int(np.argmax(self._names == ANCHOR))
        errors = np.square(held_out - outputs[task.scored]).mean(axis=(1, 2)) + 1e-12
        self._leash = LEASH * np.maximum(errors[self._anchor] / errors, 1)[:, None, None]
        return self

    def member_predictions(self, x: ArrayLike) -> Floats:
        """(members, rows), or (members, rows, classes), in the order of `weights_`."""
        x = np.asarray(x, dtype=float)
        # A member's variants, such as on the target and on its log, count as one.
        shares = np.array(
            [(self._names == name) * (self._weights + 1e-15) for name in self.weights_]
        )
        shares /= shares.sum(axis=1, keepdims=True)
        predicted = np.empty((len(shares), len(x), len(self._floor)))
        with _one_thread():
            for run in slices(len(x), CHUNK_ROWS):
                predicted[:, run] = np.tensordot(shares, self._variant_predictions(x[run]), 1)
        if self.classify:
            return predicted
        return np.maximum(predicted[..., 0] * self._scale + self._centre, self._least)

    def _variant_predictions(self, x: Floats) -> Floats:
        table = self._columns.table(x)
        each = np.array([fitted.predict(table) for _, fitted in self._members])
        if self.classify:
            each += self._floor
            return np.asarray(each / each.sum(axis=2, keepdims=True))
        anchor = each[self._anchor]
        return np.asarray(np.clip(each, anchor - self._leash, anchor + self._leash))

    def combine(self, members: Floats) -> Floats:
        """The blend's values or probabilities, from its `member_predictions`."""
        return np.tensordot(list(self.weights_.values()), members, 1)

    def predict_proba(self, x: ArrayLike) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        if not self.classify:
            raise ValueError("Only a Blend(classify=True) gives probabilities.")
        return self.combine(self.member_predictions(x))

    def predict(self, x: ArrayLike) -> NDArray[Any]:
        """Each row's value, or its likeliest class."""
        predicted = self.combine(self.member_predictions(x))
        return self.classes_[predicted.argmax(axis=1)] if self.classify else predicted


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  Only the pools of loaded libraries are found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _one_thread() -> Any:
    return _thread_pools().limit(limits=1)
