import numpy as np
import pytest

from engine.pipeline.checking import unanswered
from engine.pipeline.core import Core
from engine.pipeline.results import look
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.study.schema import Source, Study
from engine.study.settings import changed
from tests.engine.diagnosis.checks.clean_tables import false_alarms
from tests.engine.diagnosis.checks.helpers import SMALL_GRID, checks_of, part_of, plain, summary
from tests.studies import study_of


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def with_copies(first=0):
    columns, _ = plain()
    return {name: np.append(values, values[first:][:100]) for name, values in columns.items()}


def with_subjects(name="patient", spell=int, effect=3.0):
    columns, random = plain(600)
    who = random.permutation(np.repeat(np.arange(40), 15))
    build, height, level = random.normal(size=(3, 40))[:, who]
    columns |= {"build": build + random.normal(0, 0.1, 600), "height": height}
    y = columns.pop("y") + effect * level
    return {name: [spell(each) for each in who], **columns, "y": y}


def with_dates(order=slice(None)):
    return {
        "day": (np.datetime64("2024-01-01") + np.arange(300).astype("m8[D]"))[order],
        **plain()[0],
    }


def with_drift(**more):
    columns, random = plain()
    return {**more, **columns, "y": columns["y"] + np.cumsum(random.normal(size=300))}


def with_cells(name, rows, value, base=None):
    columns, _ = plain()
    columns[name] = columns[name] if base is None else base.astype(float)
    columns[name][rows] = value
    return columns


def with_rare_class():
    columns, _ = plain(600)
    return columns | {"y": np.where(columns["y"] > 4, "yes", "no")}


def with_own_split(columns):
    return {"set": np.resize(["train", "train", "validation"], len(columns["y"])), **columns}


def with_shift():
    columns, _ = plain(600)
    moved = np.arange(600) >= 400
    return {"where": np.where(moved, "live", "lab"), "c": moved + plain(600, 1)[0]["a"], **columns}


SOME = slice(0, None, 25)
WARNINGS = [
    ("duplicates", (), with_copies(), {"copies_together": False}),
    ("duplicates", (), with_own_split(with_copies(first=1)), {"sets": "set"}),
    ("groups", ("patient",), with_subjects(effect=0), {}),
    ("groups", ("patient",), with_subjects(), {"features": ("patient", "a")}),
    ("groups", ("patient",), with_own_split(with_subjects()), {"sets": "set"}),
    ("groups", ("whatever",), with_subjects("whatever"), {}),
    ("groups", ("whatever",), with_subjects("whatever", "S{}".format), {}),
    ("time_order", ("day",), with_dates(np.random.default_rng(0).permutation(300)), {}),
    ("time_order", ("day",), with_dates(), {"time": "", "scheme": "loo"}),
    ("time_order", (), with_drift(), {}),
    ("time_order", ("week",), with_drift(week=np.arange(300)), {}),
    ("outliers", ("a",), with_cells("a", SOME, -200), {}),
    ("outliers", ("a",), with_cells("a", 7, 999), {"split": (80, 20, 0)}),
    ("outliers", ("y",), with_cells("y", SOME, -9999), {}),
    ("outliers", ("b",), with_cells("b", SOME, -1, np.geomspace(20, 900, 300)), {}),
    ("outliers", (), with_cells("y", [5, 90, 200], [61.5, -48.2, 77.7]), {}),
    ("outliers", (), with_cells("a", 7, 4321.5), {"split": (80, 20, 0)}),
    ("imbalance", ("y",), with_rare_class(), {"metric": "error"}),
    ("small_set", (), plain(100)[0], {"scheme": "holdout"}),
    ("small_set", (), plain(40)[0], {}),
    ("shift", ("c",), with_shift(), {"deploy_where": ("where", "live")}),
]


@pytest.mark.parametrize(("kind", "names", "columns", "settings"), WARNINGS)
def test_a_planted_fault_is_named_and_its_remedy_clears_it(kind, names, columns, settings):
    (check,) = checks_of(columns, **settings)
    assert (check.kind, check.columns, check.handled) == (kind, names, False)
    assert check.remedy
    assert all(each.handled for each in checks_of(columns, **settings | check.changes))


@pytest.mark.parametrize(
    ("kind", "columns"),
    [("duplicates", with_copies()), ("time_order", with_dates()), ("imbalance", with_rare_class())],
)
def test_what_the_defaults_did_is_reported_and_reversible(kind, columns):
    (done,) = checks_of(columns)
    (undone,) = checks_of(columns, **done.changes)
    assert (done.kind, done.handled, undone.kind, undone.handled) == (kind, True, kind, False)


