"""How far fits disagree just beyond the range of the table, where a few new rows will fall.

Few held-out rows lie beyond the training range, so synthetic rows are used. They need no target,
since only the variance of the predictions is measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analyses.subsets import with_probes
from engine.data.dataset import Dataset
from engine.models.family import Learner, Point
from engine.models.streams import collect
from engine.runtime.arrays import Floats
from engine.runtime.jobs import Job
from engine.splits.plan import Fit, Plan

TAIL_ROWS = 8  # The mean excess of so many extreme values gives the scale of an exponential tail.
TEMPLATE_ROWS = 4  # Synthetic rows copy their other columns from so many extreme rows.
FOLDS = 4
FEWEST_ROWS, MOST_ROWS = 40, 20_000  # Past the most, hardly any new row falls outside.
MOST_COLUMNS = 60
# Gauss–Laguerre nodes and weights, to average over that exponential tail.
STEPS, WEIGHTS = np.polynomial.laguerre.laggauss(3)


@dataclass(frozen=True, eq=False)
class ExtrapolationFits:
    """Fits whose validation rows are synthetic, the same number for each of the columns."""

    data: Dataset
    fits: Sequence[Fit]
    columns: tuple[str, ...]
    # The share of new rows that each synthetic row stands for; negative for a template.
    shares: Floats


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
            beyond[feature.name] = np.vstack([_rows_beyond(end, at) for end in ends])
    if not beyond:
        return None
    synthetic = np.vstack(list(beyond.values()))
    shuffled = np.random.default_rng([plan.seed, 7]).permutation(len(y))
    folds = tuple(np.array_split(shuffled, FOLDS))
    fits = [Fit({"train": folds[:at] + folds[at + 1 :]}) for at in range(FOLDS)]
    # The variance that the templates have within the range counts once, not once for each column.
    weights = np.append(WEIGHTS, 1 / len(beyond) - 1)
    return ExtrapolationFits(
        *with_probes(data.only(plan.final), fits, synthetic),
        tuple(beyond),
        np.resize(weights.repeat(TEMPLATE_ROWS), len(synthetic)) / TEMPLATE_ROWS / len(y),
    )


def _rows_beyond(end: Floats, column: int) -> Floats:
    """Synthetic rows beyond a column's extreme rows, which are given from the outermost inwards,
    and then their templates."""
    values = end[:, column]
    rows = np.tile(end[:TEMPLATE_ROWS], (len(STEPS), 1))
    rows[:, column] = values[0] + STEPS.repeat(TEMPLATE_ROWS) * (values[:-1] - values[-1]).mean()
    return np.vstack([rows, end[:TEMPLATE_ROWS]])


def measure_extrapolation(
    learner: Learner, edges: ExtrapolationFits, point: Point
) -> Job[Extrapolation]:
    chunks = yield from collect(learner.predictions(edges.fits, [point], ("val",)))
    predicted = [chunk.values["val"][0] for chunk in chunks]
    with np.errstate(over="ignore", invalid="ignore"):
        # The jackknife: fits that share most of their rows differ less than fresh ones would.
        spread = np.nan_to_num((FOLDS - 1) * np.var(predicted, axis=0), posinf=0) * edges.shares
    by_column = spread.reshape(len(edges.columns), -1).sum(axis=1)
    return Extrapolation(edges.columns[int(by_column.argmax())], max(float(by_column.sum()), 0))
