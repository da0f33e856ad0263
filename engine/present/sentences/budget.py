"""The error and its parts in plain words."""

import re

from engine.data.metrics import METRICS
from engine.diagnosis.result import BudgetPart, Diagnosis, ErrorValue
from engine.pipeline.improving import Improvement
from engine.present.sentences.ladder import GAP_LABELS
from engine.runtime.formatting import number, percent
from engine.study.schema import MetricName

PART_LABELS: dict[BudgetPart, str] = {
    "noise": "Noise",
    "bias": "Bias",
    "variance": "Variance",
    "mismatch": "Data mismatch",
    "val_overfit": "Over-tuning",
}
PART_MEANINGS: dict[BudgetPart, str] = {
    "noise": "No model removes it with these columns.",
    "bias": "More rows will not remove it; a better model would.",
    "variance": "More rows, or a steadier model, remove it.",
    "mismatch": "It comes from validation rows that differ from the training rows.",
    "val_overfit": "It shows on the test rows alone.",
}
UNSPLIT_LABEL, UNSPLIT_MEANING = "Noise and bias", "A Bayes error would part them."


def part_label(diagnosis: Diagnosis, part: BudgetPart) -> str:
    """Under a split by time, the last two parts are drift."""
    if part == "mismatch" or part == "val_overfit":
        return GAP_LABELS[diagnosis.gaps[part].kind]
    return PART_LABELS[part]


def fine_percent(share: float) -> str:
    return f"{share:.1%}" if 0.01 <= share < 0.995 else percent(share)


def error_words(error: ErrorValue) -> str:
    """Such as "typically off by 20,010" or "wrong on 3.1% of rows"."""
    if error.metric in ("mse", "mae"):
        return f"typically off by {_with_unit(_plain(error.in_units), error.unit)}"
    share = fine_percent(error.value)
    if error.metric == "error":
        return f"wrong on {share} of rows"
    if error.metric == "balanced_error":
        return f"wrong on {share} of the average class"
    name = "error" if error.metric is None else METRICS[error.metric].short
    return f"{name if error.metric == 'brier' else name.lower()} {number(error.value)}"


def before_and_after(before: Diagnosis, after: Diagnosis, metric: MetricName | None) -> str:
    old, new = (each.errors["val"] or 0.0 for each in (before, after))
    was, now = (error_words(ErrorValue(each, metric, after.unit)) for each in (old, new))
    sign = "−" if new <= old else "+"
    change = f" ({measure_of(metric)} {sign}{percent(abs(new / old - 1))})" if old else ""
    if ErrorValue(new, metric, after.unit).in_per_cent:
        change = ""
    return f"Before: {was}. Now: {now}{change}."


def improvement_sentence(improvement: Improvement) -> str:
    if not improvement.steps:
        return "No remedy helps beyond chance, so nothing was changed."
    return before_and_after(improvement.before, improvement.after, improvement.metric)


def measure_of(metric: MetricName | None) -> str:
    """What a gain is a share of. Under MSE that is the square of what `error_words` gives."""
    return "MSE" if metric == "mse" else "error"


def _with_unit(amount: str, unit: str) -> str:
    if re.fullmatch(r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]", unit):
        return unit + amount
    return amount + unit if unit in ("", "%", "％", "‰", "°") else f"{amount} {unit}"


def _plain(value: float) -> str:
    """As `number`, but millions and billions are written out."""
    return f"{float(f'{value:.4g}'):,.0f}" if 1e6 <= value < 1e12 else number(value)
