"""What to do next: the measured remedies, best first, then the classic ones for each finding."""

from collections.abc import Iterator, Sequence

from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import Advice, Gap, Verdict
from engine.runtime.reasons import Reason

# Textbook advice for a model trained elsewhere, where its effect cannot be measured.
UNTRIED: dict[str, tuple[Advice, ...]] = {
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


def advise(evidence: Evidence, findings: Sequence[Gap], verdict: Verdict) -> tuple[Advice, ...]:
    # Against a fault, a gain that may be chance is worth a try. Chasing such gains is what causes
    # over-tuning, though.
    try_unsure = bool(findings) and verdict != "val_overfit"
    advice = [each for each in evidence.remedies if each.sure or try_unsure]
    if verdict == "high_variance":
        advice = [each for each in advice if each.sure or not each.adds_complexity]
    # The remedies for bias and for variance undo each other, so only the larger gap gets them.
    opposed = [gap for gap in findings if gap.name in UNTRIED]
    for gap in findings:
        if gap not in opposed[1:]:
            said = {each.kind for each in advice}
            advice += [each for each in _classic(evidence, gap) if each.kind not in said]
    if verdict == "no_signal":
        advice = [each for each in advice if each.changes]
        advice.insert(0, Advice("features", Reason("add_relevant_columns")))
    elif verdict == "good_fit" and all(each.kind != "features" for each in advice):
        advice.append(Advice("features", Reason("add_new_information")))
    elif verdict == "inconclusive" and evidence.doubts:
        advice.append(Advice("settle", evidence.doubts[0].remedy))
    elif verdict == "inconclusive" and all(each.kind != "more_rows" for each in advice):
        advice.append(Advice("settle", Reason("narrow_intervals")))
    if verdict == "val_overfit":
        # Gains are measured on the validation rows, whose error is known to be optimistic.
        return tuple(sorted(advice, key=lambda each: each.kind != "larger_validation"))
    return tuple(sorted(advice, key=lambda each: -(each.gain or 0)))


def _classic(evidence: Evidence, gap: Gap) -> Iterator[Advice]:
    if not evidence.refittable:
        yield from UNTRIED.get(gap.name, ())
    if gap.name == "avoidable_bias":
        yield Advice("features", Reason("add_columns"))
    elif gap.name == "variance":
        if evidence.columns != 1:
            yield Advice("fewer_features", Reason("drop_columns"))
    elif gap.name == "mismatch":
        cause = Reason("no_column_moved" if evidence.refittable else "compare_columns")
        if evidence.moved:
            cause = Reason("columns_moved", columns=evidence.moved)
        gain = gap.share
        how = Reason("recent_rows" if evidence.drifting else "like_rows", gain=gain, cause=cause)
        yield Advice("matching_rows", how, gain)
    elif evidence.by_time:
        yield Advice("retrain", Reason("retrain"))
    else:
        yield Advice("larger_validation", Reason("larger_validation"))
