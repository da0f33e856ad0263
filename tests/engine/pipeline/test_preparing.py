"""Tables whose signal needs preparing: what is right by default, and what a remedy reaches."""

from dataclasses import replace

import numpy as np
import pytest

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.runtime.jobs import finish
from engine.study.edits import column_changes, edited
from engine.study.schema import Source
from tests.studies import moments, study_of, write_table

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


@pytest.fixture
def random():
    return np.random.default_rng(0)


class Opened:
    def __init__(self, study):
        self.study, self.store = study, Store()

    def results(self, *parts, **changes):
        return compute(edited(self.study, changes), parts=parts, store=self.store)

    def error(self, **changes):
        return self.results("evaluation", **changes).evaluation.error("val")

    @property
    def diagnosis(self):
        return self.results("diagnosis").diagnosis

    def remedy(self, kind):
        """The advice of this kind, once Apply is seen to reach the error that it quotes."""
        [advice] = [each for each in self.diagnosis.advice if each.kind == kind]
        assert self.error(**advice.changes) == pytest.approx(advice.error, rel=1e-9)
        return advice

    @property
    def kinds(self):
        return {each.kind for each in self.diagnosis.advice if each.changes}


@pytest.fixture
def opened(tmp_path):
    return lambda columns, **settings: Opened(study_of(tmp_path / "t.csv", columns, **settings))


def hourly(random, slope=0.0):
    hours, warmth = np.arange(1200), random.normal(size=1200)
    load = 30 * np.sin(hours * np.pi / 12) + slope * hours + 3 * warmth + random.normal(0, 2, 1200)
    return {"time": moments(1200, "h"), "warmth": warmth, "load": load}


@pytest.mark.parametrize(
    ("model", "most"), [("polynomial", 5), ("boosting", 9), ("kernel", 6), ("blend", 5.5)]
)
def test_each_kind_of_family_finds_the_hour(opened, random, model, most):
    table = opened(hourly(random), model=model, scheme="holdout")
    assert 3.4 < table.error() < most
    assert table.error(date_parts=False) > 400


def test_shuffling_changes_only_the_split(opened, random):
    table = opened(hourly(random))
    by_time, shuffled = (table.results("data", "selection", time=each) for each in (None, ""))
    assert (by_time.plan.time_column, shuffled.plan.time_column) == ("time", "")
    assert by_time.selection.used == shuffled.selection.used == ("time", "warmth")
    # The first fit in time is too short to use the weekday, which is the split's doing.
    assert replace(by_time.data.preparation, scarce_cycles=()) == shuffled.data.preparation
    bare = (table.results("selection", time=each, date_parts=False) for each in (None, ""))
    assert [each.selection.used for each in bare] == [("warmth",)] * 2


def test_a_trend_is_a_remedy(opened, random):
    table = opened(hourly(random, slope=0.03))
    assert table.diagnosis.verdict == "mismatch"
    assert table.remedy("trend").error < 6 < table.error() / 10
    assert table.error(features=("time", "warmth")) == pytest.approx(table.error(trend=True))


def test_ticking_a_column_adds_no_trend(opened, random):
    table = opened({"id": np.arange(1200), **hourly(random)})
    now = table.results("data", "selection")
    changes = column_changes(now.study, now.selection.used, ["id"], use=True)
    after = compute(edited(now.study, changes, now.in_effect), parts=["data"]).data
    assert after.features[after.preparation.only_cycles].name == "time"


def prices(random, rows):
    x = random.normal(size=(rows, 4))
    price = np.exp(8 + x @ [0.9, 0.7, -0.6, 0.5] + random.normal(0, 0.25, rows))
    return {**dict(zip("abcd", x.T, strict=True)), "price": price}


def test_improve_takes_the_logarithm_of_a_skewed_target(opened, random):
    table, fresh = opened(prices(random, 500)), np.array(list(prices(random, 20_000).values())).T
    assert table.remedy("logarithm").changes["transform"] == "log"
    improved = table.results("improvement").improvement.study
    before, after = (
        finish(compute(each, parts=["final"]).final.model.predict(fresh[:, :4]))
        for each in (table.study, improved)
    )
    assert before.min() < 0 < after.min()
    assert np.mean((after - fresh[:, 4]) ** 2) < np.mean((before - fresh[:, 4]) ** 2) / 2


def test_a_long_tailed_column_is_taken_as_its_logarithm(opened, random):
    income = random.lognormal(3, 1.5, 600)
    table = opened({"income": income, "y": np.log(income) + random.normal(0, 0.2, 600)})
    advice = table.remedy("logarithm")
    assert advice.changes["log_columns"] == ("income",) and advice.error < 0.05


def test_a_count_is_not_predicted_below_zero(opened, random):
    x = random.normal(size=600)
    columns = {"x": x, "visits": random.poisson(np.maximum(2 + 2 * x, 0))}
    table = opened(columns, task="regression", point=(("degree", 1), ("lambda", 0)))
    assert table.results("evaluation").evaluation.held_out["val"].predicted.min() < 0
    improved = compute(table.results("improvement").improvement.study, parts=["evaluation"])
    assert improved.evaluation.held_out["val"].predicted.min() >= 0


def many_columns(random, rows=400):
    return {f"x{at}": random.uniform(0, 10, rows).round(2) for at in range(25)}


