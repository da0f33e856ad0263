"""Sheets of xlsx, xls and ods workbooks."""

import datetime as dt
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import python_calamine as calamine
from msgspec.structs import replace

from engine.runtime.errors import InputError
from engine.runtime.formatting import listed
from engine.runtime.jobs import Job, in_thread
from engine.study.schema import Reading, name_key
from engine.tables.cell_types import filled, has_value
from engine.tables.layout import empty_error, find_layout
from engine.tables.limits import check_unpacked_size
from engine.tables.notes import Notes
from engine.tables.source import (
    CHUNK_CELLS,
    CellSource,
    Chunk,
    Layout,
    Row,
    head_rows,
    note_extra_cells,
)

_BEST_RANK = 4
_NUMBERS = {float, int, type(None)}
_reads_as_thousands = re.compile(r"-?[1-9]\d{0,2}\.\d{3}").fullmatch


def open_workbook(name: str, file: BinaryIO, reading: Reading, notes: Notes) -> Job[Sheet]:
    try:
        book = yield from in_thread(partial(_book, name, file))
        listing = [
            each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        names = tuple(each.name for each in listing)
        listing.sort(key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible)
        visible_first = [each.name for each in listing]
        best, best_rank = None, 0
        for title in [_named(name, names, reading.sheet)] if reading.sheet else visible_first:
            cells = yield from in_thread(partial(_cells, book, title))
            most_rows = cells.total_height + 1 + (cells.start or (0, 0))[0]
            sheet = Sheet(name, replace(reading, sheet=title), most_rows, cells, sheets=names)
            if (rank := sheet.rank()) > best_rank:
                best, best_rank = sheet, rank
            if rank == _BEST_RANK:
                break
    except calamine.PasswordError as error:
        raise InputError(
            f"{name} has a password. Save a copy without one, and open that."
        ) from error
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        if "limit" in str(error):
            raise InputError(
                f"A sheet of {name} spans over 100 million cells. "
                "Clear any stray cells far from the table, or save the table as CSV."
            ) from error
        raise InputError(
            f"{name} is cut off, damaged or not a workbook ({error}). "
            "Copy it again, or open it in a spreadsheet and save it as xlsx or CSV."
        ) from error
    if best is None:
        raise empty_error(f"The sheet “{reading.sheet}” of {name}" if reading.sheet else name)
    if not reading.sheet and best.reading.sheet != names[0]:
        notes.add(f"Read the sheet “{best.reading.sheet}”, the first that holds a table.")
    return best


def _book(name: str, file: BinaryIO) -> calamine.CalamineWorkbook:
    file.seek(0)
    if file.read(2) == b"PK":
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(name, sum(entry.file_size for entry in archive.infolist()))
            if not any(re.match(r"xl/|content\.xml", each) for each in archive.namelist()):
                raise InputError(f"{name} is an archive, not a workbook. Unpack the table in it.")
    file.seek(0)
    return calamine.CalamineWorkbook.from_filelike(BytesIO(file.read()))


def _cells(book: calamine.CalamineWorkbook, title: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _named(name: str, sheets: Sequence[str], wanted: str) -> str:
    loose = [each for each in sheets if name_key(each) == name_key(wanted)]
    if not loose:
        raise InputError(f"{name} has no sheet “{wanted}”. Its sheets are {listed(sheets, 20)}.")
    return wanted if wanted in sheets else loose[0]


def _as_text(cell: Any) -> str:
    """A cell as text that reads back as exactly that cell."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        digits = repr(cell).removesuffix(".0")
        return digits + "0" if _reads_as_thousands(digits) else digits
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, calamine.CellError):
        return cell.value
    return "" if cell is None else str(cell)


@dataclass(eq=False)
class Sheet(CellSource):
    cells: calamine.CalamineSheet

    def _rows(self) -> Iterator[list[Any]]:
        """Rows from the sheet's first, with a cell merged downwards repeated in each."""
        if self.cells.start is None:
            return
        try:
            merged = self.cells.merged_cell_ranges
        except calamine.CalamineError:
            merged = []
        tall: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, right) in merged:
            if left == right and 0 <= (column := left - self.cells.start[1]) < self.cells.width:
                tall.setdefault(top, []).append((column, bottom))
        carried: list[tuple[int, int, Any]] = []
        for at, row in enumerate(self.cells.iter_rows(preserve_errors=True, empty_as_none=True)):
            if tall:
                carried = [each for each in carried if each[1] >= at]
                carried += [(column, bottom, row[column]) for column, bottom in tall.get(at, ())]
                for column, _, cell in carried:
                    row[column] = cell
            yield row

    def _head(self) -> list[Row]:
        top = (self.cells.start or (0, 0))[0]
        count = head_rows(self.reading, very_wide=self.cells.width > 300)
        rows = islice(enumerate(self._rows(), 1), top, top + count)
        return [Row(line, list(map(_as_text, row))) for line, row in rows]

    def rank(self) -> int:
        """A score from 0 to 4 for looking like a table, rather than a cover or a page of notes."""
        rows = [row.cells for row in self._head() if any(row.cells)]
        wide = [row for row in rows if filled(row) > 1]
        value_columns = sum(has_value(row[:30]) for row in wide[:40])
        width = max(map(filled, wide), default=0)
        if value_columns >= 8 or (len(wide) >= 30 and width > 3):
            return _BEST_RANK
        if value_columns >= 3 and width > 2:  # Perhaps a summary of a later sheet.
            return 3
        return 2 if len(wide) > 1 or len(rows) >= 30 else min(len(rows), 1)

    def layout(self, notes: Notes) -> Layout:
        return find_layout(self.name, self._head(), self.reading, notes)

    def chunks(self, layout: Layout, notes: Notes) -> Iterator[Chunk]:
        line = layout.first_line
        rows = islice(self._rows(), line - 1, None)
        while batch := list(islice(rows, CHUNK_CELLS // self.cells.width + 1)):
            lines = np.arange(line, line + len(batch))
            if self.cells.width > layout.width:
                beyond = [
                    any(_as_text(cell).strip() for cell in row[layout.width :]) for row in batch
                ]
                note_extra_cells(notes, lines[beyond].tolist())
            columns = islice(zip(*batch, strict=True), layout.width)
            frame = pl.DataFrame([_series(at, cells, layout) for at, cells in enumerate(columns)])
            line += len(batch)
            yield frame, lines


def _series(at: int, cells: Sequence[Any], layout: Layout) -> pl.Series:
    if at in layout.floats and set(map(type, cells)) <= _NUMBERS:
        return pl.Series(str(at), cells, pl.Float64, strict=False)
    return pl.Series(str(at), list(map(_as_text, cells)), pl.String)
