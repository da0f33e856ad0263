"""How much room there is to do better, and what may hide some: the facts behind the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine import policy
from engine.analyses.intervals import Estimate
from engine.diagnosis.evidence import Doubt, Evidence, Trial
from engine.diagnosis.ladder import between_sets, status_of
from engine.diagnosis.result import Ladder
from engine.runtime.reasons import Reason


@dataclass(frozen=True)
class Room:
    """The share of the validation error that could go without more rows."""

    share: Estimate
    trial: Trial | None = None  # The change that does it; None if the errors alone show the room.

    @property
    def material(self) -> bool:
        return self.share.value >= policy.MATERIAL_SHARE

    @property
    def clear(self) -> bool:
        """Whether it is a tenth of the validation error, and beyond chance."""
        return self.material and self.share.least > 0


def rooms(evidence: Evidence) -> list[Room]:
    """The largest first."""
    found = [Room(share, each) for each, share in evidence.gains.items() if each.role != "matches"]
    rungs = evidence.rungs
    # With no Bayes error and no model to try, the training error is all there is to go by.
    if evidence.val > evidence.negligible and (
        evidence.bayes is not None or not evidence.refittable
    ):
        found.append(Room(evidence.held.share_of(rungs.get("bayes", rungs["train"]), rungs["val"])))
    return sorted(found, key=lambda room: room.share.value, reverse=True)


def hidden_mismatch(evidence: Evidence) -> Estimate | None:
    """The best model's mismatch, if that is a finding. A blunt model shows none of its own."""
    if evidence.yardstick is None or "train_val" not in evidence.scores:
        return None
    losses = evidence.yardstick.blend
    usual, deployed = evidence.resampled(losses["train_val"]), evidence.resampled(losses["val"])
    blunt = status_of(evidence, evidence.held.minus(usual), evidence.val) == "finding"
    gap = between_sets(usual, deployed)
    return gap if blunt and status_of(evidence, gap, deployed.value) == "finding" else None


def has_signal(evidence: Evidence) -> bool:
    """Whether the selected model or the blend beats guessing."""
    guess, best = evidence.guessing, evidence.yardstick
    if guess is None:
        return True
    blend = [evidence.resampled(best.blend[evidence.like_training])] if best else []
    return any(guess.minus(model).least > 0 for model in (evidence.held, *blend))


def open_questions(evidence: Evidence, ladder: Ladder) -> Iterator[Doubt]:
    """What keeps the evidence from clearing a model that shows no fault."""
    if "bayes" not in evidence.rungs:
        yield Doubt(Reason("no_bayes_error"), Reason("enter_bayes_error"))
    limit, remedy = policy.UNSETTLED_SHARE * evidence.val, Reason("narrow_intervals")
    for room in rooms(evidence):
        if room.material and room.share.most > policy.UNSETTLED_SHARE:
            yield Doubt(Reason("unsure_gain", most=min(room.share.most, 1)), remedy)
    for gap in (ladder.gaps["mismatch"], ladder.gaps["val_overfit"]):
        if gap.status == "chance" and (gap.high or 0) > limit:
            yield Doubt(Reason("unsure_gap", gap=gap), remedy)
