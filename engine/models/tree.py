"""One decision tree, and what a forest shares with it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.models.family import Axis, Point, Script
from engine.models.method import Method, Predictor, Word, count_axis, predictor_of
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats

DEPTHS = (1, 2, 3, 4, 6, 8, 12, 20)
LEAF_ROWS = (50, 20, 10, 5, 2, 1)
GREATEST_DEPTH = 200


class Tree(Method):
    def axes(self, rows: int) -> tuple[Axis, ...]:
        return tree_axes(DEPTHS, LEAF_ROWS, (6, 5), rows)

    def path(self, point: Point, rows: int) -> Hashable:
        return point[1]

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        def grow(depth: int) -> Any:
            tree = self.estimator("tree.DecisionTree", **self._options(depth, points[0][1]))
            return tree.fit(x, y)

        return predictor_of(at_depths(grow, points))

    def script(self, point: Point) -> Script:
        return self.estimator_script("tree.DecisionTree", **self._options(*point))

    def _options(self, depth: float, leaf_rows: float) -> dict[str, object]:
        return {
            "max_depth": int(depth),
            "min_samples_leaf": int(leaf_rows),
            "random_state": self.seed,
            **criterion(self.data),
        }


def criterion(data: Dataset) -> dict[str, Word]:
    return {"criterion": Word("absolute_error")} if data.preparation.absolute else {}


def at_depths(grow: Callable[[int], Any], points: Sequence[Point]) -> list[Any]:
    """A tree for each point's depth. One that stops short of its limit serves all deeper limits.

    Cutting a deep tree short would not do: scikit-learn breaks ties between columns with random
    numbers, and those depend on how many nodes it has already split.
    """
    trees, finished = {}, None
    for depth in sorted({int(point[0]) for point in points}):
        trees[depth] = tree = finished or grow(depth)
        if tree.tree_.max_depth < depth:
            finished = tree
    return [trees[int(point[0])] for point in points]


def tree_axes(
    depths: Sequence[int], leaf_rows: Sequence[int], start: tuple[int, int], rows: int
) -> tuple[Axis, ...]:
    deepest = int(3 * np.log2(max(rows, 2)))
    return (
        count_axis("depth", "Depth", depths, start[0], deepest, 1, GREATEST_DEPTH),
        count_axis("leaf_rows", "Rows per leaf", leaf_rows, start[1], rows // 4, 1, rows),
    )


FAMILY = family_of(
    Tree,
    name="tree",
    label="Decision tree",
    description="A sequence of yes-or-no questions about the columns.",
    reads="splits",
    fits_absolute=True,
)
