"""True errors, from fresh draws."""

from dataclasses import replace
from math import ceil, comb

import numpy as np

from engine.data.dataset import DEPLOYED
from engine.data.metrics import class_shares
from engine.runtime.jobs import Progress
from engine.splits.plan import Fit

HELD_OUT_ROWS = 2500
REFIT_ROWS = 6000  # Over all refits; ten times as many for a least-squares fit of few terms.
FEW_TERMS = 70
SLIGHT = 1.25  # Held-out against training error.
FEWEST_REFITS, MOST_REFITS = 3, 30


class Oracle:
    """Scores the model of some results on fresh rows.

    Each error is the true Bayes error plus the model's excess over the best possible predictions
    on the same rows, which cancels most of the luck of those rows.
    """

    def __init__(self, problem, results):
        self.problem, self.data, self.metric = problem, results.data, results.metric
        self.fits, self._known = results.plan.fits, {}
        sizes = [fit.size("train") for fit in self.fits]
        # Under a split by time, each fit has more rows than the one before.
        self.sizes = [round(np.mean(sizes))] if results.plan.times is None else sizes
        self.random = np.random.default_rng([problem.seed, 4])
        self.held, self.bayes = {}, {}
        for name, deployed in (("train_val", False), ("val", True)):
            x, y, best = replace(problem, cluster=1).draw(HELD_OUT_ROWS, self.random, deployed)
            # Squared errors add up, so held-out rows can do without their noise.
            self.held[name] = x, y if problem.classes else best, best
            self.bayes[name] = self.least(problem.draw(100_000, self.random, deployed))
        self.bayes["train"] = self.bayes["train_val"]

    def of_these_fits(self, model):
        """The study's own fits, scored on fresh rows."""
        key = model.family.name, model.fitting, model.point, model.selection.used
        mixed = model.plan.trains_on_deployment
        key += model.data.preparation, mixed
        if key not in self._known:
            data, fits = (model.data, model.plan.fits) if mixed else (self.data, self.fits)
            trains = [fit.rows("train") for fit in fits[: None if self._quick(model) else 4]]
            parts = [data.only(each) for each in trains]
            self._known[key] = self._errors(model, [(each.x, each.y, each.units) for each in parts])
        return self._known[key]

    def expected(self, model, factor=1, deployed=0):
        """The mean held-out errors of fits on fresh training rows: `factor` times as many as the
        study's, and `deployed` times as many from deployment."""
        return self._errors(model, self._with_units(self._draws(model, factor, deployed)))

    def ladder(self, model):
        """As `expected`, for as many rows as the study's, and with the training error."""
        trains = self._draws(model, 1, 0)
        errors = self._errors(model, self._with_units(trains), crossed=True)
        train, crossed = errors["train"], errors.pop("test")
        if max(crossed, errors["train_val"]) < SLIGHT * train:
            # On the same rows, so that their luck cancels and a small gap shows.
            errors["train"] = errors["train_val"] - (crossed - train)
        else:
            luck = np.mean([self.least(each) for each in trains]) / self.bayes["train"]
            errors["train"] /= luck or 1
        return errors

    def _draws(self, model, factor, deployed):
        quick = self._quick(model)
        count = REFIT_ROWS * (10 if quick else 1) / ((factor + deployed) * np.mean(self.sizes))
        # Fits of many times the rows are slow, and differ little from one another.
        fewest = FEWEST_REFITS if factor < 10 else 1
        count = int(np.clip(count, fewest, MOST_REFITS if quick else MOST_REFITS // 3))
        trains = []
        for rows in self.sizes * ceil(count / len(self.sizes)):
            usual = self.problem.draw(factor * rows, self.random)
            added = self.problem.draw(deployed * rows, self.random, True)
            trains.append([np.concatenate(pair) for pair in zip(usual, added, strict=True)])
        return trains

    def _with_units(self, draws):
        return [(x, y, np.arange(len(y)) // self.problem.cluster) for x, y, _ in draws]

    def _quick(self, model):
        if not model.point or not model.family.one_pass(model.data, model.fitting):
            return False
        return comb(int(model.point[0]) + self.problem.columns, self.problem.columns) <= FEW_TERMS

    def least(self, drawn):
        """The error of the best possible predictions on these rows."""
        _, y, best = drawn
        shares = class_shares(y, self.problem.classes) if self.problem.classes else None
        return float(self.metric.error(y, best, shares))

    def _errors(self, model, trains, crossed=False):
        """`trains` has each fit's columns, targets and units. With `crossed`, there is a training
        error too, and the test error is each fit's on the next one's training rows."""
        held = [(x, y, np.arange(len(y))) for x, y, _ in self.held.values()]
        if model.plan.trains_on_deployment:
            held = [(np.c_[x, np.full(len(y), at)], y, own) for at, (x, y, own) in enumerate(held)]
        parts, names = [*held, *trains], [*self.problem.names, DEPLOYED]
        x, y = (np.concatenate([part[at] for part in parts]) for at in (0, 1))
        # Only the units within one fit's training rows matter, so fits may share labels.
        units = None if self.data.units is None else np.concatenate([part[2] for part in parts])
        x = x[:, [names.index(each.name) for each in model.data.features]]
        ends = np.cumsum([len(part[1]) for part in parts])
        usual, deployed, *blocks = np.split(np.arange(len(y)), ends[:-1])
        fits = [
            Fit({"train": (own,), "train_val": (usual,), "val": (deployed,), "test": (other,)})
            for own, other in zip(blocks, blocks[1:] + blocks[:1], strict=True)
        ]
        sets = ("train_val", "val") if self.problem.shift else ("train_val",)
        sets = ("train", *sets, "test") if crossed else sets
        learner = model.family.learner(replace(model.data, x=x, y=y, units=units), model.fitting, 0)
        chunks = learner.errors(fits, [model.point], sets, self.metric)
        values = [chunk.values[:, 0] for chunk in chunks if not isinstance(chunk, Progress)]
        errors = dict(zip(sets, np.concatenate(values).mean(axis=0).tolist(), strict=True))
        for name in self.held.keys() & errors.keys():
            errors[name] += self.bayes[name] - self.least(self.held[name])
        return {"val": errors["train_val"], **errors}
