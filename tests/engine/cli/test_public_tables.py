"""Real files, with default settings, against what is published about them."""

import csv
import json
from collections import defaultdict

import pytest

from gui.launch import launch


@pytest.fixture
def run(outside_data, tmp_path, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")

    def result_of(name, *options):
        out = tmp_path / "result.json"
        assert launch(["run", str(outside_data / name), *map(str, options), "--out", str(out)]) == 0
        return json.loads(out.read_text("utf-8"))

    return result_of


def checked(result, kind):
    return {
        name for check in result["checks"] if check["kind"] == kind for name in check["columns"]
    }


def test_leave_one_out_gives_the_published_errors(run, outside_data):
    published = json.loads((outside_data / "published.json").read_text())["islr_auto.csv"]
    options = (
        "--target mpg --features horsepower --scheme loo --split 100/0/0 --lambdas 0 --only grid"
    )
    errors = [row[0] for row in run("islr_auto.csv", *options.split())["grid"]["val"]]
    assert errors == pytest.approx(published["leave_one_out_mse_degrees_1_to_10"], abs=1e-5)


@pytest.mark.parametrize("name", ["norris", "filip", "longley", "wampler1"])
def test_nist_coefficients_agree_to_eight_digits(run, outside_data, name):
    published = json.loads((outside_data / "published.json").read_text())[f"nist_{name}.csv"]
    options = f"--split 80/20/0 --degree {published['degree']} --lambda 0 --only model"
    terms = run(f"nist_{name}.csv", *options.split())["model"]["coefficients"]
    expected = [float(value) for value in published["coefficients"]]
    assert [term["value"] for term in terms] == pytest.approx(expected, rel=1e-8)


def test_white_wine_deployed_on_red_is_a_mismatch(run, outside_data):
    red = outside_data / "winequality-red.csv"
    result = run("winequality-white.csv", "--deploy", red, "--only", "diagnosis", "checks")
    assert result["diagnosis"]["verdict"] == "mismatch"
    assert {"total sulfur dioxide", "chlorides", "volatile acidity"} <= checked(result, "shift")


def test_bike_rentals_are_split_by_time_and_lose_their_leak(run):
    result = run("bike_day.csv", "--only", "setup", "checks")
    assert result["setup"]["time"] == "dteday"
    assert {"casual", "registered"} <= checked(result, "target_leak")
    assert checked(result, "identifier") == {"instant"}
    assert not {"casual", "registered", "instant"} & set(result["setup"]["features"])


def test_repeated_measurements_suggest_grouping_by_subject(run):
    result = run("parkinsons_updrs.data", "--target", "total_UPDRS", "--only", "checks")
    assert "subject#" in checked(result, "groups")


@pytest.mark.parametrize("name", ["winequality-red.csv", "winequality-white.csv"])
def test_copied_wines_stay_together(run, outside_data, tmp_path, name):
    run(name, "--only", "table", "--split-out", tmp_path / "split.csv")
    parts = defaultdict(set)
    with (outside_data / name).open() as table, (tmp_path / "split.csv").open() as split:
        for wine, (_, *part) in zip(table, csv.reader(split), strict=True):
            parts[wine.strip()].add(tuple(part))
    assert {len(each) for each in parts.values()} == {1}
