"""The refitted models along one column."""

import numpy as np

from engine.analyses.decomposition import Decomposition
from engine.analyses.profiles import Sweep, plotted_rows
from engine.data.dataset import Dataset
from engine.present.figures.classes import unit_scale
from engine.present.figures.figure import Dots, Fan, Figure, Layer, Line, Scale, spell
from engine.present.figures.plot import Plot
from engine.present.figures.rows import clouds_note, column_scale, widened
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
    across = column_scale(data, Sweep(column, fan.values))
    low, typical, high = np.quantile(curves, [0.1, 0.5, 0.9], axis=0)
    layers: list[Layer] = [Fan(f"{len(curves)} refits", "variance", fan.values, curves)]
    if fan.truth is not None:
        layers.append(Line("True function", "good", fan.values, fan.truth, style="dashed"))
    layers.append(Line("Median", "text", fan.values, typical))
    up, note = unit_scale(f"Probability of “{decomposition.fan_class}”"), ""
    if not data.classes:
        up = Scale(data.target, limits=widened(np.append(low, high), curves))
        cloud = plotted_rows(plan)[0]
        y = data.y[cloud.rows]
        if len(data.features) == 1:
            x = data.x[cloud.rows, column]
            layers.insert(0, Dots("Rows", "noise", x, y))
            note = clouds_note([cloud], x)
        limits = widened(y, curves, 0.5)
        if len(data.features) == 1 or (up.limits and np.ptp(up.limits) > np.ptp(limits)):
            up = Scale(data.target, limits=limits)
    held = "The other columns are held at typical values. " * (len(data.features) > 1)
    widest = int((high - low).argmax())
    return Figure(
        "fan",
        TITLE,
        f"The refits differ most at {spell(across, fan.values[widest])}, where their middle 80% "
        f"spans {number((high - low)[widest])}. {held}{say(*decomposition.notes)}",
        across,
        up,
        tuple(layers),
        sampled=note,
    )


PLOTS = (Plot("fan", TITLE, "decomposition", (1, 0), _figure),)
