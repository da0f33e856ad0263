import itertools

import numpy as np
import pytest

from engine.data.sample import gather
from engine.data.target import choose_target
from engine.runtime.errors import InputError
from engine.splits.planning import make_plan
from engine.study.schema import Sampling
from engine.tables.build import table_of

SETS = ("train", "train_val", "val", "test")


def plan_of(columns, deploy=None, **settings):
    sampling = Sampling(**settings)
    deployed = deploy and table_of("deploy", deploy)
    sample = gather(table_of("main", columns), deployed, sampling.deploy_where)
    return make_plan(sample, choose_target(sample, "y", None, ()), sampling)


def noise(rows, seed=0):
    random = np.random.default_rng(seed)
    return {"x": random.normal(size=rows), "y": random.normal(size=rows)}


def days(offsets):
    return np.datetime64("2020-01-01") + np.asarray(offsets).astype("m8[D]")


def assert_apart(plan, labels):
    for fit in plan.fits:
        for one, other in itertools.combinations(SETS, 2):
            assert not set(labels[fit.rows(one)]) & set(labels[fit.rows(other)])


@pytest.mark.parametrize("scheme", ["holdout", "kfold", "iterated", "loo"])
@pytest.mark.parametrize("rows", [7, 53, 101])
def test_every_row_has_one_part_in_every_fit(scheme, rows):
    plan = plan_of(noise(rows), scheme=scheme)
    for fit in plan.fits:
        assert sorted(np.concatenate([fit.rows(name) for name in SETS])) == list(range(rows))
        assert np.array_equal(fit.rows("test"), plan.test)
    assert sorted([*plan.final, *plan.test]) == list(range(rows))


@pytest.mark.parametrize(("scheme", "times"), [("kfold", 1), ("iterated", 5), ("loo", 1)])
def test_each_pooled_row_is_validated_once_a_repeat(scheme, times):
    plan = plan_of(noise(103), scheme=scheme)
    counts = np.bincount(np.concatenate([fit.rows("val") for fit in plan.fits]), minlength=103)
    assert set(counts[plan.final]) == {times}


@pytest.mark.parametrize(
    ("rows", "scheme", "fits", "sizes"),
    [
        (995, "iterated", 20, (597, 199, 199)),
        (1000, "kfold", 4, (600, 200, 200)),
        (100_000, "holdout", 1, (90_000, 5000, 5000)),
    ],
)
def test_defaults_follow_the_size_of_the_table(rows, scheme, fits, sizes):
    plan = plan_of(noise(rows))
    assert (plan.scheme, len(plan.fits)) == (scheme, fits)
    assert tuple(plan.fits[0].size(name) for name in ("train", "val", "test")) == sizes


def test_the_seed_decides_the_split():
    first, again, other = (plan_of(noise(100), seed=seed).test for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_rows_without_a_target_are_left_out_and_counted():
    columns = noise(50)
    columns["y"][[3, 9]] = np.nan
    plan = plan_of(columns)
    assert not {3, 9} & {*plan.final, *plan.test}
    assert "2 rows" in plan.notes[0]


def test_classes_are_stratified_and_a_rare_one_is_named():
    y = np.repeat(["a", "b", "rare"], [300, 97, 3])
    plan = plan_of({"x": np.arange(400.0), "y": y})
    for fit in plan.fits:
        assert abs(np.sum(y[fit.rows("val")] == "b") - 97 * 0.2) < 1.5
        assert "rare" in y[fit.rows("train")]
    assert "“rare”" in plan.notes[-1]


@pytest.mark.parametrize("scheme", ["holdout", "kfold", "iterated", "loo"])
def test_no_group_lies_in_two_sets(scheme):
    groups = np.random.default_rng(0).geometric(0.15, 300)
    assert_apart(plan_of({**noise(300), "g": groups}, group="g", scheme=scheme), groups)


def test_one_huge_group_leaves_no_fold_empty():
    groups = np.repeat(np.arange(6), [200, 2, 2, 2, 2, 2])
    for seed in range(10):
        plan = plan_of({**noise(210), "g": groups}, group="g", seed=seed)
        assert all(fit.size(name) for fit in plan.fits for name in ("train", "val", "test"))


def test_copies_stay_together_unless_told_otherwise():
    original = np.random.default_rng(1).integers(0, 150, 250)
    columns = {name: values[original] for name, values in noise(150).items()}
    assert_apart(plan_of(columns), original)
    assert plan_of(columns, copies_together=False).copies == 0


def test_rows_that_agree_by_chance_are_left_alone():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 3, (2, 400))
    assert plan_of({"a": a, "b": b, "y": a + b + random.integers(0, 2, 400)}).copies == 0


