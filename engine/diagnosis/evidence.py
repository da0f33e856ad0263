"""All that a diagnosis is made from: losses by set, and what other models reached."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

from engine import policy
from engine.analyses.intervals import Bootstrap, ResampledError, Score
from engine.analyses.losses import RowLosses
from engine.data.sets import SetName
from engine.diagnosis.result import Advice, Rung
from engine.runtime.reasons import Reason


@dataclass(frozen=True, eq=False)
class Rival:
    """Another model's score on the held-out set that is drawn like the training rows."""

    name: Reason
    score: Score

    @property
    def error(self) -> float:
        return self.score.error if isinstance(self.score, RowLosses) else self.score


@dataclass(frozen=True, eq=False)
class Remedy:
    advice: Advice
    sure: bool = True  # Otherwise its gain may be chance, and it is offered only for a finding.
    adds_complexity: bool = False  # Then it is no cure for variance, unless it is sure.


@dataclass(frozen=True, eq=False)
class Evidence:
    """Only `scores` is needed, with a training and a validation error. Per-row losses get
    intervals if there is a `bootstrap`."""

    scores: Mapping[SetName, Score]
    bootstrap: Bootstrap | None = None
    bayes: float | None = None  # As entered.
    guess: Score | None = None  # Of ignoring the columns, on the same set as the references.
    references: tuple[Rival, ...] = ()
    refittable: bool = False  # Fitlens trained the model, and so can try others.
    simpler_error: float = inf  # The lowest held-out error of a simpler setting, once known.
    tenfold_error: float = inf  # The held-out error forecast for ten times the rows, once known.
    extrapolation_variance: float = 0.0  # On new rows beyond the range of all held-out ones.
    columns: int | None = None  # How many the model reads.
    folded: bool = False  # Rows that train some fits are held out in others.
    by_time: bool = False  # The test rows are the latest.
    drifting: bool = False  # The validation rows are simply later than the training rows.
    has_test: bool = False  # There are test rows to reveal.
    moved: tuple[str, ...] = ()  # The columns that differ in the validation rows.
    doubts: tuple[Reason, ...] = ()  # Against a good fit. Each has a `remedy` that would settle it.
    remedies: tuple[Remedy, ...] = ()
    notes: tuple[Reason, ...] = ()

    @property
    def like_training(self) -> SetName:
        return "train_val" if "train_val" in self.scores else "val"

    def resampled(self, score: Score) -> ResampledError:
        if not isinstance(score, RowLosses):
            return ResampledError(score)
        return (
            ResampledError(score.error)
            if self.bootstrap is None
            else self.bootstrap.resampled(score)
        )

    @cached_property
    def best_reference(self) -> tuple[Reason, ResampledError] | None:
        best = min(self.references, key=lambda rival: rival.error, default=None)
        return None if best is None else (best.name, self.resampled(best.score))

    @cached_property
    def guessing(self) -> ResampledError | None:
        return None if self.guess is None else self.resampled(self.guess)

    @cached_property
    def rungs(self) -> dict[Rung, ResampledError]:
        """The errors that are measured."""
        rungs: dict[Rung, ResampledError] = {
            name: self.resampled(each) for name, each in self.scores.items()
        }
        if self.bayes is not None:
            rungs["bayes"] = ResampledError(self.bayes)
        elif self.best_reference is not None:
            rungs["bayes"] = self.best_reference[1]
        return rungs

    @property
    def lowest_error(self) -> float:
        """The lowest held-out error that any model reached on today's rows."""
        return min(self.held.value, self.simpler_error, *(each.error for each in self.references))

    @property
    def negligible(self) -> float:
        """The size up to which a gap or a gain is nothing beside the error of guessing."""
        return policy.NEGLIGIBLE_SHARE_OF_GUESS * self.guessing.value if self.guessing else 0.0

    @property
    def held(self) -> ResampledError:
        return self.rungs[self.like_training]
