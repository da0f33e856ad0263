import json
import shutil
from pathlib import Path

import pytest

from engine.pipeline.results import Results
from engine.pipeline.scheduler import compute
from engine.runtime.errors import InputError
from engine.study.file import open_study
from engine.study.ledger import Reveals, read_reveals, record_reveal
from engine.study.schema import Study
from tests.studies import noisy_cubic, study_of, write_table

FIXTURES = Path(__file__).parents[2] / "fixtures"


def save(path, results):
    path.write_bytes(results.study_file(path))


def test_a_study_moves_with_its_table(tmp_path):
    (tmp_path / "old/data").mkdir(parents=True)
    study = study_of(tmp_path / "old/data/数据.csv", noisy_cubic(), folds=7, lambdas=[0, 0.1])
    save(tmp_path / "old/s.fitlens", Results(study))
    assert open_study(tmp_path / "old/s.fitlens").study == study
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert open_study(tmp_path / "new/s.fitlens").study.data.path == str(
        tmp_path / "new/data/数据.csv"
    )


def test_changed_data_is_reported(tmp_path):
    study = study_of(tmp_path / "t.csv", noisy_cubic())
    results = compute(study, parts=["table"])
    save(tmp_path / "s.fitlens", results)
    saved = open_study(tmp_path / "s.fitlens")
    assert results.changed_tables(saved) == []
    write_table(tmp_path / "t.csv", noisy_cubic(seed=1))
    assert "t.csv has changed" in compute(study, parts=["table"]).changed_tables(saved)[0]


def test_the_version_1_file_opens_whole():
    saved = open_study(FIXTURES / "version-1.fitlens")
    written = json.loads((FIXTURES / "version-1.fitlens").read_text("utf-8"))["study"]
    study = saved.study
    assert study.sampling.split == (70, 15, 15)
    assert (study.sampling.folds, study.sampling.repeats, study.sampling.seed) == (3, 2, 7)
    assert study.sampling.group == "site"
    assert study.columns.target == "产量"
    assert study.fitting.lambdas == (0, 0.01, 1)
    assert study.data.pasted == written["data"]["pasted"]
    assert study.data.reading.missing_codes == ("-200",)
    assert study.pins[0].point == (("neighbours", 3),)
    assert read_reveals(saved.reveals.fingerprint).count == 2
    results = compute(study, parts=["evaluation"])
    assert (results.point, results.metric.name) == ((2, 0.01), "mae")
    assert results.changed_tables(saved) == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"format": "fitlens-study", "version": 99, "novel": 1}', "newer Fitlens.*version 99"),
        ('{"format": "fitlens-study", "version": 1, "study": {"sampl', "damaged"),
        ('{"format": "fitlens-study", "version": 1, "study": {"sampling": {"folds": 0}}}', "folds"),
        ("", "damaged"),
    ],
)
def test_an_unusable_study_is_refused_by_name(tmp_path, content, words):
    (tmp_path / "s.fitlens").write_text(content)
    with pytest.raises(InputError, match=f"s.fitlens.*{words}"):
        open_study(tmp_path / "s.fitlens")


@pytest.mark.parametrize(("here", "saved", "expected"), [(1, 3, 3), (3, 1, 3), (2, 2, 2)])
def test_the_larger_count_of_reveals_wins(tmp_path, here, saved, expected):
    for _ in range(here):
        record_reveal("print", Study())
    save(tmp_path / "s.fitlens", Results(Study(), reveals=Reveals("print", ("ab",) * saved)))
    open_study(tmp_path / "s.fitlens")
    assert read_reveals("print").count == expected
