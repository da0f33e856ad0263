"""An additive model: a line and a smooth curve for each number, and an effect for each level.

Each of those groups of terms has its own ridge penalty, set by the marginal likelihood, so that
idle columns fade out and straight ones stay straight.
"""

from functools import partial

import numpy as np

from engine.models.blend.calibration import calibrated
from engine.models.blend.columns import Table
from engine.models.blend.ridge import Sums, inverse, linear_predictions
from engine.models.blend.task import Fitted, Task
from engine.runtime.arrays import Floats, Index

CURVE_TERMS = 240  # For all columns together.
MOST_WAVES = 24  # For one column.
PAIRED_COLUMNS = 12  # Up to so many numbers, their products are terms too.
STEPS = 8
POOLING = 3.0  # Each group's variance is drawn to its kind's, as if by so many more terms.
DECAY = 1.5  # A cosine's size falls as this power of its frequency.


def _terms(waves: Index, table: Table) -> tuple[Floats, Index, Index]:
    """The terms, the group of each, and the kind of each group. `waves` is how many cosines each
    number gets. They shrink with their frequency, which makes a ridge penalty one on roughness."""
    rows, width = table.numbers.shape
    curved = np.repeat(np.arange(width), waves)
    frequency = np.arange(len(curved)) - np.searchsorted(curved, curved) + 1
    cosines = np.polynomial.chebyshev.chebvander(np.cos(np.pi * table.ranks), waves.max(initial=0))
    left, right = np.triu_indices(width if width <= PAIRED_COLUMNS else 0)
    soft = 3 * np.tanh(table.numbers / 3)
    hot, owners = table.one_hot()
    blocks = [
        (np.full((rows, 1), 1000.0), np.zeros(1, np.intp)),
        (table.numbers, np.arange(width)),
        (table.tails(), np.arange(width)),
        (cosines[:, curved, frequency] / frequency**DECAY, curved),
        (soft[:, left] * soft[:, right] / 3, np.arange(len(left))),
        (hot, owners),
    ]
    sizes = [own.max(initial=-1) + 1 for _, own in blocks]
    groups = np.concatenate([own + sum(sizes[:at]) for at, (_, own) in enumerate(blocks)])
    return np.hstack([x for x, _ in blocks]), groups, np.repeat(np.arange(len(sizes)), sizes)


def _features(waves: Index, table: Table) -> Floats:
    return _terms(waves, table)[0]


def _penalties(sums: Sums, groups: Index, kinds: Index) -> Floats:
    """Each term's penalty, by MacKay's updates: a group's prior variance is its squared weights
    over its effective number of terms."""
    y, gram, moment = sums.task.y, sums.grams.sum(axis=0), sums.moments.sum(axis=0)
    penalties = np.full(len(gram), 30.0)
    for _ in range(STEPS):
        covariance = inverse(gram + np.diag(penalties))
        weights = covariance @ moment
        used = np.maximum(1 - penalties * covariance.diagonal(), 1e-9)
        residual = np.vdot(y, y) - np.vdot(weights, 2 * moment - gram @ weights)
        noise = max(residual, 1e-9 * len(y)) / max(len(y) - used.sum(), 1)
        squares, terms = (np.bincount(groups, v) for v in (np.square(weights).sum(axis=1), used))
        pooled = np.bincount(kinds, squares)[kinds] / (np.bincount(kinds, terms)[kinds] + 1e-12)
        variances = (squares + POOLING * pooled) / (terms + POOLING)
        penalties = np.clip(noise / (variances[groups] + 1e-30), 1e-8 * len(y), 1e8)
        penalties[0] = 1.0  # The intercept's column is large, which leaves it free.
    return penalties


def fit_splines(task: Task) -> Fitted:
    distinct = np.array([len(np.unique(each)) for each in task.table.ranks[:2000].T], np.intp)
    most = min(MOST_WAVES, CURVE_TERMS // max(int((distinct > 2).sum()), 1))
    waves = np.where(distinct > 2, np.minimum(distinct - 1, most), 0)
    features = partial(_features, waves)
    sums = Sums.of(task, features)
    held_out, weights = sums.fit(np.diag(_penalties(sums, *_terms(waves, task.table[:1])[1:])))
    return calibrated(task, Fitted(held_out, partial(linear_predictions, features, weights)))
