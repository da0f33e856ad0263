"""What the plots of a classifier's held-out probabilities share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.dataset import Dataset
from engine.present.figures.figure import Line, Scale
from engine.present.figures.rows import held_out_note, thinned
from engine.runtime.arrays import Floats, Mask
from engine.runtime.errors import InputError
from engine.splits.plan import Plan

MOST_ROWS = 30_000
MOST_CLASSES = 6
MOST_CORNERS = 300


@dataclass(frozen=True, eq=False)
class Contest:
    """One class against all the others."""

    at: int
    name: str
    positive: Mask
    score: Floats
    alone: bool

    def counts(self) -> tuple[Floats, Floats]:
        """The right and the wrong alarms as the threshold falls through each distinct score."""
        order = np.argsort(-self.score)
        ends = np.flatnonzero(np.diff(self.score[order], append=-np.inf))
        right = np.cumsum(self.positive[order])[ends].astype(float)
        return right, ends + 1 - right

    def line(self, x: Floats, y: Floats) -> Line:
        """A long curve keeps points at even steps along its length."""
        if len(x) > MOST_CORNERS:
            length = np.cumsum(np.abs(np.diff(x, prepend=0)) + np.abs(np.diff(y, prepend=y[0])))
            steps = np.searchsorted(length, np.linspace(0, length[-1], MOST_CORNERS))
            kept = np.unique([0, *steps, len(x) - 1])
            x, y = x[kept], y[kept]
        return Line(class_label(self.name), self.at, x, y, style="solid" if self.alone else "own")


def contests(evaluation: Evaluation, data: Dataset, plan: Plan) -> tuple[list[Contest], str]:
    """The rarer of two classes, or the commonest few of many; and a note on what is left out."""
    whole = evaluation.held_out["val"]
    held = thinned(whole, MOST_ROWS)
    counts = np.bincount(held.actual.astype(np.intp), minlength=len(data.classes))
    present = [int(at) for at in np.argsort(-counts, kind="stable") if counts[at]]
    if len(present) < 2:
        raise InputError("The validation rows hold one class only. Give them a larger share.")
    chosen = present[1:] if len(data.classes) == 2 else sorted(present[:MOST_CLASSES])

    def notes() -> Iterator[str]:
        yield held_out_note(plan, [held], [whole])
        if len(present) > MOST_CLASSES:
            yield f"{MOST_CLASSES} commonest of {len(present)} classes"

    found = [
        Contest(at, data.classes[at], held.actual == at, held.predicted[:, at], len(chosen) == 1)
        for at in chosen
    ]
    return found, ", ".join(filter(None, notes()))


def class_label(name: str) -> str:
    """A bare number in a legend would be taken for a value."""
    return f"Class {name}" if name.lstrip("-").isdigit() else name


def unit_scale(label: str) -> Scale:
    return Scale(label, limits=(0, 1))


def diagonal(label: str, ends: tuple[float, float] = (0, 1)) -> Line:
    both = np.array(ends, dtype=float)
    return Line(label, "muted", both, both, style="dotted", width=1.5, guide=True)
