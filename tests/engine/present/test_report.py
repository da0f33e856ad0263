import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from engine.cli.options import make_parser
from engine.cli.studies import study_from
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.figures.catalogue import figures_of
from engine.present.figures.figure import Figure
from engine.present.report.blocks import Heading, Listing, Text, VerdictBox
from engine.present.report.content import report_of
from engine.present.report.protocol import command_for
from engine.present.sentences import say
from engine.runtime.formatting import number
from engine.study.ledger import record_reveal
from engine.study.schema import Pin, Source, Study
from engine.study.settings import changed
from tests.engine.present.cases import STUDIES, finished
from tests.studies import noisy_cubic, study_of


def facts(report):
    listings = (block for block in report.blocks if isinstance(block, Listing))
    return {row[0]: row[1] for listing in listings for row in listing.rows}


def test_the_verdict_comes_first_and_every_plot_once():
    results = finished("cubic")
    blocks = report_of(results).blocks
    assert isinstance(blocks[0], VerdictBox) and blocks[0].headline == say(
        results.diagnosis.headline
    )
    headings = [block.text for block in blocks if isinstance(block, Heading)]
    assert headings[:2] == ["What to do next", "The error ladder"]
    assert headings[-3:] == ["Checks", "Comparison", "How to repeat it"]
    keys = [block.key for block in blocks if isinstance(block, Figure)]
    assert keys == [figure.key for figure in figures_of(results)]


def test_the_budget_stands_between_the_verdict_and_the_advice():
    results = finished("cubic", point=(("degree", 1), ("lambda", 0)))
    box, figure, table, *rest = report_of(results).blocks
    assert (box.tone, box.standing) == ("fault", say(results.diagnosis.standing))
    assert figure.key == "budget" and Heading("What to do next") in rest
    assert [row[0] for row in table.rows] == ["Noise", "Bias", "Variance"]
    assert table.marked == (1,)


def test_the_steps_of_improve_are_listed_with_before_and_after():
    study, store = changed(STUDIES["cubic"](), {"point": (("degree", 1), ("lambda", 0))}), Store()
    found = compute(study, parts=["improvement"], store=store).improvement
    report = report_of(replace(compute(found.study, store=store), improvement=found))
    steps, table = report.blocks[report.blocks.index(Heading("What Improve changed")) + 1 :][:2]
    assert [row[1] for row in steps.rows] == [say(each.reason) for each in found.steps] != []
    assert table.rows[1] == ("Error", say(found.before.standing), say(found.after.standing))
    assert facts(report)["Model"].endswith("(chosen by Improve)")


def test_the_blends_command_repeats_its_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = compute(study_of(Path("t.csv"), noisy_cubic(60), model="blend"))
    report = report_of(results)
    found = facts(report)
    assert (found["Model"], found["Scheme"]) == ("Blend", "K-fold, K = 4: 4 fits")
    assert "Members" in found and "Grid" not in found
    assert not [each for each in report.blocks if "not apply" in getattr(each, "text", "")]
    _, _, *words = shlex.split(report.blocks[-1].text)
    again = compute(study_from(make_parser().parse_args(words), Store())[0], parts=["diagnosis"])
    assert again.diagnosis.budget == results.diagnosis.budget


def test_no_command_is_offered_that_would_lose_a_pinned_model():
    study = Study(Source("t.csv"), pins=(Pin("tree", (("depth", 3),)),))
    assert command_for(study, revealed=False) == []


def test_it_says_how_to_repeat_the_study():
    results = finished("cubic")
    found = facts(report_of(results))
    assert found["Fingerprint"] == results.table.fingerprint
    assert found["Split"].endswith("72 training, 24 validation. Test rows: 24.")
    assert (found["Scheme"], found["Seed"]) == ("K-fold, K = 4: 4 fits", "0")
    assert "scikit-learn" in found["Versions"] and "separator “,”" in found["Read with"]


def test_the_test_error_shows_only_once_revealed_and_later_tuning_is_disclosed():
    assert facts(report_of(finished("cubic")))["Test error"] == "sealed"
    results = finished("cubic", revealed=True)
    assert facts(report_of(results))["Test error"] == number(results.test.error("test"))
    record_reveal(results.table.fingerprint, results.study)
    report = report_of(finished("cubic", point=(("degree", 3), ("lambda", 0))))
    assert "revealed once. Settings changed after a reveal" in facts(report)["Test reveals"]
    above_the_advice = report.blocks[: report.blocks.index(Heading("What to do next"))]
    assert Text(facts(report)["Test reveals"], "warning") in above_the_advice


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"target": "-y", "features": ("a b", "it's", "-c"), "exclude": ("$(d)",)},
        {"split": (70, 17.5, 12.5), "scheme": "kfold", "folds": 3, "time": "", "seed": 7},
        {"point": (("degree", 3), ("lambda", 1e-7)), "lambdas": (0, 0.1), "interactions": False},
        {"separator": "\t", "missing_codes": ("-200", "?"), "kinds": (("a", "category"),)},
        {"deploy_where": ("site", "b"), "copies_together": True, "bayes_error": 0.123456789},
        {"model": "forest", "stop_at": 9, "deploy": Source("new.csv"), "pins": (Pin("tree"),)},
    ],
)
def test_the_reports_command_gives_the_same_study(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my data.csv").write_text("x,y\n")
    study = changed(Study(Source("my data.csv")), settings)
    words = shlex.split(shlex.join(command_for(study, revealed=False)))
    assert study_from(make_parser().parse_args(words), Store())[0] == study