def test_copies_that_an_own_split_keeps_in_one_set_raise_nothing():
    assert checks_of(with_own_split(with_copies()), sets="set") == ()


@pytest.mark.parametrize("rows", [12, 25, 33, 45, 60, 120])
@pytest.mark.parametrize("scheme", ["holdout", "kfold"])
@pytest.mark.parametrize("kind", ["shuffled", "by time", "own", "deployed"])
def test_a_small_set_has_a_button_only_if_that_cures_it(rows, scheme, kind):
    columns, settings = plain(rows)[0], {"scheme": scheme}
    if kind == "by time":
        settings["time"] = "(row order)"
    elif kind == "own":
        columns, settings["sets"] = with_own_split(columns), "set"
    elif kind == "deployed":
        columns = {"where": np.resize(["lab", "live"], rows), **columns}
        settings["deploy_where"] = ("where", "live")
    checks = [each for each in checks_of(columns, **settings) if each.kind == "small_set"]
    assert checks or rows > 45
    for check in checks:
        assert check.changes or rows < 33 or kind in ("by time", "deployed")
        if check.changes:
            after = checks_of(columns, **settings | check.changes)
            assert "small_set" not in [each.kind for each in after]


def test_a_column_that_moved_along_with_the_target_is_not_offered_for_leaving_out():
    columns = with_shift()
    columns["y"] += 3 * columns["c"]
    (check,) = checks_of(columns, deploy_where=("where", "live"))
    assert (check.kind, set(check.columns), check.changes) == ("shift", {"c", "y"}, {})


def test_a_code_is_pointed_out_but_not_blanked():
    assert np.nanmin(part_of("data", with_cells("a", SOME, -200)).x) == -200


def test_ordinary_clean_tables_raise_nothing():
    assert false_alarms(range(50)) == {}


def test_a_dismissed_warning_is_gone_and_no_longer_unanswered(tmp_path):
    study, store = study_of(tmp_path / "t.csv", with_subjects(), **SMALL_GRID), Store()
    (check,) = compute(study, parts=["checks"], store=store).checks
    assert unanswered(Core(study, store)) == (check,)
    answered = changed(study, {"answered": (check.key,)})
    assert look(answered, store).checks == unanswered(Core(answered, store)) == ()


def test_table_checks_outlast_a_slider_move_and_a_failed_model(tmp_path):
    study, store = study_of(tmp_path / "t.csv", with_subjects(), **SMALL_GRID), Store()
    before = compute(study, parts=["checks"], store=store).checks
    assert look(changed(study, {"point": (("degree", 1),)}), store).table_checks == before
    failed = look(changed(study, {"point": (("degree", 1e6),)}), store)
    assert failed.problem
    assert failed.checks == before


def test_no_check_reads_a_test_row():
    def said(columns):
        return [say(check.reason) for check in checks_of(columns)]

    columns = {"id": np.arange(600.0), **with_subjects()}
    columns |= {
        "p": columns["y"] - columns["a"],
        "q": np.where(columns["b"] > 2, -999, columns["b"]),
    }
    columns["patient"] = np.array(columns["patient"], dtype=float)
    before, test = said(columns), part_of("plan", columns).test
    for at, values in enumerate(columns.values()):
        values[test] = 9999 + at * np.arange(len(test))
    assert len(before) == 4
    assert said(columns) == before


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("parkinsons_updrs.data", "total_UPDRS", [("groups", ("subject#",), False)]),
        ("winequality-red.csv", "quality", [("duplicates", (), True)]),
        ("mammography.csv", "column 7", [("imbalance", ("column 7",), True)]),
        ("penguins.csv", "species", []),
        ("islr_auto.csv", "mpg", []),
        ("islr_auto.csv", "origin", []),
        ("GLB.Ts+dSST.csv", "SON", [("target_leak", ("Sep", "Oct", "Nov"), False)]),
        ("ENB2012_data.xlsx", "Y1", []),
        ("nist_filip.csv", "y", []),
        (
            "bike_day.csv",
            "cnt",
            [
                ("target_leak", ("casual", "registered"), True),
                ("identifier", ("instant",), True),
                ("time_order", ("dteday",), True),
            ],
        ),
    ],
)
def test_real_tables_raise_what_is_known_of_them(outside_data, file, target, expected):
    assert summary(real_checks(outside_data / file, target=target)) == expected


