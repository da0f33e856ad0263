import numpy as np
import pytest

from tests.engine.diagnosis.checks.helpers import checks_of, part_of, plain, summary


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def test_near_twins_are_matched_by_one_button_and_parted_by_the_next():
    columns, random = plain()
    twins = {name: random.choice(["high", "high.", "low"], 300) for name in ("p", "q")}
    columns = twins | {"blood": random.choice(["A+", "A-", "A"], 300)} | columns
    (warning,) = checks_of(columns)
    (done,) = checks_of(columns, **warning.changes)
    assert summary([warning, done]) == [("near_twins", ("p", "q"), each) for each in (False, True)]
    assert len(part_of("table", columns, **warning.changes).column("p").levels) == 2
    assert summary(checks_of(columns, **warning.changes | done.changes)) == summary([warning])


@pytest.mark.parametrize(("new", "matchable"), [("high.", True), ("medium", False)])
def test_a_class_of_the_deployment_data_alone_gets_one_warning(new, matchable):
    columns, _ = plain(600)
    live = np.arange(600) >= 400
    y = np.where(columns["y"] > 0, np.where(live, new, "high"), "low")
    columns = {"where": np.where(live, "live", "lab"), **columns, "y": y}
    (check,) = checks_of(columns, deploy_where=("where", "live"))
    assert (check.kind, bool(check.changes)) == ("new_classes", matchable)
    after = checks_of(columns, deploy_where=("where", "live"), **check.changes)
    assert all(each.handled for each in after) == matchable


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["redo"] * 2, "nearly empty"),
        (["redo", "late", "leak"] * 2, "nearly empty"),
        (["1.5", "7"], "nearly empty"),
        (["x"] * 9, None),
    ],
)
def test_stray_remarks_are_no_feature_but_a_rare_flag_is(cells, why):
    remarks = np.full(300, "", dtype=object)
    remarks[np.arange(len(cells)) * 30] = cells
    selection = part_of("selection", {"remarks": remarks, **plain()[0]}, split=(80, 20, 0))
    assert selection.unused.get("remarks") == why
