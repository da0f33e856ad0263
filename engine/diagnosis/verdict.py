"""The verdict: what limits the selected model."""

from dataclasses import replace

from engine import policy
from engine.diagnosis.advice import advise
from engine.diagnosis.budget import budget_of, steady_error, tenfold_share
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.explanation import explain, notes_on, standing
from engine.diagnosis.ladder import build_ladder
from engine.diagnosis.result import Budget, Diagnosis, GapName, Ladder, Verdict
from engine.diagnosis.room import has_signal, hidden_mismatch, open_questions, rooms


def verdict_of(
    evidence: Evidence, ladder: Ladder, budget: Budget
) -> tuple[Verdict, GapName | None]:
    """The verdict, and for a fault the gap of that name."""
    room, bias = next((each for each in rooms(evidence) if each.clear), None), budget.bias or 0
    gain, own = room.share.value * evidence.val if room else 0, bias + budget.variance
    if own <= (budget.noise or 0):
        # The model is mostly sound on rows like its own, so any larger gain is off the mismatch.
        gain = min(gain, own)
    findings = (gap for gap in ladder.gaps.values() if gap.finding and (gap.value or 0) > gain)
    if gap := max(findings, key=lambda gap: gap.value or 0, default=None):
        return "val_overfit" if gap.kind == "val_overfit" else "mismatch", gap.name
    if room and (budget.mismatch or 0) <= max(gain, own):
        if bias > budget.variance:
            return "high_bias", "avoidable_bias"
        return "high_variance", "variance"
    if hidden_mismatch(evidence):
        return "mismatch", "mismatch"
    if evidence.doubts:
        return "inconclusive", None
    if not has_signal(evidence):
        return "no_signal", None
    if any(open_questions(evidence, ladder)):
        return "inconclusive", None
    if evidence.refittable and tenfold_share(evidence, budget) >= policy.SHORT_OF_ROWS_SHARE:
        return "short_of_rows", None
    return "good_fit", None


def diagnose(evidence: Evidence) -> Diagnosis:
    ladder, budget = build_ladder(evidence), budget_of(evidence)
    verdict, name = verdict_of(evidence, ladder, budget)
    ladder = _settled(evidence, ladder, name)
    fault = ladder.gaps[name] if name else None
    doubts = (*evidence.doubts, *open_questions(evidence, ladder))
    advice = advise(evidence, ladder, verdict, fault, doubts)
    headline, shown, confidence = explain(evidence, budget, verdict, fault, doubts, advice)
    return Diagnosis(
        ladder,
        budget,
        verdict,
        fault,
        headline,
        standing(evidence),
        shown,
        confidence,
        notes=tuple(notes_on(evidence, ladder, verdict, fault)),
        advice=advice,
        learning=evidence.bounded_learning,
        unit=evidence.unit,
    )


def _settled(evidence: Evidence, ladder: Ladder, named: GapName | None) -> Ladder:
    """The ladder with what only the budget and the verdict can say of its first two gaps."""
    gaps = dict(ladder.gaps)
    fitted_noise = max(steady_error(evidence) - evidence.rungs["train"].value, 0)
    gaps["variance"] = replace(gaps["variance"], fitted_noise=fitted_noise)
    if named and gaps[named].status == "overruled":
        gaps[named] = replace(gaps[named], status="finding")
    return replace(ladder, gaps=gaps)
