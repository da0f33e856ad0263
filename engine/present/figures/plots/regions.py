"""Where the final classifier chooses each class: over two columns, or along its only one."""

import numpy as np

from engine.analyses.profiles import ModelProfile
from engine.data.dataset import Dataset
from engine.present.figures.classes import class_label, unit_scale
from engine.present.figures.figure import ClassRegions, Dots, Figure, Layer, Line, Symbol
from engine.present.figures.plot import Plot, is_classification
from engine.present.figures.rows import (
    column_scale,
    drawn_rows_note,
    others_note,
    row_positions,
    sweep_positions,
)
from engine.runtime.arrays import Index
from engine.runtime.formatting import listed

TITLE = "Decision regions"
CLASS_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "diamond", "plus", "star")


def _symbol(class_index: int) -> Symbol:
    return CLASS_SYMBOLS[class_index % len(CLASS_SYMBOLS)]


def _figure(profile: ModelProfile, data: Dataset) -> Figure:
    rows = np.concatenate([drawn.rows for drawn in profile.clouds])
    if profile.chosen is None:
        return _along_one(profile, data, rows)
    x, y = (row_positions(data, sweep, rows) for sweep in profile.sweeps)
    x_scale, y_scale = (column_scale(data, sweep) for sweep in profile.sweeps)
    xs, ys = map(sweep_positions, (x_scale, y_scale), profile.sweeps)
    classes = data.y[rows].astype(np.intp)
    # The rarest classes lie on top.
    scatters = [
        Dots(class_label(data.classes[at]), at, x[own], y[own], _symbol(at))
        for at in np.argsort(-np.bincount(classes), kind="stable").tolist()
        if (own := classes == at).any()
    ]
    sentence = f"The shading is the class that the final model chooses{others_note(data, 2)}."
    chosen = set(profile.chosen.ravel().tolist())
    if never := [name for at, name in enumerate(data.classes) if at not in chosen]:
        # This comes first, since a small plot has room for one sentence only.
        absent = f"Nowhere here does the model choose {listed(never, 3)}{others_note(data, 2)}."
        sentence = f"{absent} The shading is the class that it chooses."
    return Figure(
        "regions",
        TITLE,
        sentence,
        x_scale,
        y_scale,
        (ClassRegions(xs, ys, profile.chosen, data.classes), *scatters),
        sampled=drawn_rows_note(profile.clouds, x, y),
    )


def _along_one(profile: ModelProfile, data: Dataset, rows: Index) -> Figure:
    sweep, scale = profile.sweeps[0], column_scale(data, profile.sweeps[0])
    along = sweep_positions(scale, sweep)
    x = row_positions(data, sweep, rows)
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


PLOTS = (Plot("regions", TITLE, "fit", (0, 0), _figure, is_classification),)
