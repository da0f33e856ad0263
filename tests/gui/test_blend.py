"""The blend has no axes. Every part of the window works with it, and none is left empty."""

import json

import pytest

from engine.analyses.comparison import Pin
from gui.tabs.centre import KEYS
from tests.gui.driver import buttons, load, notices, pick, plots, press, settle, wait_until
from tests.studies import noisy_cubic, write_table


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "small.csv", noisy_cubic(60))


@pytest.fixture
def blended(window, table):
    load(window, table)
    pick(window.model.controls.named["model"], "Blend")
    assert settle(window).point == ()
    return window


def test_the_blend_leaves_no_dead_control(blended):
    model, actions = blended.model, blended.menus.actions
    assert not [each for each in (*model.axes, model.recommended) if each.isVisible()]
    assert not buttons(model, "More")
    assert model.description.isVisible()
    assert blended.validation.controls.named["scheme"].value == "kfold"
    assert not blended.validation.controls.named["repeats"].isVisible()
    for name in ("Heat map", "Equation", "Back to recommended"):
        assert not actions[name].isEnabled()
    for key in KEYS:
        blended.centre.go_to(key)
        settle(blended)
        assert all(each.figure for each in plots(blended).values())
    blended.workspace.undo()
    settle(blended)
    assert all(each.isVisible() for each in (*model.axes, model.recommended))
    assert not model.description.isVisible()
    assert all(actions[name].isEnabled() for name in ("Heat map", "Equation"))


def test_the_heat_map_goes_without_waiting_for_the_blend(window, table):
    load(window, table)
    window.centre.go_to("grid")
    pick(window.model.controls.named["model"], "Blend")
    wait_until(lambda: window.workspace.results.axes == ())
    assert window.centre.key == "curves"
    assert not window.centre.tabs.isTabVisible(KEYS.index("grid"))


def test_the_blend_is_pinned_and_taken_back(blended):
    error = blended.workspace.results.ladder.errors["val"]
    blended.centre.go_to("compare")
    press(blended, "Pin this model")
    assert settle(blended).study.pins == (Pin("blend"),)
    assert not blended.centre.ranking.pin.isEnabled()
    pick(blended.model.controls.named["model"], "Polynomial")
    settle(blended)
    press(blended, "Use")
    results = settle(blended)
    assert (results.study.model, results.ladder.errors["val"]) == ("blend", pytest.approx(error))


def test_the_blend_is_exported_saved_and_reopened(blended, user, table, tmp_path):
    before = blended.workspace.results
    names = ("out.csv", "out.json", "report.html", "study.fitlens")
    predictions, numbers, report, study = (tmp_path / name for name in names)
    user.will([table], predictions, numbers, report, study)
    for name in ("Predictions for a new table", "All numbers as JSON", "Report", "Save study"):
        blended.menus.actions[name].trigger()
        settle(blended)
        assert notices(blended) == ""
    assert len(predictions.read_text("utf-8").splitlines()) == 61
    assert "Blend" in report.read_text("utf-8")
    assert json.loads(numbers.read_text("utf-8"))
    after = load(blended, study)
    assert after.study == before.study
    assert after.ladder.errors == pytest.approx(before.ladder.errors)


def test_the_blends_script_is_exported(blended, user, tmp_path):
    user.will(script := tmp_path / "model.py")
    blended.menus.actions["scikit-learn script"].trigger()
    settle(blended)
    assert notices(blended) == ""
    assert "Blend(" in script.read_text("utf-8")
