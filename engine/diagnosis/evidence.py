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
    """Another model's losses on the held-out set that has the training rows' distribution."""

    name: Reason
    losses: RowLosses


@dataclass(frozen=True, eq=False)
class Evidence:
    """Only `scores` is needed, with a training and a validation error. Per-row losses get
    intervals if there is a `bootstrap`."""

    scores: Mapping[SetName, Score]
    bootstrap: Bootstrap | None = None
    bayes: float | None = None  # The Bayes error, if the user entered one.
    guess: Score | None = None  # The constant baseline's, on the same set as the references.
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
    doubts: tuple[Reason, ...] = ()  # Reasons not to call the fit good. Each has a `remedy`.
    remedies: tuple[Advice, ...] = ()  # Measured on the curves; `advise` chooses among them.
    notes: tuple[Reason, ...] = ()

    @property
    def like_training(self) -> SetName:
        return "train_val" if "train_val" in self.scores else "val"

    def resampled(self, score: Score) -> ResampledError:
        if not isinstance(score, RowLosses):
            return ResampledError(score)
        return self.bootstrap.resampled(score) if self.bootstrap else ResampledError(score.error)

    @cached_property
    def best_reference(self) -> tuple[Reason, ResampledError] | None:
        best = min(self.references, key=lambda rival: rival.losses.error, default=None)
        return None if best is None else (best.name, self.resampled(best.losses))

    @cached_property
    def guessing(self) -> ResampledError | None:
        return None if self.guess is None else self.resampled(self.guess)

    @cached_property
    def rungs(self) -> dict[Rung, ResampledError]:
        """The errors that are measured."""
        rungs: dict[Rung, ResampledError]
        rungs = {name: self.resampled(each) for name, each in self.scores.items()}
        if self.bayes is not None:
            rungs["bayes"] = ResampledError(self.bayes)
        elif self.best_reference is not None:
            rungs["bayes"] = self.best_reference[1]
        return rungs

    @property
    def lowest_error(self) -> float:
        """The lowest held-out error that any model reached without more rows."""
        errors = (rival.losses.error for rival in self.references)
        return min(self.held.value, self.simpler_error, *errors)

    @property
    def negligible(self) -> float:
        """A gap or a gain below this is too small to matter, beside the baseline's error."""
        return policy.NEGLIGIBLE_SHARE_OF_GUESS * self.guessing.value if self.guessing else 0.0

    @property
    def held(self) -> ResampledError:
        """The error on the held-out set that has the training rows' distribution."""
        return self.rungs[self.like_training]
