"""What the final model predicts as one or two columns vary and the others stay typical."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.final import FinalModel
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SET_LABELS, SetName
from engine.data.statistics import as_outputs, between_levels, codes_of, rows_below, sample_rows
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Plan

MOST_ROWS = 5000  # For ranges, typical values and rankings.
MOST_DRAWN = 2000
MOST_LEVELS = 12
CURVE_STEPS, MAP_STEPS = 240, 96
TAIL = 0.005


@dataclass(frozen=True, eq=False)
class PlottedRows:
    """The rows of one set that are drawn. Test rows are never among them."""

    name: SetName
    label: str
    rows: Index
    total: int


@dataclass(frozen=True, eq=False)
class Sweep:
    column: int
    values: Floats  # For a category, the codes of its commonest levels.


@dataclass(frozen=True, eq=False)
class ModelProfile:
    """Predictions along one column. For a classifier, a second column adds decision regions."""

    sweeps: tuple[Sweep, ...]
    probes: Floats  # The typical row at each value of the first sweep.
    predicted: Floats  # At the probes; (values, classes) probabilities for a classifier.
    chosen: Index | None  # (second sweep, first sweep): the predicted class.
    clouds: tuple[PlottedRows, ...]
    at_rows: Floats  # The predictions for the plotted rows, in order.


def leading_columns(data: Dataset, plan: Plan) -> list[int]:
    """The columns, by how much of the target's variance each explains alone, the most first."""
    rows = sample_rows(plan.final, MOST_ROWS)
    y = data.y[rows]
    # Ranks, so that one outlier does not decide.
    outputs = as_outputs(y if data.classes else rows_below(y) / len(y), len(data.classes)).T
    slices = int(np.clip(len(rows) // 15, 2, 10))

    def strength(at: int) -> float:
        values = data.x[rows, at]
        if not data.features[at].is_category:
            values = np.floor(rows_below(values) / len(rows) * slices)
        codes = codes_of(values)
        by_chance = codes.max() * outputs.var(axis=1).sum()
        return float(sum(between_levels(each, codes) for each in outputs) - by_chance)

    return sorted(range(len(data.features)), key=lambda at: -strength(at))


def typical_row(data: Dataset, rows: Index) -> Floats:
    """Each number's median, and each category's commonest level."""
    typical = np.full(len(data.features), np.nan)
    for at, values in enumerate(data.x[sample_rows(rows, MOST_ROWS)].T):
        if len(known := values[~np.isnan(values)]):
            by_level = data.features[at].is_category
            typical[at] = _commonest(known)[0] if by_level else np.sort(known)[len(known) // 2]
    return typical


def _commonest(codes: Floats) -> Floats:
    levels, counts = np.unique(codes, return_counts=True)
    return np.asarray(levels[np.argsort(-counts, kind="stable")])


def usual_range(values: Floats) -> tuple[float, float]:
    """The range of the values, without outliers so far out that they would flatten a plot."""
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return 0.0, 1.0
    tail = max(int(TAIL * len(values)), int(len(values) >= 12))
    low, high = values[tail], values[-1 - tail]
    if reach := high - low:
        values = values[(values >= low - reach) & (values <= high + reach)]
    return float(values[0]), float(values[-1])


def sweep_of(data: Dataset, rows: Index, column: int, steps: int, margin: float = 0) -> Sweep:
    values = data.x[rows, column]
    if data.features[column].is_category:
        levels = np.sort(_commonest(values[~np.isnan(values)])[:MOST_LEVELS])
        return Sweep(column, levels if len(levels) else np.zeros(1))
    low, high = usual_range(values)
    spare = margin * (high - low) if high > low else abs(high) / 10 or 1.0
    return Sweep(column, np.linspace(low - spare, high + spare, steps))


def varied(typical: Floats, *sweeps: Sweep) -> Floats:
    """The typical row at every combination of these values. The first sweep varies fastest."""
    grids = np.meshgrid(*(sweep.values for sweep in sweeps))
    rows = np.tile(typical, (grids[0].size, 1))
    for sweep, grid in zip(sweeps, grids, strict=True):
        rows[:, sweep.column] = grid.ravel()
    return rows


def plotted_rows(plan: Plan) -> tuple[PlottedRows, ...]:
    sets = {name: rows for name, rows in plan.members.items() if name != "test" and len(rows)}
    total = sum(map(len, sets.values()))
    labels = dict(SET_LABELS)
    if len(plan.fits) > 1:
        labels["train"] = "Training" if plan.deployed else "Training and validation"
    if plan.deployed:
        labels["val"] = "Validation (deployment)"
    plotted = []
    for name, rows in sets.items():
        drawn = sample_rows(rows, max(100, MOST_DRAWN * len(rows) // total))
        plotted.append(PlottedRows(name, labels[name], drawn, len(rows)))
    return tuple(plotted)


def profile_of(
    final: FinalModel, data: Dataset, plan: Plan, metric: Metric, columns: tuple[int, ...]
) -> Job[ModelProfile]:
    yield Progress(text="Tracing the fitted model")
    clouds, typical = plotted_rows(plan), typical_row(data, plan.final)
    rows = np.concatenate([cloud.rows for cloud in clouds])
    steps, margin = (MAP_STEPS, 0.04) if len(columns) > 1 else (CURVE_STEPS, 0.0)
    sweeps = tuple(sweep_of(data, rows, column, steps, margin) for column in columns)
    along = varied(typical, sweeps[0])
    mapped = varied(typical, *sweeps) if len(sweeps) > 1 else along[:0]
    predicted = yield from final.model.predict(np.vstack([along, data.x[rows], mapped]))
    curve, at_rows, on_map = np.split(predicted, [len(along), len(along) + len(rows)])
    chosen = metric.decide(on_map, final.shares).reshape(-1, len(along)) if len(mapped) else None
    return ModelProfile(sweeps, along, curve, chosen, clouds, at_rows)
