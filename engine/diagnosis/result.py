"""What a diagnosis decides: numbers and reason codes. `present.sentences` has the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.runtime.reasons import Reason
from engine.study.settings import Changes

Rung = Literal["bayes", "train", "train_val", "val", "test"]
GapName = Literal["avoidable_bias", "variance", "mismatch", "val_overfit"]
# Under a split by time, the last two gaps are drift and further drift.
GapKind = Literal[GapName, "drift", "further_drift"]
Verdict = Literal[
    "good_fit", "high_bias", "high_variance", "mismatch", "val_overfit", "no_signal", "inconclusive"
]
# A measured gap is a finding unless it is small, could be chance, comes from held-out rows that are
# easier than the training rows, or is variance that nothing tried reduces.
Measured = Literal["finding", "small", "chance", "easier_rows", "incurable"]
# What is missing, for a gap that cannot be measured.
Lacking = Literal["bayes", "references", "deployment", "train_val", "reveal", "test", "test_scores"]


@dataclass(frozen=True)
class Gap:
    name: GapName
    kind: GapKind
    start: Rung
    end: Rung
    status: Measured | Lacking
    value: float | None = None  # None if it is not measured.
    low: float | None = None
    high: float | None = None
    share: float = 0.0  # Of the error at its end.
    at_least: bool = False  # It starts at an estimated Bayes error, so it may be larger.

    @property
    def finding(self) -> bool:
        return self.status == "finding"


@dataclass(frozen=True, eq=False)
class Ladder:
    errors: Mapping[Rung, float | None]  # All five, in order; None if not measured.
    gaps: Mapping[GapName, Gap]  # All four, in order.
    intervals: Mapping[Rung, tuple[float, float]]  # Of the errors that have one.
    bayes_source: Reason | None  # The reference model that reached it, if it is estimated.
    guess: float | None  # The error of ignoring the columns.

    @property
    def bayes_estimated(self) -> bool:
        return self.bayes_source is not None

    @property
    def findings(self) -> list[Gap]:
        """The largest first."""
        found = (gap for gap in self.gaps.values() if gap.finding)
        return sorted(found, key=lambda gap: gap.value or 0, reverse=True)


@dataclass(frozen=True)
class Advice:
    kind: str  # Such as "setting", "stop_early", "family", "more_rows" or "features".
    reason: Reason
    gain: float | None = None  # The share of the validation error that it takes away, if measured.
    changes: Changes = field(default_factory=dict)  # Empty if no setting applies it.
    sure: bool = True  # Otherwise its gain may be chance, and it is offered only for a finding.
    adds_complexity: bool = False  # Then it is no cure for variance, unless it is sure.


@dataclass(frozen=True, eq=False)
class Diagnosis:
    ladder: Ladder
    verdict: Verdict
    headline: Reason
    evidence: Reason
    confidence: Reason
    notes: tuple[Reason, ...] = ()
    advice: tuple[Advice, ...] = ()  # The best first.

    @property
    def errors(self) -> Mapping[Rung, float | None]:
        return self.ladder.errors

    @property
    def gaps(self) -> Mapping[GapName, Gap]:
        return self.ladder.gaps
