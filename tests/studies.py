"""Studies of small made-up tables."""

import csv

import numpy as np

from engine.pipeline.scheduler import compute
from engine.study.schema import Source, Study
from engine.study.settings import changed


def write_table(path, columns):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(columns)
        cells = (np.asarray(values).tolist() for values in columns.values())
        writer.writerows(
            [["" if cell != cell else cell for cell in row] for row in zip(*cells, strict=True)]
        )
    return path


def study_of(path, columns, **settings):
    return changed(Study(Source(str(write_table(path, columns)))), settings)


def results_of(path, columns, parts, **settings):
    return compute(study_of(path, columns, **settings), parts=parts)


def noisy_cubic(rows=200, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, rows)
    return {"x": x, "y": x**3 - 2 * x + 0.5 * x**2 + random.normal(0, noise, rows)}


def moments(count, unit):
    """Dates from 2020 on, one `unit` (such as "h" or "D") apart."""
    start = np.datetime64("2020-01-01", "D" if unit == "W" else unit)
    return start + np.arange(count).astype(f"timedelta64[{unit}]")
