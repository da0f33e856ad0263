"""Small statistics that several checks share."""

import numpy as np

from engine.runtime.arrays import Floats, Index


def codes_of(values: Floats) -> Index:
    """Each value's position among the distinct ones. Missing cells share the last."""
    return np.unique(values, return_inverse=True)[1]


def ranks(values: Floats) -> Floats:
    """Centred, with ties sharing a rank and missing cells in the middle."""
    known = ~np.isnan(values)
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranked = np.zeros(len(values))
    ranked[known] = (np.cumsum(counts) - counts / 2)[codes] - len(codes) / 2
    return ranked


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale else 0.0


def level_means(values: Floats, codes: Index) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def explained(values: Floats, codes: Index) -> float:
    """The share of the variance that lies between the levels, less what chance gives."""
    spare = len(values) - codes.max() - 1
    if spare < 1 or not np.ptp(values):
        return 0.0
    within = np.square(values - level_means(values, codes)[codes]).sum() / spare
    return float(1 - within / values.var(ddof=1))


def is_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def is_sorted(values: Floats) -> bool:
    """Either way, but for a few rows out of place."""
    steps = np.diff(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(up, down) and min(up, down) <= 0.02 * max(up, down))
