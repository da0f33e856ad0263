"""What the held-out predictions miss by, against the predictions."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.analyses.profiles import usual_range
from engine.analyses.scores import HeldOut
from engine.data.dataset import Dataset
from engine.data.sets import SET_LABELS
from engine.present.figures.figure import Dots, Figure, Line, Rule, Scale
from engine.present.figures.plot import Plot, is_regression
from engine.present.figures.rows import SET_SYMBOLS, held_out_rows, sliced, widened
from engine.runtime.formatting import number
from engine.splits.plan import Plan

FANS_OUT = 2  # The typical miss in one third of the predictions against the opposite third.
ROWS_IN_SLICE = 25


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    sets, note = held_out_rows(evaluation, plan)
    clouds = [
        Dots(
            SET_LABELS[name], name, held.predicted, held.actual - held.predicted, SET_SYMBOLS[name]
        )
        for name, held in sets.items()
    ]
    predicted, missed = np.hstack([(cloud.x, cloud.y) for cloud in clouds])
    val, slices = clouds[-1], sliced(clouds[-1].x, 10, ROWS_IN_SLICE)
    middles, medians = (np.array([np.median(each[at]) for at in slices]) for each in (val.x, val.y))
    trend = [Line("Median", "text", middles, medians)] if len(slices) > 2 else []
    return Figure(
        "residuals",
        "Residuals",
        _sentence(evaluation.held_out["val"], sets["val"]),
        Scale(f"Predicted {data.target}", limits=usual_range(predicted)),
        Scale("Actual − predicted", limits=widened(missed, np.zeros(1), np.inf)),
        (*clouds, Rule("", "muted", 0), *trend),
        sampled=note,
    )


def _sentence(whole: HeldOut, drawn: HeldOut) -> str:
    half, most = np.quantile(np.abs(whole.actual - whole.predicted), [0.5, 0.95])
    sentence = (
        f"Half of the validation rows are missed by {number(half)} or less, and 95% by "
        f"{number(most)} or less."
    )
    missed, thirds = np.abs(drawn.actual - drawn.predicted), sliced(drawn.predicted, 3, 40)
    low, high = (np.median(missed[thirds[end]]) for end in (0, -1))
    if len(thirds) == 3 and max(low, high) > FANS_OUT * min(low, high):
        sentence += (
            f" The misses are larger where the prediction is {'high' if high > low else 'low'}."
        )
    return sentence


PLOTS = (Plot("residuals", "Residuals", "fit", (1, 1), _figure, is_regression),)
