"""Ranks, correlations, explained variance and sampling, for the analyses and the checks."""

import numpy as np

from engine.runtime.arrays import Floats, Index


def codes_of(values: Floats) -> Index:
    """Each value's position among the distinct ones. Missing cells share the last."""
    return np.unique(values, return_inverse=True)[1]


def rows_below(values: Floats) -> Index:
    """Each value's rank from 0. Ties share the lowest, and missing cells come last."""
    return np.searchsorted(np.sort(values), values)


def ranks(values: Floats) -> Floats:
    """Centred, with ties sharing their mean rank and missing cells in the middle."""
    return np.where(np.isnan(values), 0, (rows_below(values) - rows_below(-values)) / 2)


def as_outputs(y: Floats, classes: int) -> Floats:
    """(rows, outputs): a one-hot column for each class, or else the target itself."""
    return np.eye(classes)[y.astype(np.intp)] if classes else y[:, None]


def linear_strength(x: Floats, outputs: Floats) -> Floats:
    """For each column, its largest covariance with any output, over its own standard deviation."""
    centred = x - x.mean(axis=0)
    covariances = np.abs(centred.T @ (outputs - outputs.mean(axis=0))).max(axis=1)
    return np.asarray(covariances / np.maximum(centred.std(axis=0), 1e-12))


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale else 0.0


def between_levels(values: Floats, codes: Index) -> float:
    """The sum of squares between the levels, as in a one-way analysis of variance."""
    return float((np.bincount(codes, values - values.mean()) ** 2 / np.bincount(codes)).sum())


def explained(values: Floats, codes: Index) -> float:
    """The share of the variance that lies between the levels, less what chance gives."""
    spare = len(values) - codes.max() - 1
    if spare < 1 or not np.ptp(values):
        return 0.0
    within = (len(values) * values.var() - between_levels(values, codes)) / spare
    return float(1 - within / values.var(ddof=1))


def is_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def is_sorted(values: Floats) -> bool:
    """Either way, but for a few rows out of place."""
    steps = np.diff(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(up, down) and min(up, down) <= 0.02 * max(up, down))


def sample_rows(rows: Index, most: int) -> Index:
    """A fixed random sample, in order. Taking every n-th row could alias with a seasonal cycle."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
