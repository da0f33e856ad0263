"""How far fits disagree just beyond the range of the table, where a few new rows will fall.

Held-out rows seldom show it, since only one row is the greatest of a column. Made-up rows do, and
disagreement needs no target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.subsets import with_probes
from engine.data.dataset import Dataset
from engine.models.family import Learner, Point
from engine.runtime.arrays import Floats
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Fit, Plan

TAIL_ROWS = 8  # Their mean distance from the next row is the scale of an exponential tail.
TEMPLATE_ROWS = 4  # The outermost ones, which lend their other columns to the made-up rows.
FOLDS = 4
FEWEST_ROWS, MOST_ROWS = 40, 20_000  # Past the most, hardly any new row falls outside.
MOST_COLUMNS = 60
# Gauss–Laguerre nodes and weights, to average over that exponential tail.
STEPS, WEIGHTS = np.polynomial.laguerre.laggauss(3)


@dataclass(frozen=True, eq=False)
class ExtrapolationFits:
    """Fits whose validation rows are made up, the same number for each of the columns."""

    data: Dataset
    fits: Sequence[Fit]
    columns: tuple[str, ...]
    shares: Floats  # The share of new rows that each made-up row stands for.


@dataclass(frozen=True)
class Extrapolation:
    column: str  # Where it is worst.
    variance: float  # What rows beyond the range would add to the mean squared error.


def extrapolation_fits(data: Dataset, plan: Plan) -> ExtrapolationFits | None:
    if not FEWEST_ROWS <= len(plan.final) <= MOST_ROWS:
        return None
    x, y = data.x[plan.final], data.y[plan.final]
    beyond: dict[str, Floats] = {}
    for at, feature in enumerate(data.features):
        known = np.count_nonzero(~np.isnan(x[:, at]))
        if not feature.is_category and known >= FEWEST_ROWS and len(beyond) < MOST_COLUMNS:
            order = np.argsort(x[:, at], kind="stable")[:known]
            ends = (x[inwards[: TAIL_ROWS + 1]] for inwards in (order, order[::-1]))
            beyond[feature.name] = np.vstack([_past(end, at) for end in ends])
    if not beyond:
        return None
    made_up = np.vstack(list(beyond.values()))
    shuffled = np.random.default_rng([plan.seed, 7]).permutation(len(y))
    folds = tuple(np.array_split(shuffled, FOLDS))
    fits = [Fit({"train": folds[:at] + folds[at + 1 :]}) for at in range(FOLDS)]
    return ExtrapolationFits(
        *with_probes(replace(data, x=x, y=y), fits, made_up),
        tuple(beyond),
        np.resize(WEIGHTS.repeat(TEMPLATE_ROWS), len(made_up)) / TEMPLATE_ROWS / len(y),
    )


def _past(end: Floats, column: int) -> Floats:
    """Rows beyond these, which run from the outermost inwards."""
    values = end[:, column]
    rows = np.tile(end[:TEMPLATE_ROWS], (len(STEPS), 1))
    rows[:, column] = values[0] + STEPS.repeat(TEMPLATE_ROWS) * (values[:-1] - values[-1]).mean()
    return rows


def measure_extrapolation(
    learner: Learner, edges: ExtrapolationFits, point: Point
) -> Job[Extrapolation]:
    predicted = []
    for chunk in learner.predictions(edges.fits, [point], ("val",)):
        if isinstance(chunk, Progress):
            yield chunk
        else:
            predicted.append(chunk.values["val"][0])
    with np.errstate(over="ignore", invalid="ignore"):
        # The jackknife: fits that share most of their rows differ less than fresh ones would.
        spread = np.nan_to_num((FOLDS - 1) * np.var(predicted, axis=0) * edges.shares, posinf=0)
    by_column = spread.reshape(len(edges.columns), -1).sum(axis=1)
    return Extrapolation(edges.columns[int(by_column.argmax())], float(by_column.sum()))
