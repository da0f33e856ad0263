import numpy as np
import pytest
from scipy import stats

from engine.analyses.intervals import bootstrap
from engine.analyses.losses import RowLosses
from engine.diagnosis.ladder import between_sets


def losses(values):
    return RowLosses(
        np.arange(len(values)), np.asarray(values), np.full(len(values), 1 / len(values))
    )


def interval(values, units=None):
    draws = bootstrap(np.arange(len(values)) if units is None else units, 0)
    return draws.resampled(losses(values)).interval()


@pytest.mark.parametrize("rows", [12, 200, 20_000])
def test_light_tails_give_students_interval(rows):
    values = np.random.default_rng(0).normal(20, 1, rows)
    low, high = stats.t.interval(0.95, rows - 1, values.mean(), stats.sem(values))
    found = interval(values)
    assert found.high - found.low == pytest.approx(high - low, rel=0.12)


def test_squared_errors_are_covered():
    random, draws = np.random.default_rng(0), bootstrap(np.arange(100), 0)
    found = (draws.resampled(losses(random.normal(size=100) ** 2)).interval() for _ in range(400))
    assert 0.92 <= np.mean([each.low <= 1 <= each.high for each in found]) <= 0.98


def test_a_group_counts_once_however_many_rows_it_has():
    values = np.random.default_rng(0).normal(20, 1, 40)
    once, repeated = interval(values), interval(np.repeat(values, 25), np.repeat(np.arange(40), 25))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_few_huge_losses_do_not_hide_a_gap():
    draws, train = bootstrap(np.arange(100), 0), np.random.default_rng(0).normal(size=100) ** 2
    val = 2 * train
    val[0] = 1e9
    assert val.mean() - 2 * stats.sem(val) < 0
    assert draws.resampled(losses(val)).minus(draws.resampled(losses(train))).low > 0


def test_differences_on_the_same_rows_are_paired():
    draws, values = bootstrap(np.arange(100), 0), np.random.default_rng(0).normal(size=100) ** 2
    gap = draws.resampled(losses(values + 0.01)).minus(draws.resampled(losses(values)))
    assert (gap.low, gap.high) == pytest.approx((0.01, 0.01), rel=0.05)


def test_two_sets_of_heavy_tailed_losses_seldom_show_a_gap():
    random, draws = np.random.default_rng(0), bootstrap(np.arange(400), 0)

    def drawn(start):
        rows = RowLosses(
            start + np.arange(200), random.standard_t(5, 200) ** 2, np.full(200, 0.005)
        )
        return draws.resampled(rows)

    assert np.mean([between_sets(drawn(0), drawn(200)).low > 0 for _ in range(1000)]) <= 0.035
