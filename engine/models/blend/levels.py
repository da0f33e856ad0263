"""Category columns as numbers that trees can split: each level's mean target."""

import numpy as np

from engine.models.blend.columns import Table
from engine.models.blend.task import Task
from engine.runtime.arrays import Floats

PRIOR_ROWS = 3.0  # A level's mean is shrunk as if it had so many more average rows.
FEW_LEVEL_ROWS = 30  # Levels that average fewer rows would give away their own targets.
MOST_OUTPUTS = 4


def level_means(task: Task, fold: int) -> tuple[list[Floats], Floats]:
    """For a model that holds out `fold`, whose targets are never read: each category column's
    (levels, outputs) means, and the task's rows as that model sees them. All lie from 0 to 1."""
    known, count = task.folds != fold, task.folds.max() + 1
    commonest = np.argsort(-task.y.sum(axis=0), kind="stable")
    y = task.y[:, commonest[: np.clip(len(commonest) - 1, 1, MOST_OUTPUTS)]]
    y = np.column_stack([y - y[known].mean(axis=0), np.ones(len(y))]) * known[:, None]
    encodings: list[Floats] = []
    own = [task.table.ranks]
    for codes, counts in zip(task.table.codes.T, task.table.counts, strict=True):
        size = len(counts) + 1  # The last is for unseen levels.
        sums = np.stack([np.bincount(task.folds * size + codes, v, count * size) for v in y.T])
        by_fold = sums.T.reshape(count, size, -1)
        total = by_fold.sum(axis=0)
        others = total - by_fold * (len(y) < FEW_LEVEL_ROWS * len(counts))
        means = total[:, :-1] / (total[:, -1:] + PRIOR_ROWS)
        crossed = others[..., :-1] / (others[..., -1:] + PRIOR_ROWS)
        low, spread = crossed.min(axis=(0, 1)), np.ptp(crossed, axis=(0, 1)) + 1e-12
        encodings.append(np.clip((means - low) / spread, 0, 1))
        own.append(((crossed - low) / spread)[task.folds, codes])
    return encodings, np.hstack(own)


def encoded(table: Table, encodings: list[Floats]) -> Floats:
    """New rows, in the layout that `level_means` gives the task's own."""
    levels = (means[codes] for means, codes in zip(encodings, table.codes.T, strict=True))
    return np.hstack([table.ranks, *levels])
