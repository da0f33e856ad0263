import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from gui.launch import launch
from tests.studies import noisy_cubic, write_table

ROOT = Path(__file__).parents[3]


def test_the_result_has_every_part_and_the_verdict_is_printed(run, cubic, capsys):
    result = run(cubic, "--degree 1")
    assert result["table"]["columns"][0]["mean"] == pytest.approx(noisy_cubic()["x"].mean())
    assert len(result["learning"]["sizes"]) == len(result["learning"]["val"]) > 4
    assert result["iterations"]["best_step"] in result["iterations"]["steps"]
    parts = result["decomposition"]
    total = np.sum([parts[name] for name in ("bias2", "variance", "noise")], axis=0)
    np.testing.assert_allclose(total, parts["total"])
    diagnosis = result["diagnosis"]
    assert diagnosis["verdict"] == "high_bias"
    assert diagnosis["errors"]["test"] is result["model"]["test_error"] is None
    assert diagnosis["headline"] in capsys.readouterr().out


def test_the_grid_is_what_scikit_learn_gets_on_the_written_split(run, cubic):
    lambdas = [0.1, 0.001, 1]
    options = (
        "--max-degree 3 --lambdas 0.1 0.001 1 --scheme kfold --only grid --split-out split.csv"
    )
    result = run(cubic, options)
    assert list(result) == ["grid"]
    assert result["grid"]["axes"][1] == {"name": "lambda", "values": lambdas}
    with Path("split.csv").open() as stream:
        lines = list(csv.DictReader(stream))
    assert {line["set"] for line in lines} == {"train", "test"}
    x, y = noisy_cubic()["x"][:, None], noisy_cubic()["y"]
    expected = np.zeros((3, 3))
    for fit, degree, at in np.ndindex(4, 3, 3):
        part = np.array([line[f"fit_{fit + 1}"] for line in lines])
        train, val = part == "train", part == "val"
        ridge = Ridge(alpha=2 * train.sum() * lambdas[at])
        model = make_pipeline(
            StandardScaler(), PolynomialFeatures(degree + 1), StandardScaler(), ridge
        )
        model.fit(x[train], y[train])
        expected[degree, at] += np.mean((model.predict(x[val]) - y[val]) ** 2) / 4
    np.testing.assert_allclose(result["grid"]["val"], expected, rtol=1e-8)


def test_test_rows_affect_nothing_before_the_reveal(run, tmp_path):
    random = np.random.default_rng(0)
    columns = noisy_cubic(300) | {
        "z": random.normal(size=300),
        "kind": random.choice(list("pqr"), 300),
    }
    columns["z"][::17] = np.nan
    columns["set"] = random.choice(["train", "test"], 300, p=[0.8, 0.2])
    options = "--target y --sets set --max-degree 4"
    before = run(write_table(tmp_path / "t.csv", columns), options)
    sealed = columns["set"] == "test"
    for name, value in {"x": 999, "y": -1e6, "z": np.nan, "kind": "a"}.items():
        columns[name][sealed] = value
    after = run(write_table(tmp_path / "t.csv", columns), options)
    assert before.pop("table") != after.pop("table")
    assert before == after
    assert run(tmp_path / "t.csv", options + " --reveal-test")["diagnosis"]["errors"]["test"] > 1e9


def test_a_thousandfold_target_changes_only_the_units(run, cubic, tmp_path):
    columns = noisy_cubic()
    columns["y"] *= 1000
    plain, scaled = run(cubic), run(write_table(tmp_path / "scaled.csv", columns))
    assert plain["model"]["settings"] == scaled["model"]["settings"]
    assert plain["diagnosis"]["verdict"] == scaled["diagnosis"]["verdict"]
    for part, name in [
        ("grid", "val"),
        ("learning", "val"),
        ("iterations", "val"),
        ("decomposition", "total"),
    ]:
        np.testing.assert_allclose(
            np.multiply(plain[part][name], 1e6), scaled[part][name], rtol=1e-5
        )
    bayes = plain["diagnosis"]["errors"]["bayes"]
    assert scaled["diagnosis"]["errors"]["bayes"] == pytest.approx(bayes * 1e6, rel=1e-3)


def test_reveals_are_counted_across_runs_and_reshuffles(run, cubic, capsys):
    assert run(cubic, "--only setup")["setup"]["reveals"] == 0
    run(cubic, "--reveal-test --only model")
    result = run(cubic, "--reveal-test --seed 1")
    assert result["setup"]["reveals"] == 2
    assert result["model"]["test_error"] == pytest.approx(1, rel=0.6)
    assert "information leak" in " ".join(capsys.readouterr().out.split())


def test_a_saved_study_repeats_the_analysis(run, cubic):
    first = run(cubic, "--degree 5 --seed 3 --split 70/15/15 --only grid model --out s.fitlens")
    assert run("s.fitlens", "--only grid model") == first
    assert run("s.fitlens", "--lambda 2 --only model")["model"]["settings"] == {
        "degree": 5,
        "lambda": 2,
    }


