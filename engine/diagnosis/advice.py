"""What to do next: the measured remedies, best first, then the classic ones for each finding."""

from collections.abc import Iterator, Sequence

from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import Advice, Gap, Verdict
from engine.runtime.formatting import listed, percent

ADD_FEATURES = Advice(
    "features", "Add columns that say more about the target, or ratios and logarithms of these."
)
FEWER_FEATURES = Advice("fewer_features", "Leave out columns that say little about the target.")
# For a model that cannot be refitted here, so that no curve can speak for or against them.
UNTRIED: dict[str, tuple[Advice, ...]] = {
    "avoidable_bias": (
        Advice("setting", "Use a larger model, or another kind of model."),
        Advice("setting", "Regularise less."),
        Advice("train_longer", "Train for longer."),
    ),
    "variance": (
        Advice("more_rows", "Collect more training rows."),
        Advice("setting", "Regularise more, or use a smaller model."),
        Advice("stop_early", "Stop training early."),
    ),
}


def advise(evidence: Evidence, findings: Sequence[Gap], verdict: Verdict) -> tuple[Advice, ...]:
    # A gain that may be chance is worth a try against a fault, but over-tuning is made of them.
    hopeful = bool(findings) and verdict != "val_overfit"
    advice = [
        remedy.advice
        for remedy in evidence.remedies
        if remedy.sure or (hopeful and not (remedy.loosens and verdict == "high_variance"))
    ]
    # The remedies for bias and for variance undo each other, so the larger of the two is met first.
    opposed = [gap for gap in findings if gap.name in UNTRIED]
    for gap in findings:
        if gap not in opposed[1:]:
            classic = [*(UNTRIED.get(gap.name, ()) if evidence.tamed is None else ())]
            said = {each.kind for each in advice}
            advice += [
                each for each in (*classic, *_classic(evidence, gap)) if each.kind not in said
            ]
    if verdict == "no_signal":
        text = "Add columns that bear on the target, and check that it is the right one."
        advice = [Advice("features", text), *(each for each in advice if each.changes)]
    elif verdict == "good_fit" and all(each.kind != "features" for each in advice):
        text = "To do much better, add columns that say something new about the target."
        advice.append(Advice("features", text))
    elif verdict == "inconclusive" and evidence.doubts:
        advice.append(Advice("settle", evidence.doubts[0].rpartition(". ")[2]))
    elif verdict == "inconclusive" and all(each.kind != "more_rows" for each in advice):
        advice.append(Advice("settle", "Hold out or collect more rows, to narrow the intervals."))
    if verdict == "val_overfit":
        # Gains are measured on the validation rows, which have just been shown to flatter.
        return tuple(sorted(advice, key=lambda each: each.kind != "larger_validation"))
    return tuple(sorted(advice, key=lambda each: -(each.gain or 0)))


def _classic(evidence: Evidence, gap: Gap) -> Iterator[Advice]:
    if gap.name == "avoidable_bias":
        yield ADD_FEATURES
    elif gap.name == "variance":
        if evidence.columns != 1:
            yield FEWER_FEATURES
    elif gap.name == "mismatch":
        yield _matching_rows(evidence, (gap.value or 0) / evidence.rungs["val"].value)
    elif evidence.by_time:
        yield Advice("retrain", "Retrain on the latest rows, and again as new ones arrive.")
    else:
        yield Advice(
            "larger_validation",
            "Trust the test error, and tune on a larger validation set or with K-fold. Judge the "
            "next model on fresh test rows.",
        )


def _matching_rows(evidence: Evidence, gain: float) -> Advice:
    action = "Collect training rows like the deployment data"
    if evidence.drifting:
        action = "Retrain on recent rows as they arrive"
    cause = (
        "No column moved clearly, so the target's relation to them, or its noise, may have changed."
    )
    if evidence.moved:
        cause = f"What moved: {listed(evidence.moved)}."
    elif evidence.tamed is None:
        cause = "Compare the two sets' columns to see how they differ."
    return Advice("matching_rows", f"{action}: up to −{percent(gain)}. {cause}", gain)
