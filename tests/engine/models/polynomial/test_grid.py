import numpy as np
import pytest

from engine.data.dataset import Dataset
from engine.data.metrics import METRICS
from engine.models.polynomial import solver
from engine.models.polynomial.axes import LAMBDAS
from engine.runtime.jobs import finish
from engine.splits.plan import Fit
from tests.engine.models.polynomial.plain import (
    HARD_TABLES,
    SETS,
    assert_agree,
    dataset,
    errors,
    folds,
    grid,
    hard_table,
    learner,
    plain_errors,
    plain_predictions,
    results,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def sums_only(monkeypatch):
    """Fails a test in which the solver falls back on a fit's rows."""
    monkeypatch.delattr(solver.RidgeSolver, "from_rows")


@pytest.mark.parametrize("name", HARD_TABLES)
@pytest.mark.parametrize("lambdas", [LAMBDAS, (0.0, 0.5)], ids=["default", "zero"])
@pytest.mark.parametrize("rows", [200, 1500])
def test_the_grid_matches_a_plain_svd_of_each_fit(name, lambdas, rows):
    data, degree = hard_table(name, seed=rows, rows=rows)
    fits, points = folds(len(data.y)), grid(range(1, degree + 1), lambdas)
    assert_agree(errors(learner(data), fits, points), plain_errors(data, fits, points), data)


@pytest.mark.parametrize("name", HARD_TABLES)
def test_predictions_and_mae_match_on_and_off_the_grid(name):
    data, degree = hard_table(name, seed=1)
    fits, kept = folds(len(data.y), 3), learner(data)
    errors(kept, fits, grid(range(1, degree + 1), LAMBDAS))
    for points in ([(2.0, 0.01), (1.0, 1e-8)], [(float(degree), 0.0123)]):
        for chunk in results(kept.predictions(fits, points, SETS)):
            fit = fits[chunk.fit]
            plain = plain_predictions(data, fit.rows("train"), points)
            for each in SETS:
                ours = chunk.values[each]
                np.testing.assert_allclose(ours, plain[:, fit.rows(each)], rtol=1e-7, atol=1e-7)
        plain = plain_errors(data, fits, points, power=1)
        assert_agree(errors(kept, fits, points, metric="mae"), plain, data)


@pytest.mark.parametrize("interactions", [True, False])
def test_large_untidy_tables_are_solved_from_sums(interactions, sums_only):
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=(9000, 8)) + 5, random.integers(4, size=9000)])
    y = x[:, 0] * x[:, 1] + x[:, 8] + random.normal(size=9000)
    x[random.random(x.shape) < [0.3, 0.3, 0.02, 0, 0, 0, 0, 0, 0.1]] = np.nan
    data, fits, points = dataset(x, y, [8]), folds(9000, 3), grid([1, 3], (*LAMBDAS[::4], 0.0))
    ours = errors(learner(data, interactions=interactions), fits, points)
    assert_agree(ours, plain_errors(data, fits, points, interactions=interactions), data, 1e-9)


@pytest.mark.parametrize("more", [0, 1, 900])
def test_nearly_balanced_binary_columns_are_solved_from_sums(more, sums_only):
    random = np.random.default_rng(0)
    x = random.normal(size=(5000, 3))
    x[:, 0], x[:, 1] = np.arange(5000) % 2, 0.1 + 0.2 * (np.arange(5000) % 4 < 2)
    x[: 4 * more : 4, :2] = 1, x[2, 1]
    data = dataset(x, x[:, 0] * x[:, 2] + 3 * x[:, 1] + random.normal(size=5000))
    fits = [Fit({"train": (np.arange(4000),), "val": (np.arange(4000, 5000),)})]
    points = grid([2, 4], LAMBDAS)
    assert_agree(errors(learner(data), fits, points), plain_errors(data, fits, points), data, 1e-8)


@pytest.mark.parametrize("noise", [0, 1e-8])
def test_a_large_noiseless_table_is_solved_from_sums(noise, sums_only):
    random = np.random.default_rng(0)
    x = random.normal(size=(100_000, 2))
    data = dataset(x, x[:, 0] ** 2 - x[:, 1] + noise * random.normal(size=len(x)))
    fits, points = folds(len(x))[:1], grid([3], [1e-3, 1e-8])
    ours = errors(learner(data), fits, points)
    np.testing.assert_allclose(ours, plain_errors(data, fits, points), rtol=1e-6)


def test_gaps_in_many_columns_are_filled_by_each_fit(sums_only):
    random = np.random.default_rng(0)
    x = np.exp(random.normal(size=(3000, 40)))
    y = x.sum(axis=1) + random.normal(size=3000)
    x[random.random(x.shape) < [0.3, *[0.005] * 38, 0.3]] = np.nan
    data, fits, points = dataset(x, y), folds(3000, 2), grid([1], [0.0, 0.1])
    assert_agree(errors(learner(data), fits, points), plain_errors(data, fits, points), data, 1e-9)


