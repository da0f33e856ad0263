"""A random forest: tree for tree the one that scikit-learn grows for the same seed.

Growing the trees here lets depths share their bootstrap samples and their finished trees, and
spares the forest's cost of cloning and checking each one.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.models.family import Axis, Point, Script
from engine.models.method import IterativeMethod, Predictor
from engine.models.pooled import family_of
from engine.models.tree import at_depths, criterion, tree_axes
from engine.runtime.arrays import Floats

DEPTHS = (1, 2, 4, 6, 9, 13, 20)
LEAF_ROWS = (50, 20, 8, 3, 1)
MOST_DRAWS = 20_000  # A cap on a tree's bootstrap sample, to bound time and memory.


class Forest(IterativeMethod):
    def axes(self, rows: int) -> tuple[Axis, ...]:
        return tree_axes(DEPTHS, LEAF_ROWS, (13, 3), rows)

    def path(self, point: Point, rows: int) -> Hashable:
        # Depths share a tree only if it stops short of its limit. On many rows a shallow tree
        # cannot, so training the depths together would only delay the first result.
        depth, leaf_rows = point
        return point if rows > max(2000, 2**depth * leaf_rows) else leaf_rows

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        return partial(_predict, list(self._trees(x, y, points, self.iterations)))

    def stages(
        self, x: Floats, y: Floats, point: Point, steps: Sequence[int], query: Floats
    ) -> Iterator[Floats]:
        x32, total = query.astype(np.float32), np.zeros(1)
        for count, (tree,) in enumerate(self._trees(x, y, [point], steps[-1]), 1):
            total = total + _leaf_values(tree, x32)
            if count in steps:
                yield total / count

    def script(self, point: Point) -> Script:
        capped = {"max_samples": f"min(rows, {MOST_DRAWS})"}
        return self.estimator_script(
            "ensemble.RandomForest",
            n_estimators=self.iterations,
            max_depth=int(point[0]),
            min_samples_leaf=int(point[1]),
            **(capped if len(self.data.y) > MOST_DRAWS else {}),
            **criterion(self.data),
            random_state=self.seed,
        )

    def _trees(
        self, x: Floats, y: Floats, points: Sequence[Point], count: int
    ) -> Iterator[list[Any]]:
        """For each bootstrap sample, its tree at each point."""
        from sklearn import config_context

        x32, rows = np.asfortranarray(x, dtype=np.float32), len(x)
        target = y.astype(np.intp) if self.data.classes else y
        random = np.random.RandomState(self.seed)
        seeds = [random.randint(np.iinfo(np.int32).max) for _ in range(count)]

        def grow(seed: int, weights: Floats, depth: int) -> Any:
            random.seed(seed)  # Far quicker than a new generator.
            tree = self.estimator(
                "tree.DecisionTree",
                max_depth=depth,
                min_samples_leaf=int(points[0][1]),
                max_features="sqrt" if self.data.classes else None,
                random_state=random,
                **criterion(self.data),
            )
            return tree.fit(x32, target, sample_weight=weights, check_input=False)

        for seed in seeds:
            random.seed(seed)
            drawn = random.randint(0, rows, min(rows, MOST_DRAWS))
            weights = np.bincount(drawn, minlength=rows).astype(np.float64)
            with config_context(assume_finite=True, skip_parameter_validation=True):
                trees = at_depths(partial(grow, seed, weights), points)
            yield trees


def _leaf_values(tree: Any, x32: Any) -> Floats:
    values: Floats = tree.tree_.predict(x32)
    return values[:, 0] if values.shape[1] == 1 else values


def _predict(samples: Sequence[Sequence[Any]], x: Floats) -> list[Floats]:
    x32, totals = x.astype(np.float32), [np.zeros(1)] * len(samples[0])
    for trees in samples:
        values = {tree: _leaf_values(tree, x32) for tree in set(trees)}
        totals = [total + values[tree] for total, tree in zip(totals, trees, strict=True)]
    return [total / len(samples) for total in totals]


FAMILY = family_of(
    Forest,
    name="forest",
    label="Random forest",
    description="The average of many trees, each grown on a resample of the rows.",
    reads="splits",
    fits_absolute=True,
    settings=("epochs", "stop_at"),
    iterations="Trees",
)
