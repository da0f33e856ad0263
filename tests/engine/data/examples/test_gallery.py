"""Each example shows what its note says, and what the note says to try works."""

import re
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from engine.data.examples.gallery import EXAMPLES, FOLDER
from engine.data.examples.generator import study_for
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.study.edits import edited
from engine.study.file import open_study
from engine.study.settings import changed

STUDIES = {example.name: open_study(example.path).study for example in EXAMPLES}


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def opened(name, revealed=False, **changes):
    results = compute(edited(STUDIES[name], changes), revealed, ["diagnosis", "checks", "truth"])
    assert not results.failures
    return results


def tried(name, **changes):
    """The training and validation errors after these changes."""
    evaluation = compute(edited(STUDIES[name], changes), parts=["evaluation"]).evaluation
    return evaluation.error("train"), evaluation.error("val")


def errors(results):
    return results.diagnosis.errors["train"], results.diagnosis.errors["val"]


def point(degree, penalty):
    return (("degree", degree), ("lambda", penalty))


def regenerated(name, **recipe):
    study = study_for(replace(STUDIES[name].data.recipe, **recipe))
    return {"data": study.data, "deploy_where": study.sampling.deploy_where}


def warnings(results):
    return [check.kind for check in results.checks if not check.handled]


def test_the_gallery_lists_every_saved_example_with_a_short_note():
    assert {example.path for example in EXAMPLES} == set(FOLDER.iterdir())
    assert len({example.title for example in EXAMPLES}) == 12
    for study in STUDIES.values():
        assert len(re.findall(r"\.(?: |$)", study.note)) in (2, 3)


def test_the_gallery_imports_nothing_heavy():
    code = "import sys, engine.data.examples.gallery; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=FOLDER.parent.parent)


def cure_of(name):
    """The changes that the example's note asks for."""
    if name == "early_stopping":
        return compute(STUDIES[name], parts=["iterations"]).iterations.changes
    return {
        "underfitting": {"point": point(2, 0)},
        "overfitting": {"point": point(3, 0)},
        "lambda_cures": {"point": point(2, 0.3)},
        "more_data_cures": regenerated("more_data_cures", rows=2000),
        "data_mismatch": regenerated("data_mismatch", shift=0),
        "time_series": {"trend": True},
        "grouped_patients": {"group": "patient"},
        "over_tuning": {"features": ("s1", "s2")},
    }[name]


@pytest.mark.parametrize("name", sorted(STUDIES.keys() - {"good_fit", "diabetes", "breast_cancer"}))
def test_the_cure_ends_in_a_verdict_that_is_no_fault(name):
    found = opened(name, revealed=name == "over_tuning", **cure_of(name)).diagnosis
    assert found.fault is None, found.verdict


def test_underfitting():
    results = opened("underfitting")
    (train, val), noise = errors(results), results.truth.noise_variance
    assert (results.diagnosis.verdict, warnings(results)) == ("high_bias", [])
    assert 5 * noise < train < val < 1.1 * train
    assert results.learning.level_from is not None
    assert tried("underfitting", point=point(2, 0)) == pytest.approx([noise] * 2, rel=0.15)


def test_good_fit():
    results = opened("good_fit")
    assert (results.diagnosis.verdict, results.point[0], warnings(results)) == ("good_fit", 3, [])
    for rung in ("bayes", "train", "val"):
        assert results.diagnosis.errors[rung] == pytest.approx(results.truth.noise_variance, 0.1)
    assert tried("good_fit", point=(("degree", 10),))[1] > 0.99 * errors(results)[1]
    assert opened("good_fit", point=(("degree", 2),)).diagnosis.verdict == "high_bias"


def test_overfitting():
    results = opened("overfitting")
    (train, val), noise = errors(results), results.truth.noise_variance
    assert (results.diagnosis.verdict, warnings(results)) == ("high_variance", [])
    assert len(results.plan.fits[0].rows("train")) == 30
    assert train < 0.7 * noise
    assert val > 2 * noise
    assert tried("overfitting", point=point(3, 0))[1] < val / 2


def test_lambda_cures():
    results = opened("lambda_cures")
    train, val = errors(results)
    assert (results.diagnosis.verdict, warnings(results)) == ("high_variance", [])
    assert len(results.plan.fits[0].rows("train")) == 72
    calm_train, calm_val = tried("lambda_cures", point=point(2, 0.3))
    assert calm_train > train
    assert calm_val < val / 2
    assert opened("lambda_cures", point=point(2, 100)).diagnosis.verdict == "high_bias"


