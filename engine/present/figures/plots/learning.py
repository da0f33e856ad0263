"""Error against training rows, with the forecast for more."""

from dataclasses import replace

import numpy as np

from engine.analyses.learning import Learning
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.diagnosis.result import Diagnosis
from engine.present.figures.error_curves import error_label, error_scale, set_lines
from engine.present.figures.figure import Figure, Line, Scale, Span
from engine.present.figures.plot import Plot, trained_here
from engine.present.figures.story import fault_name
from engine.present.sentences.curves import learning_note, learning_sentence
from engine.splits.plan import Plan


def _as_diagnosed(learning: Learning, diagnosis: Diagnosis | None) -> Learning:
    if diagnosis is None or diagnosis.learning is None:
        return learning
    # A mild fault of variance can lie within what counts as level, yet rows would remove it.
    if diagnosis.verdict in ("high_variance", "short_of_rows"):
        return replace(diagnosis.learning, level_from=None)
    return diagnosis.learning


def _figure(
    learning: Learning,
    metric: Metric,
    data: Dataset,
    plan: Plan | None = None,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    learning = _as_diagnosed(learning, diagnosis)
    sizes = learning.sizes.astype(float)
    lines = set_lines(sizes, learning.errors)
    if learning.forecasts:
        now = learning.errors[learning.scored].mean[-1]
        ahead = [(each.rows, each.error, each.low, each.high) for each in learning.forecasts]
        x, y, low, high = np.array([(sizes[-1], now, now, now), *ahead]).T
        label = "Forecast, 80% range"
        lines.append(Line(label, learning.scored, x, y, low, high, dots=True, style="dotted"))
    spans = []
    if learning.erratic_until is not None:
        spans.append(Span("Erratic", "variance", None, learning.erratic_until))
    if learning.level_from is not None:
        start = max(learning.level_from, learning.erratic_until or 0)
        spans.append(Span("Levels off", "good", start, None))
    sentences = [learning_sentence(learning)]
    fault = diagnosis.fault if diagnosis else None
    if fault and fault.name in ("avoidable_bias", "mismatch") and learning.level_from is None:
        sentences.append(f"More rows like these would not cure the {fault_name(fault)}.")
    if plan and learning.finished:
        sentences.append(learning_note(plan))
    return Figure(
        "learning",
        "Error against training rows",
        " ".join(filter(None, sentences)),
        Scale("Training rows", "log", whole=True),
        error_scale(error_label(metric, data), lines),
        (*spans, *lines),
        band=learning.band,
    )


PLOTS = (Plot("learning", "Error against training rows", "curves", (1, 0), _figure, trained_here),)
