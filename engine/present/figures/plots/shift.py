"""Which columns moved and how, and how much of the other data is outside the training range."""

from collections.abc import Callable, Mapping

import numpy as np

from engine.analyses.shift import MOST_ROWS, ColumnShift, Shift
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import Plot
from engine.present.sentences import say
from engine.present.sentences.shift import column_sentence
from engine.runtime.formatting import percent
from engine.splits.plan import Plan

MOST_COLUMNS = 7
FEWEST_DISTRIBUTIONS, MOST_DISTRIBUTIONS = 2, 4
MOVED, OUTSIDE = "How far each column moved", "Outside the training range"


def _ranked_bars(
    sizes: Mapping[ColumnShift, float], spell: Callable[[float], str]
) -> tuple[Scale, tuple[Bars, ...], str]:
    """The largest sizes as bars, with the scale that names them and a note on any left out."""
    shown = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_COLUMNS]
    values = np.array([sizes[each] for each in shown])
    texts = np.array([*map(spell, values)], dtype=object)
    bars = tuple(
        Bars(label, colour, at.astype(float), values[at], across=True, texts=tuple(texts[at]))
        for label, colour, moved in (("Moved", "val", True), ("No clear change", "border", False))
        if len(at := np.flatnonzero([each.moved == moved for each in shown]))
    )
    names = tuple(each.name + " (target)" * each.is_target for each in shown)
    note = f"Top {len(shown)} of {len(sizes)}" * (len(shown) < len(sizes))
    return Scale(kind="names", names=names), bars, note


def _moved(shift: Shift) -> Figure:
    y, bars, note = _ranked_bars({each: each.distance for each in shift.columns}, "{:.2f}".format)
    x = Scale("0: alike, 1: no overlap", limits=(0, 1))
    return Figure("moved", MOVED, say(shift), x, y, bars, sampled=note)


def _outside(shift: Shift) -> Figure:
    percents = {each: 100 * each.outside for each in shift.columns if not each.is_target}
    most, other = max(percents, key=lambda each: each.outside), f"{shift.other} data"
    sentence = f"All of the {other} lies within the training range, in every column."
    if shift.outside:
        sentence = (
            f"{percent(shift.outside)} of the {other} lies outside it in some column, most often "
            f"“{most.name}”. There the model must extrapolate."
        )
    y, bars, note = _ranked_bars(percents, lambda value: percent(value / 100))
    x = Scale(f"% of {other}", limits=(0, max(5, percents[most])))
    return Figure("outside", OUTSIDE, sentence, x, y, bars, sampled=note)


def _distribution(key: str, column: ColumnShift, other: str, note: str) -> Figure:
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


def _distributions(shift: Shift, plan: Plan) -> tuple[Figure, ...]:
    moved = sum(each.moved for each in shift.columns)
    fit = plan.few_fits[-1]
    sampled = max(fit.size("train") + fit.size("train_val"), fit.size("val")) > MOST_ROWS
    note = f"At most {MOST_ROWS:,} rows of each" * sampled
    shown = shift.columns[: min(max(moved, FEWEST_DISTRIBUTIONS), MOST_DISTRIBUTIONS)]
    return tuple(
        _distribution(f"distribution-{at}", column, f"{shift.other} data", note)
        for at, column in enumerate(shown, 1)
    )


PLOTS = (
    Plot("moved", MOVED, "shift", (0, 0), _moved),
    Plot("outside", OUTSIDE, "shift", (0, 1), _outside),
    Plot("distribution", "Distributions", "shift", (1, 0), _distributions),
)
