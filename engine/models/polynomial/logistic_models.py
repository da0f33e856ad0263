"""Fitted logistic polynomials, and the calls that fit them in a worker process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric, class_shares
from engine.data.sets import SetName
from engine.models.design.terms import Design
from engine.models.family import Point, Term
from engine.models.numerics import chunks, softmax
from engine.models.polynomial.logistic_loss import LogLoss, class_scores, contrasts
from engine.models.polynomial.logistic_solver import descend, learning_rate, solve_path
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, finish
from engine.splits.plan import Fit
from engine.study.schema import Fitting


@dataclass(frozen=True, eq=False)
class LogisticPath:
    """Logistic models on one design, one for each λ or epoch. An unseen class has probability 0."""

    design: Design
    classes: tuple[str, ...]
    seen: Index  # The classes of the training rows.
    weights: Floats  # (models, equations, 1 + terms)

    def probabilities(self, x: Floats) -> Job[Floats]:
        """The (models, rows, classes) probabilities."""
        whole = np.empty((len(self.weights), len(x), len(self.classes)))
        for part in self._parts(len(x)):
            whole[:, part] = self._probabilities(x[part])
            yield BUSY
        return whole

    def predictions(
        self, data: Dataset, fit: Fit, sets: Sequence[SetName]
    ) -> Job[dict[SetName, Floats]]:
        values = {}
        for name in sets:
            values[name] = yield from self.probabilities(data.x[fit.rows(name)])
        return values

    def errors(
        self, data: Dataset, fit: Fit, sets: Sequence[SetName], metric: Metric
    ) -> Job[Floats]:
        """The (models, sets) errors."""
        shares = class_shares(data.y[fit.rows("train")], len(self.classes))
        errors = np.zeros((len(self.weights), len(sets)))
        for at, name in enumerate(sets):
            rows = fit.rows(name)
            y = data.y[rows]
            weights = metric.weights(y)
            for part in self._parts(len(rows)):
                predicted = self._probabilities(data.x[rows[part]])
                errors[:, at] += metric.losses(y[part], predicted, shares) @ weights[part]
                yield BUSY
        return errors

    def _parts(self, rows: int) -> Iterator[slice]:
        return chunks(rows, self.design.width() + len(self.weights) * len(self.classes))

    def _probabilities(self, x: Floats) -> Floats:
        models, equations, width = self.weights.shape
        flat = self.weights.reshape(-1, width)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = flat[:, 1:] @ self.design.terms(x).T
            sums += flat[:, :1]
            scores = class_scores(sums.reshape(models, equations, len(x)))
        found = softmax(scores, axis=1, out=scores)
        if len(self.seen) < len(self.classes):
            found, known = np.repeat(0 * found[:, :1], len(self.classes), axis=1), found
            found[:, self.seen] = known
        return found.transpose(0, 2, 1)


@dataclass(frozen=True, eq=False)
class LogisticModel:
    fitted: LogisticPath  # It holds a single model.

    @property
    def terms(self) -> Sequence[Term]:
        """Two classes have one equation, the log-odds of the second. More have a score each."""
        design, seen = self.fitted.design, self.fitted.seen
        scores = contrasts(len(seen)) @ self.fitted.weights[0]
        return [
            term
            for label, each in list(zip(seen, scores, strict=True))[int(len(seen) == 2) :]
            for term in design.equation(each[1:], each[0], self.fitted.classes[label])
        ]

    def predict(self, x: Floats) -> Job[Floats]:
        predicted: Floats = (yield from self.fitted.probabilities(x))[0]
        return predicted


@dataclass(frozen=True, eq=False)
class LogisticTrainer:
    data: Dataset
    fitting: Fitting
    seed: int

    def path(self, points: Sequence[Point], fit: Fit) -> LogisticPath:
        """One model for each of these points, which share a degree."""
        models_of, loss = self._set_up(fit, points[0][0])
        lambdas = [penalty for _, penalty in points]
        if loss.classes == 1:
            weights = np.array([loss.initial_weights()] * len(lambdas))
        elif stop := self.fitting.stop_at:
            runs = [descend(loss, each, self.fitting, self.seed, [stop]) for each in lambdas]
            weights = np.concatenate(runs)
        else:
            weights = solve_path(loss, lambdas)
        return models_of(weights)

    def history(
        self,
        sets: Sequence[SetName],
        metric: Metric,
        epochs: Sequence[int],
        points: Sequence[Point],
        fit: Fit,
    ) -> tuple[Floats, float]:
        """The (epochs, sets) errors at the one point, and the learning rate."""
        ((degree, penalty),) = points
        models_of, loss = self._set_up(fit, degree)
        stages = models_of(descend(loss, penalty, self.fitting, self.seed, epochs))
        errors = finish(stages.errors(self.data, fit, sets, metric))
        return errors, learning_rate(loss, penalty, self.fitting)

    def _set_up(self, fit: Fit, degree: float) -> tuple[Callable[[Floats], LogisticPath], LogLoss]:
        """A function from weights to this fit's models, and the loss on its training rows."""
        data, rows = self.data, fit.rows("train")
        x = data.x[rows]
        design = finish(Design.learn(data.features, x, int(degree), self.fitting.interactions))
        terms = np.ones((1 + design.width(), len(rows)))
        for part in chunks(len(rows), len(terms)):
            terms[1:, part] = design.terms(x[part]).T
        seen, labels = np.unique(data.y[rows].astype(np.intp), return_inverse=True)
        return partial(LogisticPath, design, data.classes, seen), LogLoss(terms, labels, len(seen))
