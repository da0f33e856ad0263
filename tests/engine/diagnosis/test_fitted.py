import numpy as np
import pytest

from engine import policy
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.study.edits import edited
from engine.study.schema import Pin, Source, Study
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
            assert gain == pytest.approx(advice.gain, abs=1e-6)
        kinds = {each.kind for each in found.advice}
        assert ("more_rows" in kinds) == (verdict == "high_variance")
        assert ("fewer_features" in kinds) == (verdict == "high_variance")
    assert len(bayes) == 1


def test_a_model_of_one_column_is_not_told_to_drop_it(tmp_path):
    study = study_of(tmp_path / "t.csv", noisy_cubic(30), **at(10, 0))
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict == "high_variance"
    assert "fewer_features" not in {each.kind for each in found.advice}


def waves(rows=200):
    random = np.random.default_rng(0)
    a, b = random.uniform(-2, 2, (2, rows))
    return {"a": a, "b": b, "y": np.sin(6 * a) + b + random.normal(0, 0.2, rows)}


def few_that_matter(rows=120):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 80))
    columns = {f"x{at}": each for at, each in enumerate(x.T)}
    return columns | {"y": 2 * x[:, 0] - x[:, 1] + random.normal(0, 0.5, rows)}


@pytest.mark.parametrize(
    ("columns", "settings", "family"),
    [
        (waves(), {"max_degree": 3}, "blend"),
        (waves(), {"max_degree": 3, "scheme": "loo"}, "blend"),
        (waves(), {"max_degree": 3, "scheme": "holdout", "metric": "mae"}, "blend"),
        (few_that_matter(), {}, "lasso"),
        (noisy_cubic(noise=0.2), {"model": "tree"}, "polynomial"),
        (waves(400), {"max_degree": 1, "pins": (Pin("neighbours"),)}, "neighbours"),
    ],
)
def test_another_family_reaches_the_error_that_it_quotes(tmp_path, columns, settings, family):
    study = study_of(tmp_path / "t.csv", columns, **settings)
    found = compute(study, parts=["diagnosis", "comparison"]).diagnosis
    (advice,) = (each for each in found.advice if each.changes.get("model") == family)
    # With a new store, so that nothing but the changes carries over.
    applied = compute(edited(study, advice.changes), parts=["evaluation"]).evaluation
    assert applied.error("val") == pytest.approx(advice.error, rel=1e-9)
    assert advice.error < 0.9 * found.errors["val"]


def test_the_bayes_error_is_near_the_planted_noise_and_inside_its_range(tmp_path):
    found = compute(study_of(tmp_path / "t.csv", waves(600)), parts=PARTS).diagnosis
    low, high = found.ladder.intervals["bayes"]
    assert found.errors["bayes"] == pytest.approx(0.04, rel=0.2)
    assert low < 0.04 < high


def test_a_large_table_tries_the_blend_on_a_sample_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "TRIAL_ROWS", 1000)
    study = study_of(tmp_path / "t.csv", waves(4000), max_degree=3)
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict == "high_bias"
    assert "on a sample" in say(found.improvement.reason)
    assert found.improvement.error == pytest.approx(0.04, rel=0.25)


def test_a_first_verdict_from_some_fits_is_replaced_by_the_exact_one(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "FIRST_LOOK_HELD_OUT_ROWS", 100)
    study, seen = study_of(tmp_path / "t.csv", waves(1000), max_degree=3), {}

    def note(results):
        if results.diagnosis:
            seen[results.diagnosis.improvement.reason.code] = results.diagnosis

    compute(study, parts=["diagnosis", "best_model"], on_change=note)
    assert list(seen) == ["measured_on_a_sample", "measured"]
    assert {each.verdict for each in seen.values()} == {"high_bias"}
    applied = compute(edited(study, {"model": "blend"}), parts=["evaluation"]).evaluation
    assert seen["measured"].improvement.error == pytest.approx(applied.error("val"), rel=1e-9)
    waited = compute(study, parts=["diagnosis"]).diagnosis
    assert waited.budget == seen["measured"].budget


def test_improve_ends_where_no_remedy_helps(tmp_path):
    study, store = study_of(tmp_path / "t.csv", waves(), **at(1, 0)), Store()
    improved = compute(study, parts=["improvement"], store=store).improvement
    assert improved.before.verdict == "high_bias"
    assert improved.after.fault is None
    assert improved.after.errors["val"] == improved.steps[-1].error < 0.1
    again = compute(improved.study, parts=["improvement"], store=store).improvement
    assert (again.study, again.steps) == (improved.study, ())


def test_improve_is_not_swayed_by_revealed_test_rows(tmp_path):
    columns, sets = waves(), np.resize(["train", "train", "validation", "test"], 200)
    spoilt = columns | {"y": np.where(sets == "test", 100, columns["y"])}
    steps = []
    for name, each in (("clean", columns), ("spoilt", spoilt)):
        study = study_of(tmp_path / f"{name}.csv", each | {"set": sets}, sets="set", target="y")
        found = compute(study, revealed=True, parts=["improvement"]).improvement
        steps.append([(step.changes, step.error) for step in found.steps])
    assert steps[0] == steps[1] != []


def test_a_handful_of_positives_is_too_few_to_tell(tmp_path):
    rare = np.arange(300) < 7
    columns = {"x": np.random.default_rng(0).normal(6 * rare), "y": np.where(rare, "yes", "no")}
    found = compute(study_of(tmp_path / "t.csv", columns), parts=PARTS).diagnosis
    assert (found.verdict, found.confidence.code) == ("inconclusive", "few_positives")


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
    assert results.point[0] == 1
    assert results.diagnosis.errors["val"] < 1.05 * np.nanmin(results.grid.table("val"))
    assert "matching_rows" in {each.kind for each in results.diagnosis.advice}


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
        # A step in the calcium content takes away a sixth of the error, and the blend a fifth.
        ("glass.csv", None, "high_bias", 0.4),
        ("mammography.csv", None, "good_fit", 0.12),
    ],
)
def test_public_classes_get_sensible_diagnoses(outside_data, name, target, verdict, most):
    study = changed(Study(Source(str(outside_data / name))), {"target": target})
    found = compute(study, parts=PARTS).diagnosis
    assert found.verdict == verdict
    assert found.errors["val"] < most < found.ladder.guess
