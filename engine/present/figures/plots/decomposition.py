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

WIDE = 30  # Parts are seen to add up only on a linear scale, so it is kept for longer.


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
    scale = error_scale(label, [Line("", "bias", x, parts.bias2 + parts.noise), lines[-1]], WIDE)
    if scale.kind == "linear" and scale.limits:
        scale = replace(scale, limits=(0, scale.limits[1]))
    if along.truth is not None:
        lines += [
            replace(line, label=f"True {line.label.lower()}", style="solid", width=1, listed=False)
            for line in _lines(x, along.truth)[:-1]
        ]
        lines.append(
            Line(
                "True values (thin lines)",
                "muted",
                x[:0],
                x[:0],
                style="solid",
                width=1,
                guide=True,
            )
        )
    axes = tuple(each.axis for each in decomposition.along)
    point = tuple(each.axis.values[each.selected] for each in decomposition.along)
    trend = trend_sentence(along.axis, parts)
    return Figure(
        key,
        f"Bias² and variance against {in_sentence(along.axis.label)}",
        trend if at else f"{shares_sentence(along)} {trend}",
        axis_scale(along.axis),
        scale,
        (*lines, *point_markers(axes, at, point, None)),
        choices=choices_along(axes, at, along.axis.values, point),
    )


PLOTS = tuple(
    Plot(
        key,
        "Bias² and variance",
        "decomposition",
        (0, at),
        partial(_figure, key, at),
        partial(has_axis, at),
    )
    for at, key in enumerate(("bias_variance_complexity", "bias_variance_regularisation"))
)
