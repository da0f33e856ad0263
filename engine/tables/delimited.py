"""Delimited text. Polars splits each regular block; the csv module takes the irregular ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import polars as pl
from msgspec.structs import replace

from engine.runtime.arrays import Index
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job
from engine.study.schema import Reading
from engine.tables import text
from engine.tables.cell_types import is_remark, starts_comment
from engine.tables.layout import empty_error, find_layout
from engine.tables.limits import check_shape
from engine.tables.notes import Notes
from engine.tables.separators import SPACES, delimiter, find_separator, normalise, split, unquoted
from engine.tables.source import CHUNK_CELLS, CellSource, Chunk, Layout, Row, head_rows, text_chunk

_HEAD_BYTES = 2**18
_NAMED_SEPARATORS = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SEP_LINE = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_IS_COMMENT = re.compile(rb"(?:#+|//|%)\s")
_BLANK = b",;\t \n"


def open_delimited(name: str, file: BinaryIO, reading: Reading, notes: Notes) -> Job[Delimited]:
    found = yield from text.open_text(name, file, reading.encoding, notes)
    head = _head(found, reading)
    if not head.strip(_BLANK):
        raise empty_error(name)
    separator = _NAMED_SEPARATORS.get(reading.separator or "", reading.separator)
    if declared := _SEP_LINE.match(head):
        separator = separator or declared[1].decode()
        head = head[declared.end() - 1 :]
    if separator and set(separator) & set('"\r\n'):
        raise InputError("A quote or a line end cannot be the separator. Try , ; | or a tab.")
    separator = separator or find_separator(head[: head.find(b"\n", _HEAD_BYTES // 4) + 1 or None])
    yield BUSY
    rows = list(_rows(normalise(head, separator), separator, 1))
    if b'"' not in head and all(any(row.cells) for row in rows):
        check_shape(name, (found.most_lines - 1) * 99 // 100 - head_rows(reading))
    reading = replace(reading, encoding=found.encoding, separator=separator)
    return Delimited(name, reading, found.most_lines, found, separator, rows)


def _rows(block: bytes, separator: str, first_line: int) -> Iterator[Row]:
    """The block's rows. The space after a comment mark does not count as a separator."""
    for row in split(block, separator, first_line):
        if separator == SPACES and len(row.cells) > 1 and row.cells[0] in ("#", "%", "//"):
            row.cells[:2] = [f"# {row.cells[1]}"]
        yield row


