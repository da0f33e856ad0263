"""The held-out residuals against the predictions."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.analyses.profiles import usual_range
from engine.analyses.scores import HeldOut
from engine.data.dataset import Dataset
from engine.present.figures.figure import Figure, HorizontalLine, Line, Scale
from engine.present.figures.plot import Plot, is_regression
from engine.present.figures.rows import (
    held_out_rows,
    padded_limits,
    quantile_bins,
    set_dots,
)
from engine.runtime.formatting import number
from engine.splits.plan import Plan

# The caption reports heteroscedasticity if the median absolute residual differs by this factor
# between the lowest and the highest third of the predictions.
UNEVEN_SPREAD = 2
ROWS_IN_BIN = 25


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    sets, note = held_out_rows(evaluation, plan)
    scatters = [
        set_dots(name, held.predicted, held.actual - held.predicted) for name, held in sets.items()
    ]
    predicted, residuals = np.hstack([(each.x, each.y) for each in scatters])
    val, bins = scatters[-1], quantile_bins(scatters[-1].x, 10, ROWS_IN_BIN)
    middles, medians = (np.array([np.median(each[at]) for at in bins]) for each in (val.x, val.y))
    trend = [Line("Median", "text", middles, medians)] if len(bins) > 2 else []
    return Figure(
        "residuals",
        "Residuals",
        _sentence(evaluation.held_out["val"], sets["val"]),
        Scale(f"Predicted {data.target}", limits=usual_range(predicted)),
        Scale("Actual − predicted", limits=padded_limits(residuals, np.zeros(1), np.inf)),
        (*scatters, HorizontalLine("", "muted", 0), *trend),
        sampled=note,
    )


def _sentence(whole: HeldOut, drawn: HeldOut) -> str:
    half, most = np.quantile(np.abs(whole.actual - whole.predicted), [0.5, 0.95])
    sentence = (
        f"Half of the validation rows are missed by {number(half)} or less, and 95% by "
        f"{number(most)} or less."
    )
    residuals, thirds = (
        np.abs(drawn.actual - drawn.predicted),
        quantile_bins(drawn.predicted, 3, 40),
    )
    low, high = (np.median(residuals[thirds[end]]) for end in (0, -1))
    if len(thirds) == 3 and max(low, high) > UNEVEN_SPREAD * min(low, high):
        sentence += (
            f" The misses are larger where the prediction is {'high' if high > low else 'low'}."
        )
    return sentence


PLOTS = (Plot("residuals", "Residuals", "fit", (1, 1), _figure, is_regression),)
