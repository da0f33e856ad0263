"""A classifier's held-out probabilities: its ROC, precision-recall and calibration curves."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.figure import Figure, HLine, Layer, Line
from engine.present.figures.plot import Plot, is_classification
from engine.present.figures.rows import (
    class_label,
    diagonal,
    held_out_note,
    over_shuffles,
    subsample,
    unit_scale,
)
from engine.runtime.arrays import Floats, Mask
from engine.runtime.errors import InputError
from engine.runtime.formatting import number
from engine.splits.plan import Plan

MOST_ROWS = 30_000
MOST_CLASSES = 6
MOST_VERTICES = 300
ROWS_IN_BIN = 40
Z = 1.96  # This normal quantile gives a 95% interval.


@dataclass(frozen=True, eq=False)
class _OneVsRest:
    """The binary problem of telling one class from all the others."""

    index: int
    name: str
    positive: Mask
    score: Floats

    def counts(self) -> tuple[Floats, Floats]:
        """The true and false positives at each distinct score, from the highest threshold down."""
        order = np.argsort(-self.score)
        ends = np.flatnonzero(np.diff(self.score[order], append=-np.inf))
        true_positives = np.cumsum(self.positive[order])[ends].astype(float)
        return true_positives, ends + 1 - true_positives

    def line(self, x: Floats, y: Floats, alone: bool) -> Line:
        """This class's curve. A long one is thinned to points evenly spaced along its length."""
        if len(x) > MOST_VERTICES:
            length = np.cumsum(np.abs(np.diff(x, prepend=0)) + np.abs(np.diff(y, prepend=y[0])))
            steps = np.searchsorted(length, np.linspace(0, length[-1], MOST_VERTICES))
            kept = np.unique([0, *steps, len(x) - 1])
            x, y = x[kept], y[kept]
        return Line(class_label(self.name), self.index, x, y, style="solid" if alone else "own")


def _one_vs_rest(evaluation: Evaluation, data: Dataset, plan: Plan) -> tuple[list[_OneVsRest], str]:
    """The problems for the rarer of two classes, or for the commonest few of many, with a note on
    what is left out."""
    whole = evaluation.held_out["val"]
    held = subsample(whole, MOST_ROWS)
    counts = np.bincount(held.actual.astype(np.intp), minlength=len(data.classes))
    present = [int(at) for at in np.argsort(-counts, kind="stable") if counts[at]]
    if len(present) < 2:
        raise InputError("The validation rows hold one class only. Give them a larger share.")
    chosen = present[1:] if len(data.classes) == 2 else sorted(present[:MOST_CLASSES])
    notes = [held_out_note(plan, [held], [whole])]
    if len(present) > MOST_CLASSES:
        notes.append(f"{MOST_CLASSES} commonest of {len(present)} classes")
    problems = [
        _OneVsRest(at, data.classes[at], held.actual == at, held.predicted[:, at]) for at in chosen
    ]
    return problems, ", ".join(filter(None, notes))


def _roc(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = _one_vs_rest(evaluation, data, plan)
    lines = []
    for problem in problems:
        true_rate, false_rate = (np.append(0, each / each[-1]) for each in problem.counts())
        lines.append(problem.line(false_rate, true_rate, alone=len(problems) == 1))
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


def _pr_curve(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = _one_vs_rest(evaluation, data, plan)
    layers: list[Layer] = []
    averages, alone = {}, len(problems) == 1
    for problem in problems:
        true, false = problem.counts()
        recall, precision = np.append(0, true / true[-1]), true / (true + false)
        averages[problem] = float(np.diff(recall) @ precision)
        # The curve is drawn as steps, since precision is not linear between two thresholds.
        layers.append(problem.line(np.repeat(recall, 2)[1:-1], np.repeat(precision, 2), alone))
    weakest = min(problems, key=averages.__getitem__)
    guess = float(weakest.positive.mean())
    if alone:
        layers.append(HLine("Guessing", "muted", guess))
    return Figure(
        "precision_recall",
        "Precision and recall",
        f"Average precision is {'lowest, ' * (not alone)}{number(averages[weakest])}"
        f"{',' * (not alone)} for “{weakest.name}”. Guessing gives {number(guess)}.",
        unit_scale("Recall"),
        unit_scale("Precision"),
        tuple(layers),
        sampled=note,
    )


def _calibration(evaluation: Evaluation, data: Dataset, plan: Plan) -> Figure:
    problems, note = _one_vs_rest(evaluation, data, plan)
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
    low, high, excess = centre - half, centre + half, np.abs(predicted - centre) - half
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
    line = Line(label, colour, predicted, observed, low, high, dots=True, style="solid")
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


PLOTS = (
    Plot("roc", "ROC curve", "fit", (1, 0), _roc, is_classification),
    Plot("precision_recall", "Precision and recall", "fit", (1, 1), _pr_curve, is_classification),
    Plot("calibration", "Calibration", "fit", (1, 2), _calibration, is_classification),
)
