"""What every file format provides: a layout, and rows of untyped cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.runtime.arrays import Index
from engine.study.schema import Kind, Reading
from engine.tables.notes import Notes
from engine.tables.patterns import DecimalMark

SAMPLE_CELLS = 10_000  # This many cells from the first rows decide the layout.
CHUNK_CELLS = 50_000  # Small, because Python handles each cell and must stay cancellable.


class Row(NamedTuple):
    line: int  # From 1, as an editor or a spreadsheet counts.
    cells: list[str]


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the table lies in its source, and what its first rows suggest."""

    names: Sequence[str]  # Empty where the header gives none.
    first_line: int = 1
    header: Row | None = None
    value_columns: frozenset[int] = frozenset()  # Columns of numbers, dates or times.
    floats: frozenset[int] = frozenset()  # Columns that a float parser reads as they stand.
    mark: DecimalMark | None = None
    missing: str = "NA"  # The commonest spelling of a missing number.
    hashes_are_data: bool = False  # The first column's cells start with #.
    declared: dict[int, Kind] = field(default_factory=dict)
    structured: bool = False  # The format marks its header and rows, so none is a title or a total.
    units: dict[int, str] = field(default_factory=dict)  # From a row under the header.

    @property
    def width(self) -> int:
        return len(self.names)


# Consecutive rows and their line numbers. A float column may be Float64; the others are String.
Chunk = tuple[pl.DataFrame, Index]


@dataclass(eq=False)
class CellSource(ABC):
    """An opened file. Each format has a subclass."""

    name: str
    reading: Reading  # With the settings that were detected on opening filled in.
    most_rows: int  # An upper bound, by which the columns' arrays are allocated.
    sheets: tuple[str, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def layout(self, notes: Notes) -> Layout: ...

    @abstractmethod
    def chunks(self, layout: Layout, notes: Notes) -> Iterator[Chunk]: ...


def head_rows(reading: Reading, very_wide: bool = False) -> int:
    """How many rows to look at for the layout."""
    return (30 if very_wide else 200) + (reading.header_row or 0)


def text_chunk(rows: Iterable[Row], width: int, notes: Notes) -> Chunk:
    """Rows cut or padded to the table's width."""
    lines, cells, long = [], [], []
    for line, row in rows:
        if len(row) != width:
            if any(cell.strip() for cell in row[width:]):
                long.append(line)
            row = row[:width] + [""] * (width - len(row))
        lines.append(line)
        cells.append(row)
    note_extra_cells(notes, long)
    columns = zip(*cells, strict=True) if cells else [()] * width
    frame = pl.DataFrame([pl.Series(str(at), each, pl.String) for at, each in enumerate(columns)])
    return frame, np.array(lines, dtype=np.intp)


def note_extra_cells(notes: Notes, lines: Sequence[int]) -> None:
    notes.lines("Left out the cells beyond the last column in {}", "row", lines)
