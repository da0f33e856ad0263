"""The scikit-learn families, against scikit-learn run plainly on the same fits."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.data.metrics import METRICS
from engine.models import FAMILY_NAMES, family_named, forest, kernel
from engine.models.design.encoding import Encoding
from engine.models.method import Method
from engine.models.pooled import PooledLearner
from engine.runtime import workers
from engine.runtime.jobs import finish
from engine.splits.plan import Fit, LeaveOneOut
from engine.study.schema import Fitting
from tests.engine.models.plain_families import (
    FIT,
    FITTING,
    POINTS,
    RESAMPLED,
    SEED,
    SETS,
    assert_script_agrees,
    every_family,
    every_task,
    metric_of,
    our_errors,
    plain_columns,
    plain_errors,
    plain_model,
    results,
    table,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


@every_family
@every_task
def test_errors_match_plain_scikit_learn(name, classes):
    data, fits = table(classes), [FIT, RESAMPLED]
    expected = [
        [
            plain_errors(plain_model(name, classes, point, fit.size("train")), data, fit)
            for point in POINTS[name]
        ]
        for fit in fits
    ]
    np.testing.assert_allclose(our_errors(name, data, fits, POINTS[name]), expected, rtol=1e-6)


@every_family
@every_task
def test_the_script_gives_the_same_errors(name, classes):
    assert_script_agrees(name, table(classes), POINTS[name][:1])


def test_the_script_follows_the_settings_and_the_shortcuts_for_large_tables(monkeypatch):
    monkeypatch.setattr(kernel, "EXACT_ROWS", 0)
    monkeypatch.setattr(kernel, "LANDMARK_CELLS", 0)
    monkeypatch.setattr(kernel, "BLOCK_ROWS", 50)
    monkeypatch.setattr(forest, "MOST_DRAWS", 50)
    fitting = Fitting(interactions=False, learning_rate=0.03, batch_size=16, stop_at=4)
    for name, points in POINTS.items():
        assert_script_agrees(name, table(0), points[:1], fitting=fitting)


def test_encoding_equals_scikit_learns_to_the_last_bit():
    data, rows = table(0), FIT.rows("train")
    encoded = Encoding.learn(data.features, data.x[rows]).apply(data.x)
    np.testing.assert_array_equal(encoded, plain_columns().fit(data.x[rows]).transform(data.x))


@pytest.mark.parametrize("columns", [[1], [2], [1, 2]])
def test_neighbours_at_equal_distances_are_chosen_as_scikit_learn_does(columns):
    data = table(0)
    features = tuple(data.features[at] for at in columns)
    data = replace(data, x=data.x[:, columns], features=features)
    assert_script_agrees("neighbours", data, [(1,), (3,), (10,), (50,), (500,)])


@every_family
@pytest.mark.parametrize("classes", [0, 3])
def test_errors_predictions_and_the_model_tell_one_story(name, classes):
    data, point = table(classes), POINTS[name][0]
    learner = family_named(name).learner(data, FITTING, SEED)
    (predicted,) = results(learner.predictions([FIT], [point], ("val", "test", "train")))
    model = finish(learner.model(FIT.rows("train"), point))
    rows = FIT.rows("val")
    np.testing.assert_allclose(finish(model.predict(data.x[rows])), predicted.values["val"][0])
    assert len(finish(model.predict(data.x[:0]))) == predicted.values["test"].shape[1] == 0
    assert metric_of(data).error(data.y[rows], predicted.values["val"][0]) == pytest.approx(
        our_errors(name, data, [FIT], [point])[0, 0, 1]
    )


@pytest.mark.parametrize("name", ["network", "forest", "boosting"])
@every_task
def test_the_history_at_a_step_is_the_model_stopped_there(name, classes):
    data, point = table(classes), POINTS[name][0]
    learner = family_named(name).learner(data, Fitting(epochs=6, stop_at=2), SEED)
    (history,) = results(learner.history([FIT], point, SETS, metric_of(data)))
    assert history.steps.tolist() == [1, 2, 3, 4, 5, 6]
    for step in (1, 4, 6):
        stopped = our_errors(name, data, [FIT], [point], Fitting(epochs=6, stop_at=step))
        np.testing.assert_allclose(history.values[step - 1], stopped[0, 0], rtol=1e-12)


def test_a_long_history_records_at_most_200_steps():
    learner = family_named("forest").learner(table(0), Fitting(epochs=450), SEED)
    (history,) = results(learner.history([FIT], (2, 5), SETS, METRICS["mse"]))
    assert (len(history.steps), history.steps[-1]) == (200, 450)
    stopped = our_errors("forest", table(0), [FIT], [(2, 5)], Fitting(stop_at=history.steps[9]))
    np.testing.assert_allclose(history.values[9], stopped[0, 0])


@every_family
@pytest.mark.parametrize("factor", [2.0**10, 2.0**-40])
def test_scaling_the_target_changes_only_the_units(name, factor):
    data, points = table(0), POINTS[name][:1]
    scaled = our_errors(name, replace(data, y=data.y * factor), [FIT], points)
    # A tree may break a tie between columns in another way.
    rtol = 0.05 if factor < 1 and name in ("tree", "forest") else 1e-6
    np.testing.assert_allclose(scaled / factor**2, our_errors(name, data, [FIT], points), rtol=rtol)


@every_family
def test_tiny_fits_and_missing_classes_still_give_a_probability_for_each_class(name):
    data = table(3)
    of_class = [np.flatnonzero(data.y == label) for label in range(3)]
    trainings = [(of_class[1][:1],), (of_class[0][:2], of_class[2][:1])]
    fits = [Fit({**FIT.blocks, "train": blocks}) for blocks in trainings]
    learner = family_named(name).learner(data, FITTING, SEED)
    for part in results(learner.predictions(fits, POINTS[name], ("val",))):
        np.testing.assert_allclose(part.values["val"].sum(axis=-1), 1)
        np.testing.assert_array_equal(part.values["val"][..., 1], 1 - part.fit)
    assert np.isfinite(our_errors(name, table(0), fits, POINTS[name])).all()


@every_family
@pytest.mark.parametrize("rows", [2, 9, 100, 100_000])
def test_axes_hold_their_start_and_lie_within_their_bounds(name, rows):
    for axis in family_named(name).axes(table(0), rows, Fitting()):
        assert axis.start in axis.values
        assert axis.low <= min(axis.values) <= max(axis.values) <= axis.high
        assert axis.name not in ("neighbours", "leaf_rows") or max(axis.values) <= rows


@every_family
def test_axes_run_from_simple_to_complex(name):
    axes = family_named(name).axes(table(0), FIT.size("train"), Fitting(max_degree=3))
    for at, axis in enumerate(axes):
        start = [each.start for each in axes]
        ends = [(*start[:at], axis.values[end], *start[at + 1 :]) for end in (0, -1)]
        simple, flexible = our_errors(name, table(0), [FIT], ends)[0, :, 0]
        assert simple > flexible


def test_leave_one_out_is_answered_in_batches_that_change_nothing():
    data = table(0)
    fits = LeaveOneOut(np.arange(60), np.arange(61), "val", {})
    together = our_errors("tree", data, fits, [(2, 1)])
    np.testing.assert_array_equal(together[41], our_errors("tree", data, [fits[41]], [(2, 1)])[0])
    assert (together[..., 0] > 0).all()


def test_the_first_point_is_answered_first():
    learner = family_named("tree").learner(table(0), FITTING, SEED)
    parts = results(learner.errors([FIT] * 2, [(3, 2), (3, 9), (4, 2)], SETS, METRICS["mse"]))
    assert [0 in part.points for part in parts[:2]] == [True, True]


class Fragile(Method):
    def axes(self, rows):
        raise NotImplementedError

    def train(self, x, y, points):
        if points == [(1,)]:
            raise ValueError("no good")
        if points == [(2,)]:
            os._exit(1)
        return lambda query: [np.zeros(len(query))]

    def script(self, point):
        raise NotImplementedError


def test_in_workers_a_failed_fit_is_nan_with_its_reason_and_the_rest_are_unchanged(monkeypatch):
    data, points = table(0), POINTS["neighbours"]
    here = our_errors("neighbours", data, [FIT, RESAMPLED], points)
    monkeypatch.setenv("FITLENS_WORKERS", "1")
    learner = PooledLearner(Fragile(data, FITTING, SEED))
    try:
        stream = learner.errors([FIT], [(1,), (2,), (3,)], SETS, METRICS["mse"])
        raised, killed, sound = sorted(results(stream), key=lambda part: part.points[0])
        there = our_errors("neighbours", data, [FIT, RESAMPLED], points)
    finally:
        workers.shut_down()
    assert "no good" in raised.failure
    assert "killed" in killed.failure
    assert np.isnan([raised.values, killed.values]).all()
    assert np.isfinite(sound.values).all()
    np.testing.assert_allclose(there, here)


def test_listing_the_families_leaves_scikit_learn_unimported():
    program = (
        "import sys; from engine.models import family_named\n"
        f"for name in {FAMILY_NAMES}: family_named(name)\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", program], cwd=Path(engine.__file__).parents[1], check=True
    )


@pytest.mark.parametrize("name", ["network", "boosting"])
def test_a_wild_learning_rate_shows_in_the_history_and_raises_nothing(name):
    learner = family_named(name).learner(table(0), Fitting(learning_rate=1e6, epochs=30), SEED)
    (history,) = results(learner.history([FIT], POINTS[name][0], SETS, METRICS["mse"]))
    assert np.isfinite(history.values[0]).all()
    assert not (history.values[-1] < 1e6).any()
