import shlex

import pytest

from engine.cli.options import make_parser
from engine.cli.studies import study_from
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
from tests.engine.present.cases import finished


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
