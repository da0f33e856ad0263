"""The ROC curve of the validation rows."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import diagonal, one_vs_rest, unit_scale
from engine.present.figures.figure import Figure
from engine.present.figures.plot import Plot, is_classification
from engine.present.figures.rows import over_shuffles
from engine.runtime.formatting import number
from engine.splits.plan import Plan


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = one_vs_rest(evaluation, data, plan)
    lines = []
    for problem in problems:
        true_rate, false_rate = (np.append(0, each / each[-1]) for each in problem.counts())
        lines.append(problem.line(false_rate, true_rate))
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