def test_a_step_and_a_product_are_found(opened, random):
    x = many_columns(random)
    y = sum(x.values()) + 6 * (x["x3"] > 7) + 0.25 * (x["x1"] - 5) * (x["x8"] - 5)
    table = opened(x | {"y": y + random.normal(size=400)}, max_degree=1)
    advice = table.remedy("terms")
    [(column, threshold)] = advice.changes["steps"]
    assert (column, advice.changes["products"]) == ("x3", (("x1", "x8"),))
    assert threshold == pytest.approx(7, abs=0.1) and advice.error < 1.4
    assert "“x1” × “x8” and a step where “x3” passes" in say(advice.reason)
    assert "terms" not in Opened(edited(table.study, advice.changes)).kinds


def test_no_term_is_advised_that_the_degree_holds(opened, random):
    x = dict(list(many_columns(random).items())[:6])
    columns = x | {"y": sum(x.values()) + 0.3 * (x["x0"] - 5) ** 2 + random.normal(size=400)}
    assert opened(columns, max_degree=1).remedy("terms").changes["products"] == (("x0", "x0"),)
    assert "terms" not in opened(columns, max_degree=1, point=(("degree", 2),)).kinds


def test_postcodes_are_offered_as_labels(opened, random):
    area, place = random.normal(size=1500), random.integers(0, 60, 1500)
    price = random.normal(0, 3, 60)[place] + area + random.normal(0, 0.5, 1500)
    table = opened({"postcode": 10_100 + 7 * place, "area": area, "price": price})
    advice = table.remedy("labels")
    assert advice.changes["kinds"] == (("postcode", "category"),) and advice.error < 0.3


def test_a_wide_table_overfits_and_its_idle_columns_are_named(opened, random):
    x = random.normal(size=(60, 300))
    columns = {f"g{at}": each for at, each in enumerate(x.T)}
    table = opened(columns | {"y": 3 * x[:, 0] - 2.5 * x[:, 1] + random.normal(0, 0.5, 60)})
    assert table.diagnosis.verdict == "high_variance"
    advice = table.remedy("fewer_features")
    assert set(columns) - set(advice.changes["exclude"]) == {"g0", "g1"}
    [lasso] = [each for each in table.diagnosis.advice if each.changes.get("model") == "lasso"]
    assert max(advice.error, lasso.error) < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gets_no_preparation(opened, seed):
    x = np.random.default_rng(seed).normal(size=(80, 120))
    table = opened({f"g{at}": each for at, each in enumerate(x.T)})
    assert not table.kinds & {"fewer_features", "terms", "labels", "logarithm"}


@pytest.mark.parametrize("model", ["polynomial", "tree", "boosting", "blend"])
def test_the_mean_absolute_error_is_fitted_by_absolute_error(opened, random, model):
    x, spikes = random.uniform(0, 10, 400), 300 * (random.random(400) < 0.06)
    noise = spikes + random.normal(size=400)
    table = opened({"x": x, "y": 3 * x + noise}, metric="mae", model=model, scheme="kfold")
    least = np.abs(noise[table.results("plan").plan.final]).mean()
    assert least < table.error() < 1.1 * least < 0.75 * table.error(loss="squared")


def test_least_squares_stays_where_it_is_as_good(opened, random):
    x = random.uniform(0, 10, 400)
    table = opened({"x": x, "y": 3 * x + random.normal(size=400)}, metric="mae")
    assert table.error() == table.error(loss="squared") != table.error(loss="absolute")


def test_some_deployment_rows_are_trained_on_and_the_rest_measure_it(opened, random, tmp_path):
    def rooms(rows, extra):
        size = random.normal(size=rows)
        return {"size": size, "price": 10 * size + extra + random.normal(size=rows)}

    resort = Source(str(write_table(tmp_path / "resort.csv", rooms(300, 20))))
    table = opened(rooms(1000, 0), deploy=resort)
    advice = table.remedy("matching_rows")
    assert table.diagnosis.verdict == "mismatch" and advice.error < 1.4
    before, after = table.results("plan").plan, table.results("plan", **advice.changes).plan
    assert np.array_equal(before.test, after.test)
    scored = np.append(after.test, after.members["val"])
    assert np.count_nonzero(after.final >= 1000) == 75 and not np.isin(scored, after.final).any()
    assert not any(np.isin(scored, fit.rows("train")).any() for fit in after.fits)


@pytest.mark.parametrize(("slope", "verdict"), [(2, "good_fit"), (0, "no_signal")])
def test_a_left_out_column_gets_a_word(opened, random, slope, verdict):
    x, z, noise = random.normal(size=(3, 1000))
    reviews = [f"it was fine, said guest {at}" for at in range(1000)]
    columns = {"id": np.arange(1000), "review": reviews, "x": x, "z": z, "y": slope * x + noise}
    found = opened(columns, exclude=("z",)).diagnosis
    assert found.verdict == verdict
    assert "What “review” and “z” might add is not counted" in say(found.evidence)


def test_classes_that_are_spelled_otherwise_are_matched_first(opened, random, tmp_path):
    def bands(end):
        x = random.normal(size=200)
        return {"x": x, "band": np.where(x > 0, f"high{end}", f"low{end}")}

    table = opened(bands(""), deploy=Source(str(write_table(tmp_path / "new.csv", bands(".")))))
    [advice] = table.diagnosis.advice
    assert table.error() == pytest.approx(1) and table.error(**advice.changes) < 0.05
