"""Rows that follow one another in time, where a shuffled split would train on the future."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.data.statistics import correlation, is_sorted, ranks, sample_rows
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.arrays import Floats, Index
from engine.runtime.reasons import Reason
from engine.splits.timeline import FEWEST_TIMES
from engine.study.schema import ROW_ORDER
from engine.tables.name_hints import says_birth, says_time
from engine.tables.table import Column

FEWEST_PAIRS = 30
FURTHEST_NEXT = 3  # Rows; held-out rows are seldom direct neighbours.
CLEAR_CORRELATION = 0.3
NEARBY = 5
MOST_COMPARED = 1000
MOST_COLUMNS = 50


def on_table(context: CheckContext) -> Iterator[Check]:
    plan = context.plan
    if plan.time_column and context.sampling.time is None:
        reason = Reason("split_by_time", column=plan.time_column)
        columns, shuffle = (plan.time_column,), {"time": ""}
        yield Check("time_order", columns, reason, Reason("shuffle"), shuffle, handled=True)
    elif _shuffled(context) and (name := _date(context)):
        yield _split_by(name, Reason("shuffled_dates", column=name), context)


def on_model(context: CheckContext, evaluation: Evaluation) -> Iterator[Check]:
    if context.target.classes or not _shuffled(context) or _date(context):
        return
    held = evaluation.held_out["val"]
    order = np.argsort(held.rows)
    rows, residuals = held.rows[order], (held.actual - held.predicted)[order]
    apart = np.diff(context.plan.units[rows]) != 0
    pairs = np.flatnonzero((np.diff(rows) <= FURTHEST_NEXT) & apart)
    if len(pairs) < FEWEST_PAIRS or residuals.std() < 1e-6 * held.actual.std():
        return
    residuals = ranks(residuals)
    autocorrelation = correlation(residuals[pairs], residuals[pairs + 1])
    if autocorrelation < max(CLEAR_CORRELATION, 4 / len(pairs) ** 0.5) or is_sorted(context.y):
        return
    # Residuals are also autocorrelated if the rows are sorted by a column that is underfitted.
    sorted_by = [each for each in context.used if _orders(each.values[context.rows])]
    clocks = [each for each in sorted_by if says_time(each.name)]
    if sorted_by and not clocks:
        return
    # They are too where similar rows are listed together, as each year's cars may be.
    others = [each for each in context.used if each not in clocks]
    if others and _neighbour_correlation(others, rows, residuals) > autocorrelation - 0.1:
        return
    reason = Reason("autocorrelated", correlation=autocorrelation)
    fine = (each.name for each in clocks if len(np.unique(each.values[rows])) > FEWEST_TIMES)
    yield _split_by(next(fine, ROW_ORDER), reason, context)


def _shuffled(context: CheckContext) -> bool:
    plan = context.plan
    return plan.times is None and not (plan.deployed or plan.grouped or context.sampling.sets)


def _date(context: CheckContext) -> str:
    for column in (*context.used, *context.unused("left out", "date")):
        if column.kind == "date" and not says_birth(column.name):
            values = column.values[context.rows]
            if len(np.unique(values)) > FEWEST_TIMES and np.isnan(values).mean() < 0.1:
                return column.name
    return ""


def _orders(values: Floats) -> bool:
    """Sorted, or gathered into one run for each value."""
    runs = np.count_nonzero(np.diff(values)) + 1
    return is_sorted(values) or runs == len(np.unique(values)) < len(values) / 2


def _neighbour_correlation(columns: list[Column], rows: Index, residuals: Floats) -> float:
    """The correlation of residuals between nearest neighbours that lie far apart in the table."""
    picked = sample_rows(np.arange(len(rows)), MOST_COMPARED)
    rows, residuals = rows[picked], residuals[picked]
    x = np.column_stack([ranks(each.values[rows]) for each in columns[:MOST_COLUMNS]])
    distances = np.square(x).sum(axis=1) - 2 * x @ x.T
    distances[np.abs(rows[:, None] - rows) <= NEARBY] = np.inf
    return correlation(residuals, residuals[distances.argmin(axis=1)])


def _split_by(name: str, reason: Reason, context: CheckContext) -> Check:
    changes: dict[str, object] = {"time": name}
    if context.sampling.scheme in ("iterated", "loo"):
        changes["scheme"] = "kfold"
    columns = () if name == ROW_ORDER else (name,)
    remedy = Reason("use_time" if columns else "use_row_order")
    return Check("time_order", columns, reason, remedy, changes)
