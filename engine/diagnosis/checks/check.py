"""A named warning and its remedy."""

from dataclasses import dataclass, field
from typing import Literal

from engine.runtime.reasons import Reason
from engine.study.settings import Changes

CheckKind = Literal[
    "target_leak",
    "identifier",
    "duplicates",
    "groups",
    "time_order",
    "shift",
    "imbalance",
    "outliers",
    "small_set",
]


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
