import numpy as np
import pytest

from tests.engine.diagnosis.checks.helpers import part_of, plain, summary

ROWS = 300


def screened(columns, **settings):
    return part_of("selection", columns, **{"target": "y"} | settings)


def shuffled_numbers():
    return np.random.default_rng(1).permutation(ROWS) + 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("instant", np.arange(ROWS) + 1),
        ("whatever", np.arange(ROWS)),
        ("whatever", np.arange(ROWS)[::-1] + 1001),
        ("whatever", shuffled_numbers()),
        ("CustomerId", shuffled_numbers() * 7919 + 10**7),
        ("编号", shuffled_numbers() * 3),
        ("reference", [f"AB-{at:04}" for at in range(ROWS)]),
    ],
)
def test_an_identifier_is_left_out_and_reported(name, values):
    selection = screened({name: values, **plain()[0]})
    assert selection.used == ("a", "b")
    assert summary(selection.checks) == [("identifier", (name,), True)]


def test_the_row_number_of_a_table_sorted_by_its_target_is_left_out():
    columns, _ = plain()
    order = np.argsort(columns["y"])
    columns = {name: values[order] for name, values in columns.items()}
    assert screened({"whatever": np.arange(ROWS), **columns}).used == ("a", "b")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(ROWS) + 1),
        ("Year", np.arange(ROWS) + 1700),
        ("column 1", np.arange(ROWS) + 1700),
        ("day_no", np.arange(ROWS)),
        ("whatever", np.linspace(0, 7, ROWS)),
        ("NO2", shuffled_numbers() * 7),
        ("number of residents", shuffled_numbers() * 7919),
    ],
)
def test_a_measurement_that_never_repeats_is_no_identifier(name, values):
    columns, _ = plain()
    selection = screened({name: values, **columns, "y": columns["y"] + values / np.std(values)})
    assert (selection.used, selection.checks) == ((name, "a", "b"), ())


def test_an_unknown_counter_with_a_real_trend_stays_and_is_warned_about():
    columns, _ = plain()
    count = np.arange(ROWS) + 1
    selection = screened({"whatever": count, **columns, "y": columns["y"] + count / 30})
    assert "whatever" in selection.used
    assert summary(selection.checks) == [("identifier", ("whatever",), False)]


def test_a_counter_that_is_the_only_column_is_the_x_of_a_curve():
    selection = screened({"whatever": np.arange(50), "y": 2.0 * np.arange(50) + 1})
    assert (selection.used, selection.checks) == (("whatever",), ())


def leaky(kind):
    """Columns that hold the leak, and the names of the leaking ones."""
    columns, random = plain()
    y = columns["y"] = (columns["y"] * 10 + 100).round(2)
    part, other = random.uniform(0, 50, (2, ROWS)).round(2)
    noise = random.normal(size=ROWS)
    added = {
        "copy": {"p": y},
        "units": {"p": (1.8 * y + 32).round(2)},
        "gappy copy": {"p": np.where(noise > 1, np.nan, y)},
        "sum": {"p": part, "q": y - part},
        "difference": {"p": y + 20 * part, "q": 20 * part},
        "gappy sum": {"p": np.where(noise > 1, np.nan, part), "q": other, "r": y - part - other},
        "mean": {"p": y + part, "q": y - part},
        "noisy copy": {"p": y + 0.5 * noise},
        "noisy units": {"p": 3 * y + 2 * noise},
        "logarithm": {"p": np.log(y)},
        "sum with typos": {"p": part, "q": y - part + 5 * (noise > 2)},
    }[kind]
    return added | columns, tuple(added)


@pytest.mark.parametrize(
    "kind", ["copy", "units", "gappy copy", "sum", "difference", "gappy sum", "mean"]
)
def test_columns_that_reproduce_the_target_are_left_out(kind):
    columns, names = leaky(kind)
    selection = screened(columns)
    assert selection.used == ("a", "b")
    assert summary(selection.checks) == [("target_leak", names, True)]
    assert {selection.unused[name] for name in names} == {"leak"}


