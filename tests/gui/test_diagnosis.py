"""The Diagnosis panel tells the verdict's story, and holds still under a slider."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from engine.present.sentences import say
from engine.present.sentences.budget import PART_MEANINGS, UNSPLIT_LABEL
from engine.runtime.formatting import number, percent
from engine.study.schema import EnteredErrors, Study
from gui.theme.colours import DARK, LIGHT
from tests.gui.driver import buttons, enter, load, settle, turn, wait_until
from tests.studies import noisy_cubic, write_table


def typed(window, bayes=None, **errors):
    window.studies.open(Study(outside=EnteredErrors(**errors), bayes_error=bayes))
    return settle(window).diagnosis


def tooltip_at(widget, x, y):
    widget.repaint()
    point = QPoint(x, y)
    QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, point, point))
    return QToolTip.text()


def top_of(widget):
    turn()
    return widget.mapTo(widget.window(), QPoint()).y()


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_each_part_of_the_budget_has_its_own_colour(theme):
    assert len({theme.colour(part).name() for part in PART_MEANINGS}) == len(PART_MEANINGS)


def test_the_panel_leads_with_the_verdict_its_error_and_its_budget(underfit):
    diagnosis, head = underfit.workspace.results.diagnosis, underfit.diagnosis.verdict
    budget = diagnosis.budget
    assert head.headline.property("tone") == "headline-bad"
    assert head.standing.text() == say(diagnosis.standing)
    assert {each.label: each.share for each in head.budget.slices} == {
        "Noise": budget.share(budget.noise),
        "Bias": budget.share(budget.bias),
        "Variance": budget.share(budget.variance),
    }
    assert f"Bias {percent(budget.share(budget.bias))}" in head.budget.accessibleDescription()
    assert PART_MEANINGS["noise"] in tooltip_at(head.budget, 2, 5)
    enter(underfit.model.axes[0].field, "3")
    assert settle(underfit).diagnosis.tone == "good"
    assert head.headline.property("tone") == "headline-good"


def test_a_huge_error_is_said_in_the_targets_units(window, tmp_path):
    x, y = noisy_cubic(60).values()
    load(window, write_table(tmp_path / "prices.csv", {"x": x, "y": 1e5 * y}))
    typical = window.workspace.results.ladder.errors["val"] ** 0.5
    assert f"{float(f'{typical:.4g}'):,.0f}" in window.diagnosis.verdict.standing.text()


def test_noise_and_bias_stay_together_until_a_bayes_error_parts_them(window):
    bar = window.diagnosis.verdict.budget
    typed(window, train=0.02, val=0.1)
    shares = {each.label: each.share for each in bar.slices}
    assert shares == pytest.approx({UNSPLIT_LABEL: 0.2, "Variance": 0.8})
    height = bar.height()
    typed(window, bayes=0.01, train=0.02, train_val=0.04, val=0.07, test=0.1)
    assert [each.share for each in bar.slices] == pytest.approx([0.1, 0.1, 0.2, 0.3, 0.3])
    assert bar.height() == height


def test_improve_and_the_first_remedy_are_in_sight_in_a_small_window(underfit):
    underfit.showNormal()
    underfit.resize(1280, 720)
    turn()
    assert (underfit.width(), underfit.height()) == (1280, 720)
    for words in ("Improve", "Apply"):
        button = buttons(underfit.diagnosis, words)[0]
        assert button.visibleRegion().boundingRect() == button.rect()


def test_the_estimated_bayes_error_is_shown_with_its_range(working):
    chart = working.diagnosis.ladder
    span = "{} to {}".format(*map(number, chart.ladder.intervals["bayes"]))
    tip = tooltip_at(chart, 5, 5)
    assert span in chart.accessibleDescription()
    assert span in tip
    assert "at most" not in tip
    enter(working.diagnosis.bayes, "0.1")
    settle(working)
    assert "range" not in chart.accessibleDescription()


def test_the_ladder_marks_the_noise_that_the_model_has_fitted(working):
    chart, diagnosis = working.diagnosis.ladder, working.workspace.results.diagnosis
    variance, pictures = diagnosis.gaps["variance"], []
    for fitted in (0, variance.value):
        gaps = {**diagnosis.gaps, "variance": replace(variance, fitted_noise=fitted)}
        chart.show_ladder(replace(diagnosis.ladder, gaps=gaps), diagnosis, False, {})
        pictures.append(chart.grab(chart.rect().adjusted(0, 0, 0, -chart.height() // 2)).toImage())
    assert pictures[0] != pictures[1]
    assert "model has fitted" in tooltip_at(chart, chart.width() - 5, chart.height() - 5)


def test_only_the_verdicts_gap_is_highlighted(window):
    diagnosis = typed(window, bayes=0.01, train=0.01, train_val=0.04, val=0.1, test=0.12)
    inks = {name: window.diagnosis.ladder.ink_of(gap) for name, gap in diagnosis.gaps.items()}
    assert diagnosis.verdict == "mismatch"
    assert inks == {
        "avoidable_bias": "muted",
        "variance": "muted",
        "mismatch": "bad",
        "val_overfit": "warning",
    }


def test_the_wait_for_the_first_verdict_says_what_is_being_done(window, cubic, gate):
    head, ladder = window.diagnosis.verdict, window.diagnosis.ladder
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held and ladder.ladder and window.workspace.results.evaluation)
    assert "stronger models" in head.subtitle.text()
    assert head.standing.text().startswith("Typically off by")
    assert not buttons(window, "Improve")
    place = top_of(ladder)
    gate.open = True
    settle(window)
    assert top_of(ladder) == place


def test_nothing_hops_while_a_slider_is_dragged(working):
    panel, slider = working.diagnosis, working.model.axes[0].slider
    enter(working.model.axes[1].field, "0")
    settle(working)
    ladder, advice, headlines = set(), [], set()
    slider.setSliderDown(True)
    for position in (0, slider.maximum(), 2, 0):
        slider.setValue(position)
        for _ in ("dimmed", "settled"):
            ladder.add((top_of(panel.verdict.budget), top_of(panel.ladder), panel.ladder.height()))
            advice.append(top_of(panel.advice))
            settle(working)
        headlines.add(panel.verdict.headline.text())
    slider.setSliderDown(False)
    assert len(headlines) >= 3
    assert len(ladder) == 1
    assert advice == sorted(advice)  # Longer words may take more room, but none is given back.
