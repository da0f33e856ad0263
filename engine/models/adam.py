"""Networks that differ only in their penalty, trained side by side.

The random numbers and the arithmetic are those of scikit-learn's MLP, so each network is the one
that it would train. On small tables nearly all of its time goes on the calls around each step.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod, sqrt

import numpy as np

from engine.models.numerics import softmax
from engine.runtime.arrays import Floats

# How much of their past the means of the gradient and of its square keep.
MOMENTUM, MEMORY = 0.9, 0.999
LEAST_SCALE = 1e-8


@dataclass(frozen=True, eq=False)
class Networks:
    values: Floats  # (networks, parameters), in the order of `shapes`.
    shapes: tuple[tuple[int, int], ...]  # The hidden weights and biases, then the output's.
    classes: int  # 0 for regression.

    @classmethod
    def drawn(
        cls, count: int, columns: int, units: int, classes: int, random: np.random.RandomState
    ) -> "Networks":
        """All alike, with Glorot's uniform start."""
        shapes, values = [], []
        for inputs, outputs in ((columns, units), (units, classes if classes > 2 else 1)):
            limit = sqrt(6 / (inputs + outputs))
            shapes += [(inputs, outputs), (1, outputs)]
            values.append(random.uniform(-limit, limit, (inputs + 1) * outputs))
        return cls(np.tile(np.concatenate(values), (count, 1)), tuple(shapes), classes)

    def layers(self, values: Floats) -> list[Floats]:
        """Views of an array that is laid out like the parameters."""
        parts = np.split(values, np.cumsum([prod(each) for each in self.shapes[:-1]]), axis=1)
        return [part.reshape(-1, *shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def forward(self, layers: list[Floats], x: Floats) -> tuple[Floats, Floats]:
        """The hidden units and the outputs, each (networks, rows, width)."""
        hidden = x @ layers[0]
        hidden += layers[1]
        outputs = np.maximum(hidden, 0, out=hidden) @ layers[2]
        outputs += layers[3]
        if self.classes == 2:
            from scipy.special import expit

            expit(outputs, out=outputs)
        elif self.classes:
            softmax(outputs, out=outputs)
        return hidden, outputs

    def predict(self, x: Floats) -> Floats:
        """(networks, rows), or (networks, rows, classes) probabilities."""
        layers, runs = self.layers(self.values), np.array_split(x, 1 + len(x) // 4096)
        with np.errstate(over="ignore", invalid="ignore"):
            outputs = np.concatenate([self.forward(layers, run)[1] for run in runs], axis=1)
        if self.classes == 2:
            return np.concatenate([1 - outputs, outputs], axis=-1)
        return outputs if self.classes else outputs[..., 0]


def adam_epochs(
    networks: Networks,
    x: Floats,
    y: Floats,
    alphas: Floats,
    batch: int,
    rate: float,
    random: np.random.RandomState,
) -> Iterator[Networks]:
    """Trains the networks in place, and gives them after each epoch, without end."""
    truth = np.eye(networks.classes)[y.astype(np.intp)] if networks.classes > 2 else y[:, None]
    values, order, steps = networks.values, np.arange(len(x)), 0
    gradient, mean, squared, decay = np.zeros((4, *values.shape))
    layers, slopes = networks.layers(values), networks.layers(gradient)
    for weights in networks.layers(decay)[::2]:
        weights[:] = alphas[:, None, None]
    while True:
        order = order[random.permutation(len(order))]
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(order), batch):
                rows = order[start : start + batch]
                _sum_slopes(networks, layers, x[rows], truth[rows], slopes)
                gradient += decay * values
                gradient /= len(rows)
                mean *= MOMENTUM
                mean += (1 - MOMENTUM) * gradient
                squared *= MEMORY
                squared += (1 - MEMORY) * np.square(gradient)
                steps += 1
                stride = rate * sqrt(1 - MEMORY**steps) / (1 - MOMENTUM**steps)
                values -= stride * mean / (np.sqrt(squared) + LEAST_SCALE)
        yield networks


def _sum_slopes(
    networks: Networks, layers: list[Floats], x: Floats, truth: Floats, slopes: list[Floats]
) -> None:
    hidden, misses = networks.forward(layers, x)
    misses -= truth
    np.matmul(hidden.mT, misses, out=slopes[2])
    np.add.reduce(misses, axis=1, keepdims=True, out=slopes[3])
    blame = misses @ layers[2].mT if networks.classes > 2 else misses * layers[2].mT
    blame *= hidden > 0
    np.matmul(x.T, blame, out=slopes[0])
    np.add.reduce(blame, axis=1, keepdims=True, out=slopes[1])
