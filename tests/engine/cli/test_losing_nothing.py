"""The command line replaces no file unasked, and keeps quiet about nothing that is missing."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from engine.cli import run as running
from engine.models.neighbours import FAMILY, Neighbours
from engine.models.pooled import family_of
from gui.launch import launch
from tests.studies import noisy_cubic, write_table


def refusal(command, capsys):
    """The message of a command that must fail and touch no file."""
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert launch(["run", *command.split(), "--only", "model"]) == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    return capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "model_data.csv --out model.py",
        "model_data.csv --out model.py --overwrite",
        "cubic.csv --deploy model_data.csv --out model.py --overwrite",
        "cubic.csv --predict model_data.csv new.csv --out model.py --overwrite",
        "cubic.csv --out other.py --split-out other_split.csv",
        "cubic.csv --split-out linked.csv",
        "cubic.csv --out new.json --split-out NEW.json",
        "s.fitlens --split-out s.fitlens",
        "s.fitlens --predict cubic.csv s.fitlens",
        "s.fitlens --out s.fitlens --split-out s.fitlens",
        "s.fitlens --split-out cubic.csv",
    ],
)
def test_no_output_replaces_an_input_the_study_or_another_output(run, cubic, capsys, command):
    write_table(Path("model_data.csv"), noisy_cubic(seed=1))
    os.link(cubic, "linked.csv")
    run(cubic, "--only table --out s.fitlens")
    assert "also an input or another output" in refusal(command, capsys)


def test_a_script_replaces_its_companions_only_when_told_to(run, cubic, capsys):
    Path("model_split.csv").write_text("mine")
    message = refusal("cubic.csv --out model.py", capsys)
    assert "model_split.csv already exists" in message and "--overwrite" in message
    run(cubic, "--only model --out model.py --overwrite")
    assert Path("model_split.csv").read_text().startswith("list,row")
    run(cubic, "--only model --out model.py --degree 2")  # The same rows, so nothing is in the way.
    assert "degree 2" in Path("model.py").read_text("utf-8")
    assert "already exists" in refusal("cubic.csv --out model.py --seed 1", capsys)


def test_a_study_is_saved_in_place_unless_it_changed_meanwhile(run, cubic, capsys, monkeypatch):
    run(cubic, "--only table --out s.fitlens")
    run("s.fitlens", "--only table --seed 4 --out s.fitlens")
    assert json.loads(Path("s.fitlens").read_bytes())["study"]["sampling"]["seed"] == 4

    def saved_elsewhere(*_):
        Path("s.fitlens").write_text("theirs")

    monkeypatch.setattr(running, "refuse_misspelt", saved_elsewhere)
    assert launch(["run", "s.fitlens", "--only", "table", "--out", "s.fitlens"]) == 2
    assert "changed by another program" in capsys.readouterr().err
    assert Path("s.fitlens").read_text() == "theirs"


def test_a_bayes_error_does_not_outlive_its_metric(run, cubic, capsys):
    run(cubic, "--bayes-error 0.01 --only table --out s.fitlens")
    under_mae = run("s.fitlens", "--metric mae --only diagnosis")
    assert "not used: Bayes error" in capsys.readouterr().err
    assert under_mae == run(cubic, "--metric mae --only diagnosis")
    given_too = run("s.fitlens", "--metric mae --bayes-error 0.5 --only diagnosis")
    assert given_too["diagnosis"]["errors"]["bayes"] == 0.5


def test_options_that_name_what_is_in_use_clear_nothing(run, cubic, capsys):
    saved = run(cubic, "--bayes-error 0.01 --degree 2 --only diagnosis --out s.fitlens")
    options = "--target Y --task regression --metric mse --separator comma --only diagnosis"
    assert run("s.fitlens", options) == saved
    assert not capsys.readouterr().err


class Dying(Neighbours):
    def train(self, x, y, points):
        if (3,) in points:
            os._exit(1)
        return super().train(x, y, points)

    def path(self, point, rows):
        return point


def test_a_hole_that_a_dead_worker_leaves_is_reported(run, cubic, capsys, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "1")
    grid = run(cubic, "--model neighbours --scheme holdout --only grid")["grid"]
    assert None not in grid["val"] and not capsys.readouterr().err
    dying = replace(FAMILY, learner=family_of(Dying, name="", label="", description="").learner)
    monkeypatch.setattr("engine.pipeline.core.family_named", lambda name: dying)
    grid = run(cubic, "--model neighbours --scheme holdout --only grid")["grid"]
    assert grid["val"].count(None) == 1
    said = capsys.readouterr().err
    assert "worker process died" in said and "no error at 1 setting, such as neighbours 3" in said


def test_a_study_keeps_its_columns_when_its_refused_table_gets_an_encoding(run, capsys):
    columns = noisy_cubic()
    path = write_table(Path("t.csv"), {"性別": columns["y"], "x": columns["x"]})
    run(path, "--target 性別 --only table --out s.fitlens")
    path.write_bytes(path.read_text("utf-8").encode("big5"))
    assert "--encoding" in refusal("s.fitlens", capsys)
    assert run("s.fitlens", "--encoding big5 --only setup")["setup"]["target"] == "性別"


def test_a_selected_point_does_not_clear_a_scheme_that_was_asked_for(run, cubic, capsys):
    assert "train on the future" in refusal("cubic.csv --time x --scheme loo --degree 2", capsys)


def test_entered_errors_do_not_replace_a_study_that_they_ignore(run, cubic, capsys):
    run(cubic, "--only table --out s.fitlens")
    assert "also an input" in refusal("s.fitlens --errors train=1 val=2 --out s.fitlens", capsys)


def test_a_study_saved_again_keeps_its_reveals_and_fingerprints(run, cubic):
    write_table(Path("later.csv"), noisy_cubic(seed=1))
    run(cubic, "--deploy later.csv --reveal-test --only setup --out s.fitlens")
    run("s.fitlens", "--only table --out again.fitlens")
    assert Path("again.fitlens").read_bytes() == Path("s.fitlens").read_bytes()


def test_a_deployment_file_is_not_dropped_in_silence(run, capsys):
    columns = noisy_cubic()
    columns["site"] = ["ab"[at % 2] for at in range(len(columns["x"]))]
    for name in ("t.csv", "later.csv"):
        write_table(Path(name), columns)
    run("t.csv", "--target y --deploy later.csv --only table --out s.fitlens")
    run("s.fitlens", "--deploy-where site=b --only table")
    assert "not used: Deployment file" in capsys.readouterr().err


def test_a_name_that_is_too_long_is_refused(run, cubic, capsys):
    assert "could not be written" in refusal(f"cubic.csv --out {'x' * 300}.json", capsys)
