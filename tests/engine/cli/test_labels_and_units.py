"""Labels and units, from the file to what the user reads."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

from engine.study.edits import edited
from engine.study.file import open_study
from gui.launch import launch
from tests.engine.diagnosis.checks.helpers import plain
from tests.studies import noisy_cubic, study_of, write_table

QUICK = "--max-degree 2 --lambdas 0.01 --repeats 1"


def banded(path, seed=0, ending=""):
    columns, _ = plain(300, seed)
    bands = np.where(columns["y"] > 0, f"high{ending}", f"low{ending}")
    return write_table(path, columns | {"y": bands})


def test_classes_in_mixed_case_score_as_the_tidy_ones_do(run, tmp_path):
    columns, random = plain()
    tidy = np.where(columns["y"] > 0, "Yes", "No")
    mixed = np.where(random.random(300) < 0.4, np.char.lower(tidy), tidy)
    files = (write_table(tmp_path / "t.csv", columns | {"y": y}) for y in (tidy, mixed))
    first, second = (run(file, QUICK)["diagnosis"]["errors"]["val"] for file in files)
    assert first == second < 0.2


def test_deployment_classes_are_named_and_matched_and_the_study_keeps_that(run, tmp_path, capsys):
    main = banded(tmp_path / "main.csv")
    banded(tmp_path / "live.csv", 1, ".")
    assert run(main, f"--deploy live.csv {QUICK}")["diagnosis"]["errors"]["val"] > 0.99
    printed = " ".join(capsys.readouterr().out.split())
    assert "Only the deployment data has the classes “high.” and “low.”" in printed
    assert "Fewer rows than folds" not in printed
    options = f"--deploy live.csv {QUICK} --match-labels Y --out s.fitlens"
    assert launch(["run", str(main), *options.split()]) == 0
    assert open_study("s.fitlens").study.data.reading.match_labels == ("Y",)
    assert run("s.fitlens")["diagnosis"]["errors"]["val"] < 0.2


def test_matched_twins_hold_for_new_rows(run, tmp_path):
    columns, random = plain()
    high = random.random(300) < 0.5
    columns = {"band": np.where(high, "high", "low"), **columns, "y": columns["y"] + 20 * high}
    write_table(
        tmp_path / "new.csv", {"band": ["high.", "low.", "LOW"], "a": [0] * 3, "b": [0] * 3}
    )
    options = f"{QUICK} --match-labels band --predict new.csv p.csv"
    run(write_table(tmp_path / "t.csv", columns), options)
    rows = csv.DictReader(Path("p.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["predicted y"]) for row in rows] == pytest.approx([20, 0, 0], abs=1)


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ({"header_row": 2}, ()),
        ({"kinds": (("a", "text"),)}, ("b",)),
        ({"target": "a"}, ("a", "b")),
    ],
)
def test_matching_is_dropped_when_it_no_longer_applies(tmp_path, changes, left):
    study = study_of(tmp_path / "t.csv", plain()[0], match_labels=("a", "b"))
    assert edited(study, changes).data.reading.match_labels == left


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("{:.2f}%", r"[\d.]+%(?! \()"),
        ("{:.2f} kg", r"[\d.]+ kg"),
        ("${:.2f}", r"\$[\d.]+"),
    ],
)
def test_every_error_in_words_has_the_targets_unit(run, tmp_path, capsys, cell, words):
    x, y = noisy_cubic().values()
    file = write_table(tmp_path / "t.csv", {"x": x, "y": [cell.format(each + 20) for each in y]})
    run(file, "--degree 1 --max-degree 3 --repeats 1 --out report.html")
    for text in (" ".join(capsys.readouterr().out.split()), Path("report.html").read_text("utf-8")):
        errors = re.findall(r"ypically off by (.{0,20})", text)
        assert len(errors) > 1
        assert [each for each in errors if not re.match(words, each)] == []
