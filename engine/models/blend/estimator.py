"""The blend as an estimator in scikit-learn's manner. The exported script uses it too."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.models.blend.boosting import fit_boosting
from engine.models.blend.columns import Columns, Table
from engine.models.blend.gaussian import fit_gaussian_process
from engine.models.blend.splines import fit_splines
from engine.models.blend.target import fit_on_log, standardised, suits_log
from engine.models.blend.task import Fitted, Task, deal_folds
from engine.models.blend.trees import fit_trees
from engine.models.blend.weights import blend_weights
from engine.models.numerics import slices
from engine.runtime.arrays import Floats

MEMBERS: dict[str, Callable[[Task], Fitted]] = {
    "splines": fit_splines,
    "gaussian_process": fit_gaussian_process,
    "trees": fit_trees,
    "boosting": fit_boosting,
}
LOG_MEMBERS = ("splines", "gaussian_process", "trees", "boosting")
MOST_ROWS = 150_000
MOST_CELLS = 10_000_000  # Rows times columns and classes.
CHUNK_ROWS = 10_000


class Blend:
    """A weighted mean of unlike models, with weights from their held-out predictions.

    In `x`, NaN is a missing cell, and the columns at `categories` hold level codes from 0.
    """

    def __init__(
        self, categories: Sequence[int] = (), classify: bool = False, seed: int = 0
    ) -> None:
        self.categories, self.classify, self.seed = categories, classify, seed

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
        self._columns = Columns(x, outputs, self.categories)
        folds = deal_folds(rows if units is None else np.asarray(units)[rows], 1.0 * strata, random)
        task = Task(self._columns.table(x), outputs, *folds, self.seed)
        fitted = list(_fit_members(task, target)) or [("mean", _constant(task))]
        held_out = np.array([each.held_out for _, each in fitted])
        weights = blend_weights(held_out, outputs[task.scored], random)
        self._members: dict[str, list[tuple[float, Callable[[Table], Floats]]]] = {}
        for (name, each), weight in zip(fitted, weights, strict=True):
            self._members.setdefault(name, []).append((float(weight), each.predict))
        self.weights_ = {name: sum(w for w, _ in own) for name, own in self._members.items()}
        return self

    def member_predictions(self, x: ArrayLike) -> Floats:
        """(members, rows), or (members, rows, classes), in the order of `weights_`."""
        x = np.asarray(x, dtype=float)
        outputs = len(self.classes_) if self.classify else 1
        predicted = np.zeros((len(self._members), len(x), outputs))
        for run in slices(len(x), CHUNK_ROWS):
            table = self._columns.table(x[run])
            for own, variants in zip(predicted, self._members.values(), strict=True):
                used = [each for each in variants if each[0]] or [(1.0, variants[0][1])]
                total = sum(weight for weight, _ in used)
                own[run] = sum(weight / total * predict(table) for weight, predict in used)
        return predicted if self.classify else predicted[..., 0] * self._scale + self._centre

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


def _fit_members(task: Task, target: NDArray[Any]) -> Iterator[tuple[str, Fitted]]:
    """Each member that can be fitted, and again on the log of the target where that suits."""
    if not np.ptp(task.y, axis=0).any() or not (task.table.numbers.size or task.table.codes.size):
        return
    fits = list(MEMBERS.items())
    if not task.classify and suits_log(target):
        fits += [(name, partial(fit_on_log, MEMBERS[name], target)) for name in LOG_MEMBERS]
    for name, fit in fits:
        try:
            with np.errstate(all="ignore"):
                fitted = fit(task)
        except Exception:  # The other members stand in for it.
            continue
        if np.isfinite(fitted.held_out).all():
            yield name, fitted


def _constant(task: Task) -> Fitted:
    predict = partial(_repeated, task.y.mean(axis=0))
    return Fitted(predict(task.table)[task.scored], predict)


def _repeated(value: Floats, table: Table) -> Floats:
    return np.tile(value, (len(table), 1))
