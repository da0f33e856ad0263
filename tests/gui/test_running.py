"""Work in the background: streaming, cancelling, late results, errors and closing."""

import random

from engine.pipeline import curves
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from tests.gui.driver import buttons, load, notices, plots, press, settle, wait_until


def shows_first_curve(window):
    shown = plots(window)
    return any(each.figure and not (each.stale or each.partial) for each in shown.values())


def test_curves_and_ladder_show_before_the_diagnosis(window, cubic, gate):
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held and shows_first_curve(window) and window.diagnosis.ladder.ladder)
    assert plots(window)["learning"].figure is None
    assert window.diagnosis.verdict.headline.text() == "Working it out…"
    assert window.status.bar.isVisible()
    gate.open = True
    results = settle(window)
    assert plots(window)["learning"].figure is not None
    assert window.diagnosis.verdict.headline.text() == say(results.diagnosis.headline)
    assert not window.status.bar.isVisible()


def test_cancel_stops_the_work_and_resume_finishes_it(window, cubic, gate):
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held)
    press(window, "Cancel")
    assert "diagnosis" in settle(window).pending
    assert gate.held == 0
    assert shows_first_curve(window)
    gate.open = True
    press(window, "Resume")
    assert not settle(window).pending
    assert not buttons(window, "Resume")


def test_plots_and_verdict_of_earlier_settings_are_dimmed(window, cubic, gate):
    gate.open = True
    load(window, cubic)
    gate.open = False
    window.model.axes[0].slider.setValue(0)
    wait_until(lambda: gate.held)
    assert plots(window)["learning"].stale
    assert not window.diagnosis.verdict.headline.isEnabled()
    gate.open = True
    assert settle(window).diagnosis.verdict == "high_bias"
    assert not plots(window)["learning"].stale
    assert window.diagnosis.verdict.headline.isEnabled()


def test_after_a_storm_of_slider_moves_only_the_last_shows(working, qtbot):
    seen, chance = [], random.Random(0)
    working.workspace.updated.connect(lambda each: seen.append((each, working.workspace.study)))
    for _ in range(60):
        slider = chance.choice(working.model.axes).slider
        slider.setValue(chance.randint(0, slider.maximum()))
        qtbot.wait(chance.choice((0, 0, 1, 10)))
    settle(working)
    assert all(results.study == study for results, study in seen)
    fresh = compute(working.workspace.study)
    assert fresh.point == tuple(control.value for control in working.model.axes)
    assert working.diagnosis.sentence.text() == say(fresh.diagnosis.evidence)
    page = working.centre.plots["curves"].page
    assert {key: each.figure.sentence for key, each in plots(working).items()} == {
        figure.key: figure.sentence
        for plot in page.plots(fresh)
        for figure in plot.outcome(fresh).figures
    }


def test_closing_mid_run_ends_the_work(window, cubic, gate):
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held)
    assert window.close()
    assert gate.held == 0


def test_an_export_waits_for_its_study_and_outlives_a_slider_move(
    window, cubic, gate, user, tmp_path
):
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held)
    user.will(tmp_path / "results.json")
    window.exports.numbers()
    window.model.axes[0].slider.setValue(0)
    gate.open = True
    assert settle(window).diagnosis.verdict == "high_bias"
    assert '"high_bias"' not in (tmp_path / "results.json").read_text("utf-8")


def test_an_error_in_the_engine_is_shown_and_can_be_retried(window, cubic, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(curves, "learning_curve", lambda *_: 1 / 0)
        load(window, cubic)
    assert "ZeroDivisionError" in notices(window)
    assert shows_first_curve(window)
    press(window.notices, "Dismiss")
    press(window, "Try again")
    assert settle(window).diagnosis is not None


def test_an_error_in_a_control_is_shown_and_the_window_lives_on(working, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("gui.state.workspace.edited", lambda *_: 1 / 0)
        press(working, "90/5/5")
    wait_until(lambda: "ZeroDivisionError" in notices(working))
    press(working.notices, "Dismiss")
    press(working, "90/5/5")
    assert len(settle(working).plan.test) == 6
