"""Checking made-up tables on a small grid."""

import tempfile
from pathlib import Path

import numpy as np

from tests.studies import results_of

SMALL_GRID = {"max_degree": 2, "lambdas": (0.01,), "repeats": 1}


def part_of(name, columns, **settings):
    with tempfile.TemporaryDirectory() as folder:
        results = results_of(Path(folder, "made.csv"), columns, [name], **SMALL_GRID | settings)
    assert name not in results.failures
    return getattr(results, name)


def checks_of(columns, **settings):
    return part_of("checks", columns, **settings)


def summary(checks):
    return [(check.kind, check.columns, check.handled) for check in checks]


def plain(rows=300, seed=0):
    """Two honest columns, a target, and a generator for whatever a test adds."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    return {"a": a, "b": b, "y": 2 * a - b + random.normal(size=rows)}, random
