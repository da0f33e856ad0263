"""The blend, against planted truths and plain scikit-learn."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import engine
from engine.data.metrics import METRICS
from engine.export.script import script_files
from engine.models.blend import FAMILY, MEMBER_LABELS, Blend, BlendLearner, gaussian, members
from engine.models.blend import learner as learning
from engine.models.blend import task as tasks
from engine.models.blend.columns import Columns
from engine.models.blend.ridge import Sums
from engine.models.blend.weights import blend_weights
from engine.runtime import workers
from engine.runtime.jobs import finish
from engine.splits.plan import Fit
from tests.engine.models.plain_families import (
    FIT,
    FITTING,
    RESAMPLED,
    SEED,
    SETS,
    every_task,
    metric_of,
    our_errors,
    results,
    table,
)

ROOT = Path(engine.__file__).parents[1]


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def normal(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), random.normal(size=rows)


def task_of(x, y, categories=()):
    columns = Columns(x, y[:, None], categories)
    return tasks.Task(columns.table(x), y[:, None], np.arange(len(y)) % 4, 4, SEED)


def predicted(data, fit=FIT, sets=("val",)):
    (part,) = results(BlendLearner(data, SEED).predictions([fit], [()], sets))
    assert part.failure == ""
    return part.values[sets[0]][0]


@pytest.mark.parametrize(
    "truth",
    [
        lambda x: x[:, 0] ** 3 - 2 * x[:, 0],
        lambda x: np.sin(3 * x[:, 0]) + np.abs(x[:, 1]),
        lambda x: np.sin(1.5 * (x[:, 0] + x[:, 1] - x[:, 2])),
        lambda x: 1.0 * (x[:, 0] > 0.3),
    ],
)
def test_it_comes_near_the_noise(truth):
    x, noise = np.random.default_rng(1).uniform(-2, 2, (2500, 3)), normal(2500, 1)[1] / 3
    y = truth(x) + noise
    error = mean_squared_error(y[500:], Blend().fit(x[:500], y[:500]).predict(x[500:]))
    assert error < 1.25 * np.mean(noise[500:] ** 2)


@pytest.mark.parametrize("columns", [10, 1500])
def test_it_finds_little_in_pure_noise(columns):
    x, y = normal(1200, columns)
    assert np.mean(Blend().fit(x[:200], y[:200]).predict(x[200:]) ** 2) < 0.2


def test_probabilities_are_near_the_planted_ones():
    x, _ = normal(3000, 3)
    logits = np.column_stack([2 * x[:, 0], x[:, 1] ** 2 - 1, np.full(len(x), -1.5)])
    y = (logits + np.random.default_rng(1).gumbel(size=logits.shape)).argmax(axis=1)
    true = np.exp(logits[600:]) / np.exp(logits[600:]).sum(axis=1, keepdims=True)
    ours = Blend(classify=True).fit(x[:600], y[:600]).predict_proba(x[600:])
    assert log_loss(y[600:], ours) < 1.06 * log_loss(y[600:], true)
    np.testing.assert_allclose(ours.mean(axis=0), true.mean(axis=0), atol=0.04)


@pytest.mark.parametrize("classify", [False, True])
def test_with_one_inner_hold_out_it_beats_plain_boosting(monkeypatch, classify):
    monkeypatch.setattr(tasks, "CROSS_VALIDATED_ROWS", 100)
    monkeypatch.setattr(gaussian, "EXACT_ROWS", 100)
    monkeypatch.setattr(gaussian, "CENTRES", 100)
    x, noise = normal(2000, 4)
    y = x[:, 0] * x[:, 1] + (x[:, 2] > 0) + noise / 2
    y = np.digitize(y, [0, 1]) if classify else y
    plain = (HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor)()
    blend = Blend(classify=classify)
    score, method = (log_loss, "predict_proba") if classify else (mean_squared_error, "predict")
    ours, theirs = (
        score(y[800:], getattr(model.fit(x[:800], y[:800]), method)(x[800:]))
        for model in (blend, plain)
    )
    assert ours < theirs
    assert set(blend.weights_) == set(MEMBER_LABELS) - {"mean"}


def test_closed_form_held_out_predictions_equal_refitting():
    task = task_of(*normal(60, 3))
    x, y, folds = task.table.numbers, task.y[:, 0], PredefinedSplit(task.folds)
    held_out, _ = Sums.of(task, lambda rows: rows.numbers).fit(2 * np.eye(3))
    refitted = cross_val_predict(Ridge(2, fit_intercept=False), x, y, cv=folds)
    np.testing.assert_allclose(held_out[:, 0], refitted)
    kernel = np.exp(-np.square(x[:, None] - x).sum(axis=2))
    refitted = cross_val_predict(KernelRidge(kernel="precomputed"), kernel + x @ x.T, y, cv=folds)
    np.testing.assert_allclose(gaussian._exact(task, kernel, x)[0][:, 0], refitted)


def test_weights_follow_inverse_variance():
    noise, _ = normal(20_000, 3)
    weights = blend_weights((noise * [1, 2, 100]).T[..., None], np.zeros((len(noise), 1)))
    np.testing.assert_allclose(weights, [0.8, 0.2, 0], atol=0.02)


def test_the_trees_never_read_a_held_out_folds_targets_through_its_levels():
    x, y = normal(120, 2)
    x[:, 1] = np.arange(120) % 31
    task = task_of(x, y, [1])
    changed = replace(task, y=task.y + 5 * (task.folds == 0)[:, None] * x[:, 1:])
    one, other = (members.fit_trees(each).held_out[task.folds == 0] for each in (task, changed))
    np.testing.assert_array_equal(one, other)


@every_task
def test_held_out_targets_change_no_prediction(classes):
    data = table(classes)
    y = data.y.copy()
    y[FIT.rows("val")] = 0
    np.testing.assert_array_equal(predicted(data), predicted(replace(data, y=y)))


@pytest.mark.parametrize("factor", [1000, 1e-12, 1e15])
def test_scaling_the_target_scales_the_predictions(factor):
    data = replace(table(0), y=np.exp(table(0).y / 2))
    scaled = predicted(replace(data, y=data.y * factor))
    np.testing.assert_allclose(scaled / factor, predicted(data), rtol=1e-6)


def test_inner_folds_keep_units_together_whatever_their_labels():
    units = np.random.default_rng(0).integers(30, size=200)
    folds, relabelled = (
        tasks.deal_folds(each, np.zeros(200), np.random.default_rng(1))[0]
        for each in (units, 99 - 3 * units)
    )
    assert len(set(zip(units, folds, strict=True))) == len(set(units))
    np.testing.assert_array_equal(folds, relabelled)


def test_units_keep_it_from_memorising_groups():
    centres, effects = normal(1040, 4)
    units = np.arange(240) % 40
    x, y = centres[units] + normal(240, 4, 1)[0] / 50, effects[units] + normal(240, 1, 2)[1] / 10
    told, untold = (np.var(Blend().fit(x, y, each).predict(centres[40:])) for each in (units, None))
    assert told < untold


@pytest.mark.parametrize("rows", [1, 2, 3, 10])
@pytest.mark.parametrize("classes", [0, 3])
def test_tiny_fits_predict_within_reason_even_far_away(rows, classes):
    data = table(classes)
    x = np.column_stack([data.x, np.ones(len(data.x)), np.full(len(data.x), np.nan)])
    x[FIT.rows("val")[:4], 0] = 1e300, -1e300, 1e9, np.nan
    data = replace(data, x=x, features=data.features + data.features[:2])
    values = predicted(data, Fit({**FIT.blocks, "train": (np.arange(rows),)}))
    assert np.abs(values).max() < 30
    if classes:
        np.testing.assert_allclose(values.sum(axis=1), 1)
        assert set(np.flatnonzero(values.min(axis=0))) == set(data.y[:rows])


def test_a_failed_member_is_left_out(monkeypatch):
    monkeypatch.setattr(members, "fit_boosting", lambda task: 1 / 0)
    x, noise = normal(100, 2)
    blend = Blend().fit(x, x[:, 0] + noise / 10)
    assert "boosting" not in blend.weights_
    assert mean_squared_error(x[:, 0], blend.predict(x)) < 0.01


@pytest.mark.parametrize("classes", [0, 3])
def test_errors_predictions_and_members_share_one_training(monkeypatch, classes):
    data, fits, trained, train = table(classes), [FIT, RESAMPLED], [], learning._train
    monkeypatch.setattr(learning, "_train", lambda *given: trained.append(1) or train(*given))
    learner, metric = FAMILY.learner(data, FITTING, SEED), metric_of(data)
    errors = results(learner.errors(fits, [()], ("val",), metric))
    parts = results(learner.predictions(fits, [()], SETS))
    found = finish(learner.members(fits, SETS, metric))
    assert len(trained) == 2
    assert learner.nbytes > 0
    rows = FIT.rows("val")
    assert metric.error(data.y[rows], parts[0].values["val"]) == pytest.approx(
        errors[0].values[0, 0]
    )
    assert sum(each.weight for each in found) == pytest.approx(1)
    assert {each.name for each in found} == set(MEMBER_LABELS) - {"mean"}
    model = finish(learner.model(FIT.rows("train"), ()))
    np.testing.assert_allclose(finish(model.predict(data.x[rows])), parts[0].values["val"][0])
    assert len(finish(model.predict(data.x[:0]))) == 0


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(learning, "CACHE_BYTES", 8000)
    learner = BlendLearner(table(0), SEED)
    results(learner.errors([FIT, RESAMPLED], [()], SETS, METRICS["mse"]))
    assert 0 < learner.nbytes <= 8000


def test_workers_give_the_same_errors(monkeypatch):
    here = our_errors("blend", table(0), [FIT, RESAMPLED], [()])
    monkeypatch.setenv("FITLENS_WORKERS", "2")
    try:
        np.testing.assert_allclose(our_errors("blend", table(0), [FIT, RESAMPLED], [()]), here)
    finally:
        workers.shut_down()


@pytest.mark.parametrize(("classes", "grouped"), [(0, True), (3, False)])
def test_the_script_reproduces_the_validation_error(tmp_path, classes, grouped):
    everything = np.arange(len(table(classes).y))
    data = replace(table(classes), units=everything // 3 if grouped else None)
    data = replace(data, x=data.x + np.array([0, 1, 0]))  # So that the first level is unused.
    kind = replace(data.features[1], levels=tuple("opqrs"))
    data = replace(data, features=(data.features[0], kind, data.features[2]))
    error = our_errors("blend", data, [FIT], [()])[0, 0, 1]
    plan = SimpleNamespace(
        members={}, final=everything, fits=[FIT], few_fits=[FIT], units=everything, seed=SEED
    )
    evaluation = SimpleNamespace(point=(), losses={"val": SimpleNamespace(error=error)})
    given = {"data": data, "plan": plan, "metric": metric_of(data), "evaluation": evaluation}
    study = SimpleNamespace(family=FAMILY, fitting=FITTING, axes=(), **given)
    for path, content in script_files(study, tmp_path / "model.py").items():
        path.write_bytes(content)
    (tmp_path / "fitlens.py").write_bytes((ROOT / "main.py").read_bytes())
    script = (tmp_path / "model.py").read_text(encoding="utf-8")
    assert script.startswith('"""Blend. Written by Fitlens; it needs Fitlens and scikit-learn.')
    (tmp_path / "model.py").write_text(
        f"{script}import sys; assert 'PySide6' not in sys.modules", "utf-8"
    )
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output([sys.executable, tmp_path / "model.py"], env=env, text=True)
    assert float(printed.split()[-1]) == pytest.approx(error, rel=1e-6)
