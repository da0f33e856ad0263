"""A set with too few rows for its error to mean much."""

from collections.abc import Iterator

import numpy as np

from engine.checks.check import Check
from engine.checks.evidence import Evidence
from engine.settings import Changes
from engine.splits.plan import SET_LABELS, Plan, SetName
from engine.wording import counted

FEWEST_SCORED = 30
FEWEST_GROUPS = 5
FEWEST_TEST = 10


def on_table(evidence: Evidence) -> Iterator[Check]:
    plan = evidence.plan
    for name in reversed(plan.sets[1:]):
        if (size := _too_few(plan, name)) and (name == "val" or plan.deployed):
            message = (
                f"The {SET_LABELS[name].lower()} error rests on only {size}, so it is largely "
                "luck, and so is a setting that is chosen by it."
            )
            remedy, changes = _more_rows(evidence, name)
            message += "" if changes else " Only more rows would help."
            yield Check("small_set", (), message, remedy, changes)
            return
    if 0 < len(plan.test) < FEWEST_TEST:
        message = f"The test set has only {counted(len(plan.test), 'row')}, too few to judge by."
        yield Check("small_set", (), message, *_without_test(evidence))


def _too_few(plan: Plan, name: SetName) -> str:
    """The size of all that the fits score in this set, if it is too small."""
    scored = np.zeros(len(plan.units), dtype=bool)
    for fit in plan.few_fits:
        scored[fit.rows(name)] = True
    if plan.grouped and (groups := len(np.unique(plan.units[scored]))) < FEWEST_GROUPS:
        return counted(groups, "group")
    return counted(int(scored.sum()), "row") if scored.sum() < FEWEST_SCORED else ""


def _more_rows(evidence: Evidence, name: SetName) -> tuple[str, Changes]:
    plan = evidence.plan
    if evidence.own_validation:
        return "Let Fitlens split the rows", {"sets": None, "features": evidence.selection.used}
    if plan.scheme == "holdout" and not (plan.deployed and name == "val"):
        return "Use K-fold", {"scheme": "iterated" if plan.times is None else "kfold"}
    return _without_test(evidence)


def _without_test(evidence: Evidence) -> tuple[str, Changes]:
    train, val, test = evidence.plan.split
    if not test or evidence.sampling.sets:
        return "", {}
    return "Validate on the test rows too", {"split": (train, val + test, 0)}
