"""Ordinary tables with nothing wrong. Run this module to count the checks' false alarms."""

import sys
from collections import Counter

import numpy as np

from engine.present.sentences import say
from tests.engine.diagnosis.checks.helpers import checks_of

COLUMNS = {
    "normal": lambda random, rows: random.normal(random.uniform(-50, 50), 10, rows),
    "uniform": lambda random, rows: random.uniform(-1, 1, rows),
    "skewed": lambda random, rows: random.lognormal(3, random.uniform(0.3, 1), rows),
    "amount": lambda random, rows: random.lognormal(11, 0.5, rows).round(),
    "whole": lambda random, rows: random.integers(1, random.choice([6, 30, 100, 1000]), rows),
    "count": lambda random, rows: random.poisson(random.uniform(0.5, 20), rows),
    "flag": lambda random, rows: random.integers(0, 2, rows),
    "level": lambda random, rows: random.integers(0, random.integers(2, 9), rows),
}
SHAPES = (lambda z: z, lambda z: z + z**2 / 2, lambda z: np.sin(2 * z), np.abs, np.sign, np.tanh)
POINTS = ((), (("degree", 1), ("lambda", 100)), (("degree", 1), ("lambda", 0)), "overfitted")


def clean_table(seed):
    """Columns and settings: 1 to 8 columns, 100 to 5,000 rows, in any order, under any model."""
    random = np.random.default_rng(seed)
    rows, width = int(100 * 50 ** random.random()), int(random.integers(1, 9))
    kinds = [random.choice(["normal", "uniform", "skewed"]), *random.choice([*COLUMNS], width - 1)]
    columns, signal, shared = {}, np.zeros(rows), random.normal(size=rows)
    correlated = random.random() < 0.3
    for at, kind in enumerate(kinds):
        values = COLUMNS[kind](random, rows)
        if correlated:
            values = np.sort(values)[np.argsort(np.argsort(shared + random.normal(0, 0.7, rows)))]
        shape = SHAPES[random.integers(len(SHAPES))]
        if at == 0 or random.random() < 0.7:
            signal += random.uniform(0.5, 2) * shape((values - values.mean()) / values.std())
        if kind == "level":
            values = np.array(list("abcdefgh"))[values]
        elif random.random() < 0.1:
            values = np.where(random.random(rows) < 0.05, np.nan, values)
        columns[f"x{at + 1}"] = values
    noise = random.standard_t(random.choice([5, 100]), rows) * 0.1 * 15 ** random.random()
    y = signal / signal.std() + noise
    form = random.choice(["plain", "plain", "plain", "skewed", "whole", "class"])
    if form == "skewed":
        y = np.exp(np.clip(y / y.std(), -4, 4) / 2)
    columns["y"] = {
        "whole": (10 * y).round(),
        "class": np.where(y > np.median(y), "yes", "no"),
    }.get(form, y)
    by = random.choice(["", "", "y", *columns])
    order = np.argsort(columns[by], kind="stable") if by else np.arange(rows)
    point = POINTS[random.integers(len(POINTS))]
    highest = 2 if form == "class" else {1: 10, 2: 6, 3: 4}.get(width, 3)
    point = (("degree", highest), ("lambda", 0)) if point == "overfitted" else point
    settings = {"point": point, "max_degree": highest, "lambdas": (1, 0.01, 0), "repeats": 2}
    return {name: values[order] for name, values in columns.items()}, settings


def false_alarms(seeds):
    found = {}
    for seed in seeds:
        columns, settings = clean_table(seed)
        if checks := checks_of(columns, **settings):
            found[seed] = checks
    return found


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]))
    alarms = false_alarms(seeds)
    for seed, checks in alarms.items():
        print(seed, *(say(check.reason) for check in checks))
    kinds = Counter(check.kind for checks in alarms.values() for check in checks)
    print(f"{len(alarms)} of {len(seeds)} clean tables raise a check: {dict(kinds)}")
