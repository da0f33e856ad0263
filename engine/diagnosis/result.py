"""What a diagnosis decides: numbers and reason codes. `present.sentences` has the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.analyses.learning import Learning
from engine.runtime.reasons import Reason
from engine.study.schema import MetricName
from engine.study.settings import Changes

Rung = Literal["bayes", "train", "train_val", "val", "test"]
GapName = Literal["avoidable_bias", "variance", "mismatch", "val_overfit"]
# Under a split by time, the last two gaps are drift and further drift.
GapKind = Literal[GapName, "drift", "further_drift"]
BudgetPart = Literal["noise", "bias", "variance", "mismatch", "val_overfit"]
Fault = Literal["high_bias", "high_variance", "mismatch", "val_overfit"]
Verdict = Literal[Fault, "short_of_rows", "good_fit", "no_signal", "inconclusive"]
Tone = Literal["fault", "neutral", "good"]
# A measured gap is a finding unless it is small or could be chance. The first two gaps mislead
# where a model fits noise, so they are "overruled" unless the verdict agrees.
Measured = Literal["finding", "small", "chance", "overruled"]
# What is missing, for a gap that cannot be measured.
Lacking = Literal["bayes", "best_model", "deployment", "train_val", "reveal", "test", "test_scores"]


@dataclass(frozen=True)
class ErrorValue:
    """An error with its metric, so that it can be said in the target's units or in per cent."""

    value: float
    metric: MetricName | None
    unit: str = ""  # The target's.

    @property
    def in_units(self) -> float:
        return float(self.value**0.5) if self.metric == "mse" else self.value

    @property
    def in_per_cent(self) -> bool:
        return any(sign in self.unit for sign in "%％‰")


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
    fitted_noise: float = 0.0  # The stretch of the variance gap that more rows would not remove.

    @property
    def finding(self) -> bool:
        return self.status == "finding"


@dataclass(frozen=True, eq=False)
class Ladder:
    errors: Mapping[Rung, float | None]  # All five, in order; None if not measured.
    gaps: Mapping[GapName, Gap]  # All four, in order.
    # Of the errors that have one. That of an estimated Bayes error is a forecast's range.
    intervals: Mapping[Rung, tuple[float, float]]
    bayes_estimated: bool
    guess: float | None  # The error of ignoring the columns.


@dataclass(frozen=True)
class Budget:
    """The parts of the last measured error. None is negative, and one is None if not measured."""

    noise: float | None
    bias: float | None
    variance: float
    mismatch: float | None
    val_overfit: float | None
    total: float

    @property
    def parts(self) -> dict[BudgetPart, float | None]:
        return {
            "noise": self.noise,
            "bias": self.bias,
            "variance": self.variance,
            "mismatch": self.mismatch,
            "val_overfit": self.val_overfit,
        }

    @property
    def unsplit(self) -> float:
        """Noise and bias together, where there is no Bayes error to part them; otherwise 0."""
        known = sum(each or 0 for each in self.parts.values())
        return max(self.total - known, 0) if self.noise is None else 0.0

    def share(self, amount: float | None) -> float:
        return (amount or 0) / self.total if self.total else 0.0


@dataclass(frozen=True)
class Advice:
    kind: str  # Such as "setting", "stop_early", "family", "more_rows" or "features".
    reason: Reason
    gain: float | None = None  # The share of the validation error that it takes away, if known.
    changes: Changes = field(default_factory=dict)  # Empty if no setting applies it.
    sure: bool = True  # Otherwise its gain may be chance.
    error: float | None = None  # The validation error that `changes` reach, if it was measured.
    # Improve may take it: its gain is beyond chance, or owes nothing to tuning on the rows.
    trusted: bool = False
    worth: float = 0.0  # What it is ranked by, if that is more than its gain.


@dataclass(frozen=True, eq=False)
class Diagnosis:
    ladder: Ladder
    budget: Budget
    verdict: Verdict
    fault: Gap | None  # For a fault, the ladder's gap of that name.
    headline: Reason
    standing: Reason  # The validation error in plain words.
    evidence: Reason
    confidence: Reason
    notes: tuple[Reason, ...] = ()
    advice: tuple[Advice, ...] = ()  # The best first.
    learning: Learning | None = None  # With its forecasts kept above the noise, as in the budget.
    unit: str = ""  # The target's.

    @property
    def errors(self) -> Mapping[Rung, float | None]:
        return self.ladder.errors

    @property
    def gaps(self) -> Mapping[GapName, Gap]:
        return self.ladder.gaps

    @property
    def tone(self) -> Tone:
        return "fault" if self.fault else "good" if self.verdict == "good_fit" else "neutral"

    @property
    def improvement(self) -> Advice | None:
        """The remedy that Improve takes next: the best trusted one. There is none where gains on
        the validation rows are known to be luck."""
        trusted = (each for each in self.advice if each.trusted)
        best = min(trusted, key=lambda each: each.error or 0, default=None)
        return None if self.verdict == "val_overfit" else best
