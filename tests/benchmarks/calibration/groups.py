"""What sets each group of tables apart: its problem, its study and the points diagnosed."""

from dataclasses import replace
from math import comb

import numpy as np

from engine.study.schema import Source
from engine.study.settings import changed
from tests.benchmarks.calibration.problems import DEGREES, problem
from tests.studies import study_of, write_table

CLUSTER = 5  # The rows of one time or one group.
SPLIT_ROLES = {"time split": "time", "group split": "group"}
WEAK = 0.25  # The size that a weak fault aims at, against the noise.


def problem_for(group, model, seed):
    shifted = seed % 3 == 0 and group not in ("small tables", "weak and mixed", "group split")
    made = problem(seed, group == "classifier", shifted, 5000 if model == "polynomial" else 3000)
    if group == "small tables":
        shape = list(DEGREES)[seed // 3 % 3]
        columns = min(made.columns, 4 - DEGREES[shape])
        return replace(made, rows=100 + made.rows % 150, columns=columns, active=1, shape=shape)
    if group == "rotated columns":
        return replace(made, columns=max(made.columns, 3), rotated=True)
    if group == "weak and mixed" and seed % 2:
        # A quadratic in so many columns both misses a cubic's bend and fits noise.
        rows = 200 + made.rows % 200
        return replace(made, rows=rows, columns=6, shape="cubic", spread="uniform")
    if group in SPLIT_ROLES:
        # Whole clusters fill each fifth of the table.
        return replace(made, rows=200 + made.rows - made.rows % (5 * CLUSTER), cluster=CLUSTER)
    if model != "polynomial" and seed % 2:
        # Neighbours and trees come near the Bayes error only on such problems.
        return replace(made, columns=1, active=1, noise=max(made.noise, 0.6))
    return made


def study_for(group, model, made, random, folder):
    """The study, and what was drawn for its main table."""
    drawn, settings = made.draw(made.rows, random), {"model": model, **roles(made)}
    if made.shift and group == "time split":
        # The data changes just where a hold-out's validation period begins.
        later = made.draw(made.rows * 2 // 5, random, True)
        for part, late in zip(drawn, later, strict=True):
            part[-len(late) :] = late
        settings["scheme"] = "holdout"
    columns = columns_of(made, drawn)
    if group in SPLIT_ROLES:
        columns["cluster"] = np.arange(made.rows) // made.cluster
        settings[SPLIT_ROLES[group]] = "cluster"
    study = study_of(folder / "table.csv", columns, **settings)
    if made.shift and group != "time split":
        deployed = made.draw(max(100, made.rows // 2), random, True)
        path = write_table(folder / "deployed.csv", columns_of(made, deployed))
        study = changed(study, {"deploy": Source(str(path))})
    return study, drawn


def columns_of(made, drawn):
    x, y, _ = drawn
    y = np.array(list("abc"))[y.astype(int)] if made.classes else y
    return {**dict(zip(made.names, x.T, strict=True)), "y": y}


def roles(made):
    return {"target": "y", "features": tuple(made.names)}


def points_for(group, made, results, random):
    """The recommended point, and points meant to be right, too simple and too complex. The true
    budget decides what each really is."""
    complexity, *others = results.axes
    loosest = tuple(axis.values[-1] for axis in others)
    points = {"recommended": results.recommended}
    if group == "weak and mixed":
        return points | ({"mixed": (2.0, *loosest)} if made.seed % 2 else _weak(made, results))
    if results.family.name == "polynomial" and DEGREES.get(made.shape) in complexity.values:
        points["true"] = (float(DEGREES[made.shape]), 1e-6)
    if made.shift or group == "small tables":
        return points
    points["simple"] = (complexity.values[0], *loosest)
    if others and results.family.name == "polynomial" and random.random() < 0.4:
        points["simple"] = (results.recommended[0], float(random.choice([0.3, 1, 10])))
    points["complex"] = (float(random.choice(complexity.values[-2:])), *loosest)
    return points


def _weak(made, results):
    """λ takes about 2λ/(1 + 2λ) of the signal away, and least squares adds about terms/rows of
    the noise."""
    degrees, lambdas = (axis.values for axis in results.axes)
    lost, terms = made.noise * WEAK**0.5, WEAK * results.plan.fits[0].size("train")
    degree = min(
        degrees, key=lambda each: abs(comb(int(each) + made.columns, made.columns) - terms)
    )
    return {
        "a little simple": (results.recommended[0], lost / (1 - lost) / 2),
        "a little complex": (degree, lambdas[-1]),
    }
