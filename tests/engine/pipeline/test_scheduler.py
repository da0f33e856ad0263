from dataclasses import dataclass

import numpy as np
import pytest

from engine.pipeline.core import Core
from engine.pipeline.results import look
from engine.pipeline.scheduler import Request, Scheduler, Step, compute
from engine.pipeline.store import KeyedTask, Pending, Store
from engine.runtime.jobs import BUSY
from engine.study.schema import Study
from engine.study.settings import changed
from tests.studies import noisy_cubic, study_of


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path / "t.csv", noisy_cubic())


def test_moving_a_slider_reads_a_stored_result(study):
    store = Store()
    first = compute(study, parts=["evaluation"], store=store)
    moved = look(changed(study, {"point": [("degree", 7), ("lambda", 0.01)]}), store)
    assert moved.curves is first.grid
    assert "curves" not in moved.pending
    assert moved.evaluation is None


def test_a_change_recomputes_only_what_depends_on_it(study):
    store = Store()
    first = compute(study, parts=["evaluation"], store=store)
    assert look(changed(study, {"epochs": 7, "bayes_error": 1}), store).grid is first.grid
    reshuffled = look(changed(study, {"seed": 1}), store)
    assert reshuffled.table is first.table
    assert reshuffled.grid is None


def test_only_unwanted_tasks_are_cancelled(study, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")
    study = changed(study, {"model": "neighbours"})
    scheduler, store = Scheduler(), Store()
    scheduler.work_on(Request(study, store, parts=["grid"]))
    while look(study, store).grid is None:
        assert scheduler.step() is not Step.IDLE
    (running,) = store.progress
    assert "grid" in look(study, store).pending

    scheduler.work_on(Request(changed(study, {"bayes_error": 1}), store, parts=["grid"]))
    assert list(store.progress) == [running]
    scheduler.work_on(Request(changed(study, {"seed": 1}), store, parts=["grid"]))
    assert not store.progress


def test_a_bug_reaches_the_caller(study, monkeypatch):
    def broken(*arguments):
        raise ZeroDivisionError

    monkeypatch.setattr("engine.pipeline.core.fit_final", broken)
    with pytest.raises(ZeroDivisionError):
        compute(study, parts=["final"])


@dataclass(frozen=True, eq=False)
class Megabyte:
    values: np.ndarray


def test_the_store_drops_the_longest_unused_results_but_none_in_use():
    store = Store(budget=2_500_000)
    tasks = [KeyedTask.of(Megabyte, at) for at in range(4)]
    for task in tasks:
        store.write(task, Megabyte(np.zeros(125_000)))
    store.trim()
    assert all(store.read(task) for task in reversed(tasks))
    store.begin_round()
    store.trim()
    assert all(store.read(task) for task in tasks[:2])
    for task in tasks[2:]:
        with pytest.raises(Pending):
            store.read(task)


def test_a_move_on_the_grid_has_its_ladder_before_any_work(tmp_path):
    study, store = study_of(tmp_path / "t.csv", noisy_cubic()), Store()
    compute(study, parts=["diagnosis"], store=store)
    moved = changed(study, {"point": (("degree", 1), ("lambda", 0.1))})
    at_once = look(moved, store)
    assert "evaluation" in at_once.pending
    assert at_once.ladder.errors == pytest.approx(compute(moved, parts=["diagnosis"]).ladder.errors)


def scaled(value, factor=1, function=0):
    return value * factor + function


def scaling(value, factor=1, function=0):
    yield BUSY
    return scaled(value, factor, function)


@pytest.mark.parametrize(("method", "step"), [(Core.call, scaled), (Core.run, scaling)])
def test_keyword_arguments_reach_a_task_and_its_key(monkeypatch, method, step):
    def steps(core):
        keywords = [{}, {"factor": 3}, {"factor": 4}, {"function": 1, "factor": 4}]
        return [method(core, step, 2, **each) for each in keywords]

    monkeypatch.setattr("engine.pipeline.results.PARTS", {"shown": steps})
    assert compute(Study()).shown == [2, 6, 8, 9]
