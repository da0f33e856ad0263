"""Nearest neighbours. One query serves every number of neighbours."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np

from engine.models.family import Axis, Point, Script
from engine.models.method import Method, Predictor, count_axis
from engine.models.numerics import slices
from engine.models.pooled import family_of
from engine.runtime.arrays import Floats, Mask

COUNTS = (100, 50, 30, 20, 10, 5, 3, 2, 1)
MOST_NEIGHBOURS = 2000
BLOCK_CELLS = 2**20
# Squared distances that differ by less than this share of the rows' squared lengths may be equal.
TIE = 1e-12


class Neighbours(Method):
    scales_target = False

    def axes(self, rows: int) -> tuple[Axis, ...]:
        most = min(rows, MOST_NEIGHBOURS)
        return (count_axis("neighbours", "Neighbours", COUNTS, 10, rows // 2, 1, most),)

    def path(self, point: Point, rows: int) -> Hashable:
        return None

    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        counts = [min(int(count), len(x)) for (count,) in points]
        return partial(_predict, x, y, counts, int(y.max()) + 1 if self.data.classes else 0)

    def script(self, point: Point) -> Script:
        count = f"min({point[0]:.0f}, rows)"
        # A k-d tree breaks ties in the same way on any number of threads.
        return self.estimator_script(
            "neighbors.KNeighbors", n_neighbors=count, algorithm='"kd_tree"'
        )


def _predict(x: Floats, y: Floats, counts: list[int], classes: int, query: Floats) -> Floats:
    from sklearn.neighbors import NearestNeighbors

    tree = NearestNeighbors(algorithm="kd_tree").fit(x)
    # Comparing every pair is quicker, unless the rows are many for the number of columns.
    few_columns = len(x) > 250 * 2 ** min(x.shape[1], 30)
    search = tree if few_columns else NearestNeighbors(algorithm="brute").fit(x)
    searched = min(max(counts) + 1, len(x))
    values = np.eye(classes)[y.astype(np.intp)] if classes else y
    predicted = np.empty((len(counts), len(query), *values.shape[1:]))
    for part in slices(len(query), max(1, BLOCK_CELLS // (searched * max(classes, 1)))):
        block = query[part]
        distances, nearest = search.kneighbors(block, searched)
        squared, targets = np.square(distances), y[nearest]
        rounding = TIE * (np.square(block).sum(axis=1) + squared[:, -1] + 1)
        sums = values[nearest].cumsum(axis=1)
        for at, count in enumerate(counts):
            total = sums[:, count - 1].copy()
            if count < searched and (tied := _tied(squared, targets, rounding, count)).any():
                total[tied] = values[tree.kneighbors(block[tied], count, False)].sum(axis=1)
            predicted[at, part] = total / count
    return predicted


def _tied(squared: Floats, targets: Floats, rounding: Floats, count: int) -> Mask:
    """The rows whose prediction depends on which of some equally near neighbours is taken."""
    tied: Mask = squared[:, count] - squared[:, count - 1] <= rounding
    equidistant = np.abs(squared[tied] - squared[tied, count, None]) <= rounding[tied, None]
    differ = equidistant & (targets[tied] != targets[tied, count, None])
    tied[tied] = equidistant[:, -1] | differ.any(axis=1)
    return tied


FAMILY = family_of(
    Neighbours,
    name="neighbours",
    label="Nearest neighbours",
    description="The average, or the vote, of the most similar training rows.",
)
