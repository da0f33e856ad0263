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
