import numpy as np
import pytest

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.study.edits import edited
from engine.study.schema import Source, Study
from engine.study.settings import changed
from tests.studies import noisy_cubic, study_of, write_table

PARTS = ("diagnosis", "evaluation", "learning")


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def at(degree, penalty):
    return {"point": (("degree", degree), ("lambda", penalty))}


def two_columns(rows=120):
    return {"idle": np.random.default_rng(1).normal(size=rows), **noisy_cubic(rows)}


def test_advice_gives_what_it_promises(tmp_path):
    study, store = study_of(tmp_path / "t.csv", two_columns()), Store()
    cases = [(1, 1e-6, "high_bias"), (3, 10, "high_bias"), (9, 1e-8, "high_variance")]
    bayes = set()
    for degree, penalty, verdict in cases:
        before = compute(changed(study, at(degree, penalty)), parts=PARTS, store=store)
        found = before.diagnosis
        bayes.add(found.errors["bayes"])
        assert found.verdict == verdict
        gains = [each.gain or 0 for each in found.advice]
        assert gains == sorted(gains, reverse=True)
        assert found.advice[0].changes
        for advice in (each for each in found.advice if each.changes):
            after = compute(edited(before.study, advice.changes), parts=["evaluation"], store=store)
            gain = 1 - after.evaluation.error("val") / before.evaluation.error("val")
            # Another family's gain is measured on the first repeat only.
            assert gain == pytest.approx(advice.gain, abs=0.06 if advice.kind == "family" else 1e-6)
        kinds = {each.kind for each in found.advice}
        assert ("more_rows" in kinds) == (verdict == "high_variance")
        assert ("fewer_features" in kinds) == (verdict == "high_variance")
    assert len(bayes) == 1


def test_a_model_of_one_column_is_not_told_to_drop_it(tmp_path):
    study = study_of(tmp_path / "t.csv", noisy_cubic(30), **at(10, 0))
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict == "high_variance"
    assert "fewer_features" not in {each.kind for each in found.advice}


def test_a_missing_column_is_suggested_by_name(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.uniform(-2, 2, (2, 300))
    columns = {"a": a, "b": b, "y": np.sin(9 * a) + b + random.normal(0, 0.1, 300)}
    found = compute(study_of(tmp_path / "t.csv", columns), parts=PARTS).diagnosis
    assert found.errors["bayes"] == pytest.approx(0.01, rel=0.3)
    assert any("a wave in “a”" in say(each.reason) for each in found.advice)


def test_scaling_the_target_changes_only_the_units(tmp_path):
    columns = two_columns()
    small, large = (
        compute(
            study_of(tmp_path / f"{scale}.csv", columns | {"y": scale * columns["y"]}),
            parts=(*PARTS, "decomposition", "iterations"),
        )
        for scale in (1, 1000)
    )

    def numbers(results):
        gap, parts = results.diagnosis.gaps["variance"], results.decomposition.along[0].parts
        errors = [each for each in results.diagnosis.errors.values() if each is not None]
        curves = (each.errors["val"].mean for each in (results.learning, results.iterations))
        ahead = [each.error for each in results.learning.forecasts]
        return np.hstack([errors, gap.low, gap.high, ahead, parts.bias2, parts.variance, *curves])

    assert (small.point, small.diagnosis.verdict) == (large.point, large.diagnosis.verdict)
    np.testing.assert_allclose(numbers(large) / 1e6, numbers(small), rtol=1e-4, atol=1e-9)


def test_a_pure_shift_is_a_mismatch_and_not_hidden_by_a_blunt_model(tmp_path):
    deployed = noisy_cubic(400, seed=1)
    path = write_table(tmp_path / "deployed.csv", deployed | {"y": -deployed["y"]})
    study = study_of(tmp_path / "t.csv", noisy_cubic(400), deploy=Source(str(path)))
    results = compute(study, parts=PARTS)
    assert results.diagnosis.verdict == "mismatch"
    assert results.point[0] == 3
    assert {"setting", "matching_rows"} <= {each.kind for each in results.diagnosis.advice}


def test_pure_noise_has_no_signal(tmp_path):
    columns = dict(zip("aby", np.random.default_rng(0).normal(size=(3, 400)), strict=True))
    assert (
        compute(study_of(tmp_path / "t.csv", columns), parts=PARTS).diagnosis.verdict == "no_signal"
    )


def test_always_answering_no_is_not_praised(tmp_path):
    random = np.random.default_rng(0)
    rare = random.random(1500) < 0.04
    columns = {"x": random.normal(1.8 * rare), "y": np.where(rare, "yes", "no")}
    study = study_of(tmp_path / "t.csv", columns, metric="error", max_degree=2)
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict in ("no_signal", "inconclusive")
    assert {"metric": "balanced_error"} in [each.changes for each in found.advice]


@pytest.mark.parametrize(
    ("name", "target", "verdict", "most"),
    [
        ("penguins.csv", "species", "good_fit", 0.02),
        ("glass.csv", None, "high_variance", 0.4),
        ("mammography.csv", None, "good_fit", 0.12),
    ],
)
def test_public_classes_get_sensible_diagnoses(outside_data, name, target, verdict, most):
    study = changed(Study(Source(str(outside_data / name))), {"target": target})
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict == verdict
    assert found.errors["val"] < most < found.ladder.guess
