"""Apply and Improve: what they change, how they are stopped, and what they leave on show."""

from dataclasses import replace

import pytest

from engine.diagnosis.result import Advice
from engine.pipeline import results as parts
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.present.sentences.budget import before_and_after, improvement_sentence
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY
from engine.runtime.reasons import Reason
from engine.study.schema import EnteredErrors, Study
from gui.widgets.text import Paragraph
from tests.gui.conftest import Gate
from tests.gui.driver import buttons, enter, load, notices, press, settle, wait_until


def nothing():
    yield BUSY


@pytest.fixture
def slow(monkeypatch):
    """Holds Improve up, and nothing else."""
    gate, improvement = Gate(nothing), parts.PARTS["improvement"]
    monkeypatch.setitem(
        parts.PARTS, "improvement", lambda core: core.run(gate) or improvement(core)
    )
    return gate


@pytest.fixture
def improving(underfit, slow):
    press(underfit, "Improve")
    wait_until(lambda: slow.held)
    return underfit


def test_improve_sets_the_engines_study_and_lists_its_steps(underfit):
    workspace, card = underfit.workspace, underfit.diagnosis.outcome
    expected = compute(workspace.study, parts=["improvement"]).improvement
    press(underfit, "Improve")
    assert settle(underfit).study == expected.study
    assert card.sentence.text() == improvement_sentence(expected)
    assert say(expected.before.headline) in card.earlier.text()
    listed = [each.text() for each in card.steps.findChildren(Paragraph)]
    assert listed == [say(step.reason) for step in expected.steps] != []
    assert not buttons(underfit, "Improve")
    assert not underfit.menus.actions["Improve"].isEnabled()


def test_improve_is_one_step_to_undo(underfit):
    before, action = underfit.workspace.study, underfit.menus.actions["Improve"]
    assert action.shortcut().toString() == "Ctrl+I"
    action.trigger()
    improved = settle(underfit).study
    press(underfit.diagnosis.outcome, "Undo")
    assert settle(underfit).study == before != improved
    assert not underfit.diagnosis.outcome.isVisible()
    underfit.workspace.redo()
    assert settle(underfit).study == improved


@pytest.mark.parametrize("place", ["diagnosis", "status"])
def test_improve_shows_progress_and_can_be_cancelled(improving, slow, place):
    study, advice = improving.workspace.study, improving.diagnosis.advice
    assert advice.progress.isVisible()
    assert "Improving" in improving.status.text.text()
    assert not (advice.improve.isEnabled() or improving.menus.actions["Improve"].isEnabled())
    press(getattr(improving, place), "Cancel")
    assert settle(improving).study == study
    assert slow.held == 0
    assert not (advice.progress.isVisible() or improving.status.bar.isVisible())
    slow.open = True
    press(improving, "Improve")
    assert settle(improving).study != study


def test_an_edit_drops_improve(improving, slow):
    enter(improving.model.axes[0].field, "2")
    edited, slow.open = improving.workspace.study, True
    assert settle(improving).study == edited
    assert not improving.diagnosis.advice.progress.isVisible()
    assert not improving.diagnosis.outcome.isVisible()


def test_opening_another_study_drops_improve(improving, slow, cubic):
    load(improving, cubic)
    assert (slow.held, improving.workspace.study.point) == (0, ())
    assert not improving.remedies.improving


def test_a_failure_in_improve_is_reported_and_changes_nothing(underfit, monkeypatch):
    def refuse(core):
        raise InputError("There is not enough memory.")

    study = underfit.workspace.study
    monkeypatch.setitem(parts.PARTS, "improvement", refuse)
    press(underfit, "Improve")
    assert settle(underfit).study == study
    assert "not enough memory" in notices(underfit)
    assert underfit.diagnosis.advice.improve.isEnabled()


def test_a_model_trained_elsewhere_is_not_offered_improve(window):
    window.studies.open(Study(outside=EnteredErrors(train=0.01, val=0.1)))
    assert settle(window).diagnosis.advice
    assert not buttons(window, "Improve") + buttons(window, "Try all families")
    assert not window.menus.actions["Improve"].isEnabled()


def test_before_and_after_apply_last_until_the_next_edit(underfit):
    before, card = underfit.workspace.results.diagnosis, underfit.diagnosis.outcome
    press(underfit.diagnosis.advice, "Apply")
    after = settle(underfit).diagnosis
    assert after.errors["val"] == pytest.approx(before.advice[0].error)
    assert card.sentence.text() == before_and_after(before, after, "mse")
    assert say(before.headline) in card.earlier.text()
    press(underfit, "Reveal")
    settle(underfit)
    assert card.isVisible()
    enter(underfit.model.axes[0].field, "5")
    assert not card.isVisible()


def test_before_and_after_do_not_outlive_the_study(underfit, cubic):
    press(underfit.diagnosis.advice, "Apply")
    assert underfit.diagnosis.outcome.isVisible()
    load(underfit, cubic)
    assert not underfit.diagnosis.outcome.isVisible()


def test_errors_by_two_metrics_are_not_compared(working):
    working.remedies.apply(Advice("metric", Reason("retrain"), changes={"metric": "mae"}))
    settle(working)
    sentence = working.diagnosis.outcome.sentence.text()
    assert "Before" in sentence
    assert "Now" not in sentence


def test_several_steps_are_listed_in_order_and_undone_together(underfit, monkeypatch):
    start, improvement = underfit.workspace.study, parts.PARTS["improvement"]
    first = Advice("setting", Reason("regularise_less"), changes={"seed": 1})

    def longer(core):
        found = improvement(core.after(first.changes))
        return replace(found, steps=(first, *found.steps))

    monkeypatch.setitem(parts.PARTS, "improvement", longer)
    press(underfit, "Improve")
    assert settle(underfit).study.sampling.seed == 1
    listed = [each.text() for each in underfit.diagnosis.outcome.steps.findChildren(Paragraph)]
    assert listed[0] == say(first.reason)
    assert underfit.diagnosis.outcome.title.text() == f"Improved in {len(listed)} steps"
    underfit.workspace.undo()
    assert settle(underfit).study == start
