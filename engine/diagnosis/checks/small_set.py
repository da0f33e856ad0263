"""A set with too few rows for its error to mean much."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from engine.data.sets import SET_LABELS, SetName
from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.context import CheckContext
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.splits.plan import Plan
from engine.splits.planning import make_plan
from engine.study.settings import Changes

FEWEST_SCORED = 30
FEWEST_GROUPS = 5
FEWEST_TEST = 10


def on_table(evidence: CheckContext) -> Iterator[Check]:
    if not (message := _complaint(evidence.plan)):
        return
    for remedy, changes in _remedies(evidence):
        if _cures(evidence, changes):
            # The split column is no column to predict from.
            kept = {"features": evidence.selection.used} if "sets" in changes else {}
            yield Check("small_set", (), message, remedy, {**changes, **kept})
            return
    yield Check("small_set", (), f"{message} Only more rows would help.")


def _complaint(plan: Plan) -> str:
    for name in reversed(plan.sets[1:]):
        if (size := _too_few(plan, name)) and (name == "val" or plan.deployed):
            return (
                f"The {SET_LABELS[name].lower()} error rests on only {size}, so it is largely "
                "luck, and so is a setting that is chosen by it."
            )
    if 0 < len(plan.test) < FEWEST_TEST:
        return f"The test set has only {counted(len(plan.test), 'row')}, too few to judge by."
    return ""


def _too_few(plan: Plan, name: SetName) -> str:
    """The size of all that the fits score in this set, if it is too small."""
    scored = np.zeros(len(plan.units), dtype=bool)
    for fit in plan.few_fits:
        scored[fit.rows(name)] = True
    if plan.grouped and (groups := len(np.unique(plan.units[scored]))) < FEWEST_GROUPS:
        return counted(groups, "group")
    return counted(int(scored.sum()), "row") if scored.sum() < FEWEST_SCORED else ""


def _remedies(evidence: CheckContext) -> Iterator[tuple[str, Changes]]:
    """From the mildest on."""
    plan = evidence.plan
    train, val, test = plan.split
    no_test = {"split": (train, val + test, 0)}
    folds = {"scheme": "iterated" if plan.times is None else "kfold"}
    if evidence.sampling.sets:
        yield "Let Fitlens split the rows", {"sets": None, **folds}
        yield "Let Fitlens split the rows, with no test set", {"sets": None, **folds, **no_test}
        return
    if plan.scheme == "holdout":
        yield "Use K-fold", folds
    yield "Validate on the test rows too", no_test
    if plan.scheme == "holdout":
        yield "Use K-fold, on the test rows too", {**folds, **no_test}


def _cures(evidence: CheckContext, changes: Changes) -> bool:
    try:
        plan = make_plan(evidence.sample, evidence.target, replace(evidence.sampling, **changes))
    except InputError:
        return False
    return not _complaint(plan)
