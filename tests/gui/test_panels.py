"""Each control does what it says, and the panels show the engine's numbers as plain text."""

import gc

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from engine.models import FAMILY_NAMES, family_named
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.runtime.formatting import number
from gui.dialogs.deployment import DeploymentDialog
from gui.tabs.centre import KEYS
from tests.gui.driver import buttons, enter, load, notices, pick, press, settle, wait_until
from tests.studies import noisy_cubic, write_table


def test_the_panels_show_the_engines_numbers(working):
    fresh, panel = compute(working.workspace.study), working.diagnosis
    assert panel.verdict.headline.text() == say(fresh.diagnosis.headline)
    assert panel.ladder.ladder.errors == pytest.approx(fresh.diagnosis.errors)
    assert f"Validation {number(fresh.evaluation.error('val'))}" in (
        panel.ladder.accessibleDescription()
    )
    assert [float(each.field.text()) for each in working.model.axes] == pytest.approx(fresh.point)
    assert working.split.bar.rows == {"train": 72, "val": 24, "test": 24}


def test_typed_values_and_the_way_back_to_the_recommended_point(working):
    recommended = working.workspace.results.point
    enter(working.model.axes[0].field, "12")
    enter(working.model.axes[1].field, "0")
    assert settle(working).point == (12, 0)
    press(working, "Back to recommended")
    assert settle(working).point == recommended


def test_a_value_that_cannot_be_is_refused_and_the_field_restored(working):
    field, study = working.model.axes[0].field, working.workspace.study
    for text in ("two", "2.5", "-1", "nan", "1e999"):
        enter(field, text)
        assert "Degree cannot be" in notices(working)
        assert (working.workspace.study, field.text()) == (study, "3")
        press(working.notices, "Dismiss")


def test_a_setting_that_the_table_cannot_bear_is_explained_and_undone(working):
    working.validation.controls.named["folds"].setValue(500)
    assert settle(working).diagnosis is None
    assert "500" in working.diagnosis.problem.text()
    press(working, "Undo the last change")
    assert settle(working).diagnosis is not None


def test_undo_and_redo_take_a_drag_as_one_step(working):
    actions, slider = working.menus.actions, working.model.axes[0].slider
    assert not actions["Undo"].isEnabled()
    press(working, "Custom")
    enter(working.split.custom, "70/30/0")
    settle(working)
    slider.setSliderDown(True)
    for position in (4, 5, 6):
        slider.setValue(position)
    slider.setSliderDown(False)
    actions["Undo"].trigger()
    assert (settle(working).study.point, len(working.workspace.results.plan.test)) == ((), 0)
    actions["Undo"].trigger()
    assert len(settle(working).plan.test) == 24
    actions["Redo"].trigger()
    actions["Redo"].trigger()
    assert settle(working).point[0] == 7
    assert slider.value() == 6


def test_typing_counts_at_the_next_command_and_is_undone_from_the_keyboard(working, qtbot):
    field = working.model.axes[0].field
    working.activateWindow()
    field.setFocus()
    wait_until(field.hasFocus)
    field.selectAll()
    qtbot.keyClicks(field, "6")
    press(working, "90/5/5")
    assert settle(working).point[0] == 6
    field.setFocus()
    enter(field, "8")
    qtbot.keyClick(field, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (settle(working).point[0], field.text()) == (6, "6")


def test_advice_is_applied_with_one_click(working):
    enter(working.model.axes[0].field, "1")
    before = settle(working).ladder.errors["val"]
    press(working.diagnosis.advice, "Apply")
    assert settle(working).ladder.errors["val"] < 0.8 * before


def test_an_entered_bayes_error_replaces_the_estimate(working):
    enter(working.diagnosis.controls.named["bayes_error"], "0.1")
    settle(working)
    ladder = working.diagnosis.ladder.ladder
    assert (ladder.errors["bayes"], ladder.bayes_estimated) == (0.1, False)


def test_reveals_are_counted_outside_undo_and_a_change_seals_again(working, cubic):
    panel = working.diagnosis
    assert panel.ladder.ladder.errors["test"] is None
    press(working, "Reveal")
    settle(working)
    assert panel.ladder.ladder.errors["test"] > 0
    enter(working.model.axes[0].field, "5")
    settle(working)
    assert panel.ladder.ladder.errors["test"] is None
    assert "information leak" in panel.ledger.text()
    press(working, "Reveal")
    working.workspace.undo()
    load(working, cubic)
    assert "2 times" in panel.ledger.text()


def test_other_deployment_rows_are_sealed_again(working, tmp_path):
    for seed in (1, 2):
        path = write_table(tmp_path / f"{seed}.csv", noisy_cubic(80, seed))
        working.studies.add_deployment(str(path))
        assert settle(working).test is None
        press(working, "Reveal")
        assert settle(working).test is not None


@pytest.fixture
def patients(window, tmp_path):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(20), 8)
    x = random.normal(size=160)
    columns = {
        "patient": [f"p{each}" for each in who],
        "site": np.where(who < 14, "old", "new"),
        "part": np.resize(["train", "train", "validation", "test"], 160),
        "day": np.arange(160) // 2,
        "x": x,
        "y": x + random.normal(size=20)[who] * 2 + random.normal(0, 0.2, 160),
    }
    load(window, write_table(tmp_path / "patients.csv", columns))
    return window


