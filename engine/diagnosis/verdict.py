"""The verdict: the largest finding, or what can be said without one."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from engine import policy
from engine.analyses.intervals import ResampledError
from engine.diagnosis.advice import advise
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.ladder import build_ladder
from engine.diagnosis.result import Diagnosis, Gap, GapKind, Ladder, Verdict
from engine.runtime.reasons import Reason

VERDICTS: dict[GapKind, Verdict] = {"avoidable_bias": "high_bias", "variance": "high_variance"}
VERDICTS["val_overfit"] = "val_overfit"  # Every other kind of gap is a mismatch.


def diagnose(evidence: Evidence) -> Diagnosis:
    ladder = build_ladder(evidence)
    found = _fault(evidence, ladder) if ladder.findings else _no_fault(evidence, ladder)
    notes = (*_notes(evidence, ladder, found.verdict), *evidence.notes)
    return replace(found, notes=notes, advice=advise(evidence, ladder.findings, found.verdict))


def _fault(evidence: Evidence, ladder: Ladder) -> Diagnosis:
    gap, held = ladder.findings[0], evidence.held.value
    headline, shown = Reason("fault", gap=gap), Reason("largest_gap", gap=gap)
    confidence = _confidence(evidence, ladder, gap)
    unbeaten = evidence.lowest_error > (1 - policy.MATERIAL_SHARE) * held
    if gap.name == "variance" and unbeaten and evidence.tenfold_error < inf:
        # No other model reduces this variance, so only the learning curve makes it a finding.
        headline, confidence = Reason("short_of_rows"), Reason("rests_on_a_forecast")
        shown = Reason("gap_and_forecast", gap=gap, gain=1 - evidence.tenfold_error / held)
    error, guess = evidence.rungs[gap.end].value, ladder.guess or 0
    mild = (gap.value or 0) < max(policy.MILD_SHARE * error, policy.MILD_SHARE_OF_GUESS * guess)
    if mild and gap.name in ("avoidable_bias", "variance"):
        headline = Reason("mild_variance" if gap.name == "variance" else "mild_bias")
    return Diagnosis(ladder, VERDICTS.get(gap.kind, "mismatch"), headline, shown, confidence)


def _confidence(evidence: Evidence, ladder: Ladder, gap: Gap) -> Reason:
    if gap.low is None:
        return Reason("fault_without_intervals")
    unbounded = (gap.high or 0) > policy.UNBOUNDED_RATIO * (gap.value or 0)
    interval = Reason("open_interval" if unbounded else "interval", gap=gap)
    close = [other for other in ladder.findings[1:] if (other.value or 0) >= gap.low]
    close += [other for other in ladder.gaps.values() if (other.value or 0) > (gap.value or 0)]
    if close:
        return Reason("other_gap_as_large", interval=interval, other=close[0].kind)
    material = gap.low >= policy.MATERIAL_SHARE * (evidence.rungs[gap.start].value + gap.low)
    return Reason("sure" if material else "may_be_small", interval=interval)


def _no_fault(evidence: Evidence, ladder: Ladder) -> Diagnosis:
    standing = Reason("held_out_error", error=evidence.held.value)
    if ladder.guess is not None:
        standing = Reason("against_guessing", error=evidence.held.value, guess=ladder.guess)
    if not _has_signal(evidence):
        return Diagnosis(ladder, "no_signal", Reason("no_signal"), standing, Reason("may_be_weak"))
    if doubts := [*evidence.doubts, *_open_questions(evidence, ladder)]:
        standing = Reason("no_clear_fault", standing=standing)
        return Diagnosis(ladder, "inconclusive", Reason("inconclusive"), standing, doubts[0])
    headline = Reason("nothing_clearly_better" if evidence.references else "close_to_bayes")
    if any(remedy.sure and remedy.changes for remedy in evidence.remedies):
        headline = Reason("nothing_far_better")
    confidence = Reason("ruled_out", share=policy.RULED_OUT_SHARE)
    if not ladder.intervals:
        confidence = Reason("good_without_intervals")
    return Diagnosis(ladder, "good_fit", headline, standing, confidence)


def _has_signal(evidence: Evidence) -> bool:
    guess = evidence.guessing
    if guess is None:
        return True
    models = [evidence.held, *(evidence.resampled(rival.losses) for rival in evidence.references)]
    gains = (guess.minus(model) for model in models)
    return any(gain.least > 0 and gain.value >= policy.LEAST_SIGNAL * guess.value for gain in gains)


def _open_questions(evidence: Evidence, ladder: Ladder) -> Iterator[Reason]:
    """What keeps a model with no finding from being a good fit."""
    val, held = evidence.rungs["val"].value, evidence.held
    # A good fit must rule out any gap larger than this.
    room = max(policy.RULED_OUT_SHARE * val, evidence.negligible)
    if "bayes" not in evidence.rungs:
        yield Reason("no_bayes_error")
    for gap in ladder.gaps.values():
        most = gap.value if gap.high is None else gap.high
        if most is not None and _counts_only_if_reducible(gap, ladder, val, room):
            most = min(most, _reducible(evidence))
        if most is not None and most > room:
            yield Reason("wide_interval", kind=gap.kind, most=most, val=val)
    if reference := evidence.best_reference:
        lead = held.minus(reference[1])
        if lead.least > 0 and lead.value > policy.SUSPECT_SHARE_OF_ROOM * room:
            yield Reason("unexplained_lead", model=reference[0], gain=lead.value / held.value)
    if ladder.guess is not None and held.value >= ladder.guess:
        yield Reason("no_better_than_guessing")


def _counts_only_if_reducible(gap: Gap, ladder: Ladder, val: float, room: float) -> bool:
    if gap.name != "variance":
        return gap.at_least
    if gap.value is None or gap.low is None or gap.high is None:
        return True
    # Where the rows are too few to measure a large variance, they are too few for the reference
    # models as well, so those cannot show how much of it could be removed.
    slight = policy.MILD_SHARE_OF_GUESS * (ladder.guess or 0)
    large = gap.low > 0 and gap.value > max(policy.SUSPECT_SHARE_OF_ROOM * room, slight)
    return not (large and gap.high > max(gap.value + room, policy.UNMEASURED_VARIANCE_SHARE * val))


def _reducible(evidence: Evidence) -> float:
    """The most that another model or more rows could take off the held-out error. Only that part
    of a gap would be a finding."""
    held, reference = evidence.held, evidence.best_reference
    floor = evidence.rungs.get("bayes", ResampledError(0.0)) if reference is None else reference[1]
    known = (held.value - error for error in (evidence.simpler_error, evidence.tenfold_error))
    return max([held.minus(floor).most, *known])


def _notes(evidence: Evidence, ladder: Ladder, verdict: Verdict) -> Iterator[Reason]:
    yield from (Reason("another_finding", gap=gap) for gap in ladder.findings[1:])
    yield from evidence.doubts[1:] if verdict == "inconclusive" else evidence.doubts
    held, guess = evidence.held.interval(), ladder.guess
    if ladder.bayes_source:
        yield Reason("bayes_estimated", error=ladder.errors["bayes"], model=ladder.bayes_source)
    elif evidence.bayes is not None and held.most < evidence.bayes:
        yield Reason("below_bayes", error=held.value)
    if verdict == "good_fit" and guess and held.value < policy.MILD_SHARE_OF_GUESS * guess:
        yield Reason("tiny_error", share=held.value / guess, least=policy.NEGLIGIBLE_SHARE_OF_GUESS)
    if not evidence.refittable and ladder.gaps["variance"].finding:
        yield Reason("variance_may_be_harmless")
