"""All that a diagnosis is made from: losses by set, and what other models reached."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from engine.analyses.intervals import Bootstrap, ResampledError, Score
from engine.analyses.losses import RowLosses
from engine.data.sets import SetName
from engine.diagnosis.result import Advice, Rung


@dataclass(frozen=True, eq=False)
class Rival:
    """Another model's score on the held-out set that is drawn like the training rows."""

    label: str
    score: Score

    @property
    def error(self) -> float:
        return self.score.error if isinstance(self.score, RowLosses) else self.score


@dataclass(frozen=True, eq=False)
class Remedy:
    advice: Advice
    sure: bool = True  # Otherwise its gain may be chance, and it is offered only for a finding.
    loosens: bool = False  # It makes the model more complex, so it is no guess against variance.


@dataclass(frozen=True, eq=False)
class Evidence:
    """Only `scores` is needed, with a training and a validation error. Per-row losses get
    intervals if there is a `bootstrap`."""

    scores: Mapping[SetName, Score]
    bootstrap: Bootstrap | None = None
    bayes: float | None = None  # As entered.
    guess: Score | None = None  # Of ignoring the columns, on the same set as the references.
    references: tuple[Rival, ...] = ()
    # The lowest held-out error of a simpler setting. None for a model that cannot be refitted.
    tamed: float | None = None
    tenfold: float | None = None  # The held-out error that is forecast for ten times the rows.
    unseen: float = 0.0  # The variance on new rows beyond the range of all held-out ones.
    columns: int | None = None  # That the model reads.
    folded: bool = False  # Rows that train some fits are held out in others.
    by_time: bool = False  # The test rows are the latest.
    drifting: bool = False  # The validation rows are simply later than the training rows.
    has_test: bool = False  # There are test rows to reveal.
    moved: tuple[str, ...] = ()  # The columns that differ in the validation rows.
    # Reasons not to call the fit good, each with what would settle it as its last sentence.
    doubts: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def like_training(self) -> SetName:
        return "train_val" if "train_val" in self.scores else "val"

    def drawn(self, score: Score) -> ResampledError:
        if not isinstance(score, RowLosses):
            return ResampledError(score)
        return (
            ResampledError(score.error) if self.bootstrap is None else self.bootstrap.drawn(score)
        )

    @cached_property
    def best_reference(self) -> tuple[str, ResampledError] | None:
        best = min(self.references, key=lambda rival: rival.error, default=None)
        return None if best is None else (best.label, self.drawn(best.score))

    @cached_property
    def guessing(self) -> ResampledError | None:
        return None if self.guess is None else self.drawn(self.guess)

    @cached_property
    def rungs(self) -> dict[Rung, ResampledError]:
        """The errors that are measured."""
        rungs: dict[Rung, ResampledError] = {
            name: self.drawn(each) for name, each in self.scores.items()
        }
        if self.bayes is not None:
            rungs["bayes"] = ResampledError(self.bayes)
        elif self.best_reference is not None:
            rungs["bayes"] = self.best_reference[1]
        return rungs

    @property
    def bettered(self) -> float:
        """The lowest held-out error that any other model reached on today's rows."""
        errors = [self.held.value, self.tamed, *(rival.error for rival in self.references)]
        return min(error for error in errors if error is not None)

    @property
    def held(self) -> ResampledError:
        return self.rungs[self.like_training]
