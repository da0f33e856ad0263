"""True errors, from fresh draws."""

from dataclasses import replace
from math import comb

import numpy as np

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
        self.fits = results.plan.fits
        self.rows = round(np.mean([fit.size("train") for fit in results.plan.fits]))
        self.random = np.random.default_rng([problem.seed, 4])
        self.held, self.bayes = {}, {}
        for name, deployed in (("train_val", False), ("val", True)):
            x, y, best = problem.draw(HELD_OUT_ROWS, self.random, deployed)
            # Squared errors add up, so held-out rows can do without their noise.
            self.held[name] = x, y if problem.classes else best, best
            self.bayes[name] = self.least(problem.draw(100_000, self.random, deployed))
        self.bayes["train"] = self.bayes["train_val"]

    def of_these_fits(self, model):
        """The study's own fits, scored on fresh rows."""
        trains = [fit.rows("train") for fit in self.fits[: None if self._quick(model) else 4]]
        return self._errors(model, [(self.data.x[each], self.data.y[each]) for each in trains])

    def expected(self, model, factor=1, deployed=0):
        """The mean over fits on fresh training rows: `factor` times as many as the study's, and
        `deployed` times as many from deployment."""
        rows = (factor + deployed) * self.rows
        quick = self._quick(model)
        most = MOST_REFITS if quick else MOST_REFITS // 3
        trains = []
        for _ in range(np.clip(REFIT_ROWS * (10 if quick else 1) // rows, FEWEST_REFITS, most)):
            usual = self.problem.draw(factor * self.rows, self.random)
            added = self.problem.draw(deployed * self.rows, self.random, True)
            trains.append([np.concatenate(pair) for pair in zip(usual, added, strict=True)])
        errors = self._errors(model, trains, crossed=factor == 1 and not deployed)
        train, crossed = errors["train"], errors.pop("test", np.inf)
        if max(crossed, errors["train_val"]) < SLIGHT * train:
            # On the same rows, so that their luck cancels and a small gap shows.
            errors["train"] = errors["train_val"] - (crossed - train)
        else:
            luck = np.mean([self.least(each) for each in trains]) / self.bayes["train"]
            errors["train"] /= luck or 1
        return errors

    def _quick(self, model):
        terms = comb(int(model.point[0]) + self.problem.columns, self.problem.columns)
        return model.family.one_pass(self.data, model.fitting) and terms <= FEW_TERMS

    def least(self, drawn):
        """The error of the best possible predictions on these rows."""
        _, y, best = drawn
        shares = class_shares(y, self.problem.classes) if self.problem.classes else None
        return float(self.metric.error(y, best, shares))

    def _errors(self, model, trains, crossed=False):
        """With `crossed`, the test error is each fit's on the next one's training rows."""
        parts = [*self.held.values(), *trains]
        x, y = (np.concatenate([part[at] for part in parts]) for at in (0, 1))
        ends = np.cumsum([len(part[1]) for part in parts])
        usual, deployed, *blocks = np.split(np.arange(len(y)), ends[:-1])
        fits = [
            Fit({"train": (own,), "train_val": (usual,), "val": (deployed,), "test": (other,)})
            for own, other in zip(blocks, blocks[1:] + blocks[:1], strict=True)
        ]
        sets = ("train", "train_val", "val") if self.problem.shift else ("train", "train_val")
        sets += ("test",) if crossed else ()
        learner = model.family.learner(replace(self.data, x=x, y=y), model.fitting, 0)
        chunks = learner.errors(fits, [model.point], sets, self.metric)
        values = [chunk.values[:, 0] for chunk in chunks if not isinstance(chunk, Progress)]
        errors = dict(zip(sets, np.concatenate(values).mean(axis=0).tolist(), strict=True))
        for name in self.held.keys() & errors.keys():
            errors[name] += self.bayes[name] - self.least(self.held[name])
        return {"val": errors["train_val"], **errors}
