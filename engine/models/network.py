"""A network with one hidden layer of rectified units, trained by Adam.

It minimises the mean loss (half the squared error of the standardised target, or the log loss)
plus λ times the squared weights.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.dataset import Dataset
from engine.models.family import Axis, Family, Point, Script
from engine.models.method import (
    IterativeMethod,
    Predictor,
    count_axis,
    predict,
    predictor_of,
    script_of,
)
from engine.models.pooled import learner_of
from engine.study import Fitting

STEM = "neural_network.MLP"
UNITS = (1, 2, 4, 8, 16, 32, 64, 128)
LAMBDAS = (0.1, 0.01, 1e-3, 1e-4, 0.0)
MOST_UNITS = 4096


class Network(IterativeMethod):
    scales_target = True

    @property
    def default_epochs(self) -> int:
        return int(np.clip(1_000_000 // len(self.data.y), 20, 200))

    @property
    def learning_rate(self) -> float:
        return self.fitting.learning_rate or 0.01

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        return predictor_of(self._network(point, len(x)).fit(x, y) for point in points)

    def stages(
        self, x: Floats, y: Floats, point: Point, steps: Sequence[int], query: Floats
    ) -> Iterator[Floats]:
        from sklearn.utils import shuffle

        classes = {"classes": np.unique(y)} if self.data.classes else {}
        # `partial_fit` would shuffle otherwise than `fit`. So we shuffle, with the generator as
        # `fit` finds it once the first weights are drawn.
        random, order = np.random.RandomState(self.seed), np.arange(len(x))
        first = self._network(point, len(x)).set_params(shuffle=False, random_state=random)
        first.partial_fit(x[:1], y[:1], **classes)
        network = self._network(point, len(x)).set_params(shuffle=False)
        for epoch in range(1, steps[-1] + 1):
            order = shuffle(order, random_state=random)
            network.partial_fit(x[order], y[order], **classes)
            if epoch in steps:
                yield predict(network, query)

    def script(self, point: Point) -> Script:
        size = self.fitting.batch_size
        batch = f"min({size}, rows)" if size else "math.ceil(rows / min(max(rows // 200, 4), 100))"
        options = self._options(point, "batch_rows(rows)", f"2 * {point[1]} * batch_rows(rows)")
        model = self.estimator_script(STEM, **options)
        return Script(
            model.imports if size else ("import math", *model.imports),
            f"def batch_rows(rows):\n    return {batch}\n\n\n{model.code}",
        )

    def _network(self, point: Point, rows: int) -> Any:
        # By default, equal batches of about 200 rows, and from 4 to 100 of them.
        batches = min(max(rows // 200, 4), 100)
        batch = min(self.fitting.batch_size or math.ceil(rows / batches), rows)
        return self.estimator(STEM, **self._options(point, batch, 2 * point[1] * batch))

    def _options(self, point: Point, batch: int | str, alpha: float | str) -> dict[str, object]:
        return {
            "hidden_layer_sizes": (int(point[0]),),
            "alpha": alpha,
            "batch_size": batch,
            "learning_rate_init": self.learning_rate,
            "max_iter": self.iterations,
            "n_iter_no_change": self.iterations,
            "random_state": self.seed,
        }


def _axes(data: Dataset, rows: int, fitting: Fitting) -> tuple[Axis, ...]:
    return (
        count_axis("units", "Hidden units", UNITS, 32, 2 * rows, 1, MOST_UNITS),
        Axis("lambda", "λ", LAMBDAS, 1e-3 if rows < 2000 else 1e-4, 0, 1e6, log=True),
    )


FAMILY = Family(
    name="network",
    label="Neural network",
    description="One hidden layer of rectified units, trained in small batches.",
    axes=_axes,
    learner=learner_of(Network),
    script=script_of(Network),
    settings=("learning_rate", "epochs", "batch_size", "stop_at"),
    iterations="Epochs",
)
