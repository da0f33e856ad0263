from pathlib import Path

import pytest
from msgspec import defstruct, field
from msgspec.structs import asdict, replace

from engine.present.sentences.ladder import reveals_sentence
from engine.study.file import open_study
from engine.study.ledger import read_reveals, record_reveal, settings_digest
from engine.study.schema import EnteredErrors, Logged, Predicted, Recipe, Section, Source, Study
from engine.study.settings import changed

FIXTURE = Path(__file__).parents[2] / "fixtures" / "version-1.fitlens"


def test_only_settings_that_shape_the_model_count_as_changed_after_a_reveal():
    study = Study(Source("a.csv"))
    record_reveal("print", study)
    reveals = read_reveals("print")
    assert not reveals.changed_since(changed(Study(Source("moved/a.csv")), {"bayes_error": 1}))
    assert "information leak" in reveals_sentence(reveals, changed(study, {"seed": 1}))


def test_digests_are_those_that_format_version_1_saved():
    logs = Logged((Source("l.csv", recipe=Recipe()),), "mae")
    saved = {
        "aa5a05f70c0d6cb3": Study(Source("a.csv")),
        "ad090f882ffb04cc": open_study(FIXTURE).study,
        "56e89a343e3a51d5": Study(Source("a.csv"), Source("b.csv"), Predicted("set")),
        "9944844ebba82413": Study(outside=EnteredErrors(0.1, 0.2)),
        "ea9472704d58e302": Study(outside=logs),
    }
    assert [settings_digest(study) for study in saved.values()] == list(saved)


class Preparation(Section, frozen=True):
    logarithm: bool = False


def grown(section, **values):
    """As a later Fitlens would have it, with a new setting and a new section."""
    new = [("novel", int, 0), ("preparation", Preparation, field(default_factory=Preparation))]
    later = defstruct("Later", new, bases=(type(section),), frozen=True)
    return later(**asdict(section), **values)


@pytest.mark.parametrize(
    ("values", "matches"),
    [({}, True), ({"novel": 1}, False), ({"preparation": Preparation(True)}, False)],
)
def test_a_new_setting_counts_only_once_it_is_used(values, matches):
    study = open_study(FIXTURE).study
    for later in (grown(study, **values), replace(study, sampling=grown(study.sampling, **values))):
        assert (settings_digest(later) == "ad090f882ffb04cc") == matches
