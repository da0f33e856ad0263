"""Adam for a stack of networks that differ only in their penalty.

The random numbers and the arithmetic are those of scikit-learn's MLP, so each network is the one
that it would train. Stacking them shares Python's overhead, which dominates on small tables.
"""

from collections.abc import Iterator
from math import prod, sqrt

import numpy as np

from engine.models.numerics import softmax
from engine.runtime.arrays import Floats

# Adam's decay rates for the running means of the gradient and of its square.
BETA_1, BETA_2 = 0.9, 0.999
ADAM_EPSILON = 1e-8


class Networks:
    """`count` networks with the same Glorot initialisation. `classes` is 0 for regression."""

    def __init__(
        self, count: int, columns: int, units: int, classes: int, random: np.random.RandomState
    ) -> None:
        self.classes = classes
        self.shapes: list[tuple[int, int]] = []  # The hidden weights and biases, then the output's.
        values = []
        for inputs, outputs in ((columns, units), (units, classes if classes > 2 else 1)):
            limit = sqrt(6 / (inputs + outputs))
            self.shapes += [(inputs, outputs), (1, outputs)]
            values.append(random.uniform(-limit, limit, (inputs + 1) * outputs))
        self.values = np.tile(np.concatenate(values), (count, 1))  # (networks, parameters)

    def layers(self, values: Floats) -> list[Floats]:
        """Each layer's weights and biases, as views of an array laid out like `values`."""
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
        layers, parts = self.layers(self.values), np.array_split(x, 1 + len(x) // 4096)
        with np.errstate(over="ignore", invalid="ignore"):
            outputs = np.concatenate([self.forward(layers, part)[1] for part in parts], axis=1)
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
    layers, gradients = networks.layers(values), networks.layers(gradient)
    for weights in networks.layers(decay)[::2]:
        weights[:] = alphas[:, None, None]
    while True:
        order = order[random.permutation(len(order))]
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(order), batch):
                rows = order[start : start + batch]
                _backpropagate(networks, layers, x[rows], truth[rows], gradients)
                gradient += decay * values
                gradient /= len(rows)
                mean *= BETA_1
                mean += (1 - BETA_1) * gradient
                squared *= BETA_2
                squared += (1 - BETA_2) * np.square(gradient)
                steps += 1
                step_size = rate * sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)
                values -= step_size * mean / (np.sqrt(squared) + ADAM_EPSILON)
        yield networks


def _backpropagate(
    networks: Networks, layers: list[Floats], x: Floats, truth: Floats, gradients: list[Floats]
) -> None:
    """Writes the gradient of the batch's summed loss into `gradients`, layer by layer."""
    hidden, residuals = networks.forward(layers, x)
    residuals -= truth
    np.matmul(hidden.mT, residuals, out=gradients[2])
    np.add.reduce(residuals, axis=1, keepdims=True, out=gradients[3])
    deltas = residuals @ layers[2].mT if networks.classes > 2 else residuals * layers[2].mT
    deltas *= hidden > 0
    np.matmul(x.T, deltas, out=gradients[0])
    np.add.reduce(deltas, axis=1, keepdims=True, out=gradients[1])