def test_nested_resampled_and_forward_fits_match():
    data, _ = hard_table("gaps", rows=4000)
    data.x[:, 0] += np.linspace(0, 60, 4000)
    blocks = tuple(np.split(np.arange(4000), [1, 3, 20, 150, 1000, 2200, 3000, 3500]))
    held = {"train_val": blocks[-2:-1], "val": blocks[-1:]}
    drawn = np.random.default_rng(0).integers(3000, size=3000)
    trains = [blocks[:end] for end in range(1, 8)] + [(blocks[4],) * 2 + blocks[5:7], (drawn,)]
    fits = [Fit({"train": train, **held}) for train in trains]
    sets, points = ("val", "train", "train_val"), grid([1, 3], [1.0, 1e-4])
    ours = errors(learner(data), fits, points, sets)
    assert_agree(ours, plain_errors(data, fits, points, sets), data)


@pytest.mark.parametrize("outside", [np.nan, 1e9])
def test_rows_outside_the_fits_do_not_matter(outside):
    data, _ = hard_table("categories")
    fits, points = folds(250), grid([1, 3], LAMBDAS)
    x, y = data.x.copy(), data.y.copy()
    x[250:, 3:], y[250:] = outside, outside
    changed = errors(learner(Dataset(x, y, data.features)), fits, points)
    np.testing.assert_array_equal(changed, errors(learner(data), fits, points))


@pytest.mark.parametrize("name", HARD_TABLES)
def test_training_error_never_falls_as_lambda_grows(name):
    data, degree = hard_table(name, seed=2)
    points = grid(range(1, degree + 1), sorted([0.0, *LAMBDAS]))
    train = errors(learner(data), folds(len(data.y)), points, ["train"]).reshape(4, degree, -1)
    assert (np.diff(train) >= -1e-9 * train[..., 1:] - 1e-20).all()


@pytest.mark.parametrize("name", ["one column", "categories", "more terms than rows"])
def test_scaling_the_target_or_the_columns_changes_only_the_units(name):
    data, degree = hard_table(name)
    fits, points = folds(len(data.y)), grid(range(1, degree + 1), LAMBDAS)
    units = [1 if each.is_category else 1e-200 for each in data.features]
    scaled = errors(learner(Dataset(data.x * units, data.y * 1000, data.features)), fits, points)
    assert_agree(scaled / 1e6, errors(learner(data), fits, points), data)


def test_a_fit_that_overflows_is_nan_with_a_reason_and_spares_the_rest():
    data, _ = hard_table("one column")
    data.x[0] = 1e40
    fits = [Fit({"train": (np.arange(1, 200),), "val": (np.array([0, 250]),)})]
    points = grid([1, 10], [0.1])
    (chunk,) = results(learner(data).errors(fits, points, SETS, METRICS["mse"]))
    assert np.isnan(chunk.values[0, 1, 1]) and "extreme values" in chunk.failure
    assert_agree(chunk.values[:, :1], plain_errors(data, fits, points[:1]), data)


def test_a_fit_without_training_rows_fails_with_a_reason():
    data, _ = hard_table("categories")
    fits = [Fit({"train": (), "val": (np.arange(9),)})]
    (chunk,) = results(learner(data).predictions(fits, [(2.0, 0.1)], ["val"]))
    assert np.isnan(chunk.values["val"]).all() and "no training rows" in chunk.failure


def test_points_of_a_finished_grid_are_not_solved_again(monkeypatch):
    data, _ = hard_table("gaps")
    fits, points, kept = folds(300), grid([1, 2, 3], LAMBDAS), learner(data)
    whole = errors(kept, fits, points)
    monkeypatch.delattr(solver.RidgeSolver, "solve")
    np.testing.assert_array_equal(errors(kept, list(fits), points[25:27]), whole[:, 25:27])
    assert kept.nbytes > 0


def test_a_cancelled_request_leaves_the_next_one_whole():
    data, _ = hard_table("gaps", rows=2000)
    fits, points, kept = folds(2000), grid([3], LAMBDAS[::3]), learner(data)
    for steps in range(1, 60, 7):
        stream = kept.errors(fits, points, SETS, METRICS["mse"])
        for _ in range(steps):
            next(stream, None)
        stream.close()
    assert_agree(errors(kept, fits, points), plain_errors(data, fits, points), data)


@pytest.mark.parametrize("rows", [300, 40_000])
def test_the_final_model_and_its_equation_predict_new_rows(rows):
    data, _ = hard_table("categories", rows=rows)
    data.x[:, 3] += 7
    model = finish(learner(data).model(np.arange(50, rows), (4.0, 1e-3)))
    data.x[:5, 5] = np.nan
    plain = plain_predictions(data, np.arange(50, rows), [(4, 1e-3)])[0]
    np.testing.assert_allclose(finish(model.predict(data.x[:50])), plain[:50], atol=1e-9)
    row = data.x[45]
    cells = {f"x{at}": row[at] for at in range(3, 8)} | {
        f"x{at}=l{row[at]:.0f}": 1 for at in range(3)
    }
    total = sum(
        term.value * np.prod([cells.get(name, 0) ** power for name, power in term.powers])
        for term in model.terms
    )
    assert total == pytest.approx(plain[45], abs=1e-8)
