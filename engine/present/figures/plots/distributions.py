"""The two distributions of each column that moved most."""

import numpy as np

from engine.analyses.shift import MOST_ROWS, ColumnShift, Shift
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import Plot
from engine.present.sentences import say
from engine.present.sentences.shift import column_sentence
from engine.splits.plan import Plan

FEWEST, MOST = 2, 4


def _figure(key: str, column: ColumnShift, other: str, note: str) -> Figure:
    if column.labels:
        scale = Scale(column.name, "names", names=column.labels)
        middles, widths = np.arange(len(column.labels), dtype=float), np.ones(len(column.labels))
    else:
        whole = bool((column.edges % 1 == 0.5).all())
        scale = Scale(column.name, "date" if column.kind == "date" else "linear", whole=whole)
        middles, widths = (column.edges[1:] + column.edges[:-1]) / 2, np.diff(column.edges)
    # One broad and pale, the other narrow and solid, so that both show where they overlap.
    bars = (
        Bars("Training", "train", middles, 100 * column.training, 0.94 * widths, opacity=0.4),
        Bars(other.capitalize(), "val", middles, 100 * column.other, 0.44 * widths),
    )
    title = column.name + " (target)" * column.is_target
    sentence = column_sentence(column, other, say(column.change))
    return Figure(key, title, sentence, scale, Scale("% of rows"), bars, sampled=note)


def _figures(shift: Shift, plan: Plan) -> tuple[Figure, ...]:
    moved = sum(each.moved for each in shift.columns)
    fit = plan.few_fits[-1]
    sampled = max(fit.size("train") + fit.size("train_val"), fit.size("val")) > MOST_ROWS
    note = f"At most {MOST_ROWS:,} rows of each" * sampled
    return tuple(
        _figure(f"distribution-{at}", column, f"{shift.other} data", note)
        for at, column in enumerate(shift.columns[: min(max(moved, FEWEST), MOST)], 1)
    )


PLOTS = (Plot("distribution", "Distributions", "shift", (1, 0), _figures),)