def test_more_data_cures():
    results = opened("more_data_cures")
    assert (results.diagnosis.verdict, warnings(results)) == ("high_variance", [])
    assert results.learning.gain(results.learning.forecasts[-1]) > 0.4
    _, val = tried("more_data_cures", **regenerated("more_data_cures", rows=2000))
    assert val < 1.2 * results.truth.noise_variance < errors(results)[1] / 3


def test_early_stopping():
    results = opened("early_stopping")
    assert (results.diagnosis.verdict, warnings(results)) == ("high_variance", [])
    train, val = (results.iterations.errors[name].mean for name in ("train", "val"))
    assert (np.diff(train) <= 0).all()
    assert val.min() < min(0.8 * val[0], 0.5 * val[-1])
    (advice,) = (each for each in results.diagnosis.advice if each.kind == "stop_early")
    assert advice.changes["point"] == point(3, 0)
    assert tried("early_stopping", **advice.changes)[1] < errors(results)[1] / 2


def test_data_mismatch():
    results = opened("data_mismatch")
    ladder = results.diagnosis.errors
    assert (results.diagnosis.verdict, results.shift.moved) == ("mismatch", ("x",))
    assert ladder["train_val"] < 1.1 * ladder["train"] < ladder["val"] / 10
    held = results.evaluation.losses["val"]
    beyond = results.data.x[held.rows, 0] > results.data.x[results.plan.final, 0].max()
    assert held.loss[beyond].sum() > 0.9 * held.loss.sum()
    unmoved = opened("data_mismatch", **regenerated("data_mismatch", shift=0))
    assert unmoved.diagnosis.verdict == "good_fit"


def test_time_series():
    results = opened("time_series")
    assert (results.plan.time_column, warnings(results)) == ("date", [])
    assert results.diagnosis.verdict == "mismatch"
    assert results.diagnosis.gaps["mismatch"].kind == "drift"
    _, val = tried("time_series", trend=True)
    assert val < errors(results)[1] / 5


def test_grouped_patients():
    results = opened("grouped_patients")
    (check,) = results.checks
    assert (check.kind, check.columns) == ("groups", ("patient",))
    assert say(check.remedy) in results.study.note
    assert results.diagnosis.verdict != "good_fit"
    assert tried("grouped_patients", **check.changes)[1] > 5 * errors(results)[1]


def test_over_tuning_shows_on_the_reveal_and_not_before():
    before, after = opened("over_tuning"), opened("over_tuning", revealed=True)
    assert not any(gap.finding for gap in before.diagnosis.gaps.values())
    assert (after.diagnosis.verdict, warnings(after)) == ("val_overfit", [])
    ladder = after.diagnosis.errors
    assert ladder["val"] < ladder["bayes"] / 2
    assert ladder["test"] > 3 * ladder["val"]
    honest = opened("over_tuning", revealed=True, features=("s1", "s2")).diagnosis
    assert honest.errors["test"] < 0.8 * ladder["test"]
    assert not honest.gaps["val_overfit"].finding


def test_over_tuning_uses_the_columns_that_a_search_on_its_validation_rows_picks():
    results = compute(changed(STUDIES["over_tuning"], {"features": None}), parts=["data"])
    x, y, (fit,) = results.data.x, results.data.y, results.plan.fits
    train, val = fit.rows("train"), fit.rows("val")

    def error(columns):
        terms = np.column_stack([np.ones(len(y)), x[:, columns]])
        return np.square(terms[val] @ np.linalg.lstsq(terms[train], y[train])[0] - y[val]).mean()

    picked = []
    for _ in range(10):
        picked.append(min(set(range(200)) - set(picked), key=lambda at: error([*picked, at])))
    assert len(val) == 40
    assert {f"s{at + 1}" for at in picked} == set(STUDIES["over_tuning"].columns.features)


def test_diabetes():
    results = opened("diabetes")
    assert (results.diagnosis.verdict, results.point[0], warnings(results)) == ("good_fit", 1, [])
    assert 0.4 < results.evaluation.scores["val"]["R²"] < 0.6
    train, val = tried("diabetes", point=point(2, 0))
    assert train < 0.85 * errors(results)[0]
    assert val > 1.2 * errors(results)[1]


def test_breast_cancer():
    results = opened("breast_cancer")
    train, val = errors(results)
    assert (results.target.task, results.point[0], warnings(results)) == ("classification", 1, [])
    assert 0.025 < val < 0.035
    wild = tried("breast_cancer", point=point(4, min(results.axes[1].values)))
    assert wild[0] < 0.7 * train
    assert wild[1] > 1.2 * val