@pytest.mark.parametrize("scheme", ["holdout", "kfold"])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_sorted_date_splits_by_time(scheme, direction):
    when = np.repeat(np.arange(200), 3)[::direction]
    plan = plan_of({"day": days(when), **noise(600)}, scheme=scheme, time_gap=10)
    assert plan.time_column == "day"
    assert_apart(plan, when)
    for fit in plan.fits:
        past = when[np.concatenate([fit.rows("train"), fit.rows("train_val")])]
        assert past.max() + 3 < when[fit.rows("val")].min()
        assert when[fit.rows("val")].max() + 3 < when[plan.test].min()
        assert fit.size("train_val") / len(past) == pytest.approx(0.2, abs=0.04)


def test_the_default_time_column_can_be_turned_off_and_needs_order():
    assert plan_of({"day": days(range(100)), **noise(100)}, time="").times is None
    shuffled = np.random.default_rng(0).permutation(100)
    assert plan_of({"day": days(shuffled), **noise(100)}).times is None


def test_time_and_groups_hold_together():
    when, groups = np.divmod(np.arange(1500), 50)
    plan = plan_of({"t": when, "g": groups, **noise(1500)}, time="t", group="g")
    assert_apart(plan, groups)
    assert all(when[fit.rows("train")].max() < when[fit.rows("val")].min() for fit in plan.fits)
    assert not set(groups[plan.final]) & set(groups[plan.test])


@pytest.mark.parametrize(("scheme", "held"), [("holdout", 40), ("kfold", 50), ("loo", 1)])
def test_deployment_rows_give_validation_and_test(scheme, held):
    other = noise(60, seed=1)
    plan = plan_of(noise(200), {"Y ": other["y"], "X": other["x"]}, scheme=scheme)
    for fit in plan.fits:
        assert [fit.size(name) for name in SETS] == [200 - held, held, 30, 30]
        assert fit.rows("val").min() >= 200 > fit.rows("train_val").max()
    assert list(plan.final) == list(range(200))


def test_a_columns_value_can_mark_the_deployment_rows():
    site = np.tile(["lab", "lab", "Field"], 40)
    plan = plan_of({**noise(120), "site": site}, deploy_where=("site", "field"))
    assert set(site[plan.fits[0].rows("val")]) == set(site[plan.test]) == {"Field"}
    assert set(site[plan.final]) == {"lab"}


def test_an_own_split_defines_the_sets():
    labels = np.tile(["Train", "train", "dev", "TEST"], 10)
    plan = plan_of({**noise(40), "set": labels}, sets="set")
    (fit,) = plan.fits
    assert list(fit.rows("val")) == list(range(2, 40, 4))
    assert list(plan.test) == list(range(3, 40, 4))


def test_an_own_split_without_validation_rows_is_folded():
    plan = plan_of({**noise(40), "set": np.repeat(["train", "test"], [32, 8])}, sets="set")
    assert [fit.size("val") for fit in plan.fits] == [8] * 20
    assert list(plan.test) == list(range(32, 40))


@pytest.mark.parametrize(
    ("columns", "settings", "words"),
    [
        (noise(4), {}, "only 4 rows"),
        (noise(10), {"folds": 20}, "only 8 rows for 20 folds"),
        (noise(50), {"split": (0, 50, 50)}, "no training rows"),
        (noise(50), {"split": (80, 0, 20), "scheme": "holdout"}, "no validation rows"),
        ({**noise(50), "day": days(range(50))}, {"scheme": "loo"}, "train on the future"),
        ({**noise(50), "s": np.tile(["train", "exam"], 25)}, {"sets": "s"}, "“exam”"),
        ({**noise(50), "g": np.arange(50) % 3}, {"group": "g"}, "only 2 groups"),
    ],
)
def test_an_impossible_split_names_its_cause(columns, settings, words):
    with pytest.raises(InputError, match=words):
        plan_of(columns, **settings)


def test_a_class_with_fewer_rows_than_folds_is_noted():
    plan = plan_of({**noise(42), "y": ["a", "b"] * 20 + ["c"] * 2})
    assert "Fewer rows than folds in class “c”: some folds are scored without it." in plan.notes
