import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.pipeline.results import look
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences.models import comparison_sentence
from engine.study.edits import edited
from engine.study.schema import Fitting, Pin
from engine.study.settings import changed
from tests.studies import noisy_cubic, study_of

TREE = Pin("tree", (("depth", 3), ("leaf_rows", 5)))
NEIGHBOURS = Pin("neighbours", (("neighbours", 7),))
QUICK = tuple(map(Pin, ("lasso", "tree", "neighbours", "kernel")))


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


@pytest.fixture
def compared(tmp_path):
    def results(columns, *pins, parts=("comparison",), **settings):
        study = study_of(tmp_path / "t.csv", columns, **{"repeats": 2, "pins": pins} | settings)
        return compute(study, parts=parts)

    return results


def entry_of(results, model):
    (entry,) = (each for each in results.comparison.entries if each.model == model)
    return entry


def plain_error(results, model, loss=np.square):
    x, y = results.data.x, results.data.y
    splits = ((fit.rows("train"), fit.rows("val")) for fit in results.plan.fits)
    return np.mean([loss(model.fit(x[a], y[a]).predict(x[b]) - y[b]).mean() for a, b in splits])


def stairs(rows=400, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 4, rows)
    return {"x": x, "y": 3 * (np.floor(x) % 2) + random.normal(0, 0.2, rows)}


def test_errors_match_scikit_learn_on_the_same_fits(compared):
    results = compared(noisy_cubic(), TREE, NEIGHBOURS)
    own = results.evaluation.error("val")
    plain = {
        "tree": DecisionTreeRegressor(max_depth=3, min_samples_leaf=5),
        "neighbours": KNeighborsRegressor(7),
    }
    for name, model in plain.items():
        entry, error = entry_of(results, name), plain_error(results, model)
        assert (entry.error, entry.difference.value) == pytest.approx((error, error - own))
    y, fits = results.data.y, results.plan.fits
    guess = [np.square(y[fit.rows("val")] - y[fit.rows("train")].mean()).mean() for fit in fits]
    assert results.comparison.baseline.error == pytest.approx(np.mean(guess))
    errors = [entry.error for entry in results.comparison.entries]
    assert errors == sorted(errors)


def test_a_classifier_matches_scikit_learn(compared):
    columns = noisy_cubic()
    results = compared(columns | {"y": np.where(columns["y"] > 0.5, "up", "down")}, TREE)
    model = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5)
    assert entry_of(results, "tree").error == pytest.approx(plain_error(results, model, np.abs))


def test_a_slow_family_is_scouted_and_then_scored_on_every_fit(compared):
    results = compared(stairs(200), Pin("boosting", fitting=Fitting(epochs=30)))
    entry = entry_of(results, "boosting")
    point = dict(entry.select["point"])
    model = HistGradientBoostingRegressor(
        max_iter=30,
        max_leaf_nodes=int(point["leaves"]),
        l2_regularization=point["lambda"],
        min_samples_leaf=6,
    )
    assert entry.error == pytest.approx(plain_error(results, model))
    assert entry.standing == "better"
    selected = compute(edited(results.study, entry.select), parts=["evaluation"])
    assert selected.evaluation.error("val") == pytest.approx(entry.error)


def family_advice(results):
    return [each for each in results.diagnosis.advice if "model" in each.changes]


def test_advice_names_a_family_that_also_does_better_on_unseen_rows(compared):
    results = compared(stairs(1000), *QUICK, parts=("comparison", "diagnosis"))
    advice = family_advice(results)[0]
    before, after = (
        compute(changed(results.study, changes), True, ["test"]).test.error("test")
        for changes in ({}, advice.changes)
    )
    assert after < before / 3
    assert advice.gain == pytest.approx(1 - after / before, abs=0.15)


@pytest.mark.parametrize("seed", range(6))
def test_no_family_is_advised_against_the_true_one(compared, seed):
    results = compared(noisy_cubic(300, seed), *QUICK, parts=("comparison", "diagnosis"))
    assert family_advice(results) == []
    assert "better" not in [entry.standing for entry in results.comparison.entries]
    assert results.comparison.baseline.standing == "worse"


def test_a_model_of_noise_is_not_said_to_beat_guessing(compared):
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    assert "does not clearly beat guessing" in comparison_sentence(
        compared({"x": x, "y": y}).comparison
    )


def test_a_pin_that_fails_is_named_and_can_be_removed(compared):
    results = compared(noisy_cubic(), Pin("nonesuch"), TREE)
    last = results.comparison.entries[-1]
    assert (last.model, last.status, last.unpin) == ("nonesuch", "failed", {"pins": (TREE,)})


def test_a_pinned_model_stays_when_another_is_selected(tmp_path):
    study, store = study_of(tmp_path / "t.csv", noisy_cubic()), Store()
    first = compute(study, parts=["comparison"], store=store)
    pinned = changed(study, first.pinning)
    assert len(compute(pinned, parts=["comparison"], store=store).comparison.entries) == 1
    moved = changed(pinned, {"point": (("degree", 1), ("lambda", 0))})
    kept, line = compute(moved, parts=["comparison"], store=store).comparison.entries
    assert (kept.error, kept.standing) == (first.evaluation.error("val"), "better")
    assert line.selected
    waiting = look(changed(moved, {"pins": (TREE,)}), store).comparison
    assert [entry.status for entry in waiting.entries] == ["done", "pending"]
