"""A learner whose inputs depend on each fit's training rows: the effects of very many labels, and
the cycles that those rows pass through too seldom to use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec.structs import replace as with_fields

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import (
    Errors,
    Family,
    History,
    Learner,
    Model,
    Point,
    Predictions,
    Stream,
    Term,
)
from engine.models.lru import LruCache
from engine.models.preparing.effects import LevelEffects
from engine.models.preparing.formulas import blanked
from engine.models.preparing.levels import effects_by_name, effects_for, encoded_features
from engine.models.streams import collect, flat_map
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit
from engine.study.schema import Fitting


@dataclass(frozen=True, eq=False)
class _Rules:
    blank: list[int]
    encoder: LevelEffects | None

    def apply(self, x: Floats) -> Floats:
        x = blanked(x, self.blank)
        return self.encoder.transform(x) if self.encoder else x


@dataclass(frozen=True, eq=False)
class EncodedModel:
    model: Model
    rules: _Rules
    effects: Mapping[str, Mapping[str, float]]  # By the input's name, and then by level.

    @property
    def terms(self) -> Sequence[Term]:
        return self.model.terms

    def predict(self, x: Floats) -> Job[Floats]:
        return self.model.predict(self.rules.apply(x))


@dataclass(frozen=True, eq=False)
class _Encoded:
    """One fit as a dataset of its own: its training rows cross-fitted, then the rows to score."""

    outer: Fit
    learner: Learner
    fit: Fit
    names: tuple[SetName, ...]  # What the scored sets are called in `fit`.


class PerFitLearner:
    def __init__(
        self,
        family: Family,
        data: Dataset,
        fitting: Fitting,
        seed: int,
        encoded: list[int],
        unseen: Callable[[Index], list[int]],
    ) -> None:
        """`unseen` gives the inputs that a fit on some rows must do without."""
        self.data, self._encoded, self._unseen = data, encoded, unseen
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
        rules, trained = self._learn(rows)
        model = yield from self._learner(trained).model(np.arange(len(rows)), point)
        effects = effects_by_name(self.data, rules.encoder) if rules.encoder else {}
        return EncodedModel(model, rules, effects)

    def _learner(self, data: Dataset) -> Learner:
        return self._family.learner(data, self._fitting, self._seed)

    def _learn(self, rows: Index) -> tuple[_Rules, Dataset]:
        """The rules that these rows give, and the rows as the family is to be trained on them."""
        data, blank = self.data.only(rows), self._unseen(rows)
        data = replace(data, x=blanked(data.x, blank))
        if not self._encoded:
            return _Rules(blank, None), data
        encoder = effects_for(data, self._encoded)
        # The rows' own numbers keep a bootstrap's repeats together.
        x = encoder.fit_transform(data.x, data.y, rows if data.units is None else data.units)
        labels = [data.classes[at] for at in encoder.outputs] if data.classes else ()
        features = tuple(encoded_features(data, self._encoded, labels))
        return _Rules(blank, encoder), replace(data, x=x, features=features)

    def _encode(self, fit: Fit, sets: Sequence[SetName]) -> Job[_Encoded]:
        if (known := self._fits.get((id(fit), *sets))) is not None:
            return known
        yield BUSY
        rules, trained = self._learn(fit.rows("train"))
        # The training error is that of the finished model, so those rows are scored as another set.
        spare: SetName = "train_val" if "test" in sets else "test"
        names = tuple(spare if name == "train" else name for name in sets)
        scored = np.concatenate([fit.rows(name) for name in sets])
        x = np.vstack([trained.x, rules.apply(self.data.x[scored])])
        data = replace(trained, x=x, y=np.append(trained.y, self.data.y[scored]), units=None)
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
