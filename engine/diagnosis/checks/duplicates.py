"""Copied rows, which let a model be scored on rows that it trained on."""

from collections.abc import Iterator

import numpy as np

from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.reasons import Reason
from engine.splits.copies import find_copies
from engine.study.settings import Changes


def on_table(context: CheckContext) -> Iterator[Check]:
    plan, sampling = context.plan, context.sampling
    if plan.copies and not context.own_validation:
        kept = Reason("copies_kept_together", count=plan.copies)
        apart = {"copies_together": False}
        yield Check("duplicates", (), kept, Reason("let_copies_part"), apart, handled=True)
    elif context.own_validation or sampling.copies_together is False:
        changes: Changes
        remedy, changes = Reason("keep_copies_together"), {"copies_together": True}
        if context.own_validation:
            remedy, changes = Reason("resplit"), {"sets": None, "features": context.selection.used}
        if leaked := _leaked(context):
            yield Check("duplicates", (), Reason("copies_leak", count=leaked), remedy, changes)


def _leaked(context: CheckContext) -> int:
    """How many held-out rows of the first fit have a copy among its training rows."""
    plan = context.plan
    columns = (*context.used, *context.unused("target", "time", "group", "left out"))
    copies = find_copies(columns, plan.final)
    if copies is None or not copies.beyond_chance:
        return 0
    fit = plan.few_fits[0]
    held_out = copies.labels[fit.rows(plan.like_training)]
    return int(np.isin(held_out, copies.labels[fit.rows("train")]).sum())
