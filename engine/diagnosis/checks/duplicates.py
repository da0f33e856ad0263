"""Copied rows, which let a model be scored on rows that it trained on."""

from collections.abc import Iterator

import numpy as np

from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.context import CheckContext
from engine.runtime.reasons import Reason
from engine.splits.copies import find_copies


def on_table(context: CheckContext) -> Iterator[Check]:
    plan, sampling = context.plan, context.sampling
    if plan.copies and not context.own_validation:
        kept = Reason("copies_kept_together", count=plan.copies)
        apart = {"copies_together": False}
        yield Check("duplicates", (), kept, Reason("let_copies_part"), apart, handled=True)
    elif context.own_validation and (leaked := _leaked(context)):
        changes = {"sets": None, "features": context.selection.used}
        yield Check(
            "duplicates", (), Reason("copies_leak", count=leaked), Reason("resplit"), changes
        )
    elif sampling.copies_together is False and (leaked := _leaked(context)):
        together = {"copies_together": True}
        yield Check(
            "duplicates",
            (),
            Reason("copies_leak", count=leaked),
            Reason("keep_copies_together"),
            together,
        )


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
