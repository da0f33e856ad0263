"""A table as it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.study.schema import Kind, Reading, name_key

# A long tail of labels, as job titles have, is a category if it has a head: several labels with
# several rows each, which hold this share of the rows.
HEAD_LABELS, HEAD_ROWS, HEAD_SHARE = 5, 4, 0.2


def default_name(at: int) -> str:
    return f"column {at + 1}"


def label_kind(values: Floats, levels: Sequence[str]) -> Kind:
    """A category's labels repeat, however many there are."""
    known = ~np.isnan(values)
    present, count = int(np.count_nonzero(known)), len(levels)
    if count <= 2 or 2 * count <= present or count < min(present, 11):
        return "category"
    if count > (1 - HEAD_SHARE / 2) * present:  # Too few repeat, which spares counting them.
        return "text"
    sizes = np.bincount(values[known].astype(np.intp))
    head = sizes[sizes >= HEAD_ROWS]
    return "category" if len(head) >= HEAD_LABELS and head.sum() >= HEAD_SHARE * present else "text"


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `values` holds numbers, dates as seconds since 1970, or, for categories and
    text, positions in the sorted `levels`. NaN is a missing cell; nothing is infinite."""

    name: str
    kind: Kind
    values: Floats
    levels: Sequence[str] = ()
    unit: str = ""  # Of numbers: from a row of units, or left off the cells.
    twins_matched: bool = False  # The user has asked that near twins count as one label.

    @cached_property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    def cell(self, row: int) -> str:
        """The value as a person reads it; empty where missing."""
        return self.spell(float(self.values[row]))

    def spell(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.kind == "number":
            return f"{value:.15g}"
        if self.kind == "date":
            moment = str(np.datetime64(round(value), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        return self.levels[int(value)]


@dataclass(frozen=True)
class Question:
    """An ambiguity in the file. Each answer pairs a label with changes to the `Reading`;
    the first is the one in use."""

    text: str
    answers: tuple[tuple[str, Mapping[str, object]], ...]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    fingerprint: str  # A hash of the source's content, however it was read.
    notes: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    reading: Reading = field(default_factory=Reading)  # With the detected settings filled in.
    sheets: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def row_names(self) -> Column | None:
        """A first column that the header leaves unnamed, as R and pandas write their index."""
        names = [column.name for column in self.columns[:2]]
        is_index = names[0] == default_name(0) and names[-1] != default_name(1)
        return self.columns[0] if is_index else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        loose = {name_key(column.name): column for column in reversed(self.columns)}
        return loose | {column.name: column for column in self.columns}

    def find(self, name: str) -> Column | None:
        return self._by_name.get(name) or self._by_name.get(name_key(name))

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        names = ", ".join(f"“{column.name}”" for column in self.columns[:30])
        more = ", …" if len(self.columns) > 30 else ""
        raise InputError(f"{self.name} has no column “{name}”. Choose from {names}{more}.")
