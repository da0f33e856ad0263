"""Models and their settings in words, and what a comparison of them shows."""

from engine.analyses.comparison import ComparedModel, Comparison
from engine.models import FAMILY_NAMES, family_named
from engine.models.family import Axis, Point
from engine.runtime.formatting import counted, number, percent
from engine.study.schema import Fitting, Pin
from engine.study.settings import SETTINGS

GUESSES = {"mse": "the mean", "mae": "the median", "error": "the commonest class"}
GUESSES["balanced_error"] = "one class"
STANDINGS = {"better": "Clearly better", "level": "About the same", "worse": "Clearly worse"}


def label_of(entry: ComparedModel) -> str:
    if not isinstance(entry.pin, Pin):
        return f"Guessing {GUESSES.get(entry.pin, 'the class shares')}"
    return family_named(entry.model).label if entry.model in FAMILY_NAMES else entry.model


def settings_of(entry: ComparedModel) -> str:
    if not isinstance(pin := entry.pin, Pin):
        return ""
    if not entry.axes:
        return ", ".join(f"{name} {value:g}" for name, value in pin.point)
    return describe(entry.axes, tuple(dict(pin.point).values()), pin.fitting)


def name_of(entry: ComparedModel) -> str:
    return label_of(entry) + (f" ({settings})" if (settings := settings_of(entry)) else "")


def standing_of(entry: ComparedModel, with_cause: bool = True) -> str:
    if entry.status == "failed":
        return f"Failed: {entry.problem}" if with_cause else "Failed"
    if entry.status == "pending":
        return "Still being fitted"
    return "Selected" if entry.selected else STANDINGS.get(entry.standing, "")


def describe(axes: tuple[Axis, ...], point: Point, fitting: Fitting) -> str:
    """A model's settings in words, with those that are not at their defaults."""
    words = [f"{axis.label.lower()} {number(at)}" for axis, at in zip(axes, point, strict=True)]
    if not fitting.interactions:
        words.append("no interactions")
    for name in ("learning_rate", "epochs", "batch_size", "stop_at"):
        if value := getattr(fitting, name):
            words.append(f"{SETTINGS[name].title.lower()} {number(value)}")
    return ", ".join(words)


def comparison_sentence(comparison: Comparison) -> str:
    entries, baseline = comparison.entries, comparison.baseline
    selected = next(entry for entry in entries if entry.selected)
    others = [entry for entry in entries if entry.status == "done" and not entry.selected]
    better = next((entry for entry in others if entry.standing == "better"), None)
    level = sum(entry.standing == "level" for entry in others)
    sentences = []
    if better and better.error is not None and selected.error:
        sentences.append(
            f"{label_of(better)} does clearly better than the selected model: its validation "
            f"error is {percent(1 - better.error / selected.error)} lower, {number(better.error)} "
            f"against {number(selected.error)}."
        )
    elif level:
        sentences.append(
            f"No other model here does clearly better than the selected one, and {level} of "
            f"{len(others)} cannot be told from it."
        )
    elif others:
        sentences.append("The selected model does clearly better than every other here.")
    if baseline.standing != "worse":
        verb = "does worse than" if baseline.standing == "better" else "does not clearly beat"
        sentences.append(f"The selected model {verb} {label_of(baseline).lower()}.")
    elif not others:
        sentences.append(f"The selected model clearly beats {label_of(baseline).lower()}.")
    for status, state in (("pending", "still to be fitted"), ("failed", "could not be fitted")):
        if count := sum(entry.status == status for entry in entries):
            sentences.append(f"{counted(count, 'model')} {state}.")
    if len(entries) == 1:
        sentences.append("Pin it and choose another, or try all families.")
    return " ".join(sentences)
