import numpy as np
import pytest

from engine.models.polynomial.left_out import medians_without
from engine.splits.plan import LeaveOneOut
from tests.engine.models.polynomial.plain import (
    assert_agree,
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


@pytest.mark.parametrize("seed", range(20))
def test_medians_without_a_unit_match_numpy(seed):
    random = np.random.default_rng(seed)
    bounds = np.cumsum([0, *random.integers(1, 5, size=random.integers(2, 7))])
    values = random.choice([np.nan, np.nan, 1, 2, 2, 3.5, 7, 9], size=bounds[-1])
    for at, median in enumerate(medians_without(values, bounds)):
        others = np.delete(values, slice(*bounds[at : at + 2]))
        assert median == (0 if np.isnan(others).all() else np.nanmedian(others))
