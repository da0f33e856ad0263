"""Extra trees. Each inner fold is held out from its share of them, and all of them predict."""

from functools import partial
from typing import Any

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.levels import encoded, level_means
from engine.models.blend.task import Fitted, Task
from engine.runtime.arrays import Floats

TREES = 100
FEWEST_TREES = 30
CELLS = 4_000_000  # Rows times columns, over all trees.
MOST_ROWS = 30_000  # For one tree.
LEAF_ROWS = 2
CLASS_LEAF_ROWS = 4
COLUMN_SHARE = 0.5


def fit_trees(task: Task) -> Fitted:
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    random = np.random.RandomState(task.seed)
    held_out, forests = np.empty_like(task.y), []
    for fold in range(task.held):
        encodings, columns = level_means(task, fold)
        x, out = columns.astype(np.float32), task.folds == fold
        count = np.clip(CELLS // x[:MOST_ROWS].size, FEWEST_TREES, TREES) // task.held
        trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(count):
                rows = random.permutation(np.flatnonzero(~out))[:MOST_ROWS]
                tree = ExtraTreeRegressor(
                    min_samples_leaf=CLASS_LEAF_ROWS if task.classify else LEAF_ROWS,
                    max_features=int(np.ceil(COLUMN_SHARE * x.shape[1])),
                    random_state=random,
                )
                trees.append(tree.fit(x[rows], task.y[rows], check_input=False).tree_)
        held_out[out] = _mean(trees, columns[out])
        forests.append((encodings, trees))
    return Fitted(held_out[task.scored], partial(_predict, forests))


def _mean(trees: list[Any], columns: Floats) -> Floats:
    x = np.ascontiguousarray(columns, dtype=np.float32)
    return np.asarray(sum(tree.predict(x).reshape(len(x), -1) for tree in trees) / len(trees))


def _predict(forests: list[tuple[list[Floats], list[Any]]], table: Table) -> Floats:
    each = [_mean(trees, encoded(table, encodings)) for encodings, trees in forests]
    return np.asarray(np.mean(each, axis=0))
