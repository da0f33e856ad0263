"""Histogram gradient boosting."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine.models.family import Axis, Point, Script
from engine.models.method import IterativeMethod, Predictor, Word, count_axis, predictor_of
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats

ESTIMATOR = "ensemble.HistGradientBoosting"
LEAVES = (2, 3, 4, 8, 16, 32, 64)
# λ is added to a leaf's row count (for classes, its summed Hessian), so it has no units of y.
LAMBDAS = (1000.0, 100.0, 10.0, 1.0, 0.0)
MOST_LEAVES = 4096


def _leaf_rows(rows: int) -> int:
    """scikit-learn's 20 would leave a small table with no split at all."""
    return min(20, max(1, rows // 20))


class Boosting(IterativeMethod):
    @property
    def learning_rate(self) -> float:
        return self.fitting.learning_rate or 0.1

    def axes(self, rows: int) -> tuple[Axis, ...]:
        most = rows // _leaf_rows(rows)
        return (
            count_axis("leaves", "Leaves", LEAVES, 8 if rows < 2000 else 32, most, 2, MOST_LEAVES),
            Axis("lambda", "λ", LAMBDAS, 10.0, 0, 1e12, log=True),
        )

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        return predictor_of(self._fitted(x, y, point, self.iterations) for point in points)

    def stages(
        self, x: Floats, y: Floats, point: Point, steps: Sequence[int], query: Floats
    ) -> Iterator[Floats]:
        model = self._fitted(x, y, point, steps[-1])
        staged = model.staged_predict_proba if self.data.classes else model.staged_predict
        return (predicted for step, predicted in enumerate(staged(query), 1) if step in steps)

    def script(self, point: Point) -> Script:
        options = self._options(point, self.iterations, "min(20, max(1, rows // 20))")
        return self.estimator_script(ESTIMATOR, **options)

    def _fitted(self, x: Floats, y: Floats, point: Point, rounds: int) -> Any:
        return self.estimator(ESTIMATOR, **self._options(point, rounds, _leaf_rows(len(x)))).fit(
            x, y
        )

    def _options(self, point: Point, rounds: int, leaf_rows: int | str) -> dict[str, object]:
        return {
            "max_leaf_nodes": int(point[0]),
            "l2_regularization": float(point[1]),
            "max_iter": rounds,
            "learning_rate": self.learning_rate,
            "min_samples_leaf": leaf_rows,
            "early_stopping": False,
            "random_state": self.seed,
            **({"loss": Word("absolute_error")} if self.data.preparation.absolute else {}),
        }


FAMILY = family_of(
    Boosting,
    name="boosting",
    label="Gradient boosting",
    description="A sum of small trees, each correcting those before it.",
    reads="splits",
    fits_absolute=True,
    settings=("learning_rate", "epochs", "stop_at"),
    iterations="Rounds",
)
