"""The fold diagram: a strip for each fit of the plan, with its rows coloured by set."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.data.sets import SET_LABELS, SetName
from engine.runtime.arrays import Index
from engine.runtime.formatting import counted
from engine.splits.plan import Fit, Plan
from gui.theme.style import theme_in_use
from gui.widgets.painted import RIGHT, Painted, small_font, small_line, write

MOST_LINES = 8
MOST_CELLS = 300
LINES_HEIGHT = 40
SETS: tuple[SetName, ...] = tuple(SET_LABELS)
UNUSED = len(SETS)


@dataclass(frozen=True)
class FoldStrips:
    """Each cell stands for a sampled row of the table, in the same order on every line. A line is
    run-length encoded, as pairs of an index into SETS (or UNUSED) and a number of cells."""

    lines: tuple[tuple[tuple[int, int], ...], ...]
    cells: int
    borders: tuple[int, ...]  # A new group starts at each of these cells.
    left: str  # `left` and `right` are the captions below the diagram.
    right: str


def fold_strips(plan: Plan, own_split: bool) -> FoldStrips:
    fits = plan.fits[:MOST_LINES]
    first_repeat = [fit for fit in fits if fit.repeat == 0]
    if plan.scheme == "iterated" and len(first_repeat) < MOST_LINES:
        fits = fits[: MOST_LINES // len(first_repeat) * len(first_repeat)]
    rows = _sampled_rows(plan, first_repeat)
    lines = tuple(
        tuple(
            (part, len(list(run))) for part, run in groupby(_set_indices(plan, fit, rows).tolist())
        )
        for fit in fits
    )
    borders = np.flatnonzero(np.diff(plan.units[rows])) + 1 if plan.grouped else ()
    if plan.times is not None:
        left = "earlier → later"
    elif own_split:
        left = "your own sets"
    elif plan.deployed:
        left = "main rows, then deployment"
    else:
        left = "whole groups, shuffled" if plan.grouped else "shuffled rows"
    shown = f"{len(fits)} of " if len(fits) < len(plan.fits) else ""
    right = shown + counted(len(plan.fits), "fit")
    return FoldStrips(lines, len(rows), tuple(map(int, borders)), left, right)


def _sampled_rows(plan: Plan, fits: list[Fit]) -> Index:
    """An even sample of the rows, in time order if there is one and otherwise fold by fold."""
    blocks = [fit.blocks.get(plan.like_training, ()) for fit in fits]
    rest = [fits[0].blocks.get("train", ())]
    blocks = rest + blocks if len(fits) == 1 else blocks + rest
    blocks += [tuple(plan.members.values())]
    seen = np.zeros(len(plan.units), dtype=bool)
    step = max(1.0, sum(map(len, plan.members.values())) / MOST_CELLS)
    parts = []
    for rows in (each for run in blocks for each in run):
        fresh = rows[~seen[rows]]
        seen[rows] = True
        cells = int(np.ceil(len(fresh) / step))
        sample = fresh[np.linspace(0, len(fresh) - 1, cells).astype(np.intp)]
        parts.append(sample[np.argsort(plan.units[sample], kind="stable")])
    ordered = np.concatenate(parts)
    return (
        ordered if plan.times is None else ordered[np.argsort(plan.times[ordered], kind="stable")]
    )


def _set_indices(plan: Plan, fit: Fit, rows: Index) -> Index:
    parts = np.full(len(plan.units), UNUSED, dtype=np.int8)
    parts[plan.test] = SETS.index("test")
    for name, blocks in fit.blocks.items():
        for each in blocks:
            parts[each] = SETS.index(name)
    return parts[rows].astype(np.intp)


class FoldDiagram(Painted):
    def __init__(self) -> None:
        super().__init__("Fold diagram")
        self.diagram: FoldStrips | None = None
        self.setFixedHeight(LINES_HEIGHT + 2 + small_line(self))

    def show_diagram(self, diagram: FoldStrips | None) -> None:
        self.diagram = diagram
        self.setAccessibleDescription(f"{diagram.right}, {diagram.left}" if diagram else "")
        self.update()

    def draw(self, painter: QPainter) -> None:
        if (diagram := self.diagram) is None:
            return
        theme, cell = theme_in_use(), self.width() / diagram.cells
        line_height = min(LINES_HEIGHT // len(diagram.lines), 18)
        top = (LINES_HEIGHT - line_height * len(diagram.lines)) // 2
        for at, line in enumerate(diagram.lines):
            left = 0.0
            for part, cells in line:
                area = QRectF(
                    left, top + at * line_height, cells * cell, line_height - 1 - (line_height > 6)
                )
                if part == UNUSED:
                    painter.fillRect(area, theme.colour("muted", 0.15))
                    self.explain(area, "fit", f"Fit {at + 1} does not use these rows.")
                else:
                    name = SETS[part]
                    painter.fillRect(area, theme.colour(name, 0.4 if name == "train" else 1))
                    self.explain(area, name, f"{SET_LABELS[name]} rows of fit {at + 1}.")
                left += cells * cell
        for border in diagram.borders if len(diagram.borders) < self.width() / 4 else ():
            painter.fillRect(QRectF(int(border * cell), 0, 1, LINES_HEIGHT), theme.colour("panel"))
        painter.setFont(small_font(self))
        caption = QRectF(0, LINES_HEIGHT + 2, self.width(), small_line(self))
        taken = painter.fontMetrics().horizontalAdvance(diagram.right) + 8
        write(painter, caption.adjusted(0, 0, -taken, 0), diagram.left, "muted")
        write(painter, caption, diagram.right, "muted", RIGHT)
