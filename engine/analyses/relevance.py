"""Which columns say little about the target, and which say more as their logarithms."""

from statistics import NormalDist

import numpy as np

from engine.data.dataset import DEPLOYED, Dataset
from engine.data.preparation import log_shift
from engine.data.statistics import as_outputs, codes_of, ranks, sample_rows
from engine.models.design.encoding import median_of, moments
from engine.models.preparing.formulas import logarithm
from engine.runtime.arrays import Floats
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Plan

MOST_ROWS = 3000
MOST_LEVELS = 30  # A column with more is never called idle, as this search cannot afford to tell.
MOST_KEPT = 40
# The chance that any useless column is kept. One that is would make the smaller model's validation
# error too low, since the columns are chosen on the same rows.
SIGNIFICANCE = 0.05
SKEWED_COLUMN, SKEWED_TARGET = 1.0, 0.5
FEWEST_VALUES = 10


def idle_columns(data: Dataset, plan: Plan) -> Job[tuple[str, ...]]:
    """The columns that forward selection passes over. Empty if it takes all, or none."""
    rows = sample_rows(plan.final, MOST_ROWS)
    left = _outputs(data, data.y[rows])
    groups: dict[str, Floats] = {}
    for feature, values in zip(data.features, data.x[rows].T, strict=True):
        few = len(feature.levels) <= MOST_LEVELS
        if feature.kind != "date" and feature.name != DEPLOYED and few:
            groups[feature.name] = _shapes(values, feature.is_category)
    searched, freedom = len(groups), len(rows) - 1
    least = NormalDist().inv_cdf(1 - SIGNIFICANCE / max(searched, 1))
    while groups and searched - len(groups) < MOST_KEPT:
        yield BUSY
        scores = {name: _z_score(shapes, left, freedom) for name, shapes in groups.items()}
        best = max(scores, key=scores.__getitem__)
        if scores[best] < least:
            return tuple(groups) if len(groups) < searched else ()
        taken = _orthonormal(groups.pop(best))
        left, freedom = left - taken @ (taken.T @ left), freedom - taken.shape[1]
        groups = {name: each - taken @ (taken.T @ each) for name, each in groups.items()}
    return ()


def _outputs(data: Dataset, y: Floats) -> Floats:
    """The target as centred, uncorrelated columns, on a scale where no outlier decides."""
    if data.classes:
        outputs = as_outputs(y, len(data.classes))
    else:
        shift = data.preparation.log_shift
        y = y if shift is None else logarithm(y, shift)
        outputs = np.clip(y, *np.quantile(y, [0.01, 0.99]))[:, None]
    return _orthonormal((outputs - outputs.mean(axis=0)) / moments(outputs)[1])


def _shapes(values: Floats, is_category: bool) -> Floats:
    """A category's levels, or a number with its square; centred."""
    if is_category:
        shapes = np.eye((codes := codes_of(values)).max() + 1)[codes]
    else:
        z = _standardised(values)
        shapes = np.column_stack([z, np.square(np.clip(z, -3, 3))])
    return np.asarray(shapes - shapes.mean(axis=0))


def _standardised(values: Floats) -> Floats:
    values = np.nan_to_num(values, nan=median_of(values))
    mean, spread = moments(values := values / (np.abs(values).max() or 1))
    return np.asarray((values - mean) / spread)


def _orthonormal(shapes: Floats) -> Floats:
    squares, axes = np.linalg.eigh(shapes.T @ shapes)
    kept = squares > 1e-8
    return np.asarray(shapes @ (axes[:, kept] / np.sqrt(squares[kept])))


def _z_score(shapes: Floats, left: Floats, freedom: int) -> float:
    """The F test of what the shapes explain, as a normal score by Paulson's approximation."""
    basis = _orthonormal(shapes)
    used, spare = basis.shape[1] * left.shape[1], (freedom - basis.shape[1]) * left.shape[1]
    gain, total = np.square(basis.T @ left).sum(), np.square(left).sum()
    if not used or spare < 2 or total < 1e-12:
        return -np.inf
    root = (gain / used / max((total - gain) / spare, 1e-300)) ** (1 / 3)
    first, second = 2 / (9 * used), 2 / (9 * spare)
    return float(((1 - second) * root - 1 + first) / np.sqrt(first + second * root**2))


def _skewness(values: Floats) -> float:
    return float(np.mean(_standardised(values) ** 3))


def target_is_skewed(data: Dataset, plan: Plan) -> bool:
    y = data.y[sample_rows(plan.final, MOST_ROWS)]
    return bool(not data.classes and np.nanmin(data.y) >= 0 and _skewness(y) > SKEWED_TARGET)


def skewed_columns(data: Dataset, plan: Plan) -> tuple[str, ...]:
    """Those with a long tail and no negative value, unless the target is straighter in them as they
    are. For a skewed target that is judged by its ranks, which suits its logarithm too."""
    rows, logged, found = sample_rows(plan.final, MOST_ROWS), dict(data.preparation.logs), []
    y = (
        ranks(data.y[rows])[:, None]
        if target_is_skewed(data, plan)
        else _outputs(data, data.y[rows])
    )
    for at, feature in enumerate(data.features):
        values = data.x[rows, at]
        varied = feature.kind == "number" and len(np.unique(values)) >= FEWEST_VALUES
        if at in logged or not varied or _skewness(values) < SKEWED_COLUMN:
            continue
        if np.nanmin(data.x[:, at]) >= 0:
            shift = log_shift(feature.name, data.x[:, at])
            forms = _standardised(values), _standardised(logarithm(values, shift))
            plain, log = np.square(np.array(forms) @ y).sum(axis=1)
            found += [feature.name] * bool(log > plain)
    return tuple(found)
