"""Complexity curves of the scikit-learn families, against `validation_curve(n_jobs=2)`.

Both sides get two warm worker processes, the same four folds and the family's default axis. The
peer's model is the one in the family's exported script, and the two curves are compared.
"""

import os
import warnings
from functools import partial
from unittest import mock

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.model_selection import validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models import family_named
from engine.runtime import workers
from engine.runtime.jobs import Progress, finish
from engine.splits.plan import Fit
from engine.study.schema import Fitting
from tests.benchmarks.timing import Row, seconds

COLUMNS, FOLDS = 8, 4
SIZES = {
    "forest": (400, 4000),
    "boosting": (400, 4000),
    "neighbours": (400, 4000),
    "lasso": (400, 4000, 20_000),
}
PARAMETERS = {
    "forest": "randomforestregressor__max_depth",
    "boosting": "histgradientboostingregressor__max_leaf_nodes",
    "neighbours": "kneighborsregressor__n_neighbors",
    "lasso": "polynomialfeatures__degree",
}


def table(rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, COLUMNS))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] + random.normal(0, 0.5, rows)
    return Dataset(x, y / y.std(), tuple(Feature(f"x{at}") for at in range(COLUMNS)))


def our_curve(learner, fits, points):
    curve = np.zeros(len(points))

    def job():
        for part in learner.errors(fits, points, ("train", "val"), METRICS["mse"]):
            if isinstance(part, Progress):
                yield part
            else:
                curve[part.points] += part.values[..., 1].sum(axis=0) / len(fits)

    finish(job())
    return curve


def peer_model(name, data, point, rows):
    """Without the script's column transformer, which would only slow it on this table."""
    first = SimpleImputer(strategy="median"), StandardScaler()
    if name == "lasso":
        # At its default tolerance: quicker than the script's exact solver.
        expansion = PolynomialFeatures(include_bias=False), StandardScaler()
        return make_pipeline(*first, *expansion, Lasso(point[1], precompute=True))
    script = family_named(name).script(data, Fitting(), 0, point)
    names = {"NUMERIC": list(range(COLUMNS))}
    exec("\n".join([*script.imports, script.code]), names)
    return make_pipeline(*first, names["make_model"](rows)[-1])


def peer_curve(model, name, data, fits, values):
    _, scores = validation_curve(
        model,
        data.x,
        data.y,
        param_name=PARAMETERS[name],
        param_range=[int(value) for value in values],
        cv=[(fit.rows("train"), fit.rows("val")) for fit in fits],
        scoring="neg_mean_squared_error",
        n_jobs=2,
    )
    return -scores.mean(axis=1)


def row(name, rows):
    data, folds = table(rows), np.array_split(np.arange(rows), FOLDS)
    fits = [
        Fit({"train": (*folds[:at], *folds[at + 1 :]), "val": (fold,)})
        for at, fold in enumerate(folds)
    ]
    family, training = family_named(name), fits[0].size("train")
    complexity, *rest = family.axes(data, training, Fitting())
    points = [(value, *(axis.start for axis in rest)) for value in complexity.values]
    model = peer_model(name, data, points[0], training)
    curves = {}
    sides = {
        "ours": partial(our_curve, family.learner(data, Fitting(), 0), fits, points),
        "theirs": partial(peer_curve, model, name, data, fits, complexity.values),
    }
    ours, theirs = (
        seconds(lambda side=side: curves.update({side: sides[side]()}), budget=3) for side in sides
    )
    apart = np.abs(curves["ours"] / curves["theirs"] - 1).max()
    work = f"Complexity curve, {name}, {rows:,} × {COLUMNS}"
    note = f"The curves differ by {apart:.0e} at most."
    return Row(work, "validation_curve(n_jobs=2)", ours, theirs, goal=2, note=note)


def measure():
    # The peer's lasso warns that it has not converged; the row's note shows by how much.
    with mock.patch.dict(os.environ, FITLENS_WORKERS="2"), warnings.catch_warnings(action="ignore"):
        workers.shut_down()
        try:
            row("neighbours", 100)  # Starts both sides' workers.
            for name in PARAMETERS:
                for rows in SIZES[name]:
                    yield row(name, rows)
        finally:
            workers.shut_down()
            get_reusable_executor().shutdown()
