"""A few outliers that carry most of the error, so that the curves describe only them."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.reasons import Reason

FEWEST_ROWS = 30
FAR = 4  # Times the residual that 95% of rows stay under: 8 standard deviations, if normal.
EXTREME = 10  # Times the range of the middle 90% of a column.
EDGE = 0.005


def on_model(context: CheckContext, evaluation: Evaluation) -> Iterator[Check]:
    held = evaluation.losses[context.plan.like_training]
    squared = not context.target.classes and context.metric in (None, "mse")
    if not squared or len(held.rows) < FEWEST_ROWS or held.error < 1e-6 * _spread(context.y) ** 2:
        return
    shares = held.loss * held.weight / held.error
    far = np.flatnonzero(held.loss > FAR**2 * np.quantile(held.loss, 0.95))
    if shares[far].sum() <= 0.5:
        return
    far = far[_are_outliers(context, evaluation, held.rows[far], held.loss[far])]
    if shares[far].sum() <= 0.5:
        return
    worst = held.rows[far[np.argsort(-shares[far])]].tolist()
    reason = Reason("outliers", share=shares[far].sum(), count=len(far), rows=worst)
    yield Check("outliers", (), reason, Reason("use_mae"), {"metric": "mae"})


def _are_outliers(
    context: CheckContext, evaluation: Evaluation, rows: Index, losses: Floats
) -> Mask:
    """Which rows are outliers: they have an extreme value, or lie among the others and are missed
    even in training. Large errors at the edge of the data are the model's own fault."""
    extreme = _beyond(context.target.y[rows], context.y)
    edge = np.zeros(len(rows), dtype=bool)
    for column in context.used:
        usual = column.values[context.rows]
        usual = np.sort(usual[~np.isnan(usual)])
        if column.kind in ("number", "date") and len(usual) > 3:
            values, depth = column.values[rows], max(1, int(EDGE * len(usual)))
            extreme |= _beyond(values, usual)
            in_a_tail = np.abs(values - np.median(usual)) > 0.6 * _spread(usual)
            edge |= in_a_tail & ((values < usual[depth]) | (values > usual[-1 - depth]))
    train = evaluation.losses["train"]
    at = np.minimum(np.searchsorted(train.rows, rows), len(train.rows) - 1)
    learnt = (train.rows[at] == rows) & (train.loss[at] < 0.1 * losses)
    return np.asarray(extreme | ~(edge | learnt))


def _spread(values: Floats) -> float:
    return float(np.ptp(np.quantile(values, [0.05, 0.95])))


def _beyond(values: Floats, usual: Floats) -> Mask:
    return np.asarray(np.abs(values - np.median(usual)) > EXTREME * (_spread(usual) or np.inf))
