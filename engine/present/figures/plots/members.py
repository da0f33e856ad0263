"""The blend's members: the errors and the weight of each, beside the blend's own errors."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SET_LABELS
from engine.models.blend import MEMBER_LABELS, Member
from engine.present.figures.error_curves import error_label
from engine.present.figures.figure import Bars, Dots, Figure, Layer, Marker, Scale
from engine.present.figures.plot import Plot, is_blend
from engine.present.figures.rows import SET_SYMBOLS
from engine.runtime.errors import InputError
from engine.runtime.formatting import number, percent

TITLE = "The blend and its members"
FAR = 4  # An error this many times the median one runs off the scale.


def _sentence(members: tuple[Member, ...], error: float) -> str:
    best = min(members, key=lambda member: member.errors["val"])
    return (
        f"The blend's validation error is {number(error)}, and that of its best member, "
        f"“{MEMBER_LABELS[best.name]}”, is {number(best.errors['val'])}. Each fit chooses its "
        "weights from its own training rows; these are their means."
    )


def _figure(
    members: tuple[Member, ...], evaluation: Evaluation, metric: Metric, data: Dataset
) -> Figure:
    if not members:
        raise InputError("No member of the blend could be fitted.")
    errors = {
        name: np.array([evaluation.error(name), *(each.errors[name] for each in members)])
        for name in members[0].errors
    }
    val, rows = errors.pop("val"), np.arange(1.0 + len(members))
    texts, label = tuple(map(number, val)), SET_LABELS["val"]
    layers: list[Layer] = [
        Bars(label, "val", rows[:1], val[:1], across=True, texts=texts[:1], opacity=0.75),
        Bars(label, "val", rows[1:], val[1:], across=True, texts=texts[1:], opacity=0.35),
        Marker("", "val", val[0]),
    ]
    layers += [
        Dots(SET_LABELS[name], name, each, rows, SET_SYMBOLS[name], 9)
        for name, each in errors.items()
    ]
    names = (f"{MEMBER_LABELS[each.name]}, weight {percent(each.weight)}" for each in members)
    reach = float(np.fmin(np.nanmax([val, *errors.values()]), FAR * np.nanmedian(val)))
    return Figure(
        "members",
        TITLE,
        _sentence(members, val[0]),
        Scale(error_label(metric, data), limits=(0, reach)),
        Scale(kind="names", names=("The blend", *names)),
        tuple(layers),
    )


PLOTS = (Plot("members", TITLE, "curves", (0, 0), _figure, is_blend),)
