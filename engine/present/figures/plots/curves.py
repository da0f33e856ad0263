"""Validation curves: error against each of the family's axes, through the selected point."""

from functools import partial

import numpy as np

from engine.analyses.grid import Curve, Grid, line, start_of
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.diagnosis.result import Diagnosis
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
from engine.present.figures.story import materially_above, settings_remark
from engine.runtime.formatting import counted, number

ROUNDING = 1e-14  # On a noiseless target, this share of the first training error is no difference.


def _figure(
    key: str,
    along: int,
    curves: Grid,
    metric: Metric,
    data: Dataset,
    point: Point | None = None,
    recommended: Point | None = None,
    bands: Grid | None = None,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    axes = curves.axes
    through = point or curves.best() or start_of(axes)
    curve = (bands or curves).curve(along, through)
    x = np.array(curve.axis.values)
    lines = set_lines(x, curve.errors)
    on_curve = recommended is not None and recommended in line(axes, along, through)
    favoured = recommended[along] if recommended and on_curve else None
    under, over = _regions(curve, favoured, through[along], diagnosis)
    spans = [
        _span("Underfitting", "bias", curve.axis, under, x[0] < x[-1]),
        _span("Overfitting", "variance", curve.axis, over, x[0] > x[-1]),
    ]
    others = (setting_text(axis, through[at]) for at, axis in enumerate(axes) if at != along)
    return Figure(
        key,
        ", at ".join([f"Error against {in_sentence(curve.axis.label)}", *others]),
        _sentence(curve, under, over, diagnosis),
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


def _regions(
    curve: Curve, recommended: float | None, selected: float, diagnosis: Diagnosis | None
) -> tuple[Border, Border]:
    """The borders of the underfitting and the overfitting region, or None where there is none.
    The recommended setting lies in neither, and the selected one only if the verdict says so."""
    known = np.isfinite(curve.errors["val"].mean)
    if not known.any():
        return None, None
    x = np.array(curve.axis.values)[known]
    errors = {name: series.mean[known] for name, series in curve.errors.items()}
    train, good = errors.pop("train"), x == recommended
    # A setting that is worse on the deployment rows alone suffers from the mismatch.
    for held in errors.values():
        good |= ~materially_above(held, held.min() + ROUNDING * train[0])
    first, last = np.flatnonzero(good)[[0, -1]]
    if diagnosis is not None:
        own = np.flatnonzero(x == selected)
        first = first if diagnosis.verdict == "high_bias" else own.min(initial=first)
        last = last if diagnosis.verdict == "high_variance" else own.max(initial=last)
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


def _sentence(curve: Curve, under: Border, over: Border, diagnosis: Diagnosis | None) -> str:
    axis, val = curve.axis, curve.errors["val"].mean
    failed = f" {counted(len(curve.failures), 'setting')} failed." if curve.failures else ""
    if not np.isfinite(val).any():
        return "No fit has finished." + failed
    best = int(np.where(np.isfinite(val), val, np.inf).argmin())
    where = setting_text(axis, axis.values[best])
    # The verdict comes early, since a small plot shows only its first sentences.
    sentences = [
        f"Validation error is lowest, {number(val[best])}, at {where}.",
        settings_remark(diagnosis, float(val[best])),
    ]
    found = [
        f"{fault} {_range_text(axis, *border)}"
        for fault, border in (("underfits", under), ("overfits", over))
        if border is not None
    ]
    if found:
        sentences.append(f"The model {' and '.join(found)}.")
    elif len(val) > 1 and not materially_above(val, val[best]).any():
        sentences.append("This control hardly matters here.")
    return " ".join(filter(None, sentences)) + failed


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
