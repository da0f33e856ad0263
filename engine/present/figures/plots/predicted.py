"""Held-out predictions against the actual values."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.analyses.profiles import usual_range
from engine.data.dataset import Dataset
from engine.present.figures.classes import diagonal
from engine.present.figures.figure import Figure, Scale
from engine.present.figures.plot import Plot, is_regression
from engine.present.figures.rows import (
    held_out_rows,
    over_shuffles,
    padded_limits,
    set_dots,
)
from engine.runtime.formatting import number, percent
from engine.splits.plan import Plan

TITLE = "Predicted against actual"


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    sets, note = held_out_rows(evaluation, plan)
    scatters = [set_dots(name, held.actual, held.predicted) for name, held in sets.items()]
    actual, predicted = np.hstack([(each.x, each.y) for each in scatters])
    limits = padded_limits(actual, np.array(usual_range(predicted)))
    share = evaluation.scores["val"]["R²"]
    sentence = f"Validation R² is {number(share)}{over_shuffles(plan)}"
    if share > 0:
        sentence += f": the model explains {percent(share)} of the variance in “{data.target}”"
    elif share <= 0:
        sentence += ": the model does no better than the validation rows' own mean"
    return Figure(
        "predicted",
        TITLE,
        f"{sentence}.",
        Scale(f"Actual {data.target}", limits=limits),
        Scale("Predicted", limits=limits),
        (*scatters, diagonal("Perfect", limits)),
        sampled=note,
    )


PLOTS = (Plot("predicted", TITLE, "fit", (1, 0), _figure, is_regression),)
