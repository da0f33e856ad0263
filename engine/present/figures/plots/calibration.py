"""Whether a class turns up as often as the model says that it will."""

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.classes import class_label, contests, diagonal, unit_scale
from engine.present.figures.figure import Figure, Line
from engine.present.figures.plot import Plot, is_classification
from engine.splits.plan import Plan

ROWS_IN_BIN = 40
Z = 1.96


def _figure(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    found, note = contests(evaluation, data, plan)
    # Many classes are pooled: a curve for each would rest on too few rows.
    score = np.concatenate([contest.score for contest in found])
    positive = np.concatenate([contest.positive for contest in found])
    count = int(np.clip(len(found[0].score) // ROWS_IN_BIN, 4, 10))
    bins = np.unique(np.minimum(score * count, count - 1).astype(np.intp), return_inverse=True)[1]
    rows = np.bincount(bins)
    said, seen = np.bincount(bins, score) / rows, np.bincount(bins, positive) / rows
    # Wilson's interval, which stays honest for a bin of few rows.
    centre = (seen * rows + Z**2 / 2) / (rows + Z**2)
    half = Z * np.sqrt(seen * (1 - seen) * rows + Z**2 / 4) / (rows + Z**2)
    excess = np.abs(said - centre) - half
    worst = int(excess.argmax())
    sentence = "The probabilities match how often the classes turn up, to within chance."
    if excess[worst] > 0.01:
        subject = f"“{found[0].name}”" if len(found) == 1 else "a class"
        sentence = (
            f"Where the model gives {subject} {said[worst]:.0%}, it turns up {seen[worst]:.0%} of "
            "the time."
        )
    label, ink = (
        (class_label(found[0].name), found[0].at) if len(found) == 1 else ("Classes pooled", 1)
    )
    line = Line(label, ink, said, seen, centre - half, centre + half, dots=True, style="solid")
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
