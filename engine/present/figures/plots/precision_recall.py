"""The precision-recall curve of the validation rows."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import one_vs_rest, unit_scale
from engine.present.figures.figure import Figure, HorizontalLine, Layer
from engine.present.figures.plot import Plot, is_classification
from engine.runtime.formatting import number
from engine.splits.plan import Plan

TITLE = "Precision and recall"


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = one_vs_rest(evaluation, data, plan)
    layers: list[Layer] = []
    averages = {}
    for problem in problems:
        true, false = problem.counts()
        recall, precision = np.append(0, true / true[-1]), true / (true + false)
        averages[problem] = float(np.diff(recall) @ precision)
        # The curve is drawn as steps, since precision is not linear between two thresholds.
        layers.append(problem.line(np.repeat(recall, 2)[1:-1], np.repeat(precision, 2)))
    weakest = min(problems, key=averages.__getitem__)
    guess = float(weakest.positive.mean())
    if len(problems) == 1:
        layers.append(HorizontalLine("Guessing", "muted", guess))
    return Figure(
        "precision_recall",
        TITLE,
        f"Average precision is {'lowest, ' * (len(problems) > 1)}{number(averages[weakest])}"
        f"{',' * (len(problems) > 1)} for “{weakest.name}”. Guessing gives {number(guess)}.",
        unit_scale("Recall"),
        unit_scale("Precision"),
        tuple(layers),
        sampled=note,
    )


PLOTS = (Plot("precision_recall", TITLE, "fit", (1, 1), _figure, is_classification),)
