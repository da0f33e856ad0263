"""The preparation is carried into the script, the equation, the predictions and the report."""

import csv
import io
import math
import shlex
from datetime import date

import numpy as np
import pytest

from engine.cli.options import make_parser, settings_given
from engine.export.predictions import predict_table
from engine.models import FAMILY_NAMES
from engine.pipeline.scheduler import compute
from engine.present.equation import equation_text
from engine.present.report.protocol import protocol
from engine.runtime.jobs import finish
from engine.study.file import open_study
from engine.study.schema import Source, Study
from engine.study.settings import changed
from engine.tables.build import table_of
from tests.engine.export.test_taking_away import POINTS, assert_script_agrees
from tests.studies import moments, study_of, write_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TERMS = {"log_columns": ("size",), "products": (("x", "size"),), "steps": (("x", -0.5),)}


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def columns(rows=700, shops=60):
    random = np.random.default_rng(0)
    x, size, shop = random.normal(size=rows), random.lognormal(size=rows), np.arange(rows) % shops
    signal = x / 2 + np.log(size) / 3 + (np.arange(rows) % 7 > 4) + np.sin(shop)
    return {
        "day": moments(rows, "D"),
        "x": np.where(np.arange(rows) % 9, x, np.nan),
        "size": size,
        "shop": [f"shop {at}" for at in shop],
        "sales": random.poisson(np.exp(signal)),
        "band": np.array(["low", "mid", "top"])[np.digitize(signal, [0, 1])],
    }


@pytest.fixture
def fitted(tmp_path):
    def fitted(table, model="polynomial", target="sales", **settings):
        usual = {"exclude": ({"sales": "band", "band": "sales"}[target],), "epochs": 5, "folds": 2}
        usual["task"] = "regression" if target == "sales" else None
        study = study_of(tmp_path / "t.csv", table, model=model, target=target, **usual, **settings)
        names = (axis.name for axis in compute(study, parts=["axes"]).axes)
        study = changed(study, {"point": tuple(zip(names, POINTS[model], strict=True))})
        return compute(study, parts=["evaluation", "final"])

    return fitted


@pytest.mark.parametrize("model", FAMILY_NAMES)
@pytest.mark.parametrize(
    "settings",
    [
        {"transform": "log", **TERMS},
        {"loss": "absolute", "nonnegative": True, "time": "", "scheme": "kfold"},
        {"target": "band", "metric": "brier", "trend": True},
    ],
    ids=["logarithms", "absolute", "classes"],
)
def test_the_script_prepares_as_fitlens_does(fitted, tmp_path, capsys, model, settings):
    assert_script_agrees(fitted(columns(), model, **settings), tmp_path, capsys)


def predicted(results, **cells):
    content = finish(predict_table(results, table_of("new", cells)))
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_equation_gives_the_predictions(fitted, tmp_path, capsys):
    results = fitted(columns(3300, 1100), transform="log", **TERMS)
    assert_script_agrees(results, tmp_path, capsys)
    day, x, size = date(2031, 3, 8), 0.7, 2.5
    new = {"day": np.array([day], "datetime64[D]"), "x": [x], "size": [size], "shop": ["shop 7"]}
    [row], lines = predicted(results, **new), equation_text(results).splitlines()
    effect = next(line for line in lines if line.startswith("    shop 7: "))
    inputs = {
        "x": x,
        "log(size)": math.log(size),
        "x·log(size)": x * math.log(size),
        "x > -0.5": 1,
        "effect(shop)": float(effect.split(": ")[1]),
        f"weekday(day)={day:%a}": 1,
        f"month(day)={day:%b}": 1,
    }
    total = sum(
        term.value * math.prod(inputs.get(name, 0) ** power for name, power in term.powers)
        for term in results.final.model.terms
    )
    assert lines[1].startswith("fitted = ")
    factor = float(lines[0].removeprefix("sales = max(").removesuffix("·exp(fitted) − 1, 0)"))
    assert float(row["predicted sales"]) == pytest.approx(factor * math.exp(total) - 1)


def test_a_value_without_a_logarithm_is_marked(fitted):
    results = fitted(columns(), features=("size",), log_columns=("size",))
    rows = predicted(results, size=[2.0, -1.0])
    assert [row["note on size"] for row in rows] == ["", "no logarithm, taken as missing"]


def test_new_rows_count_as_deployment_rows(tmp_path):
    x = np.linspace(0, 1, 200)
    later = Source(str(write_table(tmp_path / "later.csv", {"x": x, "y": x**2 + 50})))
    settings = {"deploy": later, "train_on_deployment": True}
    study = study_of(tmp_path / "t.csv", {"x": x, "y": x**2}, **settings)
    [row] = predicted(compute(study, parts=["final"]), x=[0.5])
    assert float(row["predicted y"]) == pytest.approx(50.25, abs=0.05)


def test_the_report_and_the_study_file_repeat_it(fitted, tmp_path):
    results = fitted(columns(), transform="log", date_parts=False, **TERMS)
    facts, _, command = protocol(results)
    assert dict(facts.rows)["Preparation"] == (
        "The logarithm of 1 + the target; the logarithm of “size”; “x” × “size”; "
        "a step where “x” passes −0.5"
    )
    options = make_parser().parse_args(shlex.split(command.text)[2:])
    assert changed(Study(), settings_given(options)).preparing == results.study.preparing
    (path := tmp_path / "s.fitlens").write_bytes(results.study_file(path))
    assert open_study(path).study.preparing == results.study.preparing
