"""What a diagnosis says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.data.sets import SET_LABELS
from engine.study.settings import Changes

Rung = Literal["bayes", "train", "train_val", "val", "test"]
GapName = Literal["avoidable_bias", "variance", "mismatch", "val_overfit"]
Verdict = Literal[
    "good_fit", "high_bias", "high_variance", "mismatch", "val_overfit", "no_signal", "inconclusive"
]

RUNG_LABELS: dict[Rung, str] = {"bayes": "Bayes"}
RUNG_LABELS.update(SET_LABELS.items())


@dataclass(frozen=True, eq=False)
class Gap:
    name: GapName
    label: str  # Such as "Variance"; under a time split, "Drift" and "Further drift".
    start: Rung
    end: Rung
    value: float | None  # None if it is not measured; the sentence says what would measure it.
    low: float | None
    high: float | None
    finding: bool
    sentence: str


@dataclass(frozen=True, eq=False)
class Ladder:
    errors: Mapping[Rung, float | None]  # All five, in order; None if not measured.
    gaps: Mapping[GapName, Gap]  # All four, in order.
    intervals: Mapping[Rung, tuple[float, float]]  # Of the errors that have one.
    bayes_estimated: bool  # Then the Bayes error is "at most" and avoidable bias "at least".
    bayes_source: str  # "entered", or the reference model that reached it; empty if unknown.
    guess: float | None  # The error of ignoring the columns.


@dataclass(frozen=True, eq=False)
class Advice:
    kind: str  # Such as "setting", "stop_early", "family", "more_rows" or "features".
    text: str
    gain: float | None = None  # The share of the validation error that it takes away, if measured.
    changes: Changes = field(default_factory=dict)  # Empty if it is no setting.


@dataclass(frozen=True, eq=False)
class Diagnosis:
    ladder: Ladder
    verdict: Verdict
    headline: str  # Plain words: "The model is too simple".
    term: str  # The textbook's: "underfitting, high bias".
    sentence: str  # The evidence.
    confidence: str  # How sure the verdict is, as a sentence.
    notes: tuple[str, ...] = ()
    advice: tuple[Advice, ...] = ()  # The best first.

    @property
    def errors(self) -> Mapping[Rung, float | None]:
        return self.ladder.errors

    @property
    def gaps(self) -> Mapping[GapName, Gap]:
        return self.ladder.gaps
