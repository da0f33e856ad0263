"""Copied rows, which let a model be scored on rows that it trained on."""

from collections.abc import Iterator

import numpy as np

from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.context import CheckContext
from engine.runtime.formatting import counted
from engine.splits.copies import find_copies


def on_table(evidence: CheckContext) -> Iterator[Check]:
    plan, sampling = evidence.plan, evidence.sampling
    if plan.copies and not evidence.own_validation:
        message = (
            f"The table holds {counted(plan.copies, 'copy', 'copies')} of other rows. Copies stay "
            "in one set with their originals, so no model is scored on a row that it trained on."
        )
        apart = {"copies_together": False}
        yield Check("duplicates", (), message, "Let copies part", apart, handled=True)
    elif evidence.own_validation and (leaked := _leaked(evidence)):
        changes = {"sets": None, "features": evidence.selection.used}
        yield Check("duplicates", (), _warning(leaked), "Let Fitlens split the rows", changes)
    elif sampling.copies_together is False and (leaked := _leaked(evidence)):
        together = {"copies_together": True}
        yield Check("duplicates", (), _warning(leaked), "Keep copies together", together)


def _leaked(evidence: CheckContext) -> int:
    """How many held-out rows of the first fit have a copy among its training rows."""
    plan = evidence.plan
    columns = (*evidence.used, *evidence.unused("target", "time", "group", "left out"))
    copies = find_copies(columns, plan.final)
    if copies is None or not copies.beyond_chance:
        return 0
    fit = plan.few_fits[0]
    held_out = copies.labels[fit.rows(plan.like_training)]
    return int(np.isin(held_out, copies.labels[fit.rows("train")]).sum())


def _warning(leaked: int) -> str:
    return (
        f"In the first fit, {counted(leaked, 'held-out row')} also occur among the training rows. "
        "A model that memorises them looks better than it is."
    )
