"""Bias², variance and noise against each of the family's axes."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.analyses.decomposition import Components, Decomposition
from engine.data.dataset import Dataset
from engine.data.metrics import METRICS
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
from engine.present.sentences.curves import shares_sentence, trend_sentence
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


def _figure(key: str, at: int, decomposition: Decomposition, data: Dataset) -> Figure:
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
    trend = trend_sentence(along.axis, parts)
    return Figure(
        key,
        f"{TITLE} against {in_sentence(along.axis.label)}",
        trend if at else f"{shares_sentence(along)} {trend}",
        axis_scale(along.axis),
        scale,
        (*lines, *point_markers(axes, at, point, None)),
        choices=choices_along(axes, at, along.axis.values, point),
    )


PLOTS = tuple(
    Plot(key, TITLE, "decomposition", (0, at), partial(_figure, key, at), partial(has_axis, at))
    for at, key in enumerate(("bias_variance_complexity", "bias_variance_regularisation"))
)
