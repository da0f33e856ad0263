"""True errors, from the rows of a table that Fitlens was not given."""

from functools import cache, cached_property
from pathlib import Path

import joblib
import numpy as np

import engine.models
from engine.data.metrics import class_shares
from engine.runtime.jobs import finish
from engine.study.schema import Fitting
from tests.benchmarks.real.cache import cached
from tests.benchmarks.real.coding import coded_like, whole_dataset
from tests.benchmarks.real.peers import PEERS, peer_predictions

MORE_ROWS = 10
# A fit of few rows depends more on which they are, so more such fits are scored.
FEW_ROWS, SMALL_FITS, LARGE_FITS = 1000, 4, 2


class Judge:
    """Scores models on a sample's fresh rows. Rows are numbered as in the whole table."""

    def __init__(self, table, sample, fresh, opened):
        """`opened` has the plan and the metric of the sample's default study."""
        self.table, self.sample, self.fresh, self.metric = table, sample, fresh, opened.metric
        self.final = sample[opened.plan.final]
        fits = opened.plan.fits[: SMALL_FITS if len(sample) < FEW_ROWS else LARGE_FITS]
        self.trains = [sample[fit.rows("train")] for fit in fits]
        self._coded = cache(lambda data: coded_like(data, table, sample))

    def of_fits(self, model):
        """The mean error of the study's own fits. `model` is the results that select it."""
        return float(np.mean([self._refitted(model, rows) for rows in self.trains]))

    def of_final(self, model):
        return self._refitted(model, self.final)

    def with_more_rows(self, model):
        """The error with ten times a fit's training rows, or with all that there are, and the
        factor reached. Each fold of the fresh rows is scored by a model that lacks only it."""
        order = np.concatenate([self.final, self.table.outside(self.final)])
        parts = [np.intersect1d(fold, self.fresh) for fold in self.table.folds]
        rows = len(self.trains[0])
        trains = [order[~np.isin(order, part)][: MORE_ROWS * rows] for part in parts]
        predicted = np.concatenate(
            [self._predicted(model, *pair) for pair in zip(trains, parts, strict=True)]
        )
        error = self._error(self.fresh, predicted, trains[0])
        return error, float(np.mean([len(each) for each in trains])) / rows

    def of_peer(self, peer, trains):
        errors = [
            self._error(self.fresh, peer_predictions(peer, self.table, rows)[self.fresh], rows)
            for rows in trains
        ]
        return float(np.mean(errors))

    @cached_property
    def with_all_rows(self):
        """For each strong model, its errors on the fresh rows and on the sample's, both unseen."""
        table, errors = self.table, {}
        for name in (*PEERS, "blend"):
            predicted = np.concatenate([self._on_fold(name, fold) for fold in table.folds])
            errors[name] = [
                self._error(rows, predicted[rows], table.outside(()))
                for rows in (self.fresh, self.final)
            ]
        return errors

    @cached_property
    def luck_of_guessing(self):
        """A constant's error on the sample's rows, over its error on the fresh ones."""
        y, errors = self.table.y, []
        constant = self.metric.best_constant(y, self.table.classes)
        for rows in (self.final, self.fresh):
            predicted = np.broadcast_to(constant, (len(rows), *constant.shape))
            errors.append(self._error(rows, predicted, self.table.outside(())))
        return errors[0] / errors[1]

    def _on_fold(self, name, fold):
        rows = self.table.outside(fold)
        if name in PEERS:
            return peer_predictions(name, self.table, rows)[fold]
        family = engine.models.family_named(name)
        return self._fitted(family, Fitting(), (), whole_dataset(self.table), rows, fold)

    def _refitted(self, model, rows):
        return self._error(self.fresh, self._predicted(model, rows, self.fresh), rows)

    def _predicted(self, model, rows, scored):
        data = self._coded(model.data)
        return self._fitted(model.family, model.fitting, model.point, data, rows, scored)

    def _fitted(self, family, fitting, point, data, rows, scored):
        def work():
            model = finish(family.learner(data, fitting, 0).model(rows, point))
            return finish(model.predict(data.x[scored]))

        key = (
            _models_code(),
            repr((fitting, point, data.preparation)),
            data.x,
            data.y,
            data.units,
            rows,
            scored,
        )
        return cached(f"{self.table.name}-{family.name}", key, work)

    def _error(self, rows, predicted, trained_on):
        y, classes = self.table.y, self.table.classes
        shares = class_shares(y[trained_on], classes) if classes else None
        return float(self.metric.error(y[rows], predicted, shares))


@cache
def _models_code():
    """A hash of the model families' source, so that editing them discards their cached fits."""
    files = sorted(Path(engine.models.__file__).parent.rglob("*.py"))
    return joblib.hash([file.read_bytes() for file in files])
