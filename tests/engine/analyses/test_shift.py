import numpy as np
import pytest
from scipy import stats

from engine.analyses.shift import compare_levels, compare_numbers
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.present.sentences.shift import column_sentence
from engine.study.schema import Source, Study
from tests.engine.diagnosis.checks.helpers import part_of, plain

ROWS, DEPLOYED = 1200, np.arange(1200) >= 600


def table(seed=0):
    columns, random = plain(ROWS, seed)
    more = {
        "skewed": random.lognormal(size=ROWS),
        "count": random.poisson(2, ROWS),
        "level": random.choice(list("pqrs"), ROWS, p=[0.6, 0.3, 0.09, 0.01]),
    }
    return {"where": np.where(DEPLOYED, "live", "lab"), **more, **columns}


def shift_of(columns, **settings):
    return part_of("shift", columns, deploy_where=("where", "live"), **settings)


@pytest.mark.parametrize(
    ("name", "move", "words"),
    [
        ("a", lambda values: values + 0.6, "median"),
        ("a", lambda values: values * 2, "middle 80%"),
        ("a", lambda values: np.where(np.arange(ROWS) % 3, values, np.nan), "missing"),
        ("a", lambda values: np.where(np.arange(ROWS) % 15, values, 30), "outside the range"),
        ("count", lambda values: values + 1, "median is 3, against 2"),
        ("level", lambda values: np.where(np.arange(ROWS) % 4, values, "new"), "not seen"),
    ],
)
def test_the_one_column_that_moved_comes_first_and_is_described(name, move, words):
    columns = table()
    columns[name] = np.where(DEPLOYED, move(columns[name]), columns[name])
    shift = shift_of(columns)
    assert shift.moved == (name,) == (shift.columns[0].name,)
    assert words in column_sentence(shift.columns[0], "other rows", say(shift.columns[0].change))
    assert name in say(shift)


def test_a_target_that_moved_alone_is_told_apart():
    columns = table()
    shift = shift_of(columns | {"y": columns["y"] + 2 * DEPLOYED})
    assert (shift.moved, shift.columns[0].is_target, shift.columns[0].moved) == ((), True, True)


def test_the_plotted_shares_and_the_share_outside_are_those_of_the_rows():
    columns = table()
    columns["a"] = columns["a"] + 2 * DEPLOYED
    shift = shift_of(columns, features=("a",))
    scored = columns["a"][part_of("plan", columns, deploy_where=("where", "live")).members["val"]]
    trained, first = columns["a"][~DEPLOYED], shift.columns[0]
    assert shift.outside == first.outside == np.mean(scored > trained.max())
    for shares, values in ((first.training, trained), (first.other, scored)):
        counts, _ = np.histogram(values.clip(*first.edges[[0, -1]]), first.edges)
        assert shares == pytest.approx(counts / len(values))


def test_the_tests_agree_with_scipy():
    random = np.random.default_rng(0)
    units = np.arange(3000), np.arange(2000)
    numbers = random.normal(size=3000), random.normal(0.15, 1, 2000)
    expected = 2 * stats.ks_2samp(*numbers).pvalue  # It shares its level with Kuiper's test.
    assert compare_numbers(numbers, units).p_value == pytest.approx(expected, rel=0.2)
    levels = tuple(side.clip(-2, 2).round() + 2 for side in numbers)
    counts = [np.bincount(side.astype(int)) for side in levels]
    assert compare_levels(levels, units).p_value == pytest.approx(stats.chi2_contingency(counts)[1])


@pytest.mark.parametrize("seed", range(8))
def test_nothing_is_reported_when_nothing_moved(seed):
    columns, random = table(seed), np.random.default_rng(seed)
    assert not any(each.moved for each in shift_of(columns).columns)
    who = np.arange(ROWS) // 20
    grouped = {"who": who, "build": random.normal(size=60)[who], **columns}
    assert shift_of(grouped, group="who").moved == ()
    smooth = np.convolve(random.normal(size=ROWS + 5), np.ones(6), "valid")
    timed = {"t": np.arange(ROWS), "smooth": smooth, **plain(ROWS, seed)[0]}
    assert part_of("shift", timed, time="t").moved == ()


def test_time_and_an_own_split_are_compared_but_a_random_split_is_not():
    columns, _ = plain(ROWS)
    columns = {"c": np.arange(ROWS) / 200 + plain(ROWS, 1)[0]["a"], **columns}
    assert part_of("shift", columns) is None
    assert part_of("shift", {"t": np.arange(ROWS), **columns}, time="t").moved == ("c",)
    own = {"set": np.where(DEPLOYED, "validation", "train"), **columns}
    assert part_of("shift", own, sets="set").moved == ("c",)


def test_white_wine_deployed_on_red_names_the_moved_columns(outside_data):
    white, red = (Source(str(outside_data / f"winequality-{of}.csv")) for of in ("white", "red"))
    shift = compute(Study(white, red), parts=["shift"]).shift
    assert set(shift.moved[:3]) == {"chlorides", "total sulfur dioxide", "volatile acidity"}
