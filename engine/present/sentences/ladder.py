"""The ladder's errors and gaps in words."""

from engine.data.sets import SET_LABELS
from engine.diagnosis.result import Gap, GapKind, Rung
from engine.runtime.formatting import counted, number, percent
from engine.study.ledger import Reveals
from engine.study.schema import Study

RUNG_LABELS: dict[Rung, str] = {"bayes": "Bayes"}
RUNG_LABELS.update(SET_LABELS.items())
GAP_LABELS: dict[GapKind, str] = {
    "avoidable_bias": "Avoidable bias",
    "variance": "Variance",
    "mismatch": "Data mismatch",
    "drift": "Drift",
    "val_overfit": "Over-tuning",
    "further_drift": "Further drift",
}
HOW_TO_MEASURE = {
    "bayes": "Enter the Bayes error, such as the error of an expert, to measure it.",
    "best_model": "The best model will estimate the Bayes error.",
    "deployment": "Add deployment data, or choose a time column, to measure it.",
    "train_val": "If the validation rows come from deployment, hold out some training rows too, "
    "as training-validation rows.",
    "reveal": "Reveal the test error, once you have finished tuning.",
    "test": "Keep a test set that tuning never sees, to measure it.",
    "test_scores": "Score the model on test rows to measure it.",
}
POSITIVE: dict[GapKind, str] = {
    "avoidable_bias": "Even on its own training rows the model is {} above the Bayes error",
    "variance": "The model is {} worse on new rows than on its training rows",
    "mismatch": "The model is {} worse on deployment rows than on rows like its training rows",
    "drift": "The model is {} worse on later rows than on rows from its own period",
    "val_overfit": "The model is {} worse on the test rows than on the rows it was tuned on",
    "further_drift": "The model is {} worse on the latest rows than on the validation periods",
}
ENDINGS = {
    "finding": ".",
    "small": ", which is too little to matter.",
    "chance": ", which could be chance.",
    "overruled": ".",
}
NEGATIVE: dict[GapKind, str] = {
    "avoidable_bias": "The training error is {} below the Bayes error: a model fits some of the "
    "noise in its own rows.",
    "variance": "New rows score {} better than the training rows: they happen to be easier.",
    "mismatch": "Deployment rows score {} better than rows like the training rows: they "
    "are easier, or were lucky.",
    "drift": "Later rows score {} better than the model's own period: they are easier, or were "
    "lucky.",
    "val_overfit": "The test rows score {} better than the validation rows: they happen to be "
    "easier, and there is no sign of over-tuning.",
    "further_drift": "The latest rows score {} better than the validation periods: they are "
    "easier, or were lucky.",
}


def gap_sentence(gap: Gap) -> str:
    if gap.value is None:
        return f"Not measured{' yet' * (gap.status == 'best_model')}. {HOW_TO_MEASURE[gap.status]}"
    if gap.value < 0:
        return NEGATIVE[gap.kind].format(number(-gap.value))
    if not gap.value:
        return "There is no gap: the two errors are the same."
    ending = ENDINGS[gap.status]
    if gap.fitted_noise:
        share = percent(min(gap.fitted_noise / gap.value, 1))
        ending += f" About {share} of this gap is noise that the model has fitted, and no fault."
    return POSITIVE[gap.kind].format(number(gap.value)) + ending


def gap_reading(gap: Gap, fault: Gap | None) -> str:
    """What a gap shows. The fault's own gap can be slight, and must not be waved away for that."""
    if fault is None or gap.name != fault.name or gap.finding:
        return gap_sentence(gap)
    if gap.name == "avoidable_bias":
        return "This gap understates the bias, since the model fits some noise in its own rows."
    if gap.name == "variance":
        return "The verdict rests on how much of the error could go, which this gap leaves open."
    return "This model has too little detail to show it in this gap, but the blend does."


def reveals_sentence(reveals: Reveals, study: Study) -> str:
    if not reveals.count:
        return "The test set has never been revealed."
    times = "once" if reveals.count == 1 else counted(reveals.count, "time")
    leak = " Settings changed after a reveal, so the test error may flatter the model"
    leak += " (information leak)."
    return f"The test set has been revealed {times}." + leak * reveals.changed_since(study)
