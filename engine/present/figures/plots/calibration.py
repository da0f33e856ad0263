"""The calibration curve: observed class frequency against predicted probability."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import class_label, diagonal, one_vs_rest, unit_scale
from engine.present.figures.figure import Figure, Line
from engine.present.figures.plot import Plot, is_classification
from engine.splits.plan import Plan

ROWS_IN_BIN = 40
Z = 1.96


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = one_vs_rest(evaluation, data, plan)
    # Many classes are pooled: a curve for each would rest on too few rows.
    score = np.concatenate([problem.score for problem in problems])
    positive = np.concatenate([problem.positive for problem in problems])
    count = int(np.clip(len(problems[0].score) // ROWS_IN_BIN, 4, 10))
    bins = np.unique(np.minimum(score * count, count - 1).astype(np.intp), return_inverse=True)[1]
    rows = np.bincount(bins)
    predicted, observed = np.bincount(bins, score) / rows, np.bincount(bins, positive) / rows
    # Wilson's interval keeps its coverage even in a bin of few rows.
    centre = (observed * rows + Z**2 / 2) / (rows + Z**2)
    half = Z * np.sqrt(observed * (1 - observed) * rows + Z**2 / 4) / (rows + Z**2)
    excess = np.abs(predicted - centre) - half
    worst = int(excess.argmax())
    sentence = "The probabilities match how often the classes turn up, to within chance."
    if excess[worst] > 0.01:
        subject = f"“{problems[0].name}”" if len(problems) == 1 else "a class"
        sentence = (
            f"Where the model gives {subject} {predicted[worst]:.0%}, it turns up "
            f"{observed[worst]:.0%} of the time."
        )
    label, colour = "Classes pooled", 1
    if len(problems) == 1:
        label, colour = class_label(problems[0].name), problems[0].index
    line = Line(
        label, colour, predicted, observed, centre - half, centre + half, dots=True, style="solid"
    )
    return Figure(
        "calibration",
        "Calibration",
        sentence,
        unit_scale("Predicted probability"),
        unit_scale("Observed share"),
        (line, diagonal("Perfect")),
        band="95% interval",
        sampled=note,
    )


PLOTS = (Plot("calibration", "Calibration", "fit", (1, 2), _figure, is_classification),)
