"""Joining a source's chunks into whole columns, without the rows that hold no data."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine.runtime.arrays import NO_ROWS, Floats, Index, Mask
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, Progress
from engine.tables.cell_types import COMMENT, SPACED_COMMENT
from engine.tables.limits import check_shape
from engine.tables.notes import Notes
from engine.tables.patterns import ERROR, MISSING_VALUE
from engine.tables.source import CellSource, Layout

SHARE_OF_WORK = 0.8  # Of the progress bar. Typing the columns takes the rest.


@dataclass(frozen=True, eq=False)
class Cells:
    """A column before it is typed: either all `text`, or `numbers` with `text` for just the
    `text_rows`, which hold something else. Text is stripped, and null where empty."""

    text: pl.Series
    numbers: Floats | None = None
    text_rows: Index = field(default_factory=lambda: NO_ROWS)
    respaced: bool = False  # Stripping made some different cells the same.

    def rows_of(self, chosen: pl.Series) -> Index:
        """The rows of the chosen entries of `text`."""
        at = np.flatnonzero(chosen.fill_null(False).to_numpy())
        return at if self.numbers is None else self.text_rows[at]

    def last(self, count: int) -> list[str]:
        """The last cells, as text."""
        if self.numbers is None:
            return self.text.tail(count).fill_null("").to_list()
        cells = ["" if value != value else repr(value) for value in self.numbers[-count:].tolist()]
        start = len(self.numbers) - len(cells)
        for at in range(int(np.searchsorted(self.text_rows, start)), len(self.text_rows)):
            cells[self.text_rows[at] - start] = self.text[at]
        return cells

    @property
    def is_empty(self) -> bool:
        if self.text.count() or self.numbers is None:
            return not self.text.count()
        return bool(np.isnan(self.numbers[0]) and np.isnan(self.numbers).all())

    def filter(self, kept: Mask) -> Cells:
        if self.numbers is None:
            return Cells(self.text.filter(kept), respaced=self.respaced)
        count = int(kept.sum())
        if kept[:count].all():  # Dropping only the last rows needs no copy.
            text_rows = self.text_rows[self.text_rows < count]
            return Cells(self.text.head(len(text_rows)), self.numbers[:count], text_rows)
        staying = kept[self.text_rows]
        text_rows = self.text_rows[staying]
        text_rows = text_rows - np.searchsorted(np.flatnonzero(~kept), text_rows)
        return Cells(self.text.filter(staying), self.numbers[kept], text_rows)


@dataclass(frozen=True, eq=False)
class Body:
    """The rows of data, by column, and their line numbers."""

    columns: list[Cells]
    lines: Index

    def without(self, rows: Index) -> Body:
        kept = np.ones(len(self.lines), dtype=bool)
        kept[rows] = False
        return Body([cells.filter(kept) for cells in self.columns], self.lines[kept])


class _ColumnBuilder:
    """Collects one column. Floats go straight into their final array, to save memory."""

    def __init__(self, numbers: Floats | None) -> None:
        self.numbers = numbers
        self.texts: list[pl.Series] = []
        self.text_rows: list[Index] = []
        self.respaced = False

    def note_spaces(self, raw: pl.Series, stripped: pl.Series) -> None:
        """Padding that a label always has, as after “, ”, merges nothing and needs no note."""
        if not self.respaced and (raw.str.len_bytes() != stripped.str.len_bytes()).any():
            spellings = raw.filter(stripped.is_not_null()).n_unique()
            self.respaced = spellings > stripped.drop_nulls().n_unique()

    def add(self, cells: pl.Series, start: int, comma: bool) -> None:
        if self.numbers is None:
            self.texts.append(cells)
            return
        numbers = cells
        if cells.dtype == pl.String:
            # The marks are swapped, so that a point among decimal commas fails to parse.
            swapped = cells.str.replace_many([",", "."], [".", ","]) if comma else cells
            numbers = swapped.cast(pl.Float64, strict=False)
        values = self.numbers[start : start + len(cells)]
        values[:] = numbers.to_numpy()
        text_rows = np.flatnonzero(~np.isfinite(values))
        if len(text_rows) > cells.null_count():
            text_rows = text_rows[cells.gather(text_rows).is_not_null().to_numpy()]
            self.texts.append(cells.gather(text_rows).cast(pl.String))
            self.text_rows.append(text_rows + start)
            values[text_rows] = np.nan

    def cells(self, rows: int) -> Cells:
        text = pl.concat(self.texts) if self.texts else pl.Series(dtype=pl.String)
        numbers = None if self.numbers is None else self.numbers[:rows]
        return Cells(text, numbers, np.concatenate([NO_ROWS, *self.text_rows]), self.respaced)


def gather(source: CellSource, layout: Layout, notes: Notes) -> Job[Body]:
    name, size = source.name, source.most_rows
    columns = [
        _ColumnBuilder(np.empty(size) if at in layout.floats else None)
        for at in range(layout.width)
    ]
    all_lines = np.empty(size, dtype=np.intp)
    rows = 0
    for frame, lines in source.chunks(layout, notes):
        if pl.String in frame.dtypes:
            stripped = pl.col(pl.String).str.strip_chars()
            raw = frame
            frame = frame.with_columns(pl.when(stripped != "").then(stripped).name.keep())
            for at, column in enumerate(columns):
                if column.numbers is None:
                    column.note_spaces(raw.to_series(at), frame.to_series(at))
        if not layout.structured and not (kept := _data_rows(frame, lines, layout, notes)).all():
            frame, lines = frame.filter(kept), lines[kept]
        check_shape(name, rows + len(lines), layout.width)
        if rows + len(lines) > size:
            raise InputError(f"{name} grew while it was read. Open it again once it is complete.")
        for column, cells in zip(columns, frame, strict=True):
            column.add(cells, rows, layout.mark == "comma")
        all_lines[rows : rows + len(lines)] = lines
        rows += len(lines)
        yield Progress(SHARE_OF_WORK * min(float(all_lines[rows - 1]) / size, 1.0) if rows else 0.0)
    return Body([column.cells(rows) for column in columns], all_lines[:rows])


def _data_rows(frame: pl.DataFrame, lines: Index, layout: Layout, notes: Notes) -> Mask:
    tests: dict[str, pl.Expr] = {}
    if all(frame.null_count().row(0)):
        tests["empty row"] = pl.all_horizontal(pl.all().is_null())
    may_have_comments = frame.dtypes[0] == pl.String and not layout.hashes_are_data
    if may_have_comments and frame[:, 0].str.contains(COMMENT).any():
        tests["comment line"] = _is_comment(layout)
    if layout.header and layout.value_columns and set(frame.dtypes) == {pl.String}:
        names = [(at, name) for at, name in enumerate(layout.header.cells[: layout.width]) if name]
        if (frame[:, names[0][0]] == names[0][1]).any():
            tests["repeated header"] = pl.all_horizontal(pl.nth(at) == name for at, name in names)
    kept = np.ones(frame.height, dtype=bool)
    for found in frame.select(**tests) if tests else ():
        skipped = found.fill_null(False).to_numpy() & kept
        notes.skipped(found.name, lines[skipped])
        kept &= ~skipped
    return kept


def _is_comment(layout: Layout) -> pl.Expr:
    """Marks comment rows. A label may start with # too, but then its row has values."""
    first = pl.nth(0)
    marked = first.str.contains(COMMENT) & ~first.str.contains(f"{ERROR}|{MISSING_VALUE}")
    if 0 in layout.value_columns:
        return marked
    spaced = first.str.contains(SPACED_COMMENT)
    columns = [pl.nth(at).cast(pl.String) for at in layout.value_columns if at < layout.width]
    values = [column.str.contains("^[-+.]?[0-9]").fill_null(False) for column in columns]
    if not values:
        return marked & (spaced | (pl.sum_horizontal(pl.all().is_not_null()) == 1))
    return marked & (~pl.any_horizontal(values) | (spaced & ~pl.all_horizontal(values)))
