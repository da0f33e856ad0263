"""Each table goes through the real pipeline at a few settings. Each setting gives one record."""

from dataclasses import asdict, replace

import numpy as np

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.sentences import say
from engine.study.edits import edited
from engine.study.schema import Source
from engine.study.settings import changed
from tests.benchmarks.calibration.problems import DEGREES, problem
from tests.benchmarks.calibration.truth import Oracle
from tests.studies import study_of, write_table

MODEL = ("family", "fitting", "point")
PARTS = (*MODEL, "data", "plan", "metric", "axes", "learning", "diagnosis")
CANDIDATES = 1500  # The columns, or splits, that an over-tuned model was picked from.


def table_records(group, model, seed, folder):
    made = problem(
        seed, group == "classifier", seed % 3 == 0, 5000 if model == "polynomial" else 3000
    )
    if group == "small tables":
        shape = list(DEGREES)[seed // 3 % 3]
        columns = min(made.columns, 4 - DEGREES[shape])
        made = replace(
            made, rows=100 + made.rows % 150, columns=columns, active=1, shape=shape, shift=""
        )
    elif model != "polynomial" and seed % 2:
        # Neighbours and trees come near the Bayes error only on such problems.
        made = replace(made, columns=1, active=1, noise=max(made.noise, 0.6))
    random = np.random.default_rng([seed, 3])
    drawn = made.draw(made.rows, random)
    study = study_of(folder / "table.csv", _columns(made, drawn), model=model, **_named(made))
    if made.shift:
        deployed = made.draw(max(100, made.rows // 2), random, True)
        path = write_table(folder / "deployed.csv", _columns(made, deployed))
        study = changed(study, {"deploy": Source(str(path))})
    store = Store()
    first = compute(study, parts=PARTS, store=store)
    oracle, seen = Oracle(made, first), set()
    on_these_rows = oracle.least([each[first.plan.final] for each in drawn])
    for setting, point in _settings(made, first, random).items():
        if point not in seen and (group != "small tables" or setting in ("recommended", "true")):
            seen.add(point)
            named = tuple(zip((axis.name for axis in first.axes), point, strict=True))
            results = compute(changed(study, {"point": named}), parts=PARTS, store=store)
            true = oracle.expected(results) | {"on_these_rows": on_these_rows}
            yield _record(group, setting, made, results, oracle, true, store)


def _columns(made, drawn):
    x, y, _ = drawn
    y = np.array(list("abc"))[y.astype(int)] if made.classes else y
    return {**dict(zip(made.names, x.T, strict=True)), "y": y}


def _named(made):
    return {"target": "y", "features": tuple(made.names)}


def _settings(made, results, random):
    """The recommended point, and points meant to be right, too simple and too complex. The true
    ladder decides what each really is."""
    complexity, *others = results.axes
    loosest = tuple(axis.values[-1] for axis in others)
    points = {"recommended": results.recommended}
    if results.family.name == "polynomial" and DEGREES.get(made.shape) in complexity.values:
        points["true"] = (float(DEGREES[made.shape]), 1e-6)
    if made.shift:
        return points
    points["simple"] = (complexity.values[0], *loosest)
    if others and results.family.name == "polynomial" and random.random() < 0.4:
        points["simple"] = (results.recommended[0], float(random.choice([0.3, 1, 10])))
    points["complex"] = (float(random.choice(complexity.values[-2:])), *loosest)
    return points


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
    columns = _columns(made, (x, y, best))
    columns["set"] = np.repeat(["train", "validation", "test"], sizes)
    point = (("degree", 1), ("lambda", 1e-6))
    study = study_of(folder / "table.csv", columns, sets="set", point=point, **_named(made))
    store = Store()
    results = compute(study, revealed=True, parts=PARTS, store=store)
    oracle = Oracle(made, results)
    true = oracle.expected(results)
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
    found, forecasts = results.diagnosis, results.learning.forecasts
    own, twice = oracle.of_these_fits(results), oracle.expected(results, 2)
    advice = found.advice[0] if found.advice else None
    before = after = None
    if advice and advice.changes and "metric" not in advice.changes:
        applied = compute(edited(results.study, advice.changes), parts=MODEL, store=store)
        before, after = own["val"], oracle.of_these_fits(applied)["val"]
    elif advice and advice.kind == "more_rows":
        before, after = true["val"], twice["val"]
    elif advice and advice.kind == "matching_rows":
        before, after = true["val"], oracle.expected(results, 1, 1)["val"]
    return {
        "group": group,
        "model": results.family.name,
        "setting": setting,
        "point": results.point,
        "problem": asdict(made),
        "true": {**true, "bayes": oracle.bayes["train"], "twice": twice["train_val"]},
        "own": own,
        "guess": found.ladder.guess,
        "errors": dict(found.errors),
        "gaps": {name: (gap.value, gap.low, gap.high) for name, gap in found.gaps.items()},
        "verdict": found.verdict,
        "confidence": say(found.confidence),
        "forecast": forecasts[0].error if forecasts else None,
        "advice": advice and {"text": say(advice.reason), "before": before, "after": after},
    }
