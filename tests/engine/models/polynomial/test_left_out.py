import numpy as np
import pytest

from engine.models.polynomial.leave_one_out import medians_without
from engine.splits.plan import LeaveOneOut
from tests.engine.models.polynomial.plain import (
    HARD_TABLES,
    assert_agree,
    dataset,
    errors,
    grid,
    hard_table,
    learner,
    plain_errors,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "name",
    ["years", "a value of 999", "constant but for one row", "gaps", "categories", "few values"],
)
@pytest.mark.parametrize("sizes", [[1], [1, 4, 1, 9]], ids=["rows", "groups"])
def test_every_fit_learns_its_own_scales_medians_and_levels(name, sizes):
    data, degree = hard_table(name, rows=100)
    bounds = np.cumsum([0, *sizes * (90 // sum(sizes))])
    pool = np.random.default_rng(0).permutation(90)
    fits = LeaveOneOut(pool, bounds, "train_val", {"val": (np.arange(90, 100),)})
    sets, points = ("train", "train_val", "val"), grid([1, min(degree, 3)], [1, 1e-2, 1e-6])
    ours = errors(learner(data), fits, points, sets)
    assert_agree(ours, plain_errors(data, fits, points, sets), data)


@pytest.mark.parametrize("name", HARD_TABLES)
def test_many_terms_match_a_plain_fit_without_each_unit(name):
    data, degree = hard_table(name, rows=220)
    pool = len(data.y) - 20
    bounds = np.cumsum([0, *[1, 1, 1, 2, 1, 3, 1] * (pool // 10)])
    fits = LeaveOneOut(np.arange(pool), bounds, "train_val", {"val": (pool + np.arange(20),)})
    sets, points = ("train", "train_val", "val"), grid([1, degree], [100, 0.3, 1e-3, 1e-8])
    ours = errors(learner(data), fits, points, sets)
    assert_agree(ours[:24], plain_errors(data, fits[:24], points, sets), data)


@pytest.mark.parametrize("penalties", [[10, 0.1, 1e-3, 1e-8], [0]])
def test_ordinary_fits_follow_from_the_pool_with_no_system_of_their_own(penalties, monkeypatch):
    random = np.random.default_rng(0)
    x = random.uniform(size=(150, 4))
    data = dataset(x, np.sin(5 * x[:, 0]) + random.normal(size=150))
    fits, points = LeaveOneOut(np.arange(150), np.arange(151), "val", {}), grid([2, 3], penalties)
    monkeypatch.delattr("engine.models.polynomial.solver.solve_sums")
    monkeypatch.delattr("engine.models.polynomial.solver.solve_rows")
    assert_agree(errors(learner(data), fits, points), plain_errors(data, fits, points), data)


@pytest.mark.parametrize("seed", range(20))
def test_medians_without_a_unit_match_numpy(seed):
    random = np.random.default_rng(seed)
    bounds = np.cumsum([0, *random.integers(1, 5, size=random.integers(2, 7))])
    values = random.choice([np.nan, np.nan, 1, 2, 2, 3.5, 7, 9], size=bounds[-1])
    for at, median in enumerate(medians_without(values, bounds)):
        others = np.delete(values, slice(*bounds[at : at + 2]))
        assert median == (0 if np.isnan(others).all() else np.nanmedian(others))
