"""Which columns moved, and how much of the other data lies outside the training range."""

from collections.abc import Callable

import numpy as np

from engine.analyses.shift import ColumnShift, Shift
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import Plot
from engine.present.sentences import say
from engine.runtime.formatting import percent

MOST_COLUMNS = 7


def _ranking(
    key: str,
    title: str,
    sentence: str,
    scale: Scale,
    columns: list[ColumnShift],
    size: Callable[[ColumnShift], float],
    spell: Callable[[float], str],
) -> Figure:
    shown = sorted(columns, key=size, reverse=True)[:MOST_COLUMNS]
    values = np.array([size(each) for each in shown])
    bars = []
    for label, ink, moved in (("Moved", "val", True), ("No clear change", "border", False)):
        if len(at := np.flatnonzero([each.moved == moved for each in shown])):
            texts = tuple(map(spell, values[at]))
            bars.append(Bars(label, ink, at.astype(float), values[at], across=True, texts=texts))
    names = tuple(each.name + " (target)" * each.is_target for each in shown)
    note = f"Top {len(shown)} of {len(columns)}" * (len(shown) < len(columns))
    up = Scale(kind="names", names=names)
    return Figure(key, title, sentence, scale, up, tuple(bars), sampled=note)


def _moved(shift: Shift) -> Figure:
    return _ranking(
        "moved",
        "How far each column moved",
        say(shift),
        Scale("0: alike, 1: no overlap", limits=(0, 1)),
        list(shift.columns),
        lambda each: each.distance,
        "{:.2f}".format,
    )


def _outside(shift: Shift) -> Figure:
    columns = [each for each in shift.columns if not each.is_target]
    most = max(columns, key=lambda each: each.outside)
    other = f"{shift.other} data"
    sentence = f"All of the {other} lies within the training range, in every column."
    if shift.outside:
        sentence = (
            f"{percent(shift.outside)} of the {other} lies outside it in some column, most often "
            f"“{most.name}”. There the model must extrapolate."
        )
    return _ranking(
        "outside",
        "Outside the training range",
        sentence,
        Scale(f"% of {other}", limits=(0, max(5, 100 * most.outside))),
        columns,
        lambda each: 100 * each.outside,
        lambda value: percent(value / 100),
    )


PLOTS = (
    Plot("moved", "How far each column moved", "shift", (0, 0), _moved),
    Plot("outside", "Outside the training range", "shift", (0, 1), _outside),
)
