"""The reasons that go with a verdict: its headline, its evidence, how sure it is, and notes."""

from collections.abc import Iterator, Sequence

from engine import policy
from engine.diagnosis.budget import tenfold_share
from engine.diagnosis.evidence import Doubt, Evidence
from engine.diagnosis.result import Advice, Budget, Gap, Ladder, Verdict
from engine.diagnosis.room import Room, hidden_mismatch, rooms
from engine.runtime.reasons import Reason

Explanation = tuple[Reason, Reason, Reason]  # The headline, the evidence and the confidence.


def standing(evidence: Evidence) -> Reason:
    error = evidence.in_words(evidence.val)
    # Beside an error that is in per cent itself, a share of the mean would confuse.
    if evidence.target_mean and not error.in_per_cent:
        share = error.in_units / evidence.target_mean
        return Reason("standing_in_per_cent", error=error, share=share)
    return Reason("standing", error=error)


def explain(
    evidence: Evidence,
    budget: Budget,
    verdict: Verdict,
    fault: Gap | None,
    doubts: Sequence[Doubt],
    advice: Sequence[Advice],
) -> Explanation:
    # The gain that is quoted is that of a remedy on offer.
    offered = [each.changes for each in advice]
    clear = (each for each in rooms(evidence) if each.clear)
    room = min(clear, key=lambda r: bool(r.trial and r.trial.changes not in offered), default=None)
    if fault and room and verdict in ("high_bias", "high_variance"):
        return _bias_or_variance(evidence, budget, fault, room)
    if fault:
        return _later_gap(evidence, budget, fault)
    if verdict == "no_signal":
        shown = _with_left_out(evidence, _against_guessing(evidence))
        return Reason("no_signal"), shown, Reason("may_be_weak")
    if verdict == "inconclusive":
        shown = Reason("no_clear_fault", standing=_against_guessing(evidence))
        return Reason("inconclusive"), shown, doubts[0].reason
    return _no_fault(evidence, budget, verdict)


def _bias_or_variance(evidence: Evidence, budget: Budget, fault: Gap, room: Room) -> Explanation:
    bias, variance = budget.share(budget.bias), budget.share(budget.variance)
    gain, low, high = room.share.value, room.share.least, min(room.share.most, 1)
    name, other = ("variance", "bias") if fault.name == "variance" else ("bias", "variance")
    headline = Reason("fault", gap=fault)
    if gain < policy.MILD_SHARE:
        headline = Reason("mild_variance" if fault.name == "variance" else "mild_bias")
    levelled = evidence.bounded_learning and evidence.bounded_learning.level_from is not None
    part = Reason("variance_beyond_rows" if levelled else "variance_part", share=variance)
    if fault.name == "avoidable_bias":
        part = Reason("bias_part", share=bias)
    if budget.share(budget.mismatch) > bias + variance:
        part = Reason("magnified", part=name)
    shown = Reason("part_and_remedy", part=part, gain=gain) if room.trial else part
    if room.share.low is None:
        return headline, shown, Reason("fault_without_intervals")
    interval = Reason("gain_interval" if room.trial else "room_interval", low=low, high=high)
    if min(bias, variance) > policy.RIVAL_RATIO * max(bias, variance):
        return headline, shown, Reason("other_part_as_large", interval=interval, other=other)
    sure = low >= policy.MATERIAL_SHARE
    return headline, shown, Reason("sure" if sure else "may_be_small", interval=interval)


