"""Helpers shared by the plots of a classifier's held-out probabilities."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.figure import Line, Scale
from engine.present.figures.rows import held_out_note, subsample
from engine.runtime.arrays import Floats, Mask
from engine.runtime.errors import InputError
from engine.splits.plan import Plan

MOST_ROWS = 30_000
MOST_CLASSES = 6
MOST_VERTICES = 300


@dataclass(frozen=True, eq=False)
class OneVsRest:
    """The binary problem of telling one class from all the others."""

    index: int
    name: str
    positive: Mask
    score: Floats
    alone: bool  # No other class is plotted with it.

    def counts(self) -> tuple[Floats, Floats]:
        """The true and false positives at each distinct score, from the highest threshold down."""
        order = np.argsort(-self.score)
        ends = np.flatnonzero(np.diff(self.score[order], append=-np.inf))
        true_positives = np.cumsum(self.positive[order])[ends].astype(float)
        return true_positives, ends + 1 - true_positives

    def line(self, x: Floats, y: Floats) -> Line:
        """This class's curve. A long one is thinned to points evenly spaced along its length."""
        if len(x) > MOST_VERTICES:
            length = np.cumsum(np.abs(np.diff(x, prepend=0)) + np.abs(np.diff(y, prepend=y[0])))
            steps = np.searchsorted(length, np.linspace(0, length[-1], MOST_VERTICES))
            kept = np.unique([0, *steps, len(x) - 1])
            x, y = x[kept], y[kept]
        return Line(
            class_label(self.name), self.index, x, y, style="solid" if self.alone else "own"
        )


def one_vs_rest(evaluation: Evaluation, data: Dataset, plan: Plan) -> tuple[list[OneVsRest], str]:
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
        OneVsRest(at, data.classes[at], held.actual == at, held.predicted[:, at], len(chosen) == 1)
        for at in chosen
    ]
    return problems, ", ".join(filter(None, notes))


def class_label(name: str) -> str:
    """A bare number in a legend would be taken for a value."""
    return f"Class {name}" if name.lstrip("-").isdigit() else name


def unit_scale(label: str) -> Scale:
    return Scale(label, limits=(0, 1))


def diagonal(label: str, ends: tuple[float, float] = (0, 1)) -> Line:
    both = np.array(ends, dtype=float)
    return Line(label, "muted", both, both, style="dotted", width=1.5, guide=True)
