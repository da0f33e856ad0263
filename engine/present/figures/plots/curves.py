"""Validation curves: error against each of the family's axes, through the selected point."""

from functools import partial

import numpy as np

from engine.analyses.grid import Curve, Grid, line, start_of
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.models.family import Axis, Point
from engine.present.figures.error_curves import (
    axis_scale,
    choices_along,
    error_label,
    error_scale,
    in_sentence,
    point_markers,
    set_lines,
    setting_text,
)
from engine.present.figures.figure import Failures, Figure, Span
from engine.present.figures.plot import Plot, has_axis
from engine.runtime.formatting import counted, number

CLEARLY_WORSE = 1.1  # An error is clearly worse at 10% above the lowest, the margin of a finding.


def _figure(
    key: str,
    along: int,
    curves: Grid,
    metric: Metric,
    data: Dataset,
    point: Point | None = None,
    recommended: Point | None = None,
    bands: Grid | None = None,
) -> Figure:
    axes = curves.axes
    through = point or curves.best() or start_of(axes)
    curve = (bands or curves).curve(along, through)
    x = np.array(curve.axis.values)
    lines = set_lines(x, curve.errors)
    on_curve = recommended is not None and recommended in line(axes, along, through)
    favoured = recommended[along] if recommended and on_curve else None
    under, over = _regions(curve, favoured)
    spans = [
        _span("Underfitting", "bias", curve.axis, under, x[0] < x[-1]),
        _span("Overfitting", "variance", curve.axis, over, x[0] > x[-1]),
    ]
    others = (setting_text(axis, through[at]) for at, axis in enumerate(axes) if at != along)
    return Figure(
        key,
        ", at ".join([f"Error against {in_sentence(curve.axis.label)}", *others]),
        _sentence(curve, under, over, favoured if along else None),
        axis_scale(curve.axis),
        error_scale(error_label(metric, data), lines),
        (
            *filter(None, spans),
            *lines,
            Failures(tuple(curve.failures.items())),
            *point_markers(axes, along, point, recommended),
        ),
        band=curve.band,
        choices=choices_along(axes, along, curve.axis.values, through),
    )


# The border of a region is given by the last value inside it and the first value outside it.
Border = tuple[float, float] | None


def _regions(curve: Curve, recommended: float | None) -> tuple[Border, Border]:
    """The borders of the underfitting and the overfitting region, or None where there is none.
    The recommended setting lies in neither."""
    val, train = curve.errors["val"].mean, curve.errors["train"].mean
    known = np.isfinite(val)
    if not known.any():
        return None, None
    x, val, train = np.array(curve.axis.values)[known], val[known], train[known]
    best = int(val.argmin())
    # The 1e-14 term keeps rounding error on a noiseless target from counting as a difference.
    good = np.flatnonzero(
        (val <= CLEARLY_WORSE * val[best] + 1e-14 * train[0]) | (x == recommended)
    )
    first, last = good[0], good[-1]
    under = (x[first - 1], x[first]) if first > 0 and train[0] > train[first] else None
    overfits = last < len(x) - 1 and train[last + 1 :].min() <= train[last]
    return under, (x[last + 1], x[last]) if overfits else None


def _span(label: str, colour: str, axis: Axis, border: Border, leftwards: bool) -> Span | None:
    if border is None:
        return None
    low, high = sorted(border)
    middle = (low + high) / 2 if not axis.log else (low * high) ** 0.5 or high / 3
    return Span(label, colour, None, middle) if leftwards else Span(label, colour, middle, None)


def _range_text(axis: Axis, inside: float, outside: float) -> str:
    if inside in (axis.values[0], axis.values[-1]):
        return f"at {number(inside)}"
    return f"from {number(inside)} up" if inside > outside else f"up to {number(inside)}"


def _recommendation_note(curve: Curve, recommended: float | None) -> str:
    """A sentence to explain a recommendation whose validation error is far above the lowest."""
    if recommended is None or "train_val" not in curve.errors:
        return ""
    val = curve.errors["val"].mean
    if not val[curve.axis.values.index(recommended)] > CLEARLY_WORSE * np.nanmin(val):
        return ""
    return f" The training-validation rows chose {number(recommended)}."


def _sentence(curve: Curve, under: Border, over: Border, recommended: float | None) -> str:
    axis, val = curve.axis, curve.errors["val"].mean
    failed = f" {counted(len(curve.failures), 'setting')} failed." if curve.failures else ""
    if not np.isfinite(val).any():
        return "No fit has finished." + failed
    best = int(np.where(np.isfinite(val), val, np.inf).argmin())
    where = setting_text(axis, axis.values[best])
    lowest = f"Validation error is lowest, {number(val[best])}, at {where}."
    lowest += _recommendation_note(curve, recommended)
    found = [
        f"{fault} {_range_text(axis, *border)}"
        for fault, border in (("underfits", under), ("overfits", over))
        if border is not None
    ]
    if found:
        return f"{lowest} The model {' and '.join(found)}.{failed}"
    if len(val) > 1 and np.nanmax(val) <= CLEARLY_WORSE * val[best]:
        return f"{lowest} This control hardly matters here.{failed}"
    return lowest + failed


PLOTS = tuple(
    Plot(
        key,
        f"Error against {key}",
        "curves",
        (0, at),
        partial(_figure, key, at),
        partial(has_axis, at),
    )
    for at, key in enumerate(("complexity", "regularisation"))
)