def test_a_warning_is_remedied_with_one_click(patients):
    warning = next(each for each in patients.workspace.results.checks if each.kind == "groups")
    press(patients.diagnosis.checks, say(warning.remedy))
    assert settle(patients).plan.grouped
    assert not buttons(patients, say(warning.remedy))
    assert "whole groups" in patients.validation.diagram.accessibleDescription()


def test_the_fold_diagram_follows_time_own_sets_and_deployment_rows(patients):
    named, diagram = patients.data.controls.named, patients.validation.diagram
    pick(named["time"], "day")
    settle(patients)
    assert "earlier → later" in diagram.accessibleDescription()
    pick(named["time"], "None")
    pick(named["sets"], "part")
    settle(patients)
    assert patients.split.bar.rows == {"train": 80, "val": 40, "test": 40}
    patients.ask_for_deployment("marked")
    dialog = patients.findChild(DeploymentDialog)
    pick(dialog.column, "site")
    pick(dialog.value, "new")
    dialog.accept()
    settle(patients)
    assert patients.split.bar.rows["val"] + patients.split.bar.rows["test"] == 48


def test_target_and_columns_are_chosen(patients):
    patients.data.columns.showPopup()
    (item,) = patients.data.columns.list.findItems("x", Qt.MatchFlag.MatchExactly)
    item.setCheckState(0, Qt.CheckState.Unchecked)
    assert settle(patients).selection.unused["x"] == "left out"
    patients.data.columns.menu.close()
    pick(patients.data.controls.named["target"], "site")
    assert settle(patients).target.classes == ("new", "old")
    assert patients.data.controls.named["task"].value == "classification"


def test_the_table_tab_corrects_how_a_file_is_read(window, tmp_path):
    columns = noisy_cubic(60)
    columns["x"][:5] = -200
    load(window, write_table(tmp_path / "coded.csv", {"code": np.arange(60) % 3, **columns}))
    window.centre.go_to("table")
    page = window.centre.table
    enter(page.codes, "-200")
    assert settle(window).table.column("x").missing == 5
    pick(page.kind, "Category")
    assert settle(window).table.column("code").kind == "category"
    pick(page.use, "Left out")
    assert settle(window).selection.unused["code"] == "left out"
    assert (page.view.cells.rowCount(), page.view.cells.index(59, 0).data()) == (60, "2")


def test_a_pinned_model_is_compared_and_taken_back(working):
    working.centre.go_to("compare")
    point = working.workspace.results.point
    press(working, "Pin this model")
    enter(working.model.axes[0].field, "1")
    settle(working)
    assert working.centre.ranking.list.topLevelItemCount() == 3
    press(working, "Use")
    assert settle(working).point == point


def test_the_advice_leads_to_all_families(working):
    press(working.diagnosis, "Try all families")
    assert working.centre.key == "compare"
    assert {pin.model for pin in working.workspace.study.pins} == set(FAMILY_NAMES)


