"""The share of alarms that are right against the share of a class that is caught."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import contests, unit_scale
from engine.present.figures.figure import Figure, Layer, Rule
from engine.present.figures.plot import Plot, is_classification
from engine.runtime.formatting import number
from engine.splits.plan import Plan

TITLE = "Precision and recall"


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    found, note = contests(evaluation, data, plan)
    layers: list[Layer] = []
    averages = {}
    for contest in found:
        right, wrong = contest.counts()
        recall, precision = np.append(0, right / right[-1]), right / (right + wrong)
        averages[contest] = float(np.diff(recall) @ precision)
        # As steps: between two thresholds, precision does not move in a straight line.
        layers.append(contest.line(np.repeat(recall, 2)[1:-1], np.repeat(precision, 2)))
    weakest = min(found, key=averages.__getitem__)
    guess = float(weakest.positive.mean())
    if len(found) == 1:
        layers.append(Rule("Guessing", "muted", guess))
    return Figure(
        "precision_recall",
        TITLE,
        f"Average precision is {'lowest, ' * (len(found) > 1)}{number(averages[weakest])}"
        f"{',' * (len(found) > 1)} for “{weakest.name}”. Guessing gives {number(guess)}.",
        unit_scale("Recall"),
        unit_scale("Precision"),
        tuple(layers),
        sampled=note,
    )


PLOTS = (Plot("precision_recall", TITLE, "fit", (1, 1), _figure, is_classification),)
