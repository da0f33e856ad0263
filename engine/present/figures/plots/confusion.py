"""The confusion matrix of the validation rows."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.figure import Figure, HeatMap, Scale
from engine.present.figures.plot import Plot, is_classification
from engine.present.figures.rows import held_out_note, over_shuffles
from engine.runtime.formatting import counted, number
from engine.splits.plan import Plan

TITLE = "Confusion matrix"


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    held, names = evaluation.held_out["val"], data.classes
    assert held.decided is not None
    cells = held.actual.astype(np.intp) * len(names) + held.decided
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1).astype(float)
    totals = counts.sum(axis=1, keepdims=True)
    shares, wrong = counts / np.maximum(totals, 1), 1 - np.eye(len(names))
    accuracy = number(evaluation.scores["val"]["Accuracy"])
    sentence = f"Validation accuracy is {accuracy}{over_shuffles(plan)}."
    if (counts * wrong).any():
        actual, chosen = divmod(int((shares * wrong).argmax()), len(names))
        sentence += (
            f" The likeliest mistake: “{names[actual]}” is taken for “{names[chosen]}” in "
            f"{counts[actual, chosen]:,.0f} of {counted(int(totals[actual, 0]), 'case')}."
        )
    return Figure(
        "confusion",
        TITLE,
        sentence,
        Scale(f"Predicted {data.target}", "names", names=names),
        Scale(f"Actual {data.target}", "names", names=names),
        (HeatMap("Cases", "val", counts, shares, ("none", "all of the class"), whole=True),),
        sampled=held_out_note(plan, [held], [held]),
    )


PLOTS = (Plot("confusion", TITLE, "fit", (0, 1), _figure, is_classification),)
