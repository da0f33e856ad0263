"""Headline, advice, regions, captions, dartboard and report agree about the selected model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from engine.data.examples.gallery import EXAMPLES
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.figures.catalogue import figures_of
from engine.present.report.content import report_of
from engine.study.file import open_study
from engine.study.schema import EnteredErrors, Logged, Source, Study
from engine.study.settings import changed
from tests.engine.present.cases import finished
from tests.stories import disagreements, disagreements_among

ROWS = 240
MODELS = (
    {"max_degree": 2},
    {"max_degree": 2, "point": (("degree", 2), ("lambda", 0))},
    {"model": "tree"},
)


def assert_one_story_before_and_after_improve(study, store, revealed=False):
    assert disagreements(compute(study, revealed, store=store)) == []
    improvement = compute(study, parts=["improvement"], store=store).improvement
    if improvement.steps:
        assert disagreements(compute(improvement.study, store=store)) == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_every_example_tells_one_story(example):
    study = open_study(example.path).study
    assert_one_story_before_and_after_improve(
        study, Store(), revealed=example.name == "over_tuning"
    )


def sample_of(path, folder, headed, rare=b""):
    """A file of a few of the table's rows. Up to a fifth are those that hold `rare`."""
    lines = path.read_bytes().splitlines()
    rows = [lines[at] for at in np.random.default_rng(0).permutation(range(headed, len(lines)))]
    kept = [row for row in rows if rare and rare in row][: ROWS // 5]
    kept += [row for row in rows if not (rare and rare in row)][: ROWS - len(kept)]
    (folder / path.name).write_bytes(b"\n".join([*lines[:headed], *sorted(kept, key=rows.index)]))
    return Study(Source(str(folder / path.name)))


@pytest.mark.parametrize("table", ["bikes", "mammography"])
def test_real_tables_tell_one_story(outside_data, tmp_path, table):
    if table == "bikes":
        study = sample_of(outside_data / "SeoulBikeData.csv", tmp_path, headed=1)
        study = changed(study, {"target": "Rented Bike Count", "exclude": ("Date",), "time": ""})
    else:
        study = sample_of(outside_data / "mammography.csv", tmp_path, headed=0, rare=b"'1'")
    study, store = changed(study, {"scheme": "kfold"}), Store()  # The models share their trials.
    for model in MODELS:
        assert_one_story_before_and_after_improve(changed(study, model), store)


@pytest.mark.parametrize("bayes", [None, 0.01, 0.09])
@pytest.mark.parametrize(
    "errors", [(0, 0), (0.08, 0.085), (0.02, 0.1), (0.1, 0.08), (0.02, 0.1, 0.03, 0.2)]
)
def test_errors_from_elsewhere_tell_one_story(errors, bayes):
    outside = EnteredErrors(
        **dict(zip(("train", "val", "train_val", "test"), errors, strict=False))
    )
    assert disagreements(compute(Study(outside=outside, bayes_error=bayes))) == []


def test_a_training_log_tells_one_story():
    log = Source(pasted="epoch,loss,val_loss\n0,3,3.2\n1,2,2.4\n2,1.5,2.2\n3,1.2,2.6\n")
    assert disagreements(compute(Study(log, outside=Logged((log,))))) == []


@cache
def at_degree(degree):
    return finished("cubic", point=(("degree", degree), ("lambda", 0)))


def test_another_models_figures_and_report_are_caught():
    line, cubic = at_degree(1), at_degree(3)
    assert (line.diagnosis.verdict, cubic.diagnosis.verdict) == ("high_bias", "good_fit")
    assert disagreements(line) == disagreements(cubic) == []
    found = disagreements_among(cubic.diagnosis, figures_of(line), report_of(line).blocks)
    assert "complexity: the selected point lies in Underfitting beside good_fit" in found
    assert "dartboard: “high bias” beside good_fit" in found
    assert any(each.startswith("dartboard: bias is drawn as") for each in found)
    places = {each.partition(":")[0] for each in found}
    assert places >= {"report", "budget", "ladder", "learning", "bias_variance_complexity"}


def test_figures_that_ignore_the_diagnosis_are_caught():
    line = at_degree(1)
    alone = figures_of(replace(line, diagnosis=None))
    found = disagreements_among(line.diagnosis, alone, report_of(line).blocks)
    assert "regularisation: it does not say that no setting cures the fault" in found
    assert any(each.startswith("dartboard:") for each in found)


def test_a_verdict_that_its_own_budget_and_advice_contradict_is_caught():
    line = at_degree(1)

    def places(**changes):
        results = replace(line, diagnosis=replace(line.diagnosis, **changes))
        return {each.partition(":")[0] for each in disagreements(results)}

    assert places(verdict="high_variance") >= {"verdict", "report", "complexity"}
    assert places(verdict="good_fit", fault=None) >= {"advice", "report"}
