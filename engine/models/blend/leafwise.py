"""scikit-learn's histogram boosting. On many rows its leaf-wise trees fit more detail than
oblivious ones; on few it is no better, and too slow to fit once for each inner fold."""

from functools import partial
from typing import Any

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.levels import encoded, level_means
from engine.models.blend.task import Fitted, Task
from engine.runtime.arrays import Floats

MOST_TREES = 400  # A round has a tree for each class, if there are more than two.
RATE = 0.1
PATIENCE = 20
ROWS_PER_LEAF = 400  # That sets the size of a tree, from 31 to 127 leaves.
MOST_CLASSES = 10


def suits_leafwise(task: Task) -> bool:
    return task.held == 1 and task.y.shape[1] <= MOST_CLASSES


def fit_leafwise(task: Task) -> Fitted:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    (encodings, x), out, outputs = level_means(task, 0), task.scored, task.y.shape[1]
    y = task.y.argmax(axis=1) if task.classify else task.y[:, 0]
    model = (HistGradientBoostingClassifier if task.classify else HistGradientBoostingRegressor)(
        learning_rate=RATE,
        max_iter=MOST_TREES if outputs <= 2 else 2 * MOST_TREES // outputs,
        max_leaf_nodes=int(np.clip(len(y) // ROWS_PER_LEAF, 31, 127)),
        min_samples_leaf=10,
        l2_regularization=1.0,
        max_features=0.5,
        early_stopping=True,
        n_iter_no_change=PATIENCE,
        random_state=task.seed,
    ).fit(x[~out], y[~out], X_val=x[out], y_val=y[out])
    predict = partial(_predict, model, encodings, outputs)
    return Fitted(predict(task.table[np.flatnonzero(out)]), predict)


def _predict(model: Any, encodings: list[Floats], outputs: int, table: Table) -> Floats:
    x, predicted = encoded(table, encodings), np.zeros((len(table), outputs))
    if outputs == 1:
        predicted[:, 0] = model.predict(x)
    else:
        predicted[:, model.classes_] = model.predict_proba(x)
    return predicted
