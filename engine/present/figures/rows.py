"""What the plots of single rows share: columns as scales, clouds of points, and sampling."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from engine.analyses.distances import sample_rows
from engine.analyses.evaluation import Evaluation
from engine.analyses.profiles import MOST_DRAWN, PlottedRows, Sweep, usual_range
from engine.analyses.scores import HeldOut
from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.present.figures.figure import Scale, Symbol
from engine.runtime.arrays import Floats, Index
from engine.splits.plan import Plan

SET_SYMBOLS: Mapping[SetName, Symbol] = {"train": "circle", "train_val": "square", "val": "diamond"}
CLASS_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "diamond", "plus", "star")
JITTER = 0.3


def column_scale(data: Dataset, sweep: Sweep) -> Scale:
    feature = data.features[sweep.column]
    if feature.is_category:
        names = tuple(feature.levels[int(code)] for code in sweep.values)
        return Scale(feature.name, "names", names=names)
    ends = float(sweep.values[0]), float(sweep.values[-1])
    return Scale(feature.name, "date" if feature.kind == "date" else "linear", ends)


def places(data: Dataset, sweep: Sweep, rows: Index) -> Floats:
    """On the column's scale. A level's rows are spread out, and NaN has no place."""
    values: Floats = data.x[rows, sweep.column]
    if not data.features[sweep.column].is_category:
        return values
    spread = np.random.default_rng(sweep.column).uniform(-JITTER, JITTER, len(rows))
    known = np.isin(values, sweep.values)
    return np.where(known, np.searchsorted(sweep.values, values) + spread, np.nan)


def widened(data: Floats, model: Floats, reach: float = 0.3) -> tuple[float, float]:
    """Limits for the data, which stretch for the model only so far."""
    low, high = usual_range(data)
    model, spare = model[np.isfinite(model)], reach * (high - low)
    return (
        float(max(model.min(initial=low), low - spare)),
        float(min(model.max(initial=high), high + spare)),
    )


def drawn_of(drawn: int, total: int, what: str = "rows") -> str:
    return f"{drawn:,} of {total:,} {what} drawn" if drawn < total else ""


def clouds_note(clouds: Sequence[PlottedRows], *coordinates: Floats) -> str:
    drawn = int(np.isfinite(coordinates).all(axis=0).sum())
    return drawn_of(drawn, sum(cloud.total for cloud in clouds))


def others_note(data: Dataset, followed: int) -> str:
    others = len(data.features) - followed
    if others < 1:
        return ""
    held = "the other column at its" if others == 1 else "the other columns at their"
    return f", with {held} typical value{'s' * (others > 1)}"


def thinned(held: HeldOut, most: int) -> HeldOut:
    kept = sample_rows(np.arange(len(held.rows)), most)
    return HeldOut(held.rows[kept], held.actual[kept], held.predicted[kept])


def held_out_rows(evaluation: Evaluation, plan: Plan) -> tuple[dict[SetName, HeldOut], str]:
    """Some rows of each held-out set, and a note on which."""
    whole = {name: evaluation.held_out[name] for name in plan.sets[1:]}
    some = {name: thinned(held, MOST_DRAWN // len(whole)) for name, held in whole.items()}
    return some, held_out_note(plan, some.values(), whole.values())


def over_shuffles(plan: Plan) -> str:
    """For a score beside a plot of the first shuffle alone."""
    return " over all shuffles" if plan.few_fits[-1].repeat else ""


def held_out_note(plan: Plan, some: Iterable[HeldOut], whole: Iterable[HeldOut]) -> str:
    drawn, total = (sum(len(held.rows) for held in each) for each in (some, whole))
    repeats = plan.few_fits[-1].repeat + 1
    first = f"First of {repeats} shuffles" if repeats > 1 else ""
    # Every fold's model predicts every deployment row.
    folds = len(plan.fits) // repeats if plan.deployed else 1
    pooled = f"{folds:,} fits pooled" if folds > 1 else ""
    return ", ".join(filter(None, [first, pooled, drawn_of(drawn, total, "predictions")]))


def sliced(x: Floats, most: int, fewest: int) -> list[Index]:
    """Positions in slices of x with about as many rows each. Equal values stay together."""
    known = np.flatnonzero(np.isfinite(x))
    order = known[np.argsort(x[known], kind="stable")]
    count = int(np.clip(len(order) // fewest, 1, most))
    if not len(order):
        return []
    cuts = np.unique(np.searchsorted(x[order], x[order][np.arange(count) * len(order) // count]))
    return np.split(order, cuts[1:])