def test_each_family_gets_its_own_sliders(working):
    for name in FAMILY_NAMES:
        pick(working.model.controls.named["model"], family_named(name).label)
        wait_until(lambda: working.workspace.results.axes is not None)
        shown = [each.slider.accessibleName() for each in working.model.axes if each.isVisible()]
        assert shown == [axis.label for axis in working.workspace.results.axes]


def test_the_interactions_box_changes_the_study(working):
    box = working.model.controls.named["interactions"]
    for expected in (False, True):
        box.click()
        assert working.workspace.study.fitting.interactions is box.isChecked() is expected


def test_a_bayes_error_does_not_outlive_the_noise_of_generated_data(window):
    press(window, "Generate your own data")
    settle(window)
    window.workspace.change({"bayes_error": 1})
    window.centre.generator.spins["rows"].setValue(60)
    assert settle(window).study.bayes_error == 1
    window.centre.generator.spins["noise"].setValue(1)
    assert settle(window).study.bayes_error is None


def test_the_generator_draws_the_rows_asked_for(window):
    press(window, "Generate your own data")
    settle(window)
    window.centre.generator.spins["rows"].setValue(60)
    assert settle(window).table.rows == 60
    window.centre.generator.spins["shift"].setValue(2)
    assert settle(window).plan.deployed


def test_names_stay_plain_text_and_every_control_has_a_name(window, tmp_path):
    x, y = noisy_cubic(60).values()
    columns = {"<b>id</b>": np.arange(60), "<b>x</b> & 很长的列名" * 3: x, "<b>y</b>": y}
    load(window, write_table(tmp_path / "<b>&.csv", columns))
    for key in KEYS:
        window.centre.go_to(key)
    widgets = window.findChildren(QWidget)
    labels = [each for each in widgets if isinstance(each, QLabel) and "<b>" in each.text()]
    assert labels
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)
    header = window.centre.table.view.cells.headerData
    tips = [each.toolTip() for each in widgets]
    tips += [header(0, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)]
    assert not [
        tip for tip in tips if any(f"<b>{name}" in tip for name in ("id<", "x<", "y<", "&."))
    ]
    assert "<b>id</b>" in [QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in tips]
    reached = [each for each in widgets if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
    assert not [
        each
        for each in reached
        if each.isVisible() and not (each.accessibleName() or each.focusProxy())
    ]
    assert window.minimumSizeHint().width() <= 1280
    assert window.minimumSizeHint().height() <= 680


def test_the_tab_key_goes_from_left_to_right(working):
    parts = [working.splitter.widget(at) for at in range(3)] + [working.status]
    working.data.controls.named["target"].setFocus()
    visited = []
    while (widget := working.focusWidget()) not in visited:
        visited.append(widget)
        QTest.keyClick(widget, Qt.Key.Key_Tab)
    places = [[part.isAncestorOf(each) for part in parts].index(True) for each in visited]
    # It ends on the heading's button above where it began.
    assert places[:-1] == sorted(places[:-1])
    assert set(places) == {0, 1, 2, 3}


def test_the_tab_key_leaves_the_scroll_bars_working(working):
    QTest.keyClick(working, Qt.Key.Key_Tab)
    gc.collect()
    bar = working._findings.verticalScrollBar()
    QTest.keyClick(working, Qt.Key.Key_Tab)
    gc.collect()
    for most in (0, 100):
        bar.setMaximum(most)
        assert bar.isEnabled() == bool(most)


def test_the_deployment_dialog_starts_on_the_column_with_few_values(window, tmp_path):
    rows = np.arange(60)
    columns = {"y": rows**1.5, "x": np.sin(rows), "plant": 10 * (rows % 3)}
    load(window, write_table(tmp_path / "plants.csv", columns))
    window.workspace.change({"target": "y"})
    settle(window)
    window.ask_for_deployment("marked")
    dialog = window.findChild(DeploymentDialog)
    assert (dialog.column.value, dialog.value.value) == ("plant", "20")
    dialog.reject()


def test_enter_presses_the_button_that_has_the_focus(working):
    QTest.keyClick(working.diagnosis.reveal, Qt.Key.Key_Return)
    assert settle(working).revealed
