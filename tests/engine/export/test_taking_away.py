"""The script, the predictions and the equation reproduce what Fitlens measured."""

import ast
import csv
import io
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine.export.predictions import predict_table
from engine.export.script import script_files
from engine.models import FAMILY_NAMES
from engine.pipeline.scheduler import compute
from engine.present.equation import equation_text
from engine.runtime.errors import InputError
from engine.runtime.jobs import finish
from engine.study.schema import Source, Study
from engine.study.settings import changed
from engine.tables.build import table_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = 90
AWKWARD = ("=1+1", 'say "hi", it\'s', "红\\n")
POINTS = {
    "polynomial": (2, 0.01),
    "lasso": (2, 0.01),
    "network": (4, 0.001),
    "tree": (4, 3),
    "forest": (4, 3),
    "boosting": (4, 1.0),
    "neighbours": (5,),
    "kernel": (1.0, 1e-3),
    "blend": (),
}


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def columns():
    random = np.random.default_rng(3)
    a, b, level = random.normal(size=ROWS), random.uniform(5, 9, ROWS), random.integers(0, 3, ROWS)
    y = a + 0.5 * a * b + level + random.normal(size=ROWS)
    return {
        "a": np.where(np.arange(ROWS) % 11 == 0, np.nan, a),
        "b (m²)": b,
        '"""kind': np.where(np.arange(ROWS) % 13 == 0, "", np.array(AWKWARD)[level]),
        "year": 1930.0 + np.arange(ROWS),
        "site": np.array(["here", "here", "there"] * (ROWS // 3)),
        "y": y,
        "pair": np.where(y > 2, "yes", "no"),
        "grade": np.array(["-low", "mid", "top"])[np.digitize(y, [-1, 4])],
    }


@pytest.fixture
def results_of(tmp_path):
    path = tmp_path / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        cells = columns()
        lines = (
            [each if each == each else "" for each in line]
            for line in zip(*cells.values(), strict=True)
        )
        csv.writer(file).writerows([list(cells), *lines])

    def results_of(target, model="polynomial", at=None, **settings):
        usual = {"features": list(cells)[:3], "scheme": "kfold", "folds": 3, "epochs": 5}
        study = Study(data=Source(path=str(path)), model=model)
        study = changed(study, {"target": target, **usual, **settings})
        axes = compute(study, parts=["axes"]).axes
        point = tuple(zip((axis.name for axis in axes), at or POINTS[model], strict=True))
        return compute(changed(study, {"point": point}), parts=["evaluation", "final"])

    return results_of


def written(results, folder):
    for path, content in script_files(results, folder / "my model.py").items():
        path.write_bytes(content)
    return folder / "my model.py"


def assert_script_agrees(results, folder, capsys):
    names = runpy.run_path(str(written(results, folder)))
    printed = float(capsys.readouterr().out.split()[-1])
    assert printed == pytest.approx(results.evaluation.error("val"), rel=1e-6)
    model, x = names["model"], names["x"][names["lists"]["final"]]
    theirs = model.predict_proba(x) if results.data.classes else model.predict(x)
    ours = finish(results.final.model.predict(results.data.x[results.plan.final]))
    np.testing.assert_allclose(theirs, ours, atol=1e-5)


@pytest.mark.parametrize("model", FAMILY_NAMES)
@pytest.mark.parametrize(("target", "metric"), [("y", "mse"), ("grade", "brier")])
def test_the_script_rebuilds_each_family(results_of, tmp_path, capsys, model, target, metric):
    assert_script_agrees(results_of(target, model, metric=metric), tmp_path, capsys)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("y", {"metric": "mae", "scheme": "holdout"}),
        ("y", {"scheme": "iterated", "repeats": 2}),
        ("y", {"scheme": "loo"}),
        ("y", {"scheme": "loo", "group": "site", "split": (70, 30, 0)}),
        ("y", {"scheme": "loo", "deploy_where": ("site", "there")}),
        ("y", {"time": "year"}),
        ("y", {"stop_at": 4}),
        ("y", {"interactions": False}),
        ("pair", {"metric": "error"}),
        ("pair", {"metric": "brier", "stop_at": 4}),
        ("pair", {"metric": "log_loss", "at": (1, 0)}),
        ("grade", {"metric": "balanced_error"}),
        ("grade", {"metric": "balanced_error", "scheme": "loo", "at": (1, 0.1)}),
        ("grade", {"metric": "log_loss", "stop_at": 4, "batch_size": 16}),
    ],
)
def test_the_script_follows_each_scheme_and_metric(results_of, tmp_path, capsys, target, settings):
    assert_script_agrees(results_of(target, **settings), tmp_path, capsys)


def test_the_script_runs_alone_from_another_folder(results_of, tmp_path):
    results = results_of("y")
    script = written(results, tmp_path)
    imported = re.findall(r"^(?:from|import) (\w+)", script.read_text(), re.MULTILINE)
    assert set(imported) <= {"csv", "pathlib", "numpy", "sklearn"}
    command = [sys.executable, "-I", str(script)]
    run = subprocess.run(command, cwd=tmp_path.parent, capture_output=True, text=True, check=True)
    assert float(run.stdout.split()[-1]) == pytest.approx(results.evaluation.error("val"))


def test_test_rows_stay_out_of_the_files(results_of):
    results = results_of("y")
    content = script_files(results, Path("m.py"))[Path("m_data.csv")]
    lines = list(csv.reader(io.StringIO(content.decode())))
    unsealed = np.delete(columns()["y"], results.plan.test)
    assert len(unsealed) < ROWS
    np.testing.assert_allclose([float(line[-1]) for line in lines[1:]], unsealed)


