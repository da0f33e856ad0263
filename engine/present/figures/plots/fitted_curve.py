"""The final model's predictions along one column, drawn over a scatter of the rows."""

import numpy as np

from engine.analyses.profiles import ModelProfile
from engine.data.dataset import Dataset
from engine.data.examples.generator import Truth
from engine.present.figures.figure import Dots, Figure, Layer, Line, Scale, format_value
from engine.present.figures.plot import Plot, is_regression
from engine.present.figures.rows import (
    column_scale,
    drawn_rows_note,
    others_note,
    padded_limits,
    quantile_bins,
    row_positions,
    set_dots,
    sweep_positions,
)
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number


def _figure(profile: ModelProfile, data: Dataset, truth: Truth | None = None) -> Figure:
    sweep, predicted = profile.sweeps[0], profile.predicted
    scale, alone = column_scale(data, sweep), len(data.features) == 1
    scatters = [
        set_dots(each.name, row_positions(data, sweep, each.rows), data.y[each.rows], each.label)
        for each in profile.clouds
    ]
    x, y = np.hstack([(each.x, each.y) for each in scatters])
    layers: list[Layer] = [*scatters]
    label = "Model" if alone else "Model, other columns typical"
    along = sweep_positions(scale, sweep)
    if scale.kind == "names":
        layers.append(Dots(label, "text", along, predicted, "diamond", 11))
    else:
        if truth is not None:
            true = truth.at(profile.probes)
            layers.append(Line("True function", "good", along, true, style="dashed"))
        if not alone:
            layers.append(_average(x, profile.at_rows))
        layers.append(Line(label, "text", along, predicted))
    return Figure(
        "fitted_curve",
        f"{data.target} against {scale.label}",
        _sentence(data, scale, along, predicted),
        scale,
        Scale(data.target, limits=padded_limits(y, predicted)),
        tuple(layers),
        sampled=drawn_rows_note(profile.clouds, x),
    )


def _average(x: Floats, predicted: Floats) -> Line:
    """The mean prediction in bins of x. With correlated columns, the curve that holds the others
    at typical values can miss rows that the model fits well."""
    bins = quantile_bins(x, 14, 15)
    middles, means = (np.array([each[at].mean() for at in bins]) for each in (x, predicted))
    return Line("Mean prediction", "variance", middles, means, style="dashed")


def _sentence(data: Dataset, scale: Scale, x: Floats, predicted: Floats) -> str:
    if not np.isfinite(predicted).all():
        return f"The final model's predictions overflow along “{scale.label}”."
    others = others_note(data, 1)
    low, high = int(predicted.argmin()), int(predicted.argmax())
    if number(predicted[low]) == number(predicted[high]):
        return f"The final model predicts {number(predicted[0])} for any “{scale.label}”{others}."
    lowest, highest = (
        f"{number(predicted[at])} at {format_value(scale, x[at])}" for at in (low, high)
    )
    steps = np.diff(predicted)
    if scale.names or (steps.min() < 0 < steps.max()):
        course = f"is lowest with {lowest} and highest with {highest}"
    elif low < high:
        course = f"rises from {lowest} to {highest}"
    else:
        course = f"falls from {highest} to {lowest}"
    return f"Along “{scale.label}”, the final model {course}{others}."


PLOTS = (Plot("fitted_curve", "The fitted curve", "fit", (0, 0), _figure, is_regression),)
