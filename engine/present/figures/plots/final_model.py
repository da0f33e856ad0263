"""The final model drawn over the rows: a regression's curve, or a classifier's regions."""

import numpy as np

from engine.analyses.profiles import ModelProfile, Sweep
from engine.data.dataset import Dataset
from engine.data.examples.generator import Truth
from engine.present.figures.figure import (
    ClassRegions,
    Dots,
    Figure,
    Layer,
    Line,
    Scale,
    Symbol,
    format_value,
)
from engine.present.figures.plot import Plot, is_classification, is_regression
from engine.present.figures.rows import (
    class_label,
    column_scale,
    drawn_rows_note,
    padded_limits,
    quantile_bins,
    set_dots,
    unit_scale,
)
from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import listed, number

CLASS_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "diamond", "plus", "star")
JITTER = 0.3


def _sweep_positions(scale: Scale, sweep: Sweep) -> Floats:
    """Where the swept values lie on the column's scale."""
    return np.arange(len(scale.names), dtype=float) if scale.names else sweep.values


def _row_positions(data: Dataset, sweep: Sweep, rows: Index) -> Floats:
    """Where the rows lie on the column's scale. Categories are jittered; rare ones give NaN."""
    values: Floats = data.x[rows, sweep.column]
    if not data.features[sweep.column].is_category:
        return values
    spread = np.random.default_rng(sweep.column).uniform(-JITTER, JITTER, len(rows))
    known = np.isin(values, sweep.values)
    return np.where(known, np.searchsorted(sweep.values, values) + spread, np.nan)


def _others_note(data: Dataset, followed: int) -> str:
    others = len(data.features) - followed
    if others < 1:
        return ""
    held = "the other column at its" if others == 1 else "the other columns at their"
    return f", with {held} typical value{'s' * (others > 1)}"


def _fitted_curve(profile: ModelProfile, data: Dataset, truth: Truth | None = None) -> Figure:
    sweep, predicted = profile.sweeps[0], profile.predicted
    scale, alone = column_scale(data, sweep), len(data.features) == 1
    scatters = [
        set_dots(each.name, _row_positions(data, sweep, each.rows), data.y[each.rows], each.label)
        for each in profile.clouds
    ]
    x, y = np.hstack([(each.x, each.y) for each in scatters])
    layers: list[Layer] = [*scatters]
    label = "Model" if alone else "Model, other columns typical"
    along = _sweep_positions(scale, sweep)
    if scale.kind == "names":
        layers.append(Dots(label, "text", along, predicted, "diamond", 11))
    else:
        if truth is not None:
            true = truth.at(profile.probes)
            layers.append(Line("True function", "good", along, true, style="dashed"))
        if not alone:
            layers.append(_mean_prediction(x, profile.at_rows))
        layers.append(Line(label, "text", along, predicted))
    return Figure(
        "fitted_curve",
        f"{data.target} against {scale.label}",
        _curve_sentence(data, scale, along, predicted),
        scale,
        Scale(data.target, limits=padded_limits(y, predicted)),
        tuple(layers),
        sampled=drawn_rows_note(profile.clouds, x),
    )


def _mean_prediction(x: Floats, predicted: Floats) -> Line:
    """The mean prediction in bins of x. With correlated columns, the curve that holds the others
    at typical values can miss rows that the model fits well."""
    bins = quantile_bins(x, 14, 15)
    middles, means = (np.array([each[at].mean() for at in bins]) for each in (x, predicted))
    return Line("Mean prediction", "variance", middles, means, style="dashed")


def _curve_sentence(data: Dataset, scale: Scale, x: Floats, predicted: Floats) -> str:
    if not np.isfinite(predicted).all():
        return f"The final model's predictions overflow along “{scale.label}”."
    others = _others_note(data, 1)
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


def _symbol(class_index: int) -> Symbol:
    return CLASS_SYMBOLS[class_index % len(CLASS_SYMBOLS)]


def _regions(profile: ModelProfile, data: Dataset) -> Figure:
    rows = np.concatenate([drawn.rows for drawn in profile.clouds])
    if profile.chosen is None:
        return _probability_curves(profile, data, rows)
    x, y = (_row_positions(data, sweep, rows) for sweep in profile.sweeps)
    x_scale, y_scale = (column_scale(data, sweep) for sweep in profile.sweeps)
    xs, ys = map(_sweep_positions, (x_scale, y_scale), profile.sweeps, strict=False)
    classes = data.y[rows].astype(np.intp)
    # The rarest classes lie on top.
    scatters = [
        Dots(class_label(data.classes[at]), at, x[own], y[own], _symbol(at))
        for at in np.argsort(-np.bincount(classes), kind="stable").tolist()
        if (own := classes == at).any()
    ]
    sentence = f"The shading is the class that the final model chooses{_others_note(data, 2)}."
    chosen = set(profile.chosen.ravel().tolist())
    if never := [name for at, name in enumerate(data.classes) if at not in chosen]:
        # This comes first, since a small plot has room for one sentence only.
        absent = f"Nowhere here does the model choose {listed(never, 3)}{_others_note(data, 2)}."
        sentence = f"{absent} The shading is the class that it chooses."
    return Figure(
        "regions",
        "Decision regions",
        sentence,
        x_scale,
        y_scale,
        (ClassRegions(xs, ys, profile.chosen, data.classes), *scatters),
        sampled=drawn_rows_note(profile.clouds, x, y),
    )


def _probability_curves(profile: ModelProfile, data: Dataset, rows: Index) -> Figure:
    sweep, scale = profile.sweeps[0], column_scale(data, profile.sweeps[0])
    along, x = _sweep_positions(scale, sweep), _row_positions(data, sweep, rows)
    layers: list[Layer] = []
    for at, name in enumerate(map(class_label, data.classes)):
        own, curve = x[data.y[rows] == at], profile.predicted[:, at]
        if scale.names:
            layers.append(Dots(name, at, along, curve, _symbol(at), 10))
        else:
            on_curve = np.interp(own, along, curve)
            layers += [Line(name, at, along, curve), Dots(name, at, own, on_curve, _symbol(at))]
    likeliest = dict.fromkeys(data.classes[at] for at in profile.predicted.argmax(axis=1))
    return Figure(
        "regions",
        f"Probability of each class against {scale.label}",
        f"Along “{scale.label}”, the final model finds {listed(likeliest)} the most likely."
        + ("" if scale.names else " Each row sits on the curve of its own class."),
        scale,
        unit_scale("Probability"),
        tuple(layers),
        sampled="" if scale.names else drawn_rows_note(profile.clouds, x),
    )


PLOTS = (
    Plot("fitted_curve", "The fitted curve", "fit", (0, 0), _fitted_curve, is_regression),
    Plot("regions", "Decision regions", "fit", (0, 0), _regions, is_classification),
)
