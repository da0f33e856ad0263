"""Mini-batch gradient descent on the ridge objective, for all of one fit's models at once."""

import numpy as np

from engine.models.design.terms import Design
from engine.models.numerics import CHUNK_CELLS, chunks
from engine.models.polynomial.solution import RidgeGrid
from engine.models.polynomial.spectrum import learning_rates
from engine.runtime.arrays import Floats
from engine.runtime.jobs import BUSY, Job

MOST_BATCHES_PER_YIELD = 500


def _with_one(design: Design, x: Floats) -> Floats:
    terms = np.ones((len(x), 1 + design.width()))
    terms[:, 1:] = design.terms(x)
    return terms


def _curvatures(design: Design, x: Floats, widths: list[int], size: int) -> Job[Floats]:
    """For each width, a bound on a batch's Hessian: the largest eigenvalue over all rows, plus what
    the longest row can add in a batch of this size."""
    gram, longest = np.zeros((1 + design.width(),) * 2), np.zeros(len(widths))
    for part in chunks(len(x), len(gram)):
        yield BUSY
        terms = _with_one(design, x[part])
        gram += terms.T @ terms
        lengths = [np.square(terms[:, :width]).sum(axis=1).max() for width in widths]
        longest = np.maximum(longest, lengths)
    whole = np.array([np.linalg.eigvalsh(gram[:width, :width])[-1] for width in widths])
    return np.asarray(whole / len(x) + (1 - size / len(x)) * longest / size)


def minibatch_descent(
    design: Design,
    x: Floats,
    y: Floats,
    grid: RidgeGrid,
    rate: float | None,
    batch_size: int,
    seed: int,
) -> Job[tuple[Floats, Floats]]:
    """The (models, 1 + terms) weights of the standardised terms, and the learning rates.

    A step is an epoch. A short last batch counts for less, so every row counts the same.
    """
    size = min(batch_size, len(y))
    points, point_of = np.unique(np.array(grid.models)[:, :2], axis=0, return_inverse=True)
    degree_of = np.searchsorted(list(grid.by_degree), points[:, 0])
    widths = [1 + design.width(degree) for degree in grid.by_degree]
    penalties = 2 * points[:, 1]
    curvatures = yield from _curvatures(design, x, widths, size)
    rates = learning_rates(curvatures[degree_of], penalties, rate)
    columns = np.arange(1 + design.width())
    step_sizes = (columns < np.array(widths)[degree_of, None]) * (rates / size)[:, None]
    decay = 1 - (columns > 0) * (rates * penalties)[:, None]
    weights, kept = np.zeros_like(step_sizes), np.empty((len(point_of), len(columns)))
    weights[:, 0] = y.mean()
    batches = CHUNK_CELLS // (size * (len(columns) + len(points)))
    batches = min(batches, CHUNK_CELLS * 16 // weights.size, MOST_BATCHES_PER_YIELD)
    chunk_rows = size * max(1, batches)
    random = np.random.default_rng(seed)
    for epoch in range(1, int(grid.steps.max()) + 1):
        order = random.permutation(len(y))
        for start in range(0, len(y), chunk_rows):
            yield BUSY
            rows = order[start : start + chunk_rows]
            terms, actual = _with_one(design, x[rows]), y[rows]
            with np.errstate(over="ignore", invalid="ignore"):
                for at in range(0, len(rows), size):
                    batch = terms[at : at + size]
                    gradient = (weights @ batch.T - actual[at : at + size]) @ batch
                    weights *= decay
                    weights -= step_sizes * gradient
        reached = grid.steps == epoch
        kept[reached] = weights[point_of[reached]]
        if not np.isfinite(weights).all(axis=1).any():
            kept[grid.steps > epoch] = np.nan
            break
    return kept, rates[point_of]
