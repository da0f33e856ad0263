"""A set with too few rows, or too few of the rarer classes, for its error to mean much."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from engine import policy
from engine.data.target import Target, outside_commonest
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.errors import InputError
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.splits.planning import make_plan
from engine.study.settings import Changes

FEWEST_SCORED = 30
FEWEST_GROUPS = 5
FEWEST_TEST = 10


def on_table(context: CheckContext) -> Iterator[Check]:
    if not (reason := _complaint(context.plan, context.target)):
        return
    for remedy, changes in _remedies(context):
        if _cures(context, changes):
            # Naming the columns keeps the former split column from becoming a predictor.
            kept = {"features": context.selection.used} if "sets" in changes else {}
            yield Check("small_set", (), reason, remedy, {**changes, **kept})
            return
    yield Check("small_set", (), Reason("only_more_rows", why=reason))


def _complaint(plan: Plan, target: Target) -> Reason | None:
    for name in reversed(plan.sets[1:] if plan.deployed else ("val",)):
        scored = np.zeros(len(plan.units), dtype=bool)
        for fit in plan.few_fits:
            scored[fit.rows(name)] = True
        if plan.grouped and (groups := len(np.unique(plan.units[scored]))) < FEWEST_GROUPS:
            return Reason("small_set", set=name, size=Reason("groups", count=groups))
        if (rows := int(scored.sum())) < FEWEST_SCORED:
            return Reason("small_set", set=name, size=Reason("rows", count=rows))
        if target.classes:
            others, commonest = outside_commonest(target.y[scored])
            if others < policy.FEWEST_UNITS:
                size = Reason("positives", count=others, label=target.classes[commonest])
                return Reason("small_set", set=name, size=size)
    return Reason("small_test", count=len(plan.test)) if 0 < len(plan.test) < FEWEST_TEST else None


def _remedies(context: CheckContext) -> Iterator[tuple[Reason, Changes]]:
    """The smallest change first."""
    plan = context.plan
    train, val, test = plan.split
    no_test = {"split": (train, val + test, 0)}
    folds = {"scheme": "iterated" if plan.times is None else "kfold"}
    if context.sampling.sets:
        yield Reason("resplit"), {"sets": None, **folds}
        yield Reason("resplit_without_test"), {"sets": None, **folds, **no_test}
        return
    if plan.scheme == "holdout":
        yield Reason("use_folds"), folds
    yield Reason("drop_test_set"), no_test
    if plan.scheme == "holdout":
        yield Reason("use_folds_without_test"), {**folds, **no_test}


def _cures(context: CheckContext, changes: Changes) -> bool:
    try:
        plan = make_plan(context.sample, context.target, replace(context.sampling, **changes))
    except InputError:
        return False
    return not _complaint(plan, context.target)