def real_checks(path, **settings):
    study = changed(Study(Source(str(path))), SMALL_GRID | {"max_degree": 1} | settings)
    return compute(study, parts=["checks"]).checks


def test_the_months_of_a_yearly_mean_are_a_near_leak(outside_data):
    path = outside_data / "GLB.Ts+dSST.csv"
    (check,) = real_checks(path, target="J-D")
    assert (check.kind, check.handled) == ("target_leak", False)
    assert {"Jan", "Dec", "D-N"} < set(check.columns)
    assert "Year" not in check.columns


def test_the_air_quality_code_is_found_in_every_column(outside_data):
    path = outside_data / "AirQualityUCI.csv"
    check = real_checks(path, target="CO(GT)")[0]
    assert (check.kind, len(check.columns)) == ("outliers", 13)
    assert not any("−200" in say(each.reason) for each in real_checks(path, **check.changes))


@pytest.mark.parametrize(("positives", "scheme"), [(7, "kfold"), (30, "holdout")])
def test_too_few_positives_are_a_small_set(positives, scheme):
    columns, _ = plain(1000)
    columns["y"] = columns["y"] >= np.sort(columns["y"])[-positives]
    check, _ = checks_of(columns, scheme=scheme)
    assert (check.kind, bool(check.changes)) == ("small_set", positives == 30)
    assert "outside the class “False”" in say(check.reason)


def test_many_columns_with_one_fault_get_one_check():
    columns, random = plain()
    for at, code in enumerate([999, -999, 9999]):
        columns[f"order_id{at}"] = random.permutation(10**6)[:300]
        columns[f"coded{at}"] = np.where(random.random(300) < 0.05, code, random.normal(size=300))
    columns |= {
        f"echo{at}": (at + 2) * (columns["y"] + random.normal(0, 0.03, 300)) for at in range(25)
    }
    found = checks_of(columns, target="y")
    assert [(each.kind, len(each.columns)) for each in found] == [
        ("target_leak", 25),
        ("outliers", 3),
        ("identifier", 3),
    ]
    cured = checks_of(columns, target="y", **found[0].changes, **found[1].changes)
    assert [each.kind for each in cured] == ["identifier"]


def spectra(seed, rows=60):
    random, at = np.random.default_rng(seed), np.arange(200)
    amounts = random.uniform(1, 10, (rows, 3))
    peaks = np.exp(-np.square((at - np.array([[40], [110], [160]])) / 25))
    x = amounts @ peaks / 10 + random.normal(0, 0.01, (rows, 200))
    columns = {f"nm{900 + 2 * each}": x[:, each] for each in at}
    return columns | {"fat": amounts[:, 0] + random.normal(0, 0.1, rows)}


@pytest.mark.parametrize("seed", range(3))
def test_a_spectrum_is_no_leak_and_a_line_through_it_is_not_wild(seed):
    assert checks_of(spectra(seed), max_degree=1) == ()
    assert part_of("evidence", spectra(seed), max_degree=1, lambdas=(0.3,)).doubts == ()


def test_a_leak_beside_a_spectrum_is_still_found():
    columns = spectra(0)
    columns["assay"] = 3 * columns["fat"] + np.random.default_rng(0).normal(0, 0.05, 60)
    assert summary(checks_of(columns, target="fat", max_degree=1)) == [
        ("target_leak", ("assay",), False)
    ]


@pytest.mark.parametrize(
    ("name", "count", "is_subject"),
    [("whatever", 16, False), ("job", 300, False), ("who", 300, True)],
)
def test_uneven_groups_are_kinds_unless_they_are_many_and_not_named_so(name, count, is_subject):
    columns, random = plain(3000)
    shares = 1 / np.arange(3, count + 3)
    which = random.choice(count, 3000, p=shares / shares.sum())
    build, height, level = random.normal(size=(3, count))[:, which]
    columns |= {name: [f"S{each}" for each in which], "build": build, "height": height}
    found = part_of("table_checks", columns | {"y": columns["y"] + 4 * level}, target="y")
    assert summary(found) == [("groups", (name,), False)] * is_subject


def test_rows_that_agree_because_their_columns_go_together_are_no_copies():
    random = np.random.default_rng(0)
    kind = random.integers(0, 12, 1000)
    columns = {f"c{at}": random.integers(0, 3, 12)[kind] for at in range(8)}
    columns["y"] = random.integers(18, 80, 1000)
    assert part_of("plan", columns).copies == 0
