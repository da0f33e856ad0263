"""Gradient boosting of oblivious trees, in which all nodes of a level share one split.

A level then takes a few array operations, for the models of all inner folds at once. The rounds
stop when the held-out loss does, and the prediction is the mean of the folds' models.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.models.blend.columns import Table
from engine.models.blend.levels import encoded, level_means
from engine.models.blend.task import Fitted, Task
from engine.models.numerics import softmax
from engine.runtime.arrays import Floats, Index

Codes = NDArray[np.uint8]

# A column has 240 codes. Each level searches every 16th of them, from a random offset.
CODES, STRIDE, BINS = 240, 16, 16
RATE = 0.1
PENALTY = 5.0  # Added to a leaf's rows.
COLUMN_SHARE = 0.3
FEWEST_COLUMNS, MOST_COLUMNS = 3, 12  # Searched at each level.
MOST_ROUNDS = 400
PATIENCE = 25
SEARCH_ROWS = 6000  # Splits are chosen on so many rows; leaf values use all.


@dataclass(frozen=True, eq=False)
class _Tree:
    columns: Index  # (depth, folds)
    cuts: Codes  # (depth, folds): a code above the cut goes right.
    values: Floats  # (outputs, folds × leaves)

    def leaves(self, codes: Codes) -> Index:
        """The (folds, rows) positions in `values`, from (folds, columns, rows) codes."""
        folds = np.arange(len(codes))
        right = (codes[folds, self.columns] > self.cuts[..., None]).view(np.uint8)
        leaf = right[0]
        for level in right[1:]:
            leaf = leaf + leaf + level
        return np.asarray(leaf + (folds[:, None] << len(right)))


def fit_boosting(task: Task) -> Fitted:
    random = np.random.default_rng(task.seed)
    encodings, columns = zip(*(level_means(task, fold) for fold in range(task.held)), strict=True)
    codes, y = _codes(list(columns)), task.y.T[:, None, :]
    train = task.folds != np.arange(task.held)[:, None]
    rows = np.flatnonzero(task.scored)
    start = ((y * train).sum(axis=2, keepdims=True) + 0.1 * task.classify) / train.sum(1)[:, None]
    start = np.log(start) if task.classify else start
    scores = np.repeat(start, len(task.y), axis=2)  # (outputs, folds, rows)
    depth = int(np.clip(np.log2(len(task.y)) - 4.5, 2, 6))
    trees: list[_Tree] = []
    best, kept, held_out = np.inf, 0, task.y[rows]
    while len(trees) <= min(MOST_ROUNDS, kept + PATIENCE):
        predicted = softmax(scores, axis=0) if task.classify else scores
        own, truth = predicted[:, task.folds[rows], rows].T, task.y[rows]
        loss = -np.log((own * truth).sum(axis=1)) if task.classify else np.square(own - truth)
        if loss.sum() < best:
            best, kept, held_out = loss.sum(), len(trees), own
        residuals = (y - predicted) * train
        weights = (4 * predicted * (1 - predicted) if task.classify else np.ones(1)) * train[None]
        # One random mixture of the outputs chooses the splits, however many classes there are.
        mixed = np.tensordot(random.normal(size=len(y)), residuals, 1)
        first = random.integers(max(len(task.y) - SEARCH_ROWS, 0) + 1)
        some = slice(first, first + SEARCH_ROWS)
        splits = _splits(codes[..., some], mixed[:, some], weights.mean(0)[:, some], depth, random)
        tree = _Tree(*splits, np.empty((len(y), task.held << depth)))
        leaves = tree.leaves(codes)
        for values, residual, weight in zip(tree.values, residuals, weights, strict=True):
            sums, sizes = (
                np.bincount(leaves.ravel(), each.ravel(), len(values))
                for each in (residual, weight)
            )
            values[:] = RATE * (1 + task.classify) * sums / (sizes + PENALTY)
        scores += tree.values.take(leaves, axis=1)
        trees.append(tree)
    return Fitted(held_out, partial(_predict, list(encodings), start, trees[:kept]))


def _codes(columns: list[Floats]) -> Codes:
    return np.stack([(each.T * (CODES - 1)).round() for each in columns]).astype(np.uint8, "C")


def _splits(
    codes: Codes, residuals: Floats, weights: Floats, depth: int, random: np.random.Generator
) -> tuple[Index, Codes]:
    """Each level's column and cut, which maximise Σ (Σ residuals)² / (Σ weights + penalty) over
    the leaves. `residuals` and `weights` are (folds, rows), and zero for held-out rows."""
    folds, width, rows = codes.shape
    tried = min(width, int(np.clip(COLUMN_SHARE * width, FEWEST_COLUMNS, MOST_COLUMNS)))
    both = [np.repeat(each, tried, axis=0).ravel() for each in (residuals, weights)]
    each_fold, below = np.arange(folds), np.tri(BINS).T
    columns, cuts = np.empty((depth, folds), np.intp), np.empty((depth, folds), np.uint8)
    starts = BINS * np.arange(folds * tried).reshape(folds, tried, 1)
    leaf_start = np.zeros((folds, 1, rows), np.intp)
    for level in range(depth):
        chosen, offset = random.permutation(width)[:tried], int(random.integers(STRIDE))
        cells = leaf_start + starts
        cells += (codes[:, chosen] + offset) // STRIDE
        size = folds * tried * BINS << level
        sums, sizes = (np.bincount(cells.ravel(), v, size).reshape(-1, BINS) @ below for v in both)
        gains = np.square(sums) / (sizes + PENALTY)
        gains += np.square(sums[:, -1:] - sums) / (sizes[:, -1:] - sizes + PENALTY)
        best = gains.reshape(1 << level, folds, -1).sum(axis=0).argmax(axis=1)
        columns[level], cuts[level] = chosen[best // BINS], (best % BINS + 1) * STRIDE - 1 - offset
        leaf_start[:, 0] += (codes[each_fold, columns[level]] > cuts[level, :, None]) * size
    return columns, cuts


def _predict(
    encodings: list[list[Floats]], start: Floats, trees: list[_Tree], table: Table
) -> Floats:
    codes = _codes([encoded(table, each) for each in encodings])
    scores = np.repeat(start, len(table), axis=2)
    for tree in trees:
        scores += tree.values.take(tree.leaves(codes), axis=1)
    mean: Floats = scores.mean(axis=1).T
    return softmax(mean) if mean.shape[1] > 1 else mean