def _later_gap(evidence: Evidence, budget: Budget, gap: Gap) -> Explanation:
    headline = Reason("fault", gap=gap)
    if not gap.finding and (hidden := hidden_mismatch(evidence)):
        interval = Reason("interval", gap=hidden)
        return headline, Reason("blunted", gap=hidden), Reason("of_the_best", interval=interval)
    shown = Reason("largest_gap", gap=gap)
    if gap.low is None:
        return headline, shown, Reason("fault_without_intervals")
    interval = Reason("interval", gap=gap)
    rivals = {name: size or 0 for name, size in budget.parts.items()}
    del rivals["noise"], rivals["mismatch" if gap.name == "mismatch" else "val_overfit"]
    if rivals[other := max(rivals, key=rivals.__getitem__)] >= gap.low:
        return headline, shown, Reason("other_part_as_large", interval=interval, other=other)
    sure = gap.low >= policy.MATERIAL_SHARE * (evidence.rungs[gap.start].value + gap.low)
    return headline, shown, Reason("sure" if sure else "may_be_small", interval=interval)


def _no_fault(evidence: Evidence, budget: Budget, verdict: Verdict) -> Explanation:
    tried, curve = rooms(evidence), evidence.bounded_learning
    most = max((room.share.most for room in tried), default=0)
    confidence = Reason("none_can_be_better")
    if evidence.bootstrap is None:
        confidence = Reason("good_without_intervals")
    elif most > 0 and evidence.refittable and evidence.bayes is None:
        reached = evidence.in_words(evidence.val * max(1 - most, 0))
        confidence = Reason("gain_at_most", error=reached)
    elif most > 0:
        confidence = Reason("room_at_most", most=min(most, 1))
    if not evidence.refittable:
        return Reason("close_to_bayes"), _against_guessing(evidence), confidence
    gain = max((room.share.value for room in tried if room.trial), default=0)
    change = Reason("no_change_helps")
    if gain >= policy.LEAST_SURE_GAIN:
        change = Reason("small_change", gain=gain)
    rows = Reason("tenfold_gain", share=tenfold_share(evidence, budget))
    shown = _with_left_out(evidence, Reason("change_and_rows", change=change, rows=rows))
    if verdict == "good_fit":
        held, guess = evidence.held.value, evidence.guessing
        if guess and held > (1 - policy.MATERIAL_SHARE) * guess.value:
            shown = Reason("little_signal", share=max(1 - held / guess.value, 0), rest=shown)
        return Reason("good_fit"), shown, confidence
    confidence = Reason("without_a_forecast")
    if curve and curve.forecasts:
        ahead = curve.forecasts[-1]
        low, high = (
            budget.share(evidence.held.value * (1 - end / curve.current))
            for end in (ahead.high, ahead.low)
        )
        confidence = Reason("rests_on_a_forecast", low=max(low, 0), high=high)
    return Reason("short_of_rows"), shown, confidence


def _with_left_out(evidence: Evidence, shown: Reason) -> Reason:
    columns = evidence.left_out
    return Reason("left_out_might_help", shown=shown, columns=columns) if columns else shown


def _against_guessing(evidence: Evidence) -> Reason:
    error = evidence.in_words(evidence.held.value)
    if evidence.guessing is None:
        return Reason("held_out_error", error=error)
    guess = evidence.in_words(evidence.guessing.value)
    return Reason("against_guessing", error=error, guess=guess)


def notes_on(
    evidence: Evidence, ladder: Ladder, verdict: Verdict, fault: Gap | None
) -> Iterator[Reason]:
    others = (gap for gap in ladder.gaps.values() if gap.finding and gap is not fault)
    yield from (Reason("another_finding", gap=gap) for gap in others)
    unsaid = evidence.doubts[1:] if verdict == "inconclusive" else evidence.doubts
    yield from (doubt.reason for doubt in unsaid)
    held = evidence.held.interval()
    if ladder.bayes_estimated:
        low, high = ladder.intervals["bayes"]
        yield Reason("bayes_estimated", error=ladder.errors["bayes"], low=low, high=high)
    elif evidence.bayes is not None and held.most < evidence.bayes:
        yield Reason("below_bayes", error=held.value)
    if not evidence.refittable and verdict == "high_variance":
        yield Reason("variance_may_be_harmless")
    yield from evidence.notes
    yield from evidence.yardstick.notes if evidence.yardstick else ()