@pytest.mark.parametrize("kind", ["noisy copy", "noisy units", "logarithm", "sum with typos"])
def test_a_near_leak_stays_until_its_button_is_pressed(kind):
    columns, names = leaky(kind)
    selection = screened(columns)
    assert selection.used == (*names, "a", "b")
    assert summary(selection.checks) == [("target_leak", names, False)]
    mended = screened(columns, **selection.checks[0].changes)
    assert (mended.used, mended.checks) == (("a", "b"), ())


def test_columns_that_are_put_back_are_then_only_warned_about():
    columns, names = leaky("sum")
    restored = screened(columns, **screened(columns).checks[0].changes)
    assert restored.used == (*names, "a", "b")
    assert summary(restored.checks) == [("target_leak", names, False)]
    assert restored.checks[0].changes == {"features": ("a", "b")}


def test_the_last_real_columns_stay_rather_than_an_identifier():
    columns, _ = plain()
    selection = screened({"id": np.arange(ROWS), **columns, "y": columns["a"] + columns["b"]})
    assert selection.used == ("a", "b")
    assert summary(selection.checks)[1:] == [("target_leak", ("a", "b"), False)]


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b, noise: 2 * a + 3 * b,
        lambda a, b, noise: a * b,
        lambda a, b, noise: a + b + 0.001 * noise,
        lambda a, b, noise: 3 * a + 0.2 * noise,
        lambda a, b, noise: np.where(a > 1.5, "far", np.where(b > 0, "up", "down")),
    ],
)
def test_a_formula_of_honest_inputs_is_no_leak(formula):
    columns, random = plain()
    columns |= {"c": random.normal(size=ROWS)}
    columns["y"] = formula(columns["a"], columns["b"], random.normal(size=ROWS))
    assert screened(columns).checks == ()


@pytest.mark.parametrize("rows", [8, 15, 40])
@pytest.mark.parametrize("whole", [False, True])
def test_few_rows_and_many_columns_make_no_leak(rows, whole):
    random = np.random.default_rng(rows)
    values = random.integers(0, 5, (201, rows)) if whole else random.normal(size=(201, rows))
    columns = {f"x{at}": each for at, each in enumerate(values[1:])}
    assert screened({**columns, "y": values[0]}, task="regression").checks == ()


def test_a_sum_is_found_among_hundreds_of_columns():
    values = np.random.default_rng(0).normal(size=(300, 200)).round(3)
    columns = {f"x{at}": each for at, each in enumerate(values)}
    (check,) = screened({**columns, "y": values[[7, 150, 299]].sum(axis=0)}).checks
    assert (check.columns, check.handled) == (("x7", "x150", "x299"), True)


@pytest.mark.parametrize(
    ("make", "handled"),
    [
        (lambda ill, score, noise: np.where(ill, "treated", "sent home"), True),
        (lambda ill, score, noise: 5 - 2 * ill, True),
        (lambda ill, score, noise: ill + 0.01 * noise, False),
        (lambda ill, score, noise: np.where(ill, noise, np.nan), False),
        (lambda ill, score, noise: score, False),
        (lambda ill, score, noise: np.where(ill, "c", np.where(noise > 0, "a", "b")), False),
    ],
)
def test_a_column_that_gives_the_class_away_is_found(make, handled):
    columns, random = plain()
    ill = columns["y"] > 0.5
    columns |= {
        "p": make(ill, columns["y"], random.normal(size=ROWS)),
        "y": np.where(ill, "P", "N"),
    }
    assert summary(screened(columns).checks) == [("target_leak", ("p",), handled)]


@pytest.mark.parametrize("apart", [4, 7, 12])
def test_a_class_that_is_merely_easy_is_no_leak(apart):
    columns, random = plain()
    kind = random.random(ROWS) < 0.5
    columns |= {"a": columns["a"] + apart * kind, "y": np.where(kind, "large", "small")}
    assert screened(columns).checks == ()


@pytest.mark.parametrize(
    ("values", "used"),
    [
        (np.arange(ROWS), False),
        (np.cumsum(np.random.default_rng(0).integers(1, 30, ROWS)), False),
        (np.arange(ROWS) * 10, True),
    ],
)
def test_the_index_that_r_or_pandas_wrote_is_left_out_even_if_the_target_follows_it(values, used):
    columns, _ = plain()
    selection = screened({"": values, **columns, "y": columns["y"] + 3 * values / values.std()})
    assert ("column 1" in selection.used) == used
