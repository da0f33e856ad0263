"""A learner whose columns of very many labels are target-encoded anew in each fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec.structs import replace as with_fields

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.design.encoding import MISSING_LEVEL, category_columns
from engine.models.family import (
    Errors,
    Family,
    History,
    Learner,
    Model,
    Point,
    Predictions,
    Reads,
    Stream,
    Term,
)
from engine.models.lru import LruCache
from engine.models.preparing.effects import LevelEffects
from engine.models.streams import collect, flat_map
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit
from engine.study.schema import Fitting

LEVEL_LIMIT = 1000  # On the one-hot terms of all category columns together.
MANY_LEVELS = 50


def columns_to_encode(features: Sequence[Feature], reads: Reads) -> list[int]:
    """A sum of terms does best with a term for each level, as long as it can afford them. Trees and
    distances do badly with many, and the blend encodes them itself."""
    sizes = {at: len(features[at].levels) + 1 for at in category_columns(features)}
    if reads == "anything" or (reads == "terms" and sum(sizes.values()) <= LEVEL_LIMIT):
        return []
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    totals = zip(smallest_first, np.cumsum([sizes[at] for at in smallest_first]), strict=True)
    return sorted(at for at, total in totals if total > LEVEL_LIMIT or sizes[at] > MANY_LEVELS)


def effects_for(data: Dataset, encoded: list[int]) -> LevelEffects:
    return LevelEffects(encoded, category_columns(data.features), len(data.classes))


def encoded_features(
    data: Dataset, encoded: list[int], labels: Sequence[str] = ()
) -> list[Feature]:
    """`labels` are the classes that have effects of their own, once those are known."""
    width = effects_for(data, encoded).width
    suffixes = [f", {label}" for label in labels or range(width)] if width > 1 else [""]
    names = (f"effect({data.features[at].name}{end})" for at in encoded for end in suffixes)
    kept = [each for at, each in enumerate(data.features) if at not in encoded]
    return [*kept, *(Feature(name, is_effect=True) for name in names)]


@dataclass(frozen=True, eq=False)
class EncodedModel:
    model: Model
    encoder: LevelEffects
    effects: Mapping[str, Mapping[str, float]]  # By the input's name, and then by level.

    @property
    def terms(self) -> Sequence[Term]:
        return self.model.terms

    def predict(self, x: Floats) -> Job[Floats]:
        return self.model.predict(self.encoder.transform(x))


@dataclass(frozen=True, eq=False)
class _Encoded:
    """One fit as a dataset of its own: its training rows cross-fitted, then the rows to score."""

    outer: Fit
    learner: Learner
    fit: Fit
    names: tuple[SetName, ...]  # What the scored sets are called in `fit`.


class EncodingLearner:
    def __init__(
        self, family: Family, data: Dataset, fitting: Fitting, seed: int, encoded: list[int]
    ) -> None:
        self.data, self._encoded = data, encoded
        self._family, self._fitting, self._seed = family, fitting, seed
        self._fits: LruCache[_Encoded] = LruCache()

    @property
    def nbytes(self) -> int:
        learners = (getattr(each.learner, "nbytes", 0) for each in self._fits.values())
        return self._fits.nbytes + sum(learners)

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        for at, fit in enumerate(fits):
            own = yield from self._encode(fit, sets)
            stream = own.learner.errors([own.fit], points, own.names, metric)
            yield from flat_map(stream, partial(_errors_of, at))

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        for at, fit in enumerate(fits):
            own = yield from self._encode(fit, sets)
            stream = own.learner.predictions([own.fit], points, own.names)
            names = dict(zip(sets, own.names, strict=True))
            yield from flat_map(stream, partial(_predictions_of, at, names))

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        fitting = self._fitting
        for at, fit in enumerate(fits):
            own = yield from self._encode(fit, sets)
            learner = self._family.learner(own.learner.data, fitting, self._seed)
            [history] = yield from collect(learner.history([own.fit], point, own.names, metric))
            # All fits must report the same steps, so the first settles their default number.
            fitting = with_fields(fitting, epochs=int(history.steps[-1]))
            yield replace(history, fit=at)

    def model(self, rows: Index, point: Point) -> Job[Model]:
        yield BUSY
        encoder, trained = self._cross_fitted(rows)
        model = yield from self._learner(trained).model(np.arange(len(rows)), point)
        names = iter(each.name for each in trained.features[-len(self._encoded) * encoder.width :])
        effects = {}
        for at in self._encoded:
            place, levels = encoder.categories.index(at), self.data.features[at].levels
            codes = encoder.levels[place].astype(int).tolist()
            labels = [MISSING_LEVEL if code < 0 else levels[code] for code in codes]
            for values in encoder.effects[place]:
                effects[next(names)] = dict(zip(labels, values[:-1].tolist(), strict=True))
        return EncodedModel(model, encoder, effects)

    def _learner(self, data: Dataset) -> Learner:
        return self._family.learner(data, self._fitting, self._seed)

    def _cross_fitted(self, rows: Index) -> tuple[LevelEffects, Dataset]:
        data, encoder = self.data.only(rows), effects_for(self.data, self._encoded)
        # The rows' own numbers keep a bootstrap's repeats together.
        x = encoder.fit_transform(data.x, data.y, rows if data.units is None else data.units)
        labels = [data.classes[at] for at in encoder.outputs] if data.classes else ()
        features = tuple(encoded_features(data, self._encoded, labels))
        return encoder, replace(data, x=x, features=features, units=None)

    def _encode(self, fit: Fit, sets: Sequence[SetName]) -> Job[_Encoded]:
        if (known := self._fits.get((id(fit), *sets))) is not None:
            return known
        yield BUSY
        encoder, trained = self._cross_fitted(fit.rows("train"))
        # The training error is that of the finished model, so those rows are scored as another set.
        spare: SetName = "train_val" if "test" in sets else "test"
        names = tuple(spare if name == "train" else name for name in sets)
        scored = np.concatenate([fit.rows(name) for name in sets])
        x = np.vstack([trained.x, encoder.transform(self.data.x[scored])])
        data = replace(trained, x=x, y=np.append(trained.y, self.data.y[scored]))
        ends = np.cumsum([fit.size(name) for name in ("train", *sets)[:-1]])
        parts = zip(("train", *names), np.split(np.arange(len(x)), ends), strict=True)
        inner = Fit({name: (rows,) for name, rows in parts if len(rows)}, fit.repeat, fit.rough)
        own = _Encoded(fit, self._learner(data), inner, names)
        self._fits.put((id(fit), *sets), own, 2 * x.nbytes)
        return own


def _errors_of(at: int, chunk: Errors) -> list[Errors]:
    return [replace(chunk, fits=np.array([at]))]


def _predictions_of(
    at: int, names: Mapping[SetName, SetName], chunk: Predictions
) -> list[Predictions]:
    values = {outer: chunk.values[inner] for outer, inner in names.items()}
    return [replace(chunk, fit=at, values=values)]
