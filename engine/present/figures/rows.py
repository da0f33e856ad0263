"""Scales, samples, labels and notes shared by the plots of individual rows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from engine.analyses.evaluation import HeldOut
from engine.analyses.profiles import PlottedRows, Sweep, usual_range
from engine.data.dataset import Dataset
from engine.data.sets import SET_LABELS, SetName
from engine.data.statistics import sample_rows
from engine.present.figures.figure import Dots, Line, Scale, Symbol
from engine.runtime.arrays import Floats, Index
from engine.splits.plan import Plan

SET_SYMBOLS: Mapping[SetName, Symbol] = {"train": "circle", "train_val": "square", "val": "diamond"}


def column_scale(data: Dataset, sweep: Sweep) -> Scale:
    feature = data.features[sweep.column]
    if feature.is_category:
        names = tuple(feature.levels[int(code)] for code in sweep.values)
        return Scale(feature.name, "names", names=names)
    ends = float(sweep.values[0]), float(sweep.values[-1])
    return Scale(feature.name, "date" if feature.kind == "date" else "linear", ends)


def set_dots(name: SetName, x: Floats, y: Floats, label: str = "") -> Dots:
    return Dots(label or SET_LABELS[name], name, x, y, SET_SYMBOLS[name])


def padded_limits(data: Floats, model: Floats, reach: float = 0.3) -> tuple[float, float]:
    """Limits that cover the data, and the model up to `reach` times the data's range beyond it."""
    low, high = usual_range(data)
    model, spare = model[np.isfinite(model)], reach * (high - low)
    return (
        float(max(model.min(initial=low), low - spare)),
        float(min(model.max(initial=high), high + spare)),
    )


def _sample_note(drawn: int, total: int, what: str = "rows") -> str:
    return f"{drawn:,} of {total:,} {what} drawn" if drawn < total else ""


def drawn_rows_note(sets: Sequence[PlottedRows], *coordinates: Floats) -> str:
    drawn = int(np.isfinite(np.array(coordinates)).all(axis=0).sum())
    return _sample_note(drawn, sum(rows.total for rows in sets))


def subsample(held: HeldOut, most: int) -> HeldOut:
    kept = sample_rows(np.arange(len(held.rows)), most)
    return HeldOut(held.rows[kept], held.actual[kept], held.predicted[kept])


def over_shuffles(plan: Plan) -> str:
    """Words that qualify a score, since the plot beside it shows only the first shuffle."""
    return " over all shuffles" if plan.few_fits[-1].repeat else ""


def held_out_note(plan: Plan, some: Iterable[HeldOut], whole: Iterable[HeldOut]) -> str:
    drawn, total = (sum(len(held.rows) for held in each) for each in (some, whole))
    repeats = plan.few_fits[-1].repeat + 1
    first = f"First of {repeats} shuffles" if repeats > 1 else ""
    # Every fold's model predicts every deployment row.
    folds = len(plan.fits) // repeats if plan.deployed else 1
    pooled = f"{folds:,} fits pooled" if folds > 1 else ""
    return ", ".join(filter(None, [first, pooled, _sample_note(drawn, total, "predictions")]))


def quantile_bins(x: Floats, max_bins: int, min_rows: int) -> list[Index]:
    """The indices in each of up to `max_bins` equal-count bins of x. Ties share a bin."""
    known = np.flatnonzero(np.isfinite(x))
    order = known[np.argsort(x[known], kind="stable")]
    count = int(np.clip(len(order) // min_rows, 1, max_bins))
    if not len(order):
        return []
    cuts = np.unique(np.searchsorted(x[order], x[order][np.arange(count) * len(order) // count]))
    return np.split(order, cuts[1:])


def class_label(name: str) -> str:
    """A class's name for a legend, where a bare number would be taken for a value."""
    return f"Class {name}" if name.lstrip("-").isdigit() else name


def unit_scale(label: str) -> Scale:
    return Scale(label, limits=(0, 1))


def diagonal(label: str, ends: tuple[float, float] = (0, 1)) -> Line:
    both = np.array(ends, dtype=float)
    return Line(label, "muted", both, both, style="dotted", width=1.5, guide=True)
