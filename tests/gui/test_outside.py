"""The three ways in for a model trained elsewhere."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from gui.dialogs.errors import ErrorsDialog
from tests.gui.driver import enter, load, notices, pick, plots, press, settle
from tests.studies import write_table


def log(path, floor):
    epochs = np.arange(1, 21)
    held_out = floor + (epochs - 8) ** 2 / 100
    columns = {"loss": 1 / epochs, "val_loss": held_out, "mae": 2 / epochs, "val_mae": 2 * held_out}
    return write_table(path, {"epoch": epochs, **columns})


def test_typed_errors_are_diagnosed_and_can_be_changed(window):
    press(window, "Errors…")
    dialog = window.findChild(ErrorsDialog)
    dialog.fields["train"].setText("1%")
    dialog.accept()
    assert "Validation error" in dialog.complaint.text()
    dialog.fields["val"].setText("10%")
    dialog.accept()
    assert settle(window).diagnosis.verdict == "high_variance"
    enter(window.outside.errors["train_val"], "1.05%")
    assert settle(window).diagnosis.verdict == "mismatch"
    assert window.diagnosis.ladder.ladder.errors["val"] == 0.1


def test_a_table_of_predictions_is_recognised_and_its_test_rows_sealed(window, tmp_path):
    actual = np.random.default_rng(0).normal(0, 5, 300)
    miss = np.repeat([0.1, 1, 2], 100)
    sets = np.repeat(["train", "validation", "test"], 100)
    columns = {"set": sets, "actual": actual, "predicted": actual + miss}
    load(window, write_table(tmp_path / "scored.csv", columns))
    press(window.notices, "Yes")
    errors = settle(window).ladder.errors
    assert (errors["val"], errors["test"]) == (pytest.approx(1), None)
    assert [each.value for each in window.outside.columns.values()] == list(columns)
    press(window, "Reveal")
    assert settle(window).ladder.errors["test"] == pytest.approx(4)
    assert "once" in window.diagnosis.ledger.text()


def test_logs_are_averaged_as_folds(window, user, tmp_path):
    user.will([log(tmp_path / "a.csv", 0.4), log(tmp_path / "b.csv", 0.6)])
    press(window, "Training history…")
    results = settle(window)
    assert (results.iterations.best_step, results.ladder.errors["val"]) == (8, pytest.approx(0.5))
    assert plots(window)["iterations"].figure is not None
    pick(window.outside.measure, "mae")
    assert settle(window).ladder.errors["val"] == pytest.approx(1)


def test_a_table_that_is_no_log_leaves_the_study_open(working, user, cubic):
    study = working.workspace.study
    user.will([cubic])
    working.studies.open_logs()
    assert settle(working).study == study
    assert "val_loss" in notices(working)


def test_a_tab_that_goes_gives_way_to_the_curves(window, tmp_path):
    load(window, log(tmp_path / "a.csv", 0.4))
    window.centre.go_to("fit")
    press(window.notices, "Yes")
    settle(window)
    assert window.centre.key == "curves"
    window.centre.go_to("table")
    assert window.centre.table.view.summaries.roles == {}
    assert not window.centre.table.use.isVisible()


def test_errors_can_be_typed_without_the_mouse(window):
    press(window, "Errors…")
    dialog = window.findChild(ErrorsDialog)
    for keys in ("1%\t", "\t", "10%\r"):
        for key in keys:
            QTest.keyClick(dialog.focusWidget(), key)
    errors = settle(window).ladder.errors
    assert (errors["train"], errors["train_val"], errors["val"]) == (0.01, None, 0.1)


def test_a_log_that_changed_since_the_study_was_saved_is_named(window, user, tmp_path):
    user.will([log(tmp_path / "a.csv", 0.4), log(tmp_path / "b.csv", 0.6)], tmp_path / "s.fitlens")
    press(window, "Training history…")
    settle(window)
    window.studies.save()
    log(tmp_path / "b.csv", 0.7)
    load(window, tmp_path / "s.fitlens")
    assert "b.csv has changed" in notices(window) and "a.csv" not in notices(window)
