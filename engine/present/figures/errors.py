"""What the plots of an error along some axis share."""

from collections.abc import Iterable, Mapping
from unicodedata import east_asian_width

import numpy as np

from engine.analyses.series import Series
from engine.data.dataset import Dataset
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SET_LABELS, SetName
from engine.models.family import Axis, Point
from engine.present.figures.figure import Line, Marker, Scale, SettingSpot
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number
from engine.study.settings import Changes

HEADROOM = 2.5  # How far above its natural size an error may go and still be on the scale.
WIDE = 6  # A ratio of errors at which a linear scale would flatten the lower ones.
TALLEST = 100  # Against its natural size, even where most of a curve has exploded.
DEEPEST = 25  # How far below the best held-out error a log scale follows the training error.
WIDEST = 1e18
LONGEST_UNIT = 14  # In Latin letters; a Chinese character is as wide as two.


def finite(values: Floats) -> Floats:
    kept: Floats = values[np.isfinite(values)]
    return kept


def set_lines(x: Floats, errors: Mapping[SetName, Series], dots: bool = True) -> list[Line]:
    return [
        Line(SET_LABELS[name], name, x, series.mean, series.low, series.high, dots)
        for name, series in errors.items()
    ]


def error_label(metric: Metric, data: Dataset) -> str:
    """The metric and its units. A long name would crowd the metric off the axis."""
    width = sum(1 + (east_asian_width(each) in "WF") for each in data.target)
    return metric.axis_label(data.target if width <= LONGEST_UNIT else "target")


def error_scale(label: str, lines: Iterable[Line], wide: float = WIDE) -> Scale:
    """A scale on which no exploding point flattens the rest. The lines run from the simplest
    model or the first step, and the first of them is the one that stays tame: training error."""
    drawn = [line for line in lines if len(finite(line.y))]
    if not drawn:
        return Scale(label)
    means = [finite(line.y) for line in drawn]
    best = min(each.min() for each in means[1:] or means)
    natural = max(means[0][0], np.median(means[0]), *(each.min() for each in means))
    typical = max(np.median(each) for each in means)
    ceiling = max(HEADROOM * natural, min(HEADROOM * typical, TALLEST * natural))
    every = np.concatenate(means)
    values = every[every <= max(ceiling, every.min())]
    low, high = values.min(), values.max()
    if best > 0 and high > max(wide, DEEPEST * (low == 0)) * best:
        high, least = every[every <= 5 * high].max(), values[values > 0].min()
        floor = max(least, best / DEEPEST, high / WIDEST)
        limits = float(floor), float(high)
        return Scale(label, "log", limits, zero=low == 0 and floor == least, suffix=", log scale")
    bands = [edge for line in drawn for edge in (line.low, line.high) if edge is not None]
    edges = finite(np.concatenate([every, *bands]))
    reach = max(0.35 * (high - low), 0.3 * high * (len(values) < len(every))) or 0.1 * abs(high)
    low, high = max(edges.min(), low - reach), min(edges.max(), high + reach)
    if values.min() >= 0 and low < 0.3 * high:
        low = 0
    return Scale(label, limits=(float(low), float(high)))


def axis_scale(axis: Axis) -> Scale:
    return Scale(axis.label, "log" if axis.log else "linear", whole=axis.whole)


def in_sentence(label: str) -> str:
    """The label as written mid-sentence. Acronyms and Brier's name keep their capitals."""
    keeps_capital = label[1:2].isupper() or label == METRICS["brier"].short
    return label if keeps_capital else label[0].lower() + label[1:]


def setting(axis: Axis, value: float) -> str:
    """Such as “degree 3” or “λ 0.01”."""
    return f"{in_sentence(axis.label)} {number(value)}"


def settings(axes: Iterable[Axis], point: Point) -> str:
    return ", ".join(setting(axis, value) for axis, value in zip(axes, point, strict=True))


def to_point(axes: Iterable[Axis], point: Point) -> Changes:
    return {"point": tuple((axis.name, value) for axis, value in zip(axes, point, strict=True))}


def choices_along(
    axes: tuple[Axis, ...], along: int, values: Iterable[float], point: Point
) -> tuple[SettingSpot, ...]:
    return tuple(
        SettingSpot(to_point(axes, (*point[:along], value, *point[along + 1 :])), value)
        for value in values
    )


def point_markers(
    axes: tuple[Axis, ...], along: int, point: Point | None, recommended: Point | None
) -> list[Marker]:
    """The regularisation that is recommended holds only for the recommended complexity."""
    markers = []
    if recommended is not None and (
        point is None
        or (point[along] != recommended[along] and point[:along] == recommended[:along])
    ):
        # This curve does not pass through it, if it needs another regularisation.
        later = slice(along + 1, None)
        apart = point is not None and point[later] != recommended[later]
        needs = f" with {settings(axes[later], recommended[later])}" * apart
        markers.append(Marker(f"Recommended{needs}", "good", recommended[along]))
    if point is not None:
        also = " (recommended)" if point == recommended else ""
        markers.append(
            Marker(f"Selected: {number(point[along])}{also}", "accent", point[along], strong=True)
        )
    return markers