def _head(file: text.TextFile, reading: Reading) -> bytes:
    """The first lines of the file. Empty lines and comments do not count towards their number."""
    lines: list[bytes] = []
    filled = size = quotes = 0
    for _, block in file.blocks(_HEAD_BYTES // 4):
        for line in block.splitlines(keepends=True):
            lines.append(line)
            filled += bool(line.strip(_BLANK)) and not _IS_COMMENT.match(line)
            size, quotes = size + len(line), quotes + line.count(b'"')
            count = head_rows(reading, very_wide=size > _HEAD_BYTES)
            in_quotes = quotes % 2 and filled < 2 * count
            if (filled >= count and not in_quotes) or len(lines) > 100_000:
                return b"".join(lines)
    return b"".join(lines)


@dataclass(eq=False)
class Delimited(CellSource):
    file: text.TextFile
    separator: str
    head: list[Row]

    def layout(self, notes: Notes) -> Layout:
        return find_layout(self.name, self.head, self.reading, notes)

    def chunks(self, layout: Layout, notes: Notes) -> Iterator[Chunk]:
        parser = _BlockParser(self.separator, layout, notes, self.head)
        for line, whole in self.file.blocks(text.BLOCK_BYTES):
            above = max(0, layout.first_line - line)
            *skipped, block = whole.split(b"\n", above)
            if block.endswith(b"\n\n") and self.file.file.tell() >= self.file.size:
                block = block.rstrip(b"\n") + b"\n"
            if block and len(skipped) == above:
                yield from parser.chunks(normalise(block, self.separator), line + above)


class _BlockParser:
    """Parses the blocks of one pass over the file."""

    def __init__(self, separator: str, layout: Layout, notes: Notes, head: list[Row]) -> None:
        self.separator, self.layout, self.notes = separator, layout, notes
        self.delimiter = delimiter(separator)
        lengths = sorted(len(row.cells) for row in head if row.line >= layout.first_line)
        # Polars must be told of the extra fields if all rows end in separators.
        self.fields = max(layout.width, lengths[len(lengths) // 2] if lengths else 0)
        self.is_ragged = False

    def chunks(self, block: bytes, line: int) -> Iterator[Chunk]:
        if block.endswith(b"\n") and (chunk := self._read_with_polars(block, line)):
            yield chunk
            return
        rows: list[Row] = []
        for row in _rows(block, self.separator, line):
            if len(rows) * self.fields >= CHUNK_CELLS:
                yield self._padded_chunk(rows)
                rows = []
            rows.append(row)
        if not block.endswith(b"\n") and self._is_cut_off(rows[-1], block):
            self.notes.add(
                f"The file ends in the middle of line {rows.pop().line}, which was skipped. "
                "If it was cut off, copy or export it again."
            )
        yield self._padded_chunk(rows)

    def _is_cut_off(self, last: Row, block: bytes) -> bool:
        if last.cells and last.cells[-1].startswith('"') and block.count(b'"') % 2:
            return True
        short = len(last.cells) < self.layout.width and any(last.cells) and not self.is_ragged
        return short and not starts_comment(last.cells[0]) and not is_remark(last.cells)

    def _padded_chunk(self, rows: list[Row]) -> Chunk:
        width = self.layout.width
        short = [row for row in rows if 1 < len(row.cells) < width and any(row.cells)]
        self._note_short([row.line for row in short if not starts_comment(row.cells[0])])
        return text_chunk(rows, width, self.notes)

    def _note_short(self, lines: list[int] | Index) -> None:
        self.is_ragged |= len(lines) > 0
        self.notes.lines("Filled out {} with missing values", "short row", lines)

    def _read_with_polars(self, block: bytes, line: int) -> Chunk | None:
        """The block as polars reads it, or None if it has long rows or misplaced quotes."""
        if b'"' in block and f'{self.delimiter} "'.encode() in block:
            return None
        width = self.layout.width
        frame = self._numeric_frame(block)
        frame = self._frame(block, frozenset()) if frame is None else frame
        if frame is None or any(each.count() for each in frame.get_columns()[width:]):
            return None
        frame = frame[:, :width] if self.fields > width else frame
        may_be_short = width > 1 and frame[:, width - 1].has_nulls()
        if b'"' not in block and not may_be_short:
            return frame, np.arange(line, line + frame.height)
        codes = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(codes == ord("\n"))
        quotes_matter = b'"' in block and (may_be_short or len(ends) != frame.height)
        outside = unquoted(block) if quotes_matter else np.broadcast_to(True, len(codes))
        closing = np.flatnonzero(outside[ends])
        if len(closing) != frame.height:
            return None
        lines = line + np.append(0, closing[:-1] + 1)
        if may_be_short:
            marks = np.flatnonzero(codes == ord(self.delimiter))
            counts = np.diff(np.searchsorted(marks[outside[marks]], ends[closing]), prepend=0) + 1
            self._note_short(lines[(counts > 1) & (counts < width)])
        return frame, lines

    def _numeric_frame(self, block: bytes) -> pl.DataFrame | None:
        """The block with its float columns parsed by polars, which is fastest, or None."""
        layout = self.layout
        # With decimal commas polars takes points too, and would read 1.234 as about one.
        is_unsafe = layout.mark == "comma" and (self.delimiter == "," or b"." in block)
        if is_unsafe or not layout.floats:
            return None
        frame = self._frame(block, layout.floats)
        if frame is None or not all(frame.null_count().row(0)):
            return frame
        # A row of nothing but NA must not be mistaken for an empty row.
        has_blank = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        return None if has_blank and layout.missing.encode() in block else frame

    def _frame(self, block: bytes, floats: frozenset[int]) -> pl.DataFrame | None:
        schema = {str(at): pl.Float64 if at in floats else pl.String for at in range(self.fields)}
        missing = self.layout.missing
        nulls = dict.fromkeys(map(str, floats), missing) if missing.encode()[:1] in block else {}
        # Polars takes the width from the first row, which may be a short one.
        first = block[: block.find(b"\n")]
        fields = first.count(self.delimiter.encode()) + 1
        headed = b'"' in first or fields != self.fields or not first
        try:
            return pl.read_csv(
                self.delimiter.join(schema).encode() + b"\n" + block if headed else block,
                has_header=headed,
                separator=self.delimiter,
                schema=schema,
                null_values=nulls or None,
                decimal_comma=bool(floats) and self.layout.mark == "comma",
            )
        except pl.exceptions.PolarsError:
            return None
