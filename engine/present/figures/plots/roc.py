"""The rows caught against the false alarms, over every threshold."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import contests, diagonal, unit_scale
from engine.present.figures.figure import Figure
from engine.present.figures.plot import Plot, is_classification
from engine.present.figures.rows import over_shuffles
from engine.runtime.formatting import number
from engine.splits.plan import Plan


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    found, note = contests(evaluation, data, plan)
    lines = []
    for contest in found:
        right, wrong = (np.append(0, each / each[-1]) for each in contest.counts())
        lines.append(contest.line(wrong, right))
    averaged = over_shuffles(plan) + ", averaged over the classes" * (len(data.classes) > 2)
    return Figure(
        "roc",
        "ROC curve",
        f"Validation AUC is {number(evaluation.scores['val']['AUC'])}{averaged}. Guessing gives "
        "0.5, and a perfect ranking 1.",
        unit_scale("False positive rate"),
        unit_scale("True positive rate"),
        (*lines, diagonal("Guessing")),
        sampled=note,
    )


PLOTS = (Plot("roc", "ROC curve", "fit", (1, 0), _figure, is_classification),)
