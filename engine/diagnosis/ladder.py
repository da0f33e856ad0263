"""The ladder: five errors, the four gaps between them, and which gaps are findings."""

from dataclasses import replace
from typing import get_args

from engine import policy
from engine.analyses.intervals import Estimate, ResampledError
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import Gap, GapKind, GapName, Lacking, Ladder, Measured, Rung


def build_ladder(evidence: Evidence) -> Ladder:
    rungs, reference = evidence.rungs, evidence.best_reference
    steps: list[tuple[GapName, GapKind, Rung, Rung]] = [
        ("avoidable_bias", "avoidable_bias", "bayes", "train"),
        ("variance", "variance", "train", evidence.like_training),
        ("mismatch", "drift" if evidence.drifting else "mismatch", "train_val", "val"),
        ("val_overfit", "further_drift" if evidence.by_time else "val_overfit", "val", "test"),
    ]
    intervals = {name: each.interval() for name, each in rungs.items() if each.draws is not None}
    return Ladder(
        errors={name: rungs[name].value if name in rungs else None for name in get_args(Rung)},
        gaps={step[0]: _gap(evidence, *step) for step in steps},
        intervals={name: (each.least, each.most) for name, each in intervals.items()},
        bayes_source=reference[0] if reference and evidence.bayes is None else None,
        guess=None if evidence.guessing is None else evidence.guessing.value,
    )


def _gap(evidence: Evidence, name: GapName, kind: GapKind, start: Rung, end: Rung) -> Gap:
    rungs = evidence.rungs
    if start not in rungs or end not in rungs:
        return Gap(name, kind, start, end, _lacking(evidence, name))
    if name == "avoidable_bias":
        size = rungs[end].minus(rungs[start])
    elif name == "variance" and evidence.folded:
        size = _folded_variance(rungs[start], rungs[end])
    else:
        size = rungs[end].skew_corrected().minus(rungs[start].skew_corrected(), policy.SET_WIDENING)
    if name == "variance" and size.high is not None:
        size = replace(size, high=size.high + evidence.extrapolation_variance)
    status = _status(evidence, name, size, rungs[end].value)
    share = size.value / rungs[end].value if rungs[end].value else 0.0
    at_least = start == "bayes" and evidence.bayes is None
    return Gap(name, kind, start, end, status, size.value, size.low, size.high, share, at_least)


def _lacking(evidence: Evidence, name: GapName) -> Lacking:
    if name == "avoidable_bias":
        return "references" if evidence.refittable else "bayes"
    if name == "mismatch":
        return "deployment" if evidence.refittable else "train_val"
    return "reveal" if evidence.has_test else "test" if evidence.refittable else "test_scores"


def _status(evidence: Evidence, name: GapName, size: Estimate, error: float) -> Measured:
    if not size.value >= max(policy.MATERIAL_SHARE * error, evidence.negligible):
        return "small"
    if not size.least > 0:
        return "chance"
    if name == "avoidable_bias" and not _bias_is_confirmed(evidence):
        return "easier_rows"
    return "incurable" if name == "variance" and not _variance_is_curable(evidence) else "finding"


def _variance_is_curable(evidence: Evidence) -> bool:
    """Even the true model scores better on its training rows, and a forest always does. So that
    gap is a fault only if something would lower the held-out error."""
    held = evidence.held
    goal = (1 - policy.MATERIAL_SHARE) * held.value
    if not evidence.refittable:
        return evidence.bayes is None or evidence.bayes <= goal
    if evidence.simpler_error <= goal or evidence.tenfold_error <= goal:
        return True
    # The best of several reference models is biased low, so its lead must be significant.
    leads = (held.minus(evidence.resampled(each.losses)) for each in evidence.references)
    material = policy.MATERIAL_SHARE * held.value
    return any(lead.value >= material and lead.least > 0 for lead in leads)


def _bias_is_confirmed(evidence: Evidence) -> bool:
    """The Bayes error is estimated on held-out rows, which may be easier than the training rows. So
    bias counts only if the model is also clearly above that estimate on the held-out rows."""
    bayes, train = (evidence.rungs[name].value for name in ("bayes", "train"))
    shown = evidence.held.value - bayes >= policy.BIAS_CONFIRMED_SHARE * (train - bayes)
    return evidence.bayes is not None or shown


def _folded_variance(train: ResampledError, held: ResampledError) -> Estimate:
    """In folds both errors are of the same rows, so their sampling errors cancel. On new rows they
    would not, so the unpaired interval sets the upper end too, and a slight gap's lower end."""
    paired = held.minus(train, policy.FOLD_WIDENING)
    unpaired = held.minus(ResampledError(train.value), policy.FOLD_WIDENING)
    slight = paired.value < policy.MATERIAL_SHARE * held.value
    low = min(paired.least, unpaired.least) if slight else paired.least
    return Estimate(paired.value, low, max(paired.most, unpaired.most))
