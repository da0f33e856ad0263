import itertools

import numpy as np
import pytest
from scipy.stats import qmc

from engine.present.sentences import say
from tests.engine.diagnosis.checks.helpers import part_of


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def smote(x, count, random):
    nearest = np.square(x[:, None] - x).sum(axis=2).argsort(axis=1)[:, 1:6]
    start = random.integers(len(x), size=count)
    end = nearest[start, random.integers(5, size=count)]
    return np.vstack([x, x[start] + random.random((count, 1)) * (x[end] - x[start])])


def named(x, y):
    return {**{f"v{at}": values for at, values in enumerate(x.T)}, "y": y}


def oversampled(width=6, rare=40, common=300, decimals=3, scales=1, apart=0):
    random = np.random.default_rng(0)
    x = random.normal(size=(rare + common, width)) * scales
    x = np.vstack([x[rare:], smote(x[:rare] + apart, common - rare, random)])
    return named(x.round(decimals), np.repeat(["no", "yes"], common))


def warnings(columns):
    return [each for each in part_of("table_checks", columns) if each.kind == "interpolated"]


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"decimals": 2},
        {"width": 3},
        {"width": 2, "decimals": 12},
        {"width": 40},
        {"rare": 200},
        {"rare": 10, "common": 3000},
        {"scales": np.geomspace(1, 1e5, 6)},
    ],
    ids=lambda how: "-".join(how) or "plain",
)
def test_oversampling_before_the_split_is_found(how):
    (check,) = warnings(oversampled(**how))
    assert "In the class “yes”" in say(check.reason)


def test_interpolated_rows_of_a_regression_are_found():
    random = np.random.default_rng(0)
    x = smote(random.normal(size=(100, 5)), 200, random).round(4)
    assert len(warnings(named(x[:, 1:], x[:, 0]))) == 1


def honest_tables():
    random = np.random.default_rng(0)
    t, (a, b) = random.uniform(-2, 2, 2000), random.normal(size=(2, 2000))
    grid = np.array(list(itertools.product(np.linspace(0, 1, 21), repeat=3)))
    return {
        "grid": grid,
        "turned grid": grid @ random.normal(size=(3, 3)),
        "sweeps": np.vstack([np.linspace(*random.normal(size=(2, 4)), 50) for _ in range(10)]),
        "sobol": qmc.Sobol(3, scramble=False).random(1024),
        "halton": qmc.Halton(3, scramble=False).random(1000),
        "other units": np.column_stack([t, 1.8 * t + 32, -t, t / 3]),
        "plane": np.column_stack([a, b, a + b, a - b]),
        "curve": np.column_stack([t, t**2, t**3, np.sin(3 * t)]),
        "tariffs": np.column_stack([t + 3, (t + 3) * random.integers(1, 5, 2000)]),
        "mostly zero": random.exponential(size=(2000, 5)) * (random.random((2000, 5)) < 0.2),
        "dense": random.random((20_000, 3)),
    }


@pytest.mark.parametrize("decimals", [2, 4, 12])
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("name", honest_tables())
def test_designs_and_collinear_columns_are_not_taken_for_it(name, classes, decimals):
    x = honest_tables()[name]
    y = x[:, 0] + x[:, 1] ** 2 + np.random.default_rng(1).normal(0, 0.1, len(x))
    assert warnings(named(x.round(decimals), y > np.median(y) if classes else y)) == []


def test_the_fit_is_not_called_good_until_the_warning_is_dismissed():
    columns = oversampled(apart=8)
    assert part_of("diagnosis", columns).verdict == "inconclusive"
    assert part_of("diagnosis", columns, answered=("interpolated",)).verdict == "good_fit"


def test_no_remedy_is_offered_for_what_the_copies_give():
    columns = oversampled(apart=0)
    found = part_of("diagnosis", columns)
    assert (found.verdict, found.improvement) == ("inconclusive", None)
    assert part_of("diagnosis", columns, answered=("interpolated",)).improvement
