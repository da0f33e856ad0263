"""Each preparation against an independent one, and none of them sees a held-out row."""

import math
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, QuantileRegressor, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.preprocessing import OneHotEncoder

from engine.data.cycles import cycles_of
from engine.models import FAMILY_NAMES
from engine.models.polynomial.least_absolute import least_absolute
from engine.models.preparing import formulas
from engine.models.streams import collect
from engine.runtime.errors import InputError
from engine.runtime.jobs import finish
from engine.tables.table import Column
from tests.studies import moments, results_of

LINE = (("degree", 1), ("lambda", 0))


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def test_date_parts_are_the_calendars():
    seconds = np.random.default_rng(0).uniform(-3e9, 4e9, 500).round()
    dates = [datetime.fromtimestamp(0, UTC) + np.timedelta64(int(s), "s").item() for s in seconds]
    assert formulas.hour(seconds).tolist() == [each.hour for each in dates]
    assert formulas.weekday(seconds).tolist() == [each.weekday() for each in dates]
    assert formulas.month(seconds).tolist() == [each.month - 1 for each in dates]
    assert np.isnan(formulas.month(np.array([np.nan]))).all()


@pytest.mark.parametrize(
    ("name", "unit", "count", "cycles"),
    [
        ("time", "m", 600, ()),
        ("time", "h", 100, ("hour",)),
        ("time", "h", 1000, ("hour", "weekday")),
        ("time", "D", 365, ("weekday",)),
        ("time", "D", 800, ("weekday", "season")),
        ("time", "W", 200, ("season",)),
        ("time", "M", 60, ("season",)),
        ("time", "Y", 40, ()),
        ("date of birth", "D", 800, ()),
    ],
)
def test_a_date_has_the_cycles_that_it_repeats(name, unit, count, cycles):
    seconds = moments(count, unit).astype("datetime64[s]").astype(float)
    assert cycles_of(Column(name, "date", seconds), np.arange(count)) == cycles


def power_law(rows=300, zeros=False):
    random = np.random.default_rng(0)
    size = random.lognormal(size=rows)
    price = 50 * size**1.5 * random.lognormal(0, 0.5, rows)
    return {"size": size, "price": np.floor(price / 10) if zeros else price}


@pytest.mark.parametrize(("zeros", "metric"), [(False, "mse"), (True, "mse"), (False, "mae")])
def test_the_logarithm_is_scored_in_the_targets_units(tmp_path, zeros, metric):
    columns = power_law(zeros=zeros)
    settings = {"transform": "log", "log_columns": ("size",), "loss": "squared", "metric": metric}
    results = results_of(
        tmp_path / "t.csv", columns, ["evaluation", "grid"], point=LINE, lambdas=(0,), **settings
    )
    x, y, errors = np.log(columns["size"])[:, None], columns["price"] + zeros, []
    for fit in results.plan.fits:
        train, val = fit.rows("train"), fit.rows("val")
        predicted = np.exp(LinearRegression().fit(x[train], np.log(y[train])).predict(x))
        if metric == "mse":  # The median needs no correction.
            predicted *= y[train].sum() / predicted[train].sum()
        misses = np.abs(np.maximum(predicted, zeros) - y)[val]
        errors.append(np.mean(misses ** (2 if metric == "mse" else 1)))
    assert results.evaluation.error("val") == pytest.approx(np.mean(errors))
    assert results.grid.error((1, 0), "val") == pytest.approx(np.mean(errors))


def test_the_corrected_prediction_is_the_true_mean(tmp_path):
    settings = {"transform": "log", "log_columns": ("size",), "point": LINE}
    model = results_of(tmp_path / "t.csv", power_law(20_000), ["final"], **settings).final.model
    assert finish(model.predict(np.ones((1, 1)))) == pytest.approx(50 * math.exp(0.125), rel=0.03)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"transform": "log", "target": "change"}, "“change” goes down to −.*no logarithm"),
        ({"log_columns": ("change",)}, "“change” goes down to −.*no logarithm"),
        ({"transform": "log", "target": "kind"}, "is a class"),
        ({"products": (("size", "kind"),)}, "“kind” holds labels"),
        ({"steps": (("sise", 1),)}, "no column “sise”"),
    ],
)
def test_an_impossible_preparation_is_refused(tmp_path, settings, message):
    columns = {"change": np.sin(np.arange(300)), "kind": ["a", "b"] * 150, **power_law()}
    with pytest.raises(InputError, match=message):
        results_of(tmp_path / "t.csv", columns, ["evaluation"], **settings)


