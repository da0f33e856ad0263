"""What to do next: the measured remedies, best first, then the classic ones for the verdict."""

from collections.abc import Iterator, Sequence
from math import inf

from engine import policy
from engine.diagnosis.evidence import Doubt, Evidence, Trial
from engine.diagnosis.result import Advice, Gap, Ladder, Verdict
from engine.runtime.reasons import Reason

MOST_FAMILIES = 2  # The best model, and the best alternative to it.
TUNING = ("setting", "stop_early", "train_longer")
SHAPING = ("logarithm", "terms", "fewer_features")
# Textbook advice for a model trained elsewhere, where its effect cannot be measured.
TEXTBOOK: dict[str, tuple[Advice, ...]] = {
    "avoidable_bias": (
        Advice("setting", Reason("larger_model")),
        Advice("setting", Reason("regularise_less")),
        Advice("train_longer", Reason("try_longer")),
    ),
    "variance": (
        Advice("more_rows", Reason("collect_rows")),
        Advice("setting", Reason("regularise_more")),
        Advice("stop_early", Reason("try_stopping")),
    ),
}


def advise(
    evidence: Evidence,
    ladder: Ladder,
    verdict: Verdict,
    fault: Gap | None,
    doubts: Sequence[Doubt],
) -> tuple[Advice, ...]:
    # A gain that may be chance is worth a try, unless chasing such gains is what went wrong.
    try_unsure = verdict not in ("val_overfit", "no_signal")
    advice = _without_idle_families([a for a in _measured(evidence) if a.sure or try_unsure])
    others = [each for each in advice if each.kind != "fewer_features"]
    if verdict == "high_bias" and any(each.trusted for each in others):
        advice = others
    advice += [each for each in evidence.untried if each.sure or (fault and try_unsure)]
    if verdict == "no_signal":
        columns = Advice("features", Reason("add_relevant_columns"))
        return (columns, *(each for each in advice if each.changes))
    advice += _more_rows(evidence)
    for gap in ladder.gaps.values():
        if gap.finding or gap is fault:
            said = {each.kind for each in advice}
            advice += [each for each in _classic(evidence, gap) if each.kind not in said]
    if verdict == "good_fit":
        advice.append(Advice("features", Reason("add_new_information")))
    elif verdict == "inconclusive":
        advice.append(Advice("settle", doubts[0].remedy))
    if verdict == "val_overfit":
        # Gains are measured on the validation rows, whose error is known to be optimistic.
        return tuple(sorted(advice, key=lambda each: each.kind != "larger_validation"))
    return tuple(sorted(advice, key=lambda each: -max(each.gain or 0, each.worth)))


def _measured(evidence: Evidence) -> Iterator[Advice]:
    """The trials that help, the best first."""
    for trial, share in sorted(evidence.gains.items(), key=lambda pair: -pair[1].value):
        gain, sure, error = share.value, share.least > 0, trial.losses["val"].error
        trusted = sure or not trial.tuned
        takes = not _yields_to_blend(evidence, trial)
        reached = evidence.in_words(error)
        helps = gain >= (policy.LEAST_SURE_GAIN if trusted else policy.MATERIAL_SHARE)
        if trial.benefit and gain > -policy.LEVEL_SHARE and not (helps and sure):
            worth = trial.benefit.share
            reason = Reason("for_benefit", action=trial.action, error=reached, why=trial.benefit)
            yield Advice(trial.kind, reason, max(gain, 0), trial.changes, True, error, takes, worth)
        elif helps:
            code = "measured_on_a_sample" if trial.sampled else "measured" if sure else "unsure"
            less = None if reached.in_per_cent else Reason("gain", error=reached, share=gain)
            reason = Reason(code, action=trial.action, error=reached, gain=less)
            yield Advice(trial.kind, reason, gain, trial.changes, sure, error, trusted and takes)


def _yields_to_blend(evidence: Evidence, trial: Trial) -> bool:
    """Whether Improve should take the blend instead. A shaping that was chosen on the validation
    rows and beats the blend there only within chance tends to lose to it on new rows."""
    blend = next((each for each in evidence.gains if not each.tuned), None)
    if (
        trial.kind not in SHAPING
        or not blend
        or evidence.gains[blend].value < policy.LEAST_SURE_GAIN
    ):
        return False
    if trial.benefit and trial.benefit.share >= policy.STRONG_LOGARITHM_SHARE:
        return False
    theirs, own = (evidence.resampled(each.losses["val"]) for each in (blend, trial))
    return theirs.minus(own).least <= 0


def _without_idle_families(measured: list[Advice]) -> list[Advice]:
    """Another family is worth the change only if it beats what tuning this one is sure to reach."""
    own = (each.error or 0 for each in measured if each.kind in TUNING and each.sure)
    goal = (1 - policy.LEAST_SURE_GAIN) * min(own, default=inf)
    families = [each for each in measured if each.kind == "family" and (each.error or 0) < goal]
    best_of_each: dict[str, Advice] = {}
    for each in sorted(families, key=lambda each: not each.trusted):
        best_of_each.setdefault(each.changes["model"], each)
    kept = list(best_of_each.values())[:MOST_FAMILIES]
    return [each for each in measured if each.kind != "family" or each in kept]


def _more_rows(evidence: Evidence) -> Iterator[Advice]:
    curve = evidence.bounded_learning
    if curve is None or curve.level_from is not None or evidence.val <= evidence.negligible:
        return
    if not curve.forecasts:
        yield Advice("more_rows", Reason("more_terms" if curve.fits_exactly else "collect_rows"))
        return
    # Under a mismatch the forecast is for only a part of the validation error.
    part = min(curve.current / evidence.val, 1)
    twice, tenfold = (part * curve.gain(each) for each in curve.forecasts)
    if tenfold >= policy.LEVEL_SHARE:
        yield Advice("more_rows", Reason("more_rows", twice=twice, tenfold=tenfold), twice)


def _classic(evidence: Evidence, gap: Gap) -> Iterator[Advice]:
    if not evidence.refittable:
        yield from TEXTBOOK.get(gap.name, ())
    if gap.name == "avoidable_bias":
        yield Advice("features", Reason("add_columns" if evidence.refittable else "derive_columns"))
    elif gap.name == "variance":
        if not evidence.refittable:  # Otherwise it was tried.
            yield Advice("fewer_features", Reason("drop_columns"))
    elif gap.name == "mismatch":
        cause = Reason("no_column_moved" if evidence.refittable else "compare_columns")
        if evidence.moved:
            cause = Reason("columns_moved", columns=evidence.moved)
        gain = gap.share
        if evidence.yardstick and not gap.finding:  # A blunt model's own gap understates it.
            gain = 1 - evidence.yardstick.blend["train_val"].error / evidence.val
        how = Reason("recent_rows" if evidence.drifting else "like_rows", gain=gain, cause=cause)
        yield Advice("matching_rows", how, gain)
    elif evidence.by_time:
        yield Advice("retrain", Reason("retrain"))
    else:
        yield Advice("larger_validation", Reason("larger_validation"))
