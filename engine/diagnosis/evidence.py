"""All that a diagnosis is made from: losses by set, and what other models reached."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from engine import policy
from engine.analyses.intervals import Bootstrap, Estimate, ResampledError, Score
from engine.analyses.learning import Learning
from engine.analyses.losses import Losses, RowLosses
from engine.data.sets import SetName
from engine.diagnosis.result import Advice, ErrorValue, Rung
from engine.runtime.reasons import Reason
from engine.study.schema import MetricName
from engine.study.settings import Changes

# What is known of a change before it is measured: that it only takes freedom from the model, or
# that it works on the mismatch.
Role = Literal["", "steadies", "matches"]


class Doubt(NamedTuple):
    """A reason not to call the fit good, and what would settle it."""

    reason: Reason
    remedy: Reason
    voids_gains: bool = False  # A model can lower its error by exploiting the fault.


@dataclass(frozen=True, eq=False)
class Trial:
    """A change of settings, and the losses that it was measured to give."""

    kind: str  # As in `Advice`.
    action: Reason
    changes: Changes
    losses: Losses
    tuned: bool = True  # Its setting was chosen on the validation rows that score it.
    sampled: bool = False  # It was trained on a sample, so applying it gives another error.
    role: Role = ""
    benefit: Reason | None = None  # Makes it worth taking at a level error. It has a `share`.


@dataclass(frozen=True, eq=False)
class Yardstick:
    """What can be reached with these columns, whatever point is selected."""

    blend: Losses
    lowest: RowLosses  # On rows like the training rows, of whichever model does best there.
    noise: Estimate  # The estimated Bayes error, with a range.
    notes: tuple[Reason, ...] = ()


@dataclass(frozen=True, eq=False)
class Evidence:
    """Only `scores` is needed, with a training and a validation error. Per-row losses get
    intervals if there is a `bootstrap`."""

    scores: Mapping[SetName, Score]
    bootstrap: Bootstrap | None = None
    bayes: float | None = None  # The Bayes error, if the user entered one.
    guess: Score | None = None  # The constant baseline's, on rows like the training rows.
    metric: MetricName | None = None
    unit: str = ""  # The target's.
    target_mean: float | None = None  # Of a positive target, whose error can be in per cent.
    refittable: bool = False  # Fitlens trained the model, and so can try others.
    yardstick: Yardstick | None = None
    learning: Learning | None = None
    steadier_error: float = inf  # The lowest held-out error of a simpler setting,
    sharper_error: float = inf  # and of a more complex one.
    trials: tuple[Trial, ...] = ()
    untried: tuple[Advice, ...] = ()  # Read off the curves; `advise` chooses among them.
    extrapolation_variance: float = 0.0  # On new rows beyond the range of all held-out ones.
    folded: bool = False  # Rows that train some fits are held out in others.
    by_time: bool = False  # The test rows are the latest.
    drifting: bool = False  # The validation rows are simply later than the training rows.
    has_test: bool = False  # There are test rows to reveal.
    moved: tuple[str, ...] = ()  # The columns that differ in the validation rows.
    left_out: tuple[str, ...] = ()  # The unused columns that might have helped.
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Reason, ...] = ()

    @property
    def like_training(self) -> SetName:
        return "train_val" if "train_val" in self.scores else "val"

    def in_words(self, error: float) -> ErrorValue:
        return ErrorValue(error, self.metric, self.unit)

    def resampled(self, score: Score) -> ResampledError:
        if not isinstance(score, RowLosses):
            return ResampledError(score)
        return self.bootstrap.resampled(score) if self.bootstrap else ResampledError(score.error)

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
        elif self.yardstick is not None:
            # The estimate is as lucky as the rows that the best model was scored on.
            best = self.resampled(self.yardstick.lowest)
            noise = min(self.yardstick.noise.value, rungs[self.like_training].value)
            rungs["bayes"] = best.scaled_to(noise)
        return rungs

    @property
    def negligible(self) -> float:
        """A gap or a gain below this is too small to matter, beside the baseline's error."""
        return policy.NEGLIGIBLE_SHARE_OF_GUESS * self.guessing.value if self.guessing else 0.0

    @property
    def held(self) -> ResampledError:
        """The error on the held-out set that has the training rows' distribution."""
        return self.rungs[self.like_training]

    @property
    def val(self) -> float:
        return self.rungs["val"].value

    @cached_property
    def gains(self) -> dict[Trial, Estimate]:
        """The share of the validation error that each trial takes away, paired row by row."""
        own = self.rungs["val"]
        if own.value <= self.negligible or any(each.voids_gains for each in self.doubts):
            return {}
        return {each: own.share_of(self.resampled(each.losses["val"]), own) for each in self.trials}

    @cached_property
    def bounded_learning(self) -> Learning | None:
        """The learning curve, with no forecast below the noise."""
        noise = self.rungs.get("bayes")
        return self.learning and self.learning.bounded(noise.value if noise else 0.0)
