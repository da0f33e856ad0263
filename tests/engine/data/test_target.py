import numpy as np
import pytest

from engine.data.sample import gather
from engine.data.target import are_unequal, choose_target, class_counts
from engine.runtime.errors import InputError
from engine.tables.build import table_of


def target_of(columns, name=None, task=None, reserved=()):
    return choose_target(gather(table_of("t", columns), None, None), name, task, reserved)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.repeat([0, 1], [90, 10]), "classification"),
        (np.repeat([0, 1, 2], 50), "classification"),
        (np.repeat(np.arange(10), 30), "classification"),
        (np.repeat([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29]), "classification"),
        (np.repeat(["a", "b"], 20), "classification"),
        (np.repeat([3, 4, 5, 6, 7, 8], [10, 53, 681, 638, 199, 18]), "regression"),
        (np.random.default_rng(0).poisson(3, 500), "regression"),
        (np.arange(21), "regression"),
        (np.linspace(0, 1, 100), "regression"),
    ],
)
def test_codes_are_classes_and_scores_are_numbers(y, task):
    assert target_of({"y": y}).task == task


def test_the_default_target_is_the_last_column_without_another_job():
    columns = {name: np.linspace(0, 1, 40) for name in ("x", "y", "fold")}
    columns["note"] = [f"free text {at}" for at in range(40)]
    assert target_of(columns, reserved=("FOLD",)).name == "y"


@pytest.mark.parametrize(
    ("y", "task", "words"),
    [
        (np.full(20, 3.0), None, "constant"),
        (np.repeat(["a", "b"], 10), "regression", "cannot be predicted as a number"),
        (np.linspace(0, 1, 200), "classification", "200 distinct values"),
    ],
)
def test_an_unusable_target_names_its_cause(y, task, words):
    with pytest.raises(InputError, match=words):
        target_of({"y": y}, "y", task)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("constant", np.ones(40)),
        ("Customer ID", np.arange(40) * 13),
        ("subject", np.arange(40) // 4),
        ("part", np.repeat(["train", "test"], 20)),
        ("remarks", ["late", "new"] * 3 + [""] * 34),
    ],
)
def test_the_default_target_passes_over_bookkeeping(name, values):
    assert target_of({"y": np.linspace(0, 1, 40), name: values}).name == "y"


@pytest.mark.parametrize(
    ("counts", "unequal"), [([50, 40, 1], False), ([50, 40, 5], True), ([50, 2], True)]
)
def test_a_stray_label_does_not_make_the_classes_unequal(counts, unequal):
    assert are_unequal(class_counts(np.repeat(np.arange(len(counts)), counts))) == unequal


def scored(cuts, seed=0, rows=500):
    """Two columns, and the step of a scale that they lead to. `cuts` are its running shares."""
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    score = a + b / 2 + noise / 2
    return {"a": a, "b": b}, np.digitize(score, np.quantile(score, cuts))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "cuts",
    [(0.14, 0.2, 0.3, 0.48), (0.4, 0.47, 0.52, 0.6), (0.2, 0.4, 0.6, 0.8), (0.3, 0.35, 0.7)],
    ids=["J", "U", "flat", "two peaks"],
)
def test_a_rating_of_any_shape_is_a_number_whatever_its_name(cuts, seed):
    columns, steps = scored(cuts, seed)
    assert target_of(columns | {"y": steps + 1}).task == "regression"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("signal", [0, 0.4])
def test_a_count_with_extra_zeros_is_a_number_whatever_its_name(seed, signal):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, 500))
    y = random.poisson(np.exp(1.4 + signal * a)) * (signal * b + random.normal(0, 0.4, 500) > -0.1)
    assert target_of({"a": a, "b": b, "y": y}).task == "regression"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [[50] * 10, [59, 71, 48], [200, 100, 60, 40, 30, 20]], ids=str)
def test_codes_whose_means_lie_in_no_order_are_classes_though_the_rows_are_numbered(sizes, seed):
    random, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x = random.normal(size=(20, len(sizes)))[:, y] + random.normal(size=(20, len(y)))
    columns = {"id": np.arange(len(y)), **dict(zip("abcdefghijklmnopqrst", x, strict=True)), "y": y}
    assert target_of(columns).task == "classification"


@pytest.mark.parametrize(
    ("name", "cuts", "task"),
    [
        ("number of children", (0.3, 0.6), "regression"),
        ("评分", (0.3, 0.6), "regression"),
        ("y", (0.3, 0.6), "classification"),
        ("type of glass", (0.1, 0.3, 0.7, 0.9), "classification"),
        ("class size", (0.1, 0.3, 0.7, 0.9), "regression"),
    ],
)
def test_a_name_settles_what_the_values_leave_open(name, cuts, task):
    columns, steps = scored(cuts)
    assert target_of(columns | {name: steps}).task == task


@pytest.mark.parametrize(
    ("name", "labels", "first", "chosen"),
    [
        ("who", 90, np.linspace(0, 1, 200), "first"),
        ("city", 20, np.linspace(0, 1, 200), "first"),
        ("city", 20, np.resize(["a", "b"], 200), "city"),
        ("letter", 26, np.linspace(0, 1, 200), "letter"),
        ("Name", 3, np.linspace(0, 1, 200), "Name"),
    ],
    ids=["seldom repeated", "named", "no number", "many classes", "few classes"],
)
def test_names_are_not_the_default_target_while_numbers_remain(name, labels, first, chosen):
    assert (
        target_of({"first": first, name: [f"n{at % labels}" for at in range(200)]}).name == chosen
    )
