"""A network with one hidden layer of rectified units, trained by Adam.

It minimises the mean loss (half the squared error of the standardised target, or the log loss)
plus λ times the squared weights.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

import numpy as np

from engine.models.adam import Networks, adam_epochs
from engine.models.family import Axis, Point, Script
from engine.models.method import IterativeMethod, Predictor, count_axis
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats

UNITS = (1, 2, 4, 8, 16, 32, 64, 128)
LAMBDAS = (0.1, 0.01, 1e-3, 1e-4, 0.0)
MOST_UNITS = 4096
MOST_STACKED_CELLS = 100_000  # Hidden units times rows in a batch.


class Network(IterativeMethod):
    scales_target = True

    @property
    def epochs(self) -> int:
        return self.fitting.epochs or int(np.clip(1_000_000 // len(self.data.y), 20, 200))

    @property
    def learning_rate(self) -> float:
        return self.fitting.learning_rate or 0.01

    def axes(self, rows: int) -> tuple[Axis, ...]:
        return (
            count_axis("units", "Hidden units", UNITS, 32, 2 * rows, 1, MOST_UNITS),
            Axis("lambda", "λ", LAMBDAS, 1e-3 if rows < 2000 else 1e-4, 0, 1e6, log=True),
        )

    def path(self, point: Point, rows: int) -> Hashable:
        # Stacking networks saves Python's overhead for each step, which only small ones notice.
        return point[0] if point[0] * self._batch(rows) <= MOST_STACKED_CELLS else point

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        *_, networks = islice(self._epochs(x, y, points), self.iterations)
        return networks.predict

    def stages(
        self, x: Floats, y: Floats, point: Point, steps: Sequence[int], query: Floats
    ) -> Iterator[Floats]:
        epochs = enumerate(islice(self._epochs(x, y, [point]), steps[-1]), 1)
        return (networks.predict(query)[0] for epoch, networks in epochs if epoch in steps)

    def script(self, point: Point) -> Script:
        size = self.fitting.batch_size
        batch = f"min({size}, rows)" if size else "math.ceil(rows / min(max(rows // 200, 4), 100))"
        model = self.estimator_script(
            "neural_network.MLP",
            hidden_layer_sizes=(int(point[0]),),
            alpha=f"2 * {point[1]} * batch_rows(rows)",
            batch_size="batch_rows(rows)",
            learning_rate_init=self.learning_rate,
            max_iter=self.iterations,
            n_iter_no_change=self.iterations,
            random_state=self.seed,
        )
        return Script(
            model.imports if size else ("import math", *model.imports),
            f"def batch_rows(rows):\n    return {batch}\n\n\n{model.code}",
        )

    def _batch(self, rows: int) -> int:
        """By default, equal batches of about 200 rows, and from 4 to 100 of them."""
        batches = min(max(rows // 200, 4), 100)
        return min(self.fitting.batch_size or math.ceil(rows / batches), rows)

    def _epochs(self, x: Floats, y: Floats, points: Sequence[Point]) -> Iterator[Networks]:
        batch, random = self._batch(len(x)), np.random.RandomState(self.seed)
        classes = int(y.max()) + 1 if self.data.classes else 0
        networks = Networks(len(points), x.shape[1], int(points[0][0]), classes, random)
        alphas = np.array([2 * penalty * batch for _, penalty in points])
        return adam_epochs(networks, x, y, alphas, batch, self.learning_rate, random)


FAMILY = family_of(
    Network,
    name="network",
    label="Neural network",
    description="One hidden layer of rectified units, trained in small batches.",
    settings=("learning_rate", "epochs", "batch_size", "stop_at"),
    iterations="Epochs",
)
