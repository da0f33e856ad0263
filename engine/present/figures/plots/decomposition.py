"""Bias², variance and noise against each of the family's axes."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.analyses.decomposition import AxisComponents, Components, Decomposition
from engine.data.dataset import Dataset
from engine.data.metrics import METRICS
from engine.diagnosis.result import Diagnosis
from engine.present.figures.error_curves import (
    axis_scale,
    choices_along,
    error_label,
    error_scale,
    in_sentence,
    point_markers,
)
from engine.present.figures.figure import Figure, Line
from engine.present.figures.plot import Plot, has_axis
from engine.present.figures.story import budget_sentence
from engine.present.sentences.curves import trend_sentence, wild_fits_sentence
from engine.runtime.arrays import Floats

TITLE = "Bias² and variance"
LOG_RATIO = 30  # Parts visibly add up only on a linear scale, so it is kept for longer.


def _lines(x: Floats, parts: Components) -> list[Line]:
    return [
        Line("Bias²", "bias", x, parts.bias2),
        Line("Variance", "variance", x, parts.variance),
        Line("Noise", "noise", x, parts.noise),
        Line("Total", "text", x, parts.total, dots=True),
    ]


def _selected_sentence(along: AxisComponents, diagnosis: Diagnosis) -> str:
    """The budget speaks for the selected model. The refits are another estimator, often of another
    measure, so they can rank bias and variance the other way."""
    budget, parts, at = diagnosis.budget, along.parts, along.selected
    lead = (budget.bias or 0) - budget.variance
    note = " These refits split it another way, so read them for the trend only."
    return budget_sentence(diagnosis) + note * bool(lead * (parts.bias2 - parts.variance)[at] < 0)


def _figure(
    key: str,
    at: int,
    decomposition: Decomposition,
    data: Dataset,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    along = decomposition.along[at]
    x, parts = np.array(along.axis.values), along.parts
    lines = _lines(x, parts)
    label = error_label(METRICS["brier" if data.classes else "mse"], data)
    floor = Line("", "bias", x, parts.bias2 + parts.noise)
    scale = error_scale(label, [floor, lines[-1]], LOG_RATIO)
    if scale.kind == "linear" and scale.limits:
        scale = replace(scale, limits=(0, scale.limits[1]))
    if along.truth is not None:
        thin = partial(replace, style="solid", width=1)
        for line in _lines(x, along.truth)[:-1]:
            lines.append(thin(line, label=f"True {line.label.lower()}", listed=False))
        lines.append(thin(Line("True values (thin lines)", "muted", x[:0], x[:0], guide=True)))
    axes = tuple(each.axis for each in decomposition.along)
    point = tuple(each.axis.values[each.selected] for each in decomposition.along)
    sentences = [trend_sentence(along.axis, parts)]
    if not at:
        selected = _selected_sentence(along, diagnosis) if diagnosis else ""
        sentences = [selected, *sentences, wild_fits_sentence(along)]
    return Figure(
        key,
        f"{TITLE} against {in_sentence(along.axis.label)}",
        " ".join(filter(None, sentences)),
        axis_scale(along.axis),
        scale,
        (*lines, *point_markers(axes, at, point, None)),
        choices=choices_along(axes, at, along.axis.values, point),
    )


PLOTS = tuple(
    Plot(key, TITLE, "decomposition", (0, at), partial(_figure, key, at), partial(has_axis, at))
    for at, key in enumerate(("bias_variance_complexity", "bias_variance_regularisation"))
)
