"""A regression's held-out predictions: against the actual values, and their residuals."""

import numpy as np

from engine.analyses.evaluation import Evaluation, HeldOut
from engine.analyses.profiles import MOST_DRAWN, usual_range
from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.present.figures.figure import Figure, HLine, Line, Scale
from engine.present.figures.plot import Plot, is_regression
from engine.present.figures.rows import (
    diagonal,
    held_out_note,
    over_shuffles,
    padded_limits,
    quantile_bins,
    set_dots,
    subsample,
)
from engine.runtime.formatting import number, percent
from engine.splits.plan import Plan

# The caption reports heteroscedasticity if the median absolute residual differs by this factor
# between the lowest and the highest third of the predictions.
UNEVEN_SPREAD = 2
ROWS_IN_BIN = 25


def _held_out_sample(evaluation: Evaluation, plan: Plan) -> tuple[dict[SetName, HeldOut], str]:
    """A sample of each held-out set, and a note on how it was taken."""
    whole = {name: evaluation.held_out[name] for name in plan.sets[1:]}
    some = {name: subsample(held, MOST_DRAWN // len(whole)) for name, held in whole.items()}
    return some, held_out_note(plan, some.values(), whole.values())


def _predicted(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    sets, note = _held_out_sample(evaluation, plan)
    scatters = [set_dots(name, held.actual, held.predicted) for name, held in sets.items()]
    actual, predicted = np.hstack([(each.x, each.y) for each in scatters])
    limits = padded_limits(actual, np.array(usual_range(predicted)))
    share = evaluation.scores["val"]["R²"]
    sentence = f"Validation R² is {number(share)}{over_shuffles(plan)}"
    if share > 0:
        sentence += f": the model explains {percent(share)} of the variation in “{data.target}”"
    elif share <= 0:
        sentence += ": the model does no better than the validation rows' own mean"
    return Figure(
        "predicted",
        "Predicted against actual",
        f"{sentence}.",
        Scale(f"Actual {data.target}", limits=limits),
        Scale("Predicted", limits=limits),
        (*scatters, diagonal("Perfect", limits)),
        sampled=note,
    )


def _residuals(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    sets, note = _held_out_sample(evaluation, plan)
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
        _residuals_sentence(evaluation.held_out["val"], sets["val"]),
        Scale(f"Predicted {data.target}", limits=usual_range(predicted)),
        Scale("Actual − predicted", limits=padded_limits(residuals, np.zeros(1), np.inf)),
        (*scatters, HLine("", "muted", 0), *trend),
        sampled=note,
    )


def _residuals_sentence(whole: HeldOut, drawn: HeldOut) -> str:
    half, most = np.quantile(np.abs(whole.actual - whole.predicted), [0.5, 0.95])
    sentence = (
        f"Half of the validation rows are missed by {number(half)} or less, and 95% by "
        f"{number(most)} or less."
    )
    residuals = np.abs(drawn.actual - drawn.predicted)
    thirds = quantile_bins(drawn.predicted, 3, 40)
    low, high = (np.median(residuals[thirds[end]]) for end in (0, -1))
    if len(thirds) == 3 and max(low, high) > UNEVEN_SPREAD * min(low, high):
        where = "high" if high > low else "low"
        sentence += f" The misses are larger where the prediction is {where}."
    return sentence


PLOTS = (
    Plot("predicted", "Predicted against actual", "fit", (1, 0), _predicted, is_regression),
    Plot("residuals", "Residuals", "fit", (1, 1), _residuals, is_regression),
)
