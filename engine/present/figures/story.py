"""What captions say of the selected model. It all comes from the diagnosis, so that no plot
reaches a verdict of its own."""

from dataclasses import dataclass

from engine import policy
from engine.diagnosis.result import BudgetPart, Diagnosis, Gap, GapName
from engine.present.sentences.budget import (
    PART_MEANINGS,
    UNSPLIT_LABEL,
    UNSPLIT_MEANING,
    part_label,
)
from engine.present.sentences.ladder import GAP_LABELS
from engine.runtime.arrays import Floats, Mask
from engine.runtime.formatting import number, percent

VISIBLE = 0.0005  # A smaller share would be written as 0.0%.
PART_OF_GAP: dict[GapName, BudgetPart] = {
    "avoidable_bias": "bias",
    "variance": "variance",
    "mismatch": "mismatch",
    "val_overfit": "val_overfit",
}


@dataclass(frozen=True)
class Share:
    """One measured part of the budget."""

    part: BudgetPart | None  # None for noise and bias together.
    label: str
    meaning: str
    share: float


def shares_of(diagnosis: Diagnosis) -> list[Share]:
    """The parts in the budget's order, less those that are not measured."""
    budget = diagnosis.budget
    shares = [
        Share(part, part_label(diagnosis, part), PART_MEANINGS[part], budget.share(size))
        for part, size in budget.parts.items()
        if size is not None
    ]
    if budget.noise is None:
        shares.insert(0, Share(None, UNSPLIT_LABEL, UNSPLIT_MEANING, budget.share(budget.unsplit)))
    return shares


def budget_total_label(diagnosis: Diagnosis) -> str:
    return "Validation error" if diagnosis.errors["test"] is None else "Test error"


def budget_sentence(diagnosis: Diagnosis) -> str:
    """Such as "The selected model's error is 62% bias, 33% noise and 5% variance."."""
    shares = sorted(shares_of(diagnosis), key=lambda each: -each.share)
    parts = [f"{percent(one.share)} {one.label.lower()}" for one in shares if one.share >= VISIBLE]
    if not parts:
        return "There is no error to split."
    words = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"The selected model's error is {words}."


def fault_name(fault: Gap) -> str:
    if fault.name in ("avoidable_bias", "variance"):
        return f"high {PART_OF_GAP[fault.name]}"
    return GAP_LABELS[fault.kind].lower()


def materially_above(error: Floats, lowest: float) -> Mask:
    """Where reaching `lowest` would gain enough to be a fault, if it is also beyond chance."""
    return (1 - policy.MATERIAL_SHARE) * error > lowest


def settings_remark(diagnosis: Diagnosis | None, lowest: float) -> str:
    """How a plot of settings, whose lowest validation error is given, bears on the verdict. It is
    empty where the plot needs no comment: it shows the cure, or agrees that there is no fault."""
    if diagnosis is None:
        return ""
    own, fault, kept = diagnosis.errors["val"] or 0.0, diagnosis.fault, 1 - policy.MATERIAL_SHARE
    gains = lowest < kept * own
    if fault is None:
        return f"The selected setting's {number(own)} is not clearly a fault." * gains
    if gains and fault.name == "mismatch":
        return f"That setting suffers less from the {fault_name(fault)}, which remains the fault."
    if not gains or fault.name == "val_overfit":
        return f"No setting here cures the {fault_name(fault)}."
    remedy = diagnosis.improvement
    outdone = remedy is not None and (remedy.error or 0) < kept * lowest
    return "That helps, but another remedy does better." * outdone
