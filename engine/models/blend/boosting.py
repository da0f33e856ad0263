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
from engine.runtime.arrays import Floats, Index, Mask

Codes = NDArray[np.uint8]

# A column has 240 codes. Each level searches every 16th of them, from a random offset.
CODES, STRIDE, BINS = 240, 16, 16
UP_TO = np.tri(BINS)  # Turns a histogram into its running sums.
RATE = 0.1  # Doubled for classes, whose steps the penalty and the softmax both damp.
PENALTY = 3.0  # Added to a leaf's rows.
LEAF_ROWS = 22  # The depth leaves a leaf at least so many rows on average.
DEPTHS = (2, 6)
ROW_SHARE, MOST_ROWS = 0.8, 4000  # Of the rows that choose splits. Leaf values use all rows.
COLUMN_SHARE, COLUMNS = 0.3, (3, 8)  # Of the columns that a level searches.
ROUNDS = (60, 500)  # The limit lies between these, by `CELLS`.
CELLS = 100_000_000  # Rows times folds times outputs, over all rounds.
PATIENCE = 25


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
    start = ((y * train).sum(axis=2, keepdims=True) + 0.1 * task.classify) / train.sum(1)[:, None]
    start = np.log(start) if task.classify else start
    scores = np.repeat(start, len(task.y), axis=2)  # (outputs, folds, rows)
    rows = np.flatnonzero(task.scored)
    own, truth = task.folds[rows] * len(task.y) + rows, task.y[rows].T
    search, trees = _Search(codes, train, random), list[_Tree]()
    rate, rounds = RATE * (1 + task.classify), int(np.clip(CELLS // scores.size, *ROUNDS))
    best, kept, held_out = np.inf, 0, truth
    while len(trees) <= min(rounds, kept + PATIENCE):
        predicted = softmax(scores, axis=0) if task.classify else scores
        unseen = predicted.reshape(len(y), -1).take(own, axis=1)
        loss = -np.log((unseen * truth).sum(0)) if task.classify else np.square(unseen - truth)
        if loss.sum() < best:
            best, kept, held_out = loss.sum(), len(trees), unseen
        residuals = (y - predicted) * train
        # The Hessians are scaled so that an undecided row counts as one row.
        weights = (4 * predicted * (1 - predicted) if task.classify else 1.0) * train[None]
        # One random mixture of the outputs chooses the splits, however many classes there are.
        splits = search.splits(np.einsum("o,ofr->fr", random.normal(size=len(y)), residuals))
        tree = _Tree(*splits, np.empty((len(y), task.held << search.depth)))
        leaves = tree.leaves(codes)
        total = partial(np.bincount, leaves.ravel(), minlength=tree.values.shape[1])
        for values, residual, weight in zip(tree.values, residuals, weights, strict=True):
            values[:] = rate * total(residual.ravel()) / (total(weight.ravel()) + PENALTY)
        scores += tree.values.take(leaves, axis=1)
        trees.append(tree)
    return Fitted(held_out.T, partial(_predict, list(encodings), start, trees[:kept]))


def _codes(columns: list[Floats]) -> Codes:
    return np.stack([(each.T * (CODES - 1)).round() for each in columns]).astype(np.uint8, "C")


class _Search:
    """Chooses each tree's splits, on a random run of each fold's training rows."""

    def __init__(self, codes: Codes, train: Mask, random: np.random.Generator) -> None:
        folds, self.width, rows = codes.shape
        self.random, self.pool = random, int(train.sum(axis=1).min())
        self.size = min(int(np.ceil(ROW_SHARE * self.pool)), MOST_ROWS)
        self.depth = int(np.clip(np.log2(rows / LEAF_ROWS), *DEPTHS))
        tried = np.clip(COLUMN_SHARE * self.width, *COLUMNS)
        self.tried = min(self.width, int(tried))
        # The first rows come again at the end, so that a run may start anywhere.
        own = np.array([np.resize(np.flatnonzero(each), self.pool + self.size) for each in train])
        self.codes = np.stack([each[:, at] for each, at in zip(codes, own, strict=True)], axis=1)
        self.rows = own + rows * np.arange(folds)[:, None]
        self.starts = BINS * np.arange(self.tried * folds).reshape(self.tried, folds, 1)

    def splits(self, residuals: Floats) -> tuple[Index, Codes]:
        """Each level's column and cut, which maximise Σ (Σ residuals)² / (rows + penalty) over
        the leaves. `residuals` is (folds, rows)."""
        first, folds = self.random.integers(self.pool), np.arange(len(residuals))
        codes, rows = (each[..., first : first + self.size] for each in (self.codes, self.rows))
        # A row weighs 1 plus its shrunken residual, so one histogram holds both counts and sums.
        some = residuals.take(rows)
        some *= 0.4 / (self.size * np.abs(some).max() + 1e-100)
        packed = np.tile(some.ravel() + 1, self.tried)
        offsets = self.random.integers(STRIDE, size=self.depth).tolist()
        choices = self.random.random((self.depth, self.width)).argsort()[:, : self.tried]
        columns, cuts = (np.empty((self.depth, len(folds)), kind) for kind in (np.intp, np.uint8))
        leaf_starts = np.zeros(rows.shape, np.intp)
        for level, (chosen, offset) in enumerate(zip(choices, offsets, strict=True)):
            cells = leaf_starts + self.starts
            cells += (codes[chosen] + offset) // STRIDE
            size = self.starts.size * BINS << level
            below = UP_TO @ np.bincount(cells.ravel(), packed, size).reshape(-1, BINS).T
            sides = np.array([below, below[-1] - below])
            counts = np.rint(sides)
            gains = np.square(sides - counts) / (counts + PENALTY)
            by_split = gains.reshape(2, BINS, 1 << level, -1).sum(axis=0).sum(axis=1)
            cut, place = np.divmod(by_split.reshape(-1, len(folds)).argmax(axis=0), self.tried)
            columns[level], cuts[level] = chosen[place], cut * STRIDE + (STRIDE - 1 - offset)
            leaf_starts += (codes[columns[level], folds] > cuts[level, :, None]) * size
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
