"""The blend's learner. It trains each fit once, in a worker, and keeps what it predicted."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric, class_shares
from engine.data.sets import SetName
from engine.models.blend.estimator import Blend
from engine.models.design.encoding import category_columns
from engine.models.family import Errors, History, Model, Point, Predictions, Stream, Term
from engine.models.pooled import in_worker
from engine.models.streams import FitResults, collect, flat_map, model_error, run_fits
from engine.models.trained import Bytes
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job
from engine.splits.plan import Fit

CACHE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Member:
    """One model of the blend. Its weight and errors are means over the fits."""

    name: str  # A key of `MEMBER_LABELS`.
    weight: float
    errors: Mapping[SetName, float]


@dataclass(frozen=True, eq=False)
class _Outcome:
    weights: Mapping[str, float]
    members: Mapping[SetName, Floats]  # (members, rows), or (members, rows, classes).

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self.members.values())

    def blended(self, name: SetName) -> Floats:
        return np.tensordot(list(self.weights.values()), self.members[name], 1)


# A fit's position in the request, its outcome or None, and why it failed or "".
_Answer = tuple[int, _Outcome | None, str]


def options_of(data: Dataset) -> dict[str, bool]:
    return {"log": data.preparation.log_shift is not None, "absolute": data.preparation.absolute}


def _train(data: Dataset, seed: int, rows: Index) -> Blend:
    blend = Blend(category_columns(data.features), bool(data.classes), seed, **options_of(data))
    # The rows' own numbers keep a bootstrap's repeats together.
    units = rows if data.units is None or not np.ptp(data.units[rows]) else data.units[rows]
    return blend.fit(data.x[rows], data.y[rows], units)


def _every_class(blend: Blend, classes: int, predicted: Floats) -> Floats:
    """The predictions, with probability 0 for each class that the training rows lacked."""
    if not classes:
        return predicted
    probabilities = np.zeros((*predicted.shape[:-1], classes))
    probabilities[..., blend.classes_.astype(np.intp)] = predicted
    return probabilities


def _outcome(
    data: Dataset, seed: int, sets: Sequence[SetName], points: Sequence[Point], fit: Fit
) -> _Outcome:
    blend = _train(data, seed, fit.rows("train"))
    names = dict.fromkeys([*sets, *(name for name in fit.blocks if name != "test")])
    members = {name: blend.member_predictions(data.x[fit.rows(name)]) for name in names}
    widened = {name: _every_class(blend, len(data.classes), each) for name, each in members.items()}
    return _Outcome(blend.weights_, widened)


def _stored(data: Dataset, seed: int, rows: Index) -> Bytes:
    return np.frombuffer(pickle.dumps(_train(data, seed, rows), protocol=5), np.uint8)


def _stored_predictions(stored: Bytes, classes: int, x: Floats) -> Floats:
    blend: Blend = pickle.loads(stored.data)
    return _every_class(blend, classes, blend.combine(blend.member_predictions(x)))


@dataclass(frozen=True, eq=False)
class _StoredBlend:
    """A blend as bytes, which the app can hold without importing scikit-learn."""

    stored: Bytes
    classes: int
    terms: Sequence[Term] = ()

    def predict(self, x: Floats) -> Job[Floats]:
        return in_worker(partial(_stored_predictions, self.stored, self.classes, x))


class BlendLearner:
    def __init__(self, data: Dataset, seed: int) -> None:
        self.data, self.seed = data, seed
        self._outcomes: dict[Fit, _Outcome] = {}  # The oldest first.
        self.nbytes = 0

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]:
        def scored(answer: _Answer) -> Iterator[Errors]:
            at, outcome, reason = answer
            values = None
            if outcome:
                errors = [self._error(fits[at], s, outcome.blended(s), metric) for s in sets]
                values = np.tile(errors, (len(points), 1))
            return FitResults([at], np.arange(len(points)), [(values, reason)]).errors(sets)

        return flat_map(self._answers(fits if points else (), sets), scored)

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]:
        def predicted(answer: _Answer) -> Iterator[Predictions]:
            at, outcome, reason = answer
            values = outcome and {s: np.stack([outcome.blended(s)] * len(points)) for s in sets}
            results = FitResults([at], np.arange(len(points)), [(values, reason)])
            return results.predictions(self.data, fits, sets)

        return flat_map(self._answers(fits if points else (), sets), predicted)

    def members(
        self, fits: Sequence[Fit], sets: Sequence[SetName], metric: Metric
    ) -> Job[tuple[Member, ...]]:
        """The members, the heaviest first. Fits that failed are left out."""

        def scored(answer: _Answer) -> Iterator[tuple[int, str, float, Floats]]:
            at, outcome, _ = answer
            if outcome:
                errors = [self._error(fits[at], s, outcome.members[s], metric) for s in sets]
                for place, (name, weight) in enumerate(outcome.weights.items()):
                    yield at, name, weight, np.array([each[place] for each in errors])

        found = yield from collect(flat_map(self._answers(fits, sets), scored))
        found.sort(key=lambda each: each[0])
        members, count = [], len({each[0] for each in found})
        for name in dict.fromkeys(each[1] for each in found):
            weights, errors = zip(*(each[2:] for each in found if each[1] == name), strict=True)
            means = dict(zip(sets, np.mean(errors, axis=0).tolist(), strict=True))
            members.append(Member(name, sum(weights) / count, means))
        return tuple(sorted(members, key=lambda member: -member.weight))

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        raise model_error("The blend has no iterations.")

    def model(self, rows: Index, point: Point) -> Job[Model]:
        stored = yield from in_worker(partial(_stored, self.data, self.seed, rows))
        return _StoredBlend(stored, len(self.data.classes))

    def _error(self, fit: Fit, name: SetName, predicted: Floats, metric: Metric) -> Floats:
        """The error of each model along the leading axes of `predicted`; NaN for an empty set."""
        y, classes = self.data.y, len(self.data.classes)
        if not fit.size(name):
            return np.full(predicted.shape[: -2 if classes else -1], np.nan)
        shares = class_shares(y[fit.rows("train")], classes) if classes else None
        return metric.error(y[fit.rows(name)], predicted, shares)

    def _answers(self, fits: Sequence[Fit], sets: Sequence[SetName]) -> Stream[_Answer]:
        waiting = []
        for at, fit in enumerate(fits):
            outcome = self._outcomes.get(fit)
            if outcome and all(name in outcome.members for name in sets):
                yield at, outcome, ""
            else:
                waiting.append(at)

        def keep(done: FitResults) -> Iterator[_Answer]:
            for at, (outcome, reason) in zip(done.fits, done.answers, strict=True):
                if outcome:
                    self._keep(fits[at], outcome)
                yield at, outcome, reason

        if waiting:
            work = partial(_outcome, self.data, self.seed, sets)
            yield from flat_map(run_fits(work, fits, [()], [(waiting, [0])]), keep)

    def _keep(self, fit: Fit, outcome: _Outcome) -> None:
        if replaced := self._outcomes.pop(fit, None):
            self.nbytes -= replaced.nbytes
        self._outcomes[fit] = outcome
        self.nbytes += outcome.nbytes
        while self.nbytes > CACHE_BYTES:
            self.nbytes -= self._outcomes.pop(next(iter(self._outcomes))).nbytes
