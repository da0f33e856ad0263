"""Each table goes through the real pipeline at a few settings. Each setting gives one record."""

from dataclasses import asdict, replace

import numpy as np

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.study.edits import edited
from engine.study.settings import changed
from tests.benchmarks.calibration.groups import (
    columns_of,
    points_for,
    problem_for,
    roles,
    study_for,
)
from tests.benchmarks.calibration.problems import problem
from tests.benchmarks.calibration.truth import Oracle
from tests.benchmarks.recording import findings, kept_evidence
from tests.studies import study_of

MODEL = ("plan", "selection", "data", "family", "fitting", "point")
PARTS = (*MODEL, "metric", "axes", "recommended", "evidence", "diagnosis")
CANDIDATES = 1500  # The columns, or splits, that an over-tuned model was picked from.


def table_records(group, model, seed, folder):
    made, random = problem_for(group, model, seed), np.random.default_rng([seed, 3])
    study, drawn = study_for(group, model, made, random, folder)
    store = Store()
    first = compute(study, parts=PARTS, store=store)
    oracle, seen = Oracle(made, first), set()
    on_these_rows = oracle.least([each[first.plan.final] for each in drawn])
    for setting, point in points_for(group, made, first, random).items():
        if point not in seen:
            seen.add(point)
            named = tuple(zip((axis.name for axis in first.axes), point, strict=True))
            results = compute(changed(study, {"point": named}), parts=PARTS, store=store)
            true = oracle.ladder(results) | {"on_these_rows": on_these_rows}
            yield _record(group, setting, made, results, oracle, true, store)


def overtuned_records(seed, folder):
    """A linear model whose columns, or whose validation rows, were picked from many for the lowest
    validation error. One in four is not tuned at all."""
    random = np.random.default_rng([seed, 3])
    way = ("columns", "split", "columns", "untuned")[seed % 4]
    made = replace(problem(seed), shape="line", columns=10 if way == "columns" else 2, active=1)
    sizes = [int(random.integers(*ends)) for ends in ((80, 200), (25, 45), (200, 1000))]
    if way == "untuned":
        sizes = [int(random.integers(150, 1000))] * 3
    made = replace(made, rows=sum(sizes))
    x, y, best = made.draw(made.rows, random)
    train, val, _ = np.split(np.arange(made.rows), np.cumsum(sizes)[:-1])
    if way == "columns":
        _swap_in_lucky_columns(made, x, y, train, val, random)
    elif way == "split":
        pool, misses = np.concatenate([train, val]), np.square(y - best)
        deals = (random.permutation(pool) for _ in range(CANDIDATES))
        luckiest = min(deals, key=lambda order: misses[order[val]].mean())
        x[pool], y[pool] = x[luckiest], y[luckiest]
    columns = columns_of(made, (x, y, best))
    columns["set"] = np.repeat(["train", "validation", "test"], sizes)
    point = (("degree", 1), ("lambda", 1e-6))
    study = study_of(folder / "table.csv", columns, sets="set", point=point, **roles(made))
    store = Store()
    results = compute(study, revealed=True, parts=PARTS, store=store)
    oracle = Oracle(made, results)
    true = oracle.ladder(results)
    if way != "untuned":
        # The tuned validation error is a fact of this table, so only the test error is drawn.
        test = oracle.of_these_fits(results)["val"]
        true |= {"val": results.diagnosis.errors["val"], "test": test}
    yield _record("over-tuning", way, made, results, oracle, true, store)


def _swap_in_lucky_columns(made, x, y, train, val, random):
    """Each idle column becomes the one, of many like it, that lowers the validation error most."""
    for at in made.idle:
        others = np.c_[np.ones(len(x)), np.delete(x, at, axis=1)]
        tried = random.choice(x[:, at], (len(x), CANDIDATES))
        both = np.c_[y, tried]
        left = both - others @ np.linalg.lstsq(others[train], both[train])[0]
        slopes = left[train, 0] @ left[train, 1:] / np.square(left[train, 1:]).sum(axis=0)
        errors = np.square(left[val, :1] - slopes * left[val, 1:]).mean(axis=0)
        x[:, at] = tried[:, errors.argmin()]


def _record(group, setting, made, results, oracle, true, store):
    def after_change(changes):
        model = compute(edited(results.study, changes), parts=MODEL, store=store)
        return oracle.of_these_fits(model)["val"]

    found = results.diagnosis
    own, twice = oracle.of_these_fits(results), oracle.expected(results, 2)
    families = dict.fromkeys((results.family.name, "polynomial", "blend"))
    rivals = {name: after_change({"model": name, "point": ()}) for name in families}
    advice = found.advice[0] if found.advice else None
    before = after = None
    # Fresh rows have no time, so a trend cannot be tried on them.
    if advice and advice.changes and not {"metric", "trend"} & advice.changes.keys():
        before, after = own["val"], after_change(advice.changes)
        rivals |= {} if advice.kind == "matching_rows" else {"advice": after}
    elif advice and advice.kind == "more_rows":
        before, after = true["val"], twice["val"]
    elif advice and advice.kind == "matching_rows":
        before, after = true["val"], oracle.expected(results, 1, 1)["val"]
    more_rows = {"twice": twice["train_val"], "tenfold": oracle.expected(results, 10)["train_val"]}
    return {
        "group": group,
        "model": results.family.name,
        "setting": setting,
        "point": results.point,
        "problem": asdict(made),
        "true": {**true, **more_rows, "bayes": oracle.bayes["train"]},
        "own": own,
        "rivals": rivals,
        "guess": found.ladder.guess,
        **findings(found),
        "evidence": kept_evidence(results),
        "advice": advice and {"text": say(advice.reason), "before": before, "after": after},
    }
