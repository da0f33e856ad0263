"""The preparation's controls."""

import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox

from gui.dialogs.term import TermDialog
from tests.gui.driver import load, pick, plots, press, settle
from tests.studies import moments, noisy_cubic, write_table


@pytest.fixture
def sales(window, tmp_path):
    random = np.random.default_rng(0)
    size, change = random.lognormal(size=300), random.normal(size=300)
    sales = size * np.exp(np.arange(300) % 7 / 4 + random.normal(0, 0.1, 300))
    columns = {"day": moments(300, "D"), "size": size, "change": change, "sales": sales}
    load(window, write_table(tmp_path / "sales.csv", columns))
    return window


def add_term(window, kind, column):
    summary = window.model.preparation
    summary.showPopup()
    press(summary.menu, "Add a logarithm, product or step…")
    [dialog] = [each for each in window.findChildren(TermDialog) if each.isVisible()]
    pick(dialog.kind, kind)
    pick(dialog.column, column)
    dialog.accept()
    return dialog


def test_the_popup_sets_and_takes_off_each_step(sales):
    summary = sales.model.preparation
    assert summary.currentText() == "Date parts" and not summary.trend.isChecked()
    summary.log.click()
    settle(sales)
    add_term(sales, "Logarithm", "size")
    results = settle(sales)
    assert summary.currentText() == "Date parts + 2 more"
    assert results.evaluation.scores["val"]["R²"] > 0.97 and not results.failures
    assert "iterations" not in plots(sales)
    summary.showPopup()
    press(summary.menu, "Remove")
    summary.trend.click()
    preparing = settle(sales).study.preparing
    assert (preparing.log_columns, preparing.trend) == ((), True) and summary.trend.isChecked()


def test_a_term_that_cannot_be_made_keeps_its_dialog_open(sales):
    before, dialog = sales.workspace.study, add_term(sales, "Logarithm", "change")
    assert "no logarithm" in dialog.complaint.text() and dialog.isVisible()
    pick(dialog.kind, "Step")
    assert not dialog.complaint.text()
    dialog.accept()
    assert "Give the number" in dialog.complaint.text() and sales.workspace.study == before
    dialog.threshold.setText("-0.5")
    dialog.accept()
    assert settle(sales).study.preparing.steps == (("change", -0.5),)


def test_a_logarithm_that_fails_can_be_turned_off(sales):
    sales.workspace.change({"target": "change"})
    settle(sales)
    sales.model.preparation.log.click()
    assert "no logarithm" in str(settle(sales).problem)
    sales.model.preparation.log.click()
    assert settle(sales).problem is None


def test_deployment_rows_are_trained_on_by_a_tick(working, tmp_path):
    [box] = working.data.findChildren(QCheckBox)
    assert not box.isVisible()
    working.studies.add_deployment(str(write_table(tmp_path / "new.csv", noisy_cubic(80, 1))))
    assert len(settle(working).plan.final) == 120
    box.click()
    assert len(settle(working).plan.final) == 140
    pick(working.data._deployment, "None")
    assert settle(working).problem is None and not box.isChecked()