def test_another_family_takes_its_own_settings(run, cubic):
    result = run(cubic, "--model neighbours --set neighbours=7 --only grid model iterations")
    assert result["model"]["settings"] == {"neighbours": 7}
    assert len(result["grid"]["val"]) == len(result["grid"]["axes"][0]["values"])
    assert result["iterations"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--target nothing", "no column “nothing”. Choose from “x”, “y”"),
        ("--target y --features y", "is the target column"),
        ("--split 60/40", "three shares"),
        ("--folds 1", "from 2 to"),
        ("--folds 500 --scheme kfold", "160 rows for 500 folds"),
        ("--lambda nan", "finite number"),
        ("--degree 99", "from 1 to"),
        ("--metric brier", "does not suit regression"),
        ("--model oracle", "no model “oracle”"),
        ("--deploy absent.csv", "absent.csv"),
        ("--out report.docx", "names no format"),
        ("--out absent/report.html", "no folder absent"),
        ("--split-out cubic.csv", "also an input"),
    ],
)
def test_unusable_input_names_its_cause_and_touches_no_file(run, cubic, capsys, options, words):
    Path("result.json").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert launch(["run", str(cubic), "--out", "result.json", *options.split()]) == 2
    assert words in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_column_that_deployment_data_lacks_is_named(run, tmp_path, capsys):
    main = write_table(tmp_path / "main.csv", {"z": noisy_cubic(seed=1)["x"], **noisy_cubic()})
    write_table(tmp_path / "live.csv", noisy_cubic(seed=2))
    assert launch(["run", str(main), "--deploy", "live.csv"]) == 2
    assert "(live.csv) has no column “z”" in capsys.readouterr().err


def test_the_launcher_needs_neither_qt_nor_scikit_learn_for_a_grid(cubic):
    command = [sys.executable, "-X", "importtime", ROOT / "main.py", "run", cubic, "--only", "grid"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cubic.csv: 200 rows" in done.stdout
    assert "PySide6" not in done.stderr
    assert "sklearn" not in done.stderr


def test_the_columns_of_a_table_of_predictions_can_be_named(run, tmp_path):
    random = np.random.default_rng(0)
    y, parts = random.normal(size=200), np.repeat(["train", "validation"], 100)
    columns = {"p": parts, "a": y, "b": y + 1, "c": y + np.repeat([0.5, 2], 100)}
    table = write_table(tmp_path / "t.csv", columns)
    errors = run(table, "--sets p --target a --predicted c")["diagnosis"]["errors"]
    assert (errors["train"], errors["val"]) == pytest.approx((0.25, 4))


def test_typed_errors_may_be_per_cent(capsys):
    assert launch(["run", "--errors", "bayes=1%", "train=1.5%", "val=0.1"]) == 0
    assert "0.085" in capsys.readouterr().out


def test_a_column_named_as_a_feature_is_not_the_default_target(run, cubic):
    assert run(cubic, "--features y --only setup")["setup"]["target"] == "x"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--metric brier --only setup", "does not suit regression"),
        ("--column-codes ex=-1 --only table", "no column “ex”"),
        ("--kinds ex=category --only table", "no column “ex”"),
    ],
)
def test_a_wrong_option_is_refused_however_little_is_asked_for(run, cubic, capsys, options, words):
    assert launch(["run", str(cubic), *options.split(), "--out", "result.json"]) == 2
    assert words in capsys.readouterr().err
    assert not Path("result.json").exists()


def test_options_without_effect_are_named(run, cubic, capsys):
    run(cubic, "--scheme kfold --folds 3 --repeats 2 --time-gap 4 --only setup")
    said = [line.split()[1] for line in capsys.readouterr().err.splitlines()]
    assert said == ["--time-gap", "--repeats"]


def test_new_rows_are_read_with_the_tables_missing_codes(run, cubic):
    Path("new.csv").write_text("x,name\n-999,a\nNA,b\n1,c\n")
    run(cubic, "--degree 1 --missing-codes -999 --only setup --predict new.csv out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as stream:
        coded, missing, other = (line["predicted y"] for line in csv.DictReader(stream))
    assert coded == missing != other


def test_an_own_split_is_described_as_it_is(run, tmp_path):
    at = np.arange(100)
    part = np.array(["train", "train", "validation", "test"])[at % 4]
    file = write_table(
        tmp_path / "own.csv", {"part": part, "g": at // 10, "x": at % 7, "y": at**0.5}
    )
    setup = run(file, "--sets part --group g --only setup")["setup"]
    assert setup["split"] == [50, 25, 25]
    assert setup["notes"][-1].startswith("Your split parts 10 groups")
    assert "later in “g”" in run(file, "--sets part --time g --only setup")["setup"]["notes"][0]
    deployed = run(file, "--deploy-where part=test --time g --only setup")
    assert "later in “g”" in deployed["setup"]["notes"][0]


def test_deployment_labels_match_whatever_their_case(run, tmp_path):
    x, labels = np.linspace(0, 1, 40), np.tile(["Yes", "No"], 20)
    main = write_table(tmp_path / "main.csv", {"x": x, "y": labels})
    write_table(tmp_path / "live.csv", {"x": x + 0.01, "y": np.char.upper(labels)})
    assert run(main, "--deploy live.csv --only setup")["setup"]["classes"] == ["No", "Yes"]


def test_a_reader_that_stops_early_is_no_fault(cubic):
    command = [sys.executable, ROOT / "main.py", "run", cubic, "--only", "table"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
