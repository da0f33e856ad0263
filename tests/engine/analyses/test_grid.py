import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from engine.runtime.errors import InputError
from tests.studies import noisy_cubic, results_of


@pytest.fixture
def analyse(tmp_path):
    return lambda columns, *parts, **settings: results_of(
        tmp_path / "t.csv", columns, parts, **settings
    )


def test_a_noisy_cubic_is_recommended_degree_three_nine_times_in_ten(analyse):
    degrees = [analyse(noisy_cubic(seed=seed), "recommended").recommended[0] for seed in range(40)]
    assert degrees.count(3) >= 36


@pytest.mark.parametrize("by", ["x", "y"])
def test_sorted_rows_give_the_same_picture_as_shuffled_ones(analyse, by):
    columns = noisy_cubic(rows=900)
    order = np.argsort(columns[by])
    tables = (columns, {name: values[order] for name, values in columns.items()})
    shuffled, in_order = (analyse(each, "recommended", split=(80, 20, 0)) for each in tables)
    assert in_order.recommended[0] == shuffled.recommended[0] == 3
    np.testing.assert_allclose(in_order.grid.table("val"), shuffled.grid.table("val"), rtol=0.05)


@pytest.mark.parametrize("scheme", ["holdout", "iterated", "loo"])
@pytest.mark.parametrize("metric", ["mse", "mae"])
def test_the_grid_and_the_per_row_losses_agree(analyse, scheme, metric):
    results = analyse(noisy_cubic(rows=83), "evaluation", scheme=scheme, metric=metric)
    for name in ("train", "val"):
        assert results.evaluation.error(name) == pytest.approx(
            results.grid.error(results.point, name)
        )


def test_a_large_leave_one_out_keeps_the_exact_training_error(analyse):
    results = analyse(noisy_cubic(rows=1400), "evaluation", scheme="loo", max_degree=3)
    expected = results.grid.error(results.point, "train")
    assert results.evaluation.error("train") == pytest.approx(expected, rel=1e-9)


def test_leave_one_out_balances_the_classes(analyse, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")
    y = np.repeat(["no", "yes"], [50, 10])
    columns = {"x": np.random.default_rng(0).normal(y == "yes"), "y": y}
    results = analyse(columns, "evaluation", scheme="loo", model="neighbours")
    held = results.evaluation.held_out["val"]
    expected = 1 - balanced_accuracy_score(held.actual, held.decided)
    assert results.evaluation.error("val") == pytest.approx(expected)
    assert results.grid.error(results.point, "val") == pytest.approx(expected)


def test_a_point_off_the_grid_joins_its_curves(analyse):
    results = analyse(
        noisy_cubic(), "curves", "evaluation", point=[("degree", 12), ("lambda", 0.0123)]
    )
    for along, value in enumerate(results.point):
        curve = results.curves.curve(along, results.point)
        errors = curve.errors["val"].mean
        assert np.isfinite(errors).all()
        assert errors[curve.axis.values.index(value)] == pytest.approx(
            results.evaluation.error("val")
        )


def test_a_degree_given_alone_takes_its_best_lambda(analyse):
    results = analyse(noisy_cubic(rows=40), "point", "grid", point=[("degree", 8)])
    best = results.grid.table("val")[7].argmin()
    assert results.point == (8, results.axes[1].values[best])


def test_a_hold_out_band_is_the_standard_error_of_its_rows(analyse):
    results = analyse(noisy_cubic(), "bands", "evaluation", scheme="holdout")
    loss = results.evaluation.losses["val"].loss
    mean, low, high = results.bands.known[results.point][:, 1]
    assert high - mean == pytest.approx(loss.std(ddof=1) / np.sqrt(len(loss)))
    assert mean - low == pytest.approx(high - mean)


@pytest.mark.parametrize(
    ("point", "words"),
    [([("depth", 3)], "no setting “depth”"), ([("degree", 2.5)], "whole number")],
)
def test_a_point_that_the_family_lacks_is_refused(analyse, point, words):
    with pytest.raises(InputError, match=words):
        analyse(noisy_cubic(), "point", point=point)
