"""The refitted models along one column."""

import numpy as np

from engine.analyses.decomposition import Decomposition
from engine.analyses.profiles import Sweep, plotted_rows
from engine.data.dataset import Dataset
from engine.present.figures.figure import Dots, Fan, Figure, Layer, Line, Scale, format_value
from engine.present.figures.plot import Plot
from engine.present.figures.rows import column_scale, drawn_rows_note, padded_limits, unit_scale
from engine.present.sentences import say
from engine.runtime.errors import InputError
from engine.runtime.formatting import number
from engine.splits.plan import Plan

TITLE = "The refitted curves"


def fan_column(decomposition: Decomposition, shown: tuple[str, ...]) -> str:
    fans = decomposition.fans
    return next((name for name in (*shown, *fans) if name in fans), "")


def _figure(
    decomposition: Decomposition, data: Dataset, plan: Plan, shown: tuple[str, ...]
) -> Figure:
    if not (name := fan_column(decomposition, shown)):
        raise InputError("The refits can be drawn only along a numeric column, and none is in use.")
    fan = decomposition.fans[name]
    curves = fan.curves[np.isfinite(fan.curves).all(axis=1)]
    if len(curves) < 2:
        raise InputError("The refits failed at this setting. Choose a simpler one.")
    column = [feature.name for feature in data.features].index(name)
    x_scale = column_scale(data, Sweep(column, fan.values))
    low, typical, high = np.quantile(curves, [0.1, 0.5, 0.9], axis=0)
    layers: list[Layer] = [Fan(f"{len(curves)} refits", "variance", fan.values, curves)]
    if fan.truth is not None:
        layers.append(Line("True function", "good", fan.values, fan.truth, style="dashed"))
    layers.append(Line("Median", "text", fan.values, typical))
    y_scale, note = unit_scale(f"Probability of “{decomposition.fan_class}”"), ""
    if not data.classes:
        y_scale = Scale(data.target, limits=padded_limits(np.append(low, high), curves))
        training = plotted_rows(plan)[0]
        y = data.y[training.rows]
        if len(data.features) == 1:
            x = data.x[training.rows, column]
            layers.insert(0, Dots("Rows", "noise", x, y))
            note = drawn_rows_note([training], x)
        limits = padded_limits(y, curves, 0.5)
        if len(data.features) == 1 or (y_scale.limits and np.ptp(y_scale.limits) > np.ptp(limits)):
            y_scale = Scale(data.target, limits=limits)
    held = "The other columns are held at typical values. " * (len(data.features) > 1)
    widest = int((high - low).argmax())
    return Figure(
        "fan",
        TITLE,
        f"The refits differ most at {format_value(x_scale, fan.values[widest])}, where their "
        f"middle 80% spans {number((high - low)[widest])}. {held}{say(*decomposition.notes)}",
        x_scale,
        y_scale,
        tuple(layers),
        sampled=note,
    )


PLOTS = (Plot("fan", TITLE, "decomposition", (1, 0), _figure),)
