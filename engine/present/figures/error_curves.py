"""Lines, scales, labels and markers shared by the plots of an error against some quantity."""

from collections.abc import Iterable, Mapping, Sequence
from unicodedata import east_asian_width

import numpy as np

from engine.analyses.grid import named_point
from engine.analyses.series import Series
from engine.data.dataset import Dataset
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SET_LABELS, SetName
from engine.models.family import Axis, Point
from engine.present.figures.figure import Line, Marker, Scale, SelectablePoint
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number
from engine.study.settings import Changes

HEADROOM = 2.5  # An error up to this many times the usual one stays on the scale.
LOG_RATIO = 6  # Above this ratio of errors, a linear scale would flatten the lower ones.
HIGHEST_RATIO = 100  # This caps the scale, in usual errors, even if most of a curve has exploded.
LOWEST_RATIO = 25  # A log scale follows the training error this far below the best held-out error.
WIDEST_LOG_RANGE = 1e18
LONGEST_UNIT = 14  # This counts Latin letters. A Chinese character is as wide as two.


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


def error_scale(label: str, lines: Iterable[Line], log_ratio: float = LOG_RATIO) -> Scale:
    """A y scale on which no exploding point flattens the rest. Each line starts at the simplest
    model or the first step. The first line must be one that never explodes, like training error."""
    drawn = [line for line in lines if len(finite(line.y))]
    if not drawn:
        return Scale(label)
    means = [finite(line.y) for line in drawn]
    best = min(each.min() for each in means[1:] or means)
    usual = max(means[0][0], np.median(means[0]), *(each.min() for each in means))
    typical = max(np.median(each) for each in means)
    ceiling = max(HEADROOM * usual, min(HEADROOM * typical, HIGHEST_RATIO * usual))
    every = np.concatenate(means)
    values = every[every <= max(ceiling, every.min())]
    low, high = values.min(), values.max()
    if best > 0 and high > max(log_ratio, LOWEST_RATIO * (low == 0)) * best:
        high, least = every[every <= 5 * high].max(), values[values > 0].min()
        floor = max(least, best / LOWEST_RATIO, high / WIDEST_LOG_RANGE)
        limits = float(floor), float(high)
        return Scale(label, "log", limits, zero=low == 0 and floor == least, suffix=", log scale")
    bands = [edge for line in drawn for edge in (line.low, line.high) if edge is not None]
    edges = finite(np.concatenate([every, *bands]))
    padding = max(0.35 * (high - low), 0.3 * high * (len(values) < len(every))) or 0.1 * abs(high)
    low, high = max(edges.min(), low - padding), min(edges.max(), high + padding)
    if values.min() >= 0 and low < 0.3 * high:
        low = np.float64(0)
    return Scale(label, limits=(float(low), float(high)))


def axis_scale(axis: Axis) -> Scale:
    return Scale(axis.label, "log" if axis.log else "linear", whole=axis.whole)


def in_sentence(label: str) -> str:
    """The label as written mid-sentence. Acronyms and Brier's name keep their capitals."""
    keeps_capital = label[1:2].isupper() or label == METRICS["brier"].short
    return label if keeps_capital else label[0].lower() + label[1:]


def setting_text(axis: Axis, value: float) -> str:
    """A setting as it is written in a sentence, such as “degree 3” or “λ 0.01”."""
    return f"{in_sentence(axis.label)} {number(value)}"


def point_text(axes: Iterable[Axis], point: Point) -> str:
    return ", ".join(setting_text(axis, value) for axis, value in zip(axes, point, strict=True))


def to_point(axes: Sequence[Axis], point: Point) -> Changes:
    return {"point": named_point(axes, point)}


def choices_along(
    axes: tuple[Axis, ...], along: int, values: Iterable[float], point: Point
) -> tuple[SelectablePoint, ...]:
    return tuple(
        SelectablePoint(to_point(axes, (*point[:along], value, *point[along + 1 :])), value)
        for value in values
    )


def point_markers(
    axes: tuple[Axis, ...], along: int, point: Point | None, recommended: Point | None
) -> list[Marker]:
    """Markers for the selected and the recommended point on one axis. The recommended
    regularisation is marked only at the recommended complexity, since it holds for no other."""
    markers = []
    if recommended is not None and (
        point is None
        or (point[along] != recommended[along] and point[:along] == recommended[:along])
    ):
        # The label names the recommended regularisation if this curve is drawn at another.
        later = slice(along + 1, None)
        apart = point is not None and point[later] != recommended[later]
        needs = f" with {point_text(axes[later], recommended[later])}" * apart
        markers.append(Marker(f"Recommended{needs}", "good", recommended[along]))
    if point is not None:
        also = " (recommended)" if point == recommended else ""
        markers.append(
            Marker(f"Selected: {number(point[along])}{also}", "accent", point[along], strong=True)
        )
    return markers
