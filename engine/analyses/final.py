"""The final model: the selected point, refitted on every row outside the test set."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.grid import Scorer
from engine.data.dataset import Dataset
from engine.data.metrics import Metric, class_shares
from engine.models.family import Model, Point
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Plan

ROWS_AT_ONCE = 50_000
SCORING = "Scoring the final model"


@dataclass(frozen=True, eq=False)
class FinalModel:
    point: Point
    model: Model
    shares: Floats | None  # Of the classes in its training rows, for `Metric.decide`.
    train_error: float


def fit_final(scorer: Scorer, point: Point) -> Job[FinalModel]:
    yield Progress(text="Fitting the final model")
    data, rows = scorer.learner.data, scorer.plan.final
    model = yield from scorer.learner.model(rows, point)
    shares = class_shares(data.y[rows], len(data.classes)) if data.classes else None
    predicted = yield from predict_rows(model, data.x, rows, SCORING)
    error = float(scorer.metric.error(data.y[rows], predicted, shares))
    return FinalModel(point, model, shares, error)


def final_test_error(final: FinalModel, data: Dataset, plan: Plan, metric: Metric) -> Job[float]:
    """`data` must have its test rows revealed."""
    predicted = yield from predict_rows(final.model, data.x, plan.test, SCORING)
    return float(metric.error(data.y[plan.test], predicted, final.shares))


def predict_rows(model: Model, x: Floats, rows: Index, doing: str) -> Job[Floats]:
    parts = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        yield Progress(start / len(rows), doing)
        parts.append((yield from model.predict(x[rows[start : start + ROWS_AT_ONCE]])))
    return np.concatenate(parts)
