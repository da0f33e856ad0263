"""A learner that takes the table's own columns, and predicts in the target's own units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.data.dataset import Dataset, Preparation
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import Errors, History, Learner, Model, Point, Predictions, Stream, Term
from engine.models.numerics import slices
from engine.models.preparing.inputs import Inputs
from engine.models.preparing.per_fit import EncodedModel
from engine.models.preparing.scale import from_logarithm, mean_factor
from engine.models.streams import flat_map
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job
from engine.splits.plan import Fit

MOST_CELLS = 20_000_000  # Points times rows, in one request for predictions.
TOO_LARGE = "The predictions grew too large to compute with. Choose a simpler setting."


def _in_own_units(predicted: Floats, scale: Preparation, factor: Floats | float) -> Floats:
    if scale.log_shift is not None:
        return from_logarithm(predicted, factor, scale.log_shift)
    return np.maximum(predicted, 0) if scale.nonnegative else predicted


@dataclass(frozen=True, eq=False)
class PreparedModel:
    """Its `terms` are in the `inputs`, and on the scale that was fitted."""

    model: Model
    inputs: Inputs
    scale: Preparation
    factor: float = 1.0

    @property
    def terms(self) -> Sequence[Term]:
        return self.model.terms

    @property
    def effects(self) -> Mapping[str, Mapping[str, float]]:
        return self.model.effects if isinstance(self.model, EncodedModel) else {}

    def predict(self, x: Floats) -> Job[Floats]:
        predicted = yield from self.model.predict(self.inputs.of(x))
        return _in_own_units(predicted, self.scale, self.factor)


class PreparedLearner:
    """`inner` learns from the `inputs`, on the `scale` that is left for this learner to undo."""

    def __init__(self, data: Dataset, inputs: Inputs, scale: Preparation, inner: Learner) -> None:
        self.data, self.inner, self._inputs, self._scale = data, inner, inputs, scale

    @property
    def nbytes(self) -> int:
        return self.inner.data.x.nbytes * self._inputs.derived + getattr(self.inner, "nbytes", 0)

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        if not self._scale.rescales:
            return self.inner.errors(fits, points, sets, metric)

        def scored(chunk: Predictions) -> Iterator[Errors]:
            values = np.full((1, len(chunk.points), len(sets)), np.nan)
            for column, name in enumerate(sets):
                if len(rows := fits[chunk.fit].rows(name)):
                    values[0, :, column] = metric.error(self.data.y[rows], chunk.values[name])
            failure = chunk.failure or TOO_LARGE * bool(np.isinf(values).any())
            values[np.isinf(values)] = np.nan
            yield Errors(np.array([chunk.fit]), chunk.points, values, failure)

        return flat_map(self.predictions(fits, points, sets), scored)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        if not self._scale.rescales:
            yield from self.inner.predictions(fits, points, sets)
            return
        needed = tuple(dict.fromkeys(["train", *sets])) if self._scale.corrects_mean else sets

        def undone(first: int, chunk: Predictions) -> Iterator[Predictions]:
            factor: Floats | float = 1.0
            if self._scale.corrects_mean:
                factor = self._factor(chunk.values["train"], fits[chunk.fit].rows("train"))
            values = {name: _in_own_units(chunk.values[name], self._scale, factor) for name in sets}
            yield replace(chunk, points=chunk.points + first, values=values)

        for some in slices(len(points), max(1, MOST_CELLS // len(self.data.y))):
            stream = self.inner.predictions(fits, points[some], needed)
            yield from flat_map(stream, partial(undone, some.start))

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        assert not self._scale.rescales
        return self.inner.history(fits, point, sets, metric)

    def model(self, rows: Index, point: Point) -> Job[Model]:
        model, factor = (yield from self.inner.model(rows, point)), 1.0
        if self._scale.corrects_mean:
            logs = yield from model.predict(self.inner.data.x[rows])
            factor = float(self._factor(logs, rows)[0])
        return PreparedModel(model, self._inputs, self._scale, factor)

    def _factor(self, logs: Floats, rows: Index) -> Floats:
        return mean_factor(logs, self.data.y[rows], self._scale.log_shift or 0.0)