def test_labels_stay_text(results_of):
    files = {
        path.name: each for path, each in script_files(results_of("grade"), Path("m.py")).items()
    }
    strings = {
        node.value for node in ast.walk(ast.parse(files["m.py"])) if isinstance(node, ast.Constant)
    }
    assert {*AWKWARD, '"""kind'} <= strings
    assert not re.search(r'(^|,)"?(=|-low)', files["m_data.csv"].decode(), re.MULTILINE)


def predictions_for(results, cells):
    content = finish(predict_table(results, table_of("new.csv", cells)))
    header, *lines = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    return dict(zip(header, map(np.array, zip(*lines, strict=True)), strict=True))


def new_rows(rows):
    """The columns in another order and case, without the target."""
    return {name.upper(): values[rows] for name, values in list(columns().items())[3::-1]}


def test_new_rows_match_by_name_and_level(results_of):
    results = results_of("y")
    rows = results.plan.final
    rows = rows[columns()['"""kind'][rows] != AWKWARD[0]]  # So the levels are coded otherwise.
    found = predictions_for(results, new_rows(rows))
    expected = finish(results.final.model.predict(results.data.x[rows]))
    np.testing.assert_allclose(found["predicted y"].astype(float), expected)
    assert found["YEAR"].tolist() == [str(1930 + row) for row in rows]


def test_classes_come_with_their_probabilities(results_of):
    results = results_of("pair", metric="error")
    rows = results.plan.final
    found = predictions_for(results, new_rows(rows))
    yes = found["probability of yes"].astype(float)
    np.testing.assert_allclose(yes + found["probability of no"].astype(float), 1)
    assert ((yes > 0.5) == (found["predicted pair"] == "yes")).all()
    wrong = np.mean(found["predicted pair"] != columns()["pair"][rows])
    assert wrong == pytest.approx(results.final.train_error)


def test_an_unseen_level_counts_as_missing_and_is_marked(results_of):
    cells = {"a": [1, 1], "b (m²)": [6, 6], '"""kind': ["never seen", ""]}
    found = predictions_for(results_of("y"), cells)
    assert found["predicted y"][0] == found["predicted y"][1] != ""
    assert [bool(note) for note in found['note on """kind']] == [True, False]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"a": [1], '"""kind': ["x"]}, r"no column “b \(m²\)”"),
        ({"a": ["tall"], "b (m²)": [6], '"""kind': ["x"]}, "“a” as a number.*“tall”"),
    ],
)
def test_a_missing_or_mistyped_column_is_named(results_of, cells, message):
    with pytest.raises(InputError, match=message):
        predictions_for(results_of("y"), cells)


def evaluated(text, rows):
    """The exported equations as a reader would work them out, one row of results for each."""
    equations, _, conventions = text.partition("\n\n")
    values = {}
    for name, cells in columns().items():
        if cells.dtype.kind == "U":
            values |= {
                f"{name}={each or '(missing)'}": 1.0 * (cells == each) for each in set(cells)
            }
        elif fill := re.search(rf"^    {re.escape(name)}: (\S+)$", conventions, re.MULTILINE):
            values[name] = np.nan_to_num(cells, nan=float(fill[1]))
    source = equations.replace("\n    ", " ")
    names = {}
    for at, name in enumerate(values):
        source = source.replace(f"[{name}]", f"v{at}")
        names[name] = names[f"v{at}"] = values[name][rows]
    source = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"**\g<0>", source)
    source = source.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹−·", "0123456789-*"))
    lines = [line for line in source.splitlines() if not line.startswith("probability")]
    return np.array([eval(line.rpartition(" = ")[2], names) for line in lines])


@pytest.mark.parametrize(
    ("target", "model", "settings"),
    [
        ("y", "polynomial", {}),
        ("y", "polynomial", {"features": ("year",), "at": (9, 1e-8)}),
        ("y", "lasso", {"features": ("year", "a"), "at": (7, 1e-3)}),
        ("pair", "polynomial", {}),
        ("grade", "polynomial", {}),
        ("grade", "lasso", {}),
    ],
)
def test_the_exported_equation_reproduces_the_predictions(results_of, target, model, settings):
    results = results_of(target, model, **settings)
    rows, text = results.plan.final, equation_text(results)
    ours = finish(results.final.model.predict(results.data.x[rows]))
    theirs = evaluated(text, rows).T
    if target == "y":
        theirs = theirs[:, 0]
    elif target == "pair":
        theirs, ours = 1 / (1 + np.exp(-theirs[:, 0])), ours[:, 1]
    else:
        theirs = np.exp(theirs) if "= exp(score)" in text else 1 / (1 + np.exp(-theirs))
        theirs /= theirs.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(theirs, ours, atol=1e-8)


def test_the_equation_to_read_is_one_rounded_line(results_of):
    results = results_of("y", features=("b (m²)", "year"), at=(1, 0))
    rows, cells = results.plan.final, columns()
    x = np.column_stack([np.ones(ROWS), cells["b (m²)"], cells["year"]])
    intercept, slope, _ = np.linalg.lstsq(x[rows], cells["y"][rows])[0]
    pattern = r"y = (\S+) (. \S+)·\[b \(m²\)\] \+ … \(1 more term\)"
    shown = re.fullmatch(pattern, equation_text(results, 2)).groups()
    numbers = [float(each.replace("−", "-").replace(" ", "")) for each in shown]
    assert numbers == pytest.approx([intercept, slope], rel=1e-3)


def test_a_model_without_an_equation_has_no_text(results_of):
    assert equation_text(results_of("y", "tree")) == ""
