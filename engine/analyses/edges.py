"""What a model does just beyond the range of its training rows, where a few new rows will fall.

Held-out rows seldom show it: only one row in a table is the greatest of a column.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.analyses.grid import Scorer
from engine.arrays import Index
from engine.dataset import Dataset
from engine.jobs import Job, Progress
from engine.splits.plan import Fit, Plan

EDGE_ROWS = 8  # At each end of a column, and a twelfth of the rows at most.
MOST_COLUMNS = 12
MOST_ROWS = 20_000  # Past this, hardly any new row falls outside.


@dataclass(frozen=True, eq=False)
class Edges:
    """For each column, a fit that holds out its least and greatest rows."""

    columns: tuple[str, ...]
    fits: Sequence[Fit]
    rows: int


@dataclass(frozen=True)
class Overshoot:
    column: str  # Where it is worst.
    cost: float  # What the rows beyond all columns' ranges would add to the error.


def edges_of(data: Dataset, plan: Plan) -> Edges:
    """Of the columns with the longest tails."""
    rows, count = plan.final, min(EDGE_ROWS, len(plan.final) // 12)
    found: list[tuple[float, str, Index]] = []
    for at, feature in enumerate(data.features if count and len(rows) <= MOST_ROWS else ()):
        known = rows[~np.isnan(data.x[rows, at])]
        if feature.is_category or len(known) < 4 * count:
            continue
        ordered = known[np.argsort(data.x[known, at], kind="stable")]
        least, low, high, most = data.x[ordered[[0, count, -1 - count, -1]], at]
        if low < high and most - least > high - low:
            ends = np.concatenate([ordered[:count], ordered[-count:]])
            found.append(((most - least) / (high - low), feature.name, ends))
    found = sorted(found, key=lambda each: -each[0])[:MOST_COLUMNS]
    outer = np.unique(np.concatenate([rows[:0], *(ends for _, _, ends in found)]))
    inner = np.setdiff1d(rows, outer)
    trains = ((inner, np.setdiff1d(outer, ends)) for _, _, ends in found)
    fits = [
        Fit({"train": tuple(filter(len, train)), "val": (ends,)}, rough=True)
        for train, (_, _, ends) in zip(trains, found, strict=True)
    ]
    return Edges(tuple(name for _, name, _ in found), fits, len(rows))


def overshoot(scorer: Scorer, edges: Edges, model: Evaluation) -> Job[Overshoot | None]:
    if not edges.fits:
        return None
    errors = np.zeros(len(edges.fits))
    for chunk in scorer.learner.errors(edges.fits, [model.point], ("val",), scorer.metric):
        if isinstance(chunk, Progress):
            yield chunk
        else:
            errors[chunk.fits] = np.nan_to_num(chunk.values[:, 0, 0])
    usual = model.losses[scorer.plan.like_training].error
    # About two new rows in as many as the table has fall outside a column's range.
    cost = 2 * float((errors - usual).clip(0).sum()) / edges.rows
    return Overshoot(edges.columns[int(errors.argmax())], cost)
