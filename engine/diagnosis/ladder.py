"""The ladder: five errors, the four gaps between them, and which gaps are findings."""

from dataclasses import replace

from engine.analyses.intervals import FOLD_WIDENING, Estimate, ResampledError
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import RUNG_LABELS, Gap, GapName, Ladder, Rung
from engine.runtime.formatting import number, percent

TENTH = 0.1
SHARE_OF_GUESS = 0.005
# Percentiles of a few hundred skewed losses cover less than they claim.
SET_WIDENING = 1.15

NOT_MEASURED: dict[GapName, str] = {
    "avoidable_bias": "Enter the Bayes error, such as the error of an expert, to measure it.",
    "mismatch": "Add deployment data, or choose a time column, to measure it.",
    "val_overfit": "Keep a test set that tuning never sees, to measure it.",
}
MEANINGS: dict[str, str] = {
    "Avoidable bias": "Even on its own training rows the model is {} above the Bayes error",
    "Variance": "The model is {} worse on new rows than on its training rows",
    "Data mismatch": "The model is {} worse on deployment rows than on rows like its training rows",
    "Drift": "The model is {} worse on later rows than on rows from its own period",
    "Over-tuning": "The model is {} worse on the test rows than on the rows it was tuned on",
    "Further drift": "The model is {} worse on the latest rows than on the validation periods",
}
NEGATIVE: dict[str, str] = {
    "Avoidable bias": "The training error is {} below the Bayes error: a model fits some of the "
    "noise in its own rows.",
    "Variance": "New rows score {} better than the training rows: they happen to be easier.",
    "Data mismatch": "Deployment rows score {} better than rows like the training rows: they "
    "are easier, or were lucky.",
    "Drift": "Later rows score {} better than the model's own period: they are easier, or were "
    "lucky.",
    "Over-tuning": "The test rows score {} better than the validation rows: they happen to be "
    "easier, and there is no sign of over-tuning.",
    "Further drift": "The latest rows score {} better than the validation periods: they are "
    "easier, or were lucky.",
}


def climb(evidence: Evidence) -> Ladder:
    rungs, held = evidence.rungs, evidence.like_training
    steps: list[tuple[GapName, str, Rung, Rung]] = [
        ("avoidable_bias", "Avoidable bias", "bayes", "train"),
        ("variance", "Variance", "train", held),
        ("mismatch", "Drift" if evidence.drifting else "Data mismatch", "train_val", "val"),
        ("val_overfit", "Further drift" if evidence.by_time else "Over-tuning", "val", "test"),
    ]
    intervals = {name: drawn.interval() for name, drawn in rungs.items() if drawn.draws is not None}
    reference = evidence.best_reference
    estimated = evidence.bayes is None and reference is not None
    return Ladder(
        errors={name: rungs[name].value if name in rungs else None for name in RUNG_LABELS},
        gaps={step[0]: _gap(evidence, *step) for step in steps},
        intervals={name: (each.least, each.most) for name, each in intervals.items()},
        bayes_estimated=estimated,
        bayes_source="entered" if evidence.bayes is not None else reference[0] if reference else "",
        guess=None if evidence.guessing is None else evidence.guessing.value,
    )


def least_finding(evidence: Evidence) -> float:
    """Smaller gaps are nothing beside the error of guessing."""
    return 0.0 if evidence.guessing is None else SHARE_OF_GUESS * evidence.guessing.value


def variance_is_curable(evidence: Evidence) -> bool:
    """Even the true model scores better on its training rows, and a forest always does."""
    goal = (1 - TENTH) * evidence.held.value
    if evidence.tamed is None:
        return evidence.bayes is None or evidence.bayes <= goal
    if any(error is not None and error <= goal for error in (evidence.tamed, evidence.tenfold)):
        return True
    # The best of several references is lucky too, so its lead must be beyond chance.
    leads = (evidence.held.minus(evidence.drawn(each.score)) for each in evidence.references)
    return any(lead.value >= TENTH * evidence.held.value and lead.least > 0 for lead in leads)


def bias_is_shown(evidence: Evidence) -> bool:
    """Held-out rows that are easy, or were tuned on, lower an estimated Bayes error too. It shows
    bias only if the model falls short of it on those same rows, by half as much at least."""
    if evidence.bayes is not None:
        return True
    bayes = evidence.rungs["bayes"].value
    return evidence.held.value - bayes >= (evidence.rungs["train"].value - bayes) / 2


def can_be_a_finding(evidence: Evidence, name: GapName) -> bool:
    if name == "avoidable_bias":
        return bias_is_shown(evidence)
    return name != "variance" or variance_is_curable(evidence)


def _gap(evidence: Evidence, name: GapName, label: str, start: Rung, end: Rung) -> Gap:
    rungs = evidence.rungs
    if start not in rungs or end not in rungs:
        sentence = f"Not measured. {NOT_MEASURED[name]}"
        if name == "avoidable_bias" and evidence.tamed is not None:
            sentence = "Not measured yet. The reference models will estimate the Bayes error."
        elif name == "val_overfit" and evidence.has_test:
            sentence = "Not measured. Reveal the test error, once you have finished tuning."
        return Gap(name, label, start, end, None, None, None, False, sentence)
    if name == "avoidable_bias":
        size = rungs[end].minus(rungs[start])
    elif name == "variance" and evidence.folded:
        size = _folded_variance(rungs[start], rungs[end])
    else:
        size = rungs[end].reaching().minus(rungs[start].reaching(), SET_WIDENING)
    if name == "variance" and size.high is not None:
        size = replace(size, high=size.high + evidence.unseen)
    large = size.value >= max(TENTH * rungs[end].value, least_finding(evidence))
    found = large and size.least > 0 and can_be_a_finding(evidence, name)
    gap = Gap(name, label, start, end, size.value, size.low, size.high, found, "")
    return replace(gap, sentence=_sentence(evidence, gap, size, large))


def _folded_variance(train: ResampledError, held: ResampledError) -> Estimate:
    """In folds both errors are of the same rows, whose luck cancels. New rows bring their own, so
    the interval takes that in too: always above, and below where the gap is slight."""
    paired = held.minus(train, FOLD_WIDENING)
    afresh = held.minus(ResampledError(train.value), FOLD_WIDENING)
    slight = paired.value < TENTH * held.value
    low = min(paired.least, afresh.least) if slight else paired.least
    return Estimate(paired.value, low, max(paired.most, afresh.most))


def _sentence(evidence: Evidence, gap: Gap, size: Estimate, large: bool) -> str:
    if size.value < 0:
        return NEGATIVE[gap.label].format(number(-size.value))
    if not size.value:
        return "There is no gap: the two errors are the same."
    estimated = gap.start == "bayes" and evidence.bayes is None
    meaning = MEANINGS[gap.label].format(("at least " if estimated else "") + number(size.value))
    share = percent(size.value / evidence.rungs[gap.end].value)
    if gap.finding:
        return f"{meaning}, {share} of the {RUNG_LABELS[gap.end].lower()} error."
    if not large:
        return f"{meaning}, which is too little to matter."
    if size.least <= 0:
        return f"{meaning}, which could be chance."
    if gap.name == "avoidable_bias":
        return f"{meaning}. On the held-out rows it falls far less short, so those are easier."
    return f"{meaning}. That alone is no fault: nothing tried clearly takes a tenth off the error."
