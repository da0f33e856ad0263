"""A small neural network for each inner fold, all trained side by side by Adam.

It finds what the other members cannot: curves along directions that mix several columns.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.models.blend.columns import Table
from engine.models.blend.task import Fitted, Task
from engine.models.numerics import softmax
from engine.runtime.arrays import Floats, Index

Singles = NDArray[Any]  # In single precision, which is quicker.

HIDDEN = (32, 32)
STEP_ROWS = 256  # In one step's batches, over all folds.
STEPS = 22  # Times the square root of the number of rows.
RATE = 0.025  # It falls to zero over the steps.
DECAY = 0.1
SPARSITY = 0.1  # A group lasso on each input's weights, which switches idle columns off.
AVERAGING = 0.05  # The network that predicts is a moving average of the steps, at this rate.
CHECKS = 20  # Of the held-out error.
PATIENCE = 5


def _inputs(table: Table) -> Singles:
    return np.hstack([table.numbers, table.one_hot()[0]], dtype=np.float32)


def _layers(flat: Singles, sizes: list[int]) -> list[Singles]:
    """Views of (folds, parameters) as each layer's (folds, inputs + 1, outputs), biases last."""
    shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
    parts = np.split(flat, np.cumsum([a * b for a, b in shapes])[:-1], axis=1)
    return [part.reshape(len(flat), *shape) for part, shape in zip(parts, shapes, strict=True)]


def _forward(layers: list[Singles], x: Singles) -> list[Singles]:
    """The input of each layer, and last the (folds, rows, outputs) predictions."""
    values = [x]
    for layer in layers:
        sums = values[-1] @ layer[:, :-1]
        sums += layer[:, -1:]
        values.append(sums if layer is layers[-1] else np.maximum(sums, 0, out=sums))
    return [*values[:-1], softmax(values[-1])] if values[-1].shape[-1] > 1 else values


def _backward(layers: list[Singles], x: Singles, y: Singles, gradients: list[Singles]) -> None:
    """Fills in the gradients of the squared or log loss."""
    *inputs, predicted = _forward(layers, x)
    slope = (predicted - y) / y.shape[1]
    for layer, below, gradient in zip(layers[::-1], inputs[::-1], gradients[::-1], strict=True):
        np.matmul(below.mT, slope, out=gradient[:, :-1])
        gradient[:, -1] = np.ones(y.shape[1], np.float32) @ slope
        if below is not x:
            slope = slope @ layer[:, :-1].mT
            slope *= below > 0


def _train(task: Task, x: Singles) -> Iterator[list[Singles]]:
    """Trains every fold's network, and yields a copy of their layers at each check."""
    random, y = np.random.default_rng(task.seed), task.y.astype(np.float32)
    sizes = [x.shape[1], *HIDDEN, y.shape[1]]
    count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    flat = random.standard_normal((task.held, count), np.float32)
    gradient, momentum, square, average = np.zeros((4, *flat.shape), np.float32)
    layers, gradients = _layers(flat, sizes), _layers(gradient, sizes)
    for layer in layers:
        layer *= 0.5 / layer.shape[1] ** 0.5
    layers[-1][:] = 0
    layers[-1][:, -1] = np.log(y.mean(axis=0)) if task.classify else 0
    steps, first = int(STEPS * len(y) ** 0.5), layers[0][:, :-1]
    for step, rows in enumerate(_batches(task, steps, random), 1):
        _backward(layers, x[rows], y[rows], gradients)
        momentum += 0.1 * (gradient - momentum)
        square += max(0.01, 1 / step) * (np.square(gradient) - square)
        rate = RATE * (1 - step / steps)
        flat *= 1 - rate * DECAY
        flat -= rate * momentum / (np.sqrt(square) + 1e-6)
        norms = np.sqrt(np.square(first).mean(axis=2, keepdims=True))
        first *= np.maximum(0, 1 - rate * SPARSITY / (norms + 1e-9))
        average += max(AVERAGING, 3 / (step + 2)) * (flat - average)
        if step % (steps // CHECKS) == 0:
            # Values that decay into denormal numbers would slow every step many times over.
            for each in (flat, momentum, average):
                each[np.abs(each) < 1e-12] = 0
            yield _layers(average.copy(), sizes)


def _batches(task: Task, steps: int, random: np.random.Generator) -> Index:
    """The (steps, folds, rows) batches, from shuffled passes over each fold's training rows."""
    rows, orders = steps * (STEP_ROWS // task.held), []
    for fold in range(task.held):
        pool = np.flatnonzero(task.folds != fold)
        passes = random.permuted(np.tile(pool, (rows // len(pool) + 1, 1)), axis=1)
        orders.append(passes.ravel()[:rows].reshape(steps, -1))
    return np.stack(orders, axis=1)


def fit_network(task: Task) -> Fitted:
    x, checks = _inputs(task.table), list[tuple[float, int, Fitted]]()
    for layers in _train(task, x):
        unseen = task.y.copy()
        for fold in range(task.held):
            own = [layer[fold : fold + 1] for layer in layers]
            unseen[task.folds == fold] = _forward(own, x[task.folds == fold])[-1][0]
        fitted = Fitted(unseen[task.scored], partial(_predict, layers))
        checks.append((np.square(unseen - task.y).sum(), len(checks), fitted))
        if len(checks) > min(checks)[1] + PATIENCE:
            break
    return min(checks)[2]


def _predict(layers: list[Singles], table: Table) -> Floats:
    return np.asarray(_forward(layers, _inputs(table))[-1].mean(axis=0, dtype=np.float64))
