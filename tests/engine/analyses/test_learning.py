from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.analyses.forecast import forecast
from engine.analyses.subsets import nested_subsets
from engine.present.sentences import say
from engine.present.sentences.curves import iterations_sentence
from engine.runtime.jobs import finish
from tests.studies import noisy_cubic, results_of


@pytest.fixture
def analyse(tmp_path):
    return lambda columns, degree, penalty, **settings: results_of(
        tmp_path / "t.csv",
        columns,
        ("learning", "iterations", "evaluation"),
        point=[("degree", degree), ("lambda", penalty)],
        target="y",
        **settings,
    )


def linear(rows, columns, seed=0):
    """With a noise variance of 1."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    return {
        **{f"x{at}": each for at, each in enumerate(x.T)},
        "y": x[:, 0] + random.normal(size=rows),
    }


def test_the_learning_curve_is_scikit_learn_on_the_same_subsets(analyse):
    results = analyse(noisy_cubic(), 3, 0.01, scheme="kfold")
    x, y = results.data.x, results.data.y
    levels = finish(nested_subsets(results.data, results.plan, True)).fits
    for at, fits in enumerate(levels):
        errors = []
        for fit in fits:
            train, val = fit.rows("train"), fit.rows("val")
            terms = StandardScaler(), PolynomialFeatures(3, include_bias=False), StandardScaler()
            model = make_pipeline(*terms, Ridge(2 * len(train) * 0.01)).fit(x[train], y[train])
            errors.append(
                [np.mean((model.predict(x[each]) - y[each]) ** 2) for each in (train, val)]
            )
        ours = [results.learning.errors[name].mean[at] for name in ("train", "val")]
        np.testing.assert_allclose(ours, np.mean(errors, axis=0), rtol=1e-6)


@pytest.mark.parametrize("scheme", ["holdout", "kfold", "iterated", "loo"])
def test_subsets_are_nested_and_keep_groups_whole(analyse, scheme):
    groups = np.arange(240) // 4
    results = analyse(noisy_cubic(240) | {"g": groups}, 3, 0.01, scheme=scheme, group="g")
    *levels, whole = finish(nested_subsets(results.data, results.plan, True)).fits
    for smaller, larger in pairwise(levels):
        for one, other in zip(smaller, larger, strict=True):
            assert set(one.rows("train")) <= set(other.rows("train"))
            assert set(np.bincount(groups[one.rows("train")])) == {0, 4}
            assert not set(other.rows("train")) & set(other.rows("val"))
    assert results.learning.sizes[-1] == round(np.mean([fit.size("train") for fit in whole]))
    # Ten folds stand in for leave-one-out.
    expected = pytest.approx(results.evaluation.error("val"), rel=0.05 if scheme == "loo" else 1e-9)
    assert results.learning.errors["val"].mean[-1] == expected


def test_sorted_rows_give_the_same_learning_curve(analyse):
    columns = noisy_cubic(rows=900)
    in_order = {name: values[np.argsort(columns["x"])] for name, values in columns.items()}
    one, other = (analyse(each, 3, 1e-6, split=(80, 20, 0)) for each in (columns, in_order))
    curves = (each.learning.errors["val"].mean[-6:] for each in (one, other))
    np.testing.assert_allclose(*curves, rtol=0.08)


def test_the_forecast_follows_the_law_of_least_squares(analyse):
    """With p normal columns and n rows the expected error is (n + 1)(n − 2) / (n (n − p − 2))."""
    misses = []
    for seed in range(6):
        learning = analyse(linear(200, 30, seed), 1, 0, max_degree=1).learning
        law = [(n + 1) * (n - 2) / (n * (n - 32)) for n in (120, 240, 1200)]
        gains = [learning.gain(each) for each in learning.forecasts]
        misses.append(np.subtract(gains, 1 - np.divide(law[1:], law[0])))
        assert learning.level_from is None
    assert np.abs(np.mean(misses, axis=0)).max() < 0.03


def test_more_rows_do_not_help_a_line_through_a_cubic(analyse):
    learning = analyse(noisy_cubic(1500), 1, 1e-6).learning
    assert learning.level_from < 300
    assert learning.gain(learning.forecasts[-1]) < 0.02
    assert "would not help" in say(learning)


def test_a_curve_just_past_its_peak_is_forecast_to_fall(analyse):
    learning = analyse(linear(200, 100), 1, 1e-8, max_degree=1).learning
    assert learning.level_from is None
    assert learning.forecasts[-1].error == pytest.approx(1.1, abs=0.4)


def test_a_curve_before_its_peak_gets_no_forecast(analyse):
    learning = analyse(linear(100, 80), 1, 1e-8, max_degree=1).learning
    assert (learning.forecasts, learning.level_from) == ((), None)
    assert "fits its training rows exactly" in say(learning)


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_a_planted_power_law_is_carried_forward(power):
    sizes = np.geomspace(100, 800, 6)
    held = np.tile(1 + 0.3 * (sizes[:, None] / 800) ** -power, 4)
    twice, _ = forecast(sizes, np.zeros_like(held), held, 1.3, "flexible")
    assert twice.rows == 1600
    assert twice.error == pytest.approx(1 + 0.3 * 2.0**-power, rel=0.03)


def test_the_iteration_curve_is_a_plain_descent_averaged_over_fits(analyse):
    results = analyse(linear(80, 3), 1, 0.05, scheme="kfold", learning_rate=0.1, epochs=30)
    errors = np.zeros((4, 30, 2))
    for fit, history in zip(results.plan.fits, errors, strict=True):
        train, val = fit.rows("train"), fit.rows("val")
        x, y = StandardScaler().fit(results.data.x[train]).transform(results.data.x), results.data.y
        weights, bias = np.zeros(3), y[train].mean()
        for step in history:
            misses = x[train] @ weights + bias - y[train]
            weights -= 0.1 * (misses @ x[train] / len(train) + 2 * 0.05 * weights)
            step[:] = [np.mean((x[each] @ weights + bias - y[each]) ** 2) for each in (train, val)]
    curve = results.iterations
    expected = errors.mean(axis=0)[curve.steps - 1]
    ours = np.c_[curve.errors["train"].mean, curve.errors["val"].mean]
    np.testing.assert_allclose(ours, expected, rtol=1e-8)
    assert curve.best_step == curve.steps[expected[:, 1].argmin()]


def test_the_early_stopping_point_can_be_made_the_model(analyse):
    columns = linear(100, 45)
    full = analyse(columns, 1, 0, max_degree=1)
    curve = full.iterations
    stopped = analyse(columns, 1, 0, max_degree=1, stop_at=curve.changes["stop_at"])
    assert "Stopping early helps" in iterations_sentence(curve)
    assert stopped.evaluation.error("val") == pytest.approx(curve.error("val", curve.best_step))
    assert stopped.evaluation.error("val") < 0.7 * full.evaluation.error("val")


def test_divergence_is_named(analyse):
    curve = analyse(noisy_cubic(), 3, 0, learning_rate=5).iterations
    assert curve.diverged_at is not None
    assert "diverges" in iterations_sentence(curve)


def test_the_training_error_never_falls_as_lambda_grows(tmp_path):
    table = results_of(tmp_path / "t.csv", linear(60, 3), ["grid"]).grid.table("train")
    # λ runs from large to small.
    assert (np.diff(table, axis=1) <= 1e-9 * table.max()).all()
