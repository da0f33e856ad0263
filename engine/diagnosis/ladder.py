"""The ladder: five errors, the four gaps between them, and which gaps are findings."""

from dataclasses import replace
from typing import get_args

from engine import policy
from engine.analyses.intervals import Estimate, ResampledError
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import Gap, GapKind, GapName, Lacking, Ladder, Measured, Rung


def build_ladder(evidence: Evidence) -> Ladder:
    """Its first two gaps are no findings yet: the verdict decides that."""
    rungs, yardstick = evidence.rungs, evidence.yardstick
    steps: list[tuple[GapName, GapKind, Rung, Rung]] = [
        ("avoidable_bias", "avoidable_bias", "bayes", "train"),
        ("variance", "variance", "train", evidence.like_training),
        ("mismatch", "drift" if evidence.drifting else "mismatch", "train_val", "val"),
        ("val_overfit", "further_drift" if evidence.by_time else "val_overfit", "val", "test"),
    ]
    intervals = {name: each.interval() for name, each in rungs.items() if each.draws is not None}
    estimated = yardstick is not None and evidence.bayes is None
    if yardstick and estimated:
        intervals["bayes"] = yardstick.noise
    return Ladder(
        errors={name: rungs[name].value if name in rungs else None for name in get_args(Rung)},
        gaps={step[0]: _gap(evidence, *step) for step in steps},
        intervals={
            name: (min(each.least, rungs[name].value), each.most)
            for name, each in intervals.items()
        },
        bayes_estimated=estimated,
        guess=None if evidence.guessing is None else evidence.guessing.value,
    )


def _gap(evidence: Evidence, name: GapName, kind: GapKind, start: Rung, end: Rung) -> Gap:
    rungs = evidence.rungs
    if start not in rungs or end not in rungs:
        return Gap(name, kind, start, end, _lacking(evidence, name))
    if name == "avoidable_bias":
        size = rungs[end].minus(rungs[start])
    elif name == "variance" and evidence.folded:
        # Both errors are of the same rows, whose luck would cancel. That of new rows does not.
        size = between_sets(ResampledError(rungs[start].value), rungs[end])
    else:
        size = between_sets(rungs[start], rungs[end])
    if name == "variance" and size.high is not None:
        size = replace(size, high=size.high + evidence.extrapolation_variance)
    status = status_of(evidence, size, rungs[end].value)
    if status == "finding" and name in ("avoidable_bias", "variance"):
        status = "overruled"
    share = size.value / rungs[end].value if rungs[end].value else 0.0
    return Gap(name, kind, start, end, status, size.value, size.low, size.high, share)


def between_sets(start: ResampledError, end: ResampledError) -> Estimate:
    return end.minus(start, policy.SET_WIDENING)


def status_of(evidence: Evidence, size: Estimate, error: float) -> Measured:
    """Whether a gap or a gain is a tenth of this error, and beyond chance."""
    if not size.value >= max(policy.MATERIAL_SHARE * error, evidence.negligible):
        return "small"
    return "finding" if size.least > 0 else "chance"


def _lacking(evidence: Evidence, name: GapName) -> Lacking:
    if name == "avoidable_bias":
        return "best_model" if evidence.refittable else "bayes"
    if name == "mismatch":
        return "deployment" if evidence.refittable else "train_val"
    return "reveal" if evidence.has_test else "test" if evidence.refittable else "test_scores"
