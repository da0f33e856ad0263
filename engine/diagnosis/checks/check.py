"""What a check may look at, which is never a test row, and the warning that it gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from engine.data.features import Selection
from engine.data.sample import Sample
from engine.data.statistics import sample_rows
from engine.data.target import Target
from engine.runtime.arrays import Floats, Index
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.schema import MetricName, Sampling
from engine.study.settings import Changes
from engine.tables.table import Column

CheckKind = Literal[
    "target_leak",
    "identifier",
    "new_classes",
    "near_twins",
    "duplicates",
    "interpolated",
    "groups",
    "time_order",
    "shift",
    "imbalance",
    "outliers",
    "small_set",
]

MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Check:
    kind: CheckKind
    columns: tuple[str, ...]
    reason: Reason
    remedy: Reason | None = None  # What its `changes` do.
    changes: Changes = field(default_factory=dict)
    handled: bool = False  # Fitlens has already acted, and the button would reverse that.

    @property
    def key(self) -> str:
        return ":".join((self.kind, *self.columns))


@dataclass(frozen=True)
class Suspect:
    """Columns that screening finds should not be predicted from."""

    columns: tuple[str, ...]
    reason: Reason
    certain: bool  # Only these are left out unasked.


@dataclass(frozen=True, eq=False)
class CheckContext:
    """Read values only at `rows`, or at a fit's training and validation rows."""

    sample: Sample
    target: Target
    plan: Plan
    selection: Selection
    named: bool  # Whether the user chose the columns.
    sampling: Sampling
    metric: MetricName | None  # As the user set it.
    codes: tuple[tuple[str, str], ...]  # The missing-value codes already set, by column.

    @cached_property
    def rows(self) -> Index:
        """The main table's non-test rows in order, or a sample of them if they are very many."""
        return sample_rows(self.plan.final, MOST_ROWS)

    @cached_property
    def y(self) -> Floats:
        return self.target.y[self.rows]

    @cached_property
    def used(self) -> tuple[Column, ...]:
        return tuple(self.sample.table.column(name) for name in self.selection.used)

    def unused(self, *reasons: str) -> tuple[Column, ...]:
        """The columns that every row has and that are left out for one of these reasons."""
        lacking = dict(self.sample.unmatched)
        return tuple(
            self.sample.table.column(name)
            for name, why in self.selection.unused.items()
            if why in reasons and name not in lacking
        )

    @property
    def own_validation(self) -> bool:
        """Whether the user's split column may have fixed the validation rows."""
        return bool(self.sampling.sets) and self.plan.scheme == "holdout"
