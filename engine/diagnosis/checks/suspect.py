"""Columns that screening finds should not be predicted from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suspect:
    columns: tuple[str, ...]
    reason: str  # A sentence.
    certain: bool  # Only these are left out unasked.
