"""A target with its outliers drawn in, so that members which minimise squared error come close to
minimising absolute error."""

import numpy as np

from engine.models.blend.levels import level_means
from engine.models.blend.task import Task
from engine.runtime.arrays import Floats

REACH = 1.5  # In median absolute residuals.
MOST_ROUNDS = 150


def winsorised(task: Task) -> Floats:
    """`task.y`, each value held within reach of the median that other rows predict for it."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    y, medians = task.y[:, 0], np.empty(len(task.y))
    for fold in range(task.held):
        x, out = level_means(task, fold)[1], task.folds == fold
        model = HistGradientBoostingRegressor(
            loss="absolute_error",
            max_iter=MOST_ROUNDS,
            max_leaf_nodes=int(np.clip(len(y) // 100, 4, 31)),
            min_samples_leaf=min(10, max(1, len(y) // 20)),
            max_bins=63,
            early_stopping=False,
            random_state=task.seed,
        ).fit(x[~out], y[~out])
        rows = out | ~task.scored
        medians[rows] = model.predict(x[rows])
    reach = REACH * np.median(np.abs(y - medians)[task.scored])
    return np.asarray(np.clip(np.clip(y, medians - reach, medians + reach), y.min(), y.max()))