@pytest.mark.parametrize("noise", [0.01, 1])
def test_least_absolute_deviations_reach_the_linear_programs_minimum(noise):
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 4))
    x -= x.mean(axis=0)
    y = x @ [1, -2, 0, 0.5] + noise * random.normal(size=300) + 80 * (random.random(300) < 0.08)
    y = (y - y.mean()) / y.std()
    exact = QuantileRegressor(alpha=0).fit(x, y)
    weights, shrunk = least_absolute(x, y, np.array([0, 10.0]))
    assert np.abs(y - x @ weights[:-1] - weights[-1]).mean() == pytest.approx(
        np.abs(y - exact.predict(x)).mean(), rel=1e-4
    )
    np.testing.assert_allclose(weights[:-1], exact.coef_, atol=0.02 * noise / 20)
    assert np.linalg.norm(shrunk[:-1]) < np.linalg.norm(weights[:-1]) / 2


def many_labels(rows, levels=500, signal=1.0):
    random = np.random.default_rng(2)
    codes, x = random.integers(0, levels, (3, rows)), random.normal(size=rows)
    effects = sum(signal * random.normal(size=levels)[each] for each in codes)
    labels = {name: [f"{name}{at}" for at in each] for name, each in zip("abc", codes, strict=True)}
    return labels | {"x": x, "y": effects + 2 * x + random.normal(size=rows)}


def test_very_many_labels_do_as_well_as_a_sparse_ridge(tmp_path):
    columns = many_labels(12_000)
    results = results_of(tmp_path / "t.csv", columns, ["evaluation"], scheme="holdout")
    train, val = (results.plan.fits[0].rows(name) for name in ("train", "val"))
    labels = OneHotEncoder().fit_transform(np.array([columns[name] for name in "abc"]).T)
    y = columns["y"] - 2 * columns["x"]
    ridge = mean_squared_error(y[val], Ridge().fit(labels[train], y[train]).predict(labels[val]))
    assert results.evaluation.error("val") < 1.05 * ridge
    assert results.evaluation.error("train") < 0.9 * results.evaluation.error("val")


def test_labels_that_say_nothing_cost_nothing(tmp_path):
    columns = many_labels(2000, signal=0)
    results = results_of(tmp_path / "t.csv", columns, ["evaluation"], point=LINE)
    assert results.evaluation.error("val") == pytest.approx(1, abs=0.08)


def everything(rows=900):
    columns = many_labels(rows, levels=400) | {"size": power_law(rows)["size"]}
    columns["x"][::7] = np.nan
    return {"day": moments(rows, "D"), **columns, "y": np.exp(columns.pop("y") / 3)}


@pytest.mark.parametrize("model", FAMILY_NAMES)
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_no_preparation_sees_a_held_out_row(tmp_path, model, loss):
    settings = {
        "kinds": tuple((name, "category") for name in "abc"),
        "target": "y",
        "transform": "log",
        "log_columns": ("size",),
        "products": (("x", "size"),),
        "steps": (("x", 0.5),),
        "epochs": 5,
    }
    parts = ["data", "plan", "axes", "family", "fitting"]
    results = results_of(
        tmp_path / "t.csv", everything(), parts, model=model, loss=loss, **settings
    )
    data, fit, point = results.data, results.plan.fits[-2], tuple(a.start for a in results.axes)
    assert data.preparation.scarce_cycles and len(data.preparation.cycles) == 2

    def predicted(data):
        learner = results.family.learner(data, results.fitting, 0)
        [chunk] = finish(collect(learner.predictions([fit], [point], ("train", "val"))))
        return np.append(chunk.values["train"], chunk.values["val"][0, :20])

    # Every target outside training changes, and every cell but those of the rows to predict.
    held = np.setdiff1d(results.plan.final, fit.rows("train"))
    others, x, y = np.setdiff1d(held, fit.rows("val")[:20]), data.x.copy(), data.y.copy()
    x[others], y[held] = data.x[others[0]], 100 * data.y[held[::-1]]
    np.testing.assert_allclose(predicted(replace(data, x=x, y=y)), predicted(data), rtol=1e-7)


def test_a_fit_does_not_take_a_trend_for_the_season(tmp_path):
    day = np.arange(730)
    columns = {"day": moments(730, "D"), "y": day / 10 + np.random.default_rng(0).normal(size=730)}
    point = (("degree", 1), ("lambda", 1e-4))
    results = results_of(tmp_path / "t.csv", columns, ["evaluation"], point=point)
    assert results.evaluation.error("val") < 1.3
