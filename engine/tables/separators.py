"""Splitting lines into cells, and detecting the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Mask
from engine.tables.cell_types import CellType, cell_type, has_value, is_word, starts_comment
from engine.tables.patterns import is_number
from engine.tables.source import Row

SPACES = " "
WIDE_SPACES = "  "  # Aligned columns whose cells hold single spaces.
_PLACEHOLDER = "\x1f"  # Replaces a separator that is not a single byte, as polars needs one.
_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_LINES = 40
_SAMPLE_CELLS = 30
_is_run_together = re.compile(r"[;\t|]|(?:^|[ ,])-?[\d.]+[ ,]+-?[\d.]+|,.*,|\S,\d|\d,\S|  ").search

csv.field_size_limit(2**30)


def delimiter(separator: str) -> str:
    """The single byte that separates cells after `normalise`."""
    return separator if len(separator.encode()) == 1 and separator != SPACES else _PLACEHOLDER


def normalise(block: bytes, separator: str) -> bytes:
    if separator in (SPACES, WIDE_SPACES):
        return _collapse_spaces(block, separator == WIDE_SPACES)
    if delimiter(separator) == _PLACEHOLDER:
        return block.replace(separator.encode(), _PLACEHOLDER.encode())
    return block


def unquoted(block: bytes) -> Mask:
    """Which bytes lie outside quotes."""
    return ~np.logical_xor.accumulate(np.frombuffer(block, np.uint8) == 34)


def _collapse_spaces(block: bytes, wide: bool) -> bytes:
    """The block with each run of spaces between cells replaced by one delimiter."""
    codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    gap = (codes == 32) | (codes == 9)
    if b'"' in block:
        outside = unquoted(codes.tobytes())
        if outside[-1]:  # Otherwise a stray quote would hide every later gap.
            gap &= outside
    if wide:
        gap &= np.roll(gap, 1) | np.roll(gap, -1) | (codes == 9)
    codes = np.where(gap, np.uint8(ord(_PLACEHOLDER)), codes)[~(gap & np.roll(gap, 1))]
    ends = codes == 10
    outer = (codes == ord(_PLACEHOLDER)) & (np.roll(ends, 1) | np.roll(ends, -1))
    return bytes(codes[~outer][1:-1].data)


def split(block: bytes, separator: str, first_line: int) -> Iterator[Row]:
    """The rows of a block from `normalise`. An unclosed quote spans only its own line."""
    lines = [line + "\n" for line in block.decode().removesuffix("\n").split("\n")]
    mark = delimiter(separator)
    at = 0
    while at < len(lines):
        start = at
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))),
            delimiter=mark,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for cells in reader:
                yield Row(first_line + at, cells)
                at = start + reader.line_num
        except csv.Error:
            line = lines[at][:-1]
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
            yield Row(first_line + at, line.split(mark) if line.count('"') % 2 else cells)
            at += 1


def find_separator(head: bytes) -> str:
    """The separator that gives rows of one length, with cells that need no further splitting."""
    candidates = [mark for mark in _SEPARATORS if mark.encode() in head]
    if b" " in head:
        candidates += [SPACES, WIDE_SPACES] if b"  " in head else [SPACES]
    # A separator that never occurs reads the file as a single column.
    single = next(
        (mark for mark in (*_SEPARATORS, _PLACEHOLDER) if mark.encode() not in head), _PLACEHOLDER
    )
    if not candidates:
        return single
    scores = {mark: _score(_sample(head, mark), mark) for mark in candidates}
    lines = _sample(head, single)
    if len(lines) > 1 and "," not in lines[0][0] and all(_is_number(row[0]) for row in lines[1:]):
        return single
    scores[single] = 0.9 * _mean_cell_score(lines)
    best = max(scores, key=scores.__getitem__)
    return SPACES if best == "\t" and b"\t\t" in head and _tabs_only_align(head) else best


def _tabs_only_align(head: bytes) -> bool:
    """Whether some rows have extra tabs, and all agree once runs of them count as one."""
    tabs, runs = (Counter(map(len, _rows(head, mark))) for mark in ("\t", SPACES))
    return len(tabs) > 1 and set(runs) == {min(tabs)} == {tabs.most_common(1)[0][0]}


def _is_number(cell: str) -> bool:
    return bool(is_number["comma"](cell.strip())) or not is_word(cell.strip())


def _rows(head: bytes, separator: str) -> list[list[str]]:
    rows = [row.cells for row in split(normalise(head, separator), separator, 1) if any(row.cells)]
    return [row for row in rows if not starts_comment(row[0])] or rows


def _sample(head: bytes, separator: str) -> list[list[str]]:
    rows = _rows(head, separator)
    start = next((at for at, row in enumerate(rows) if len(row) > 1), 0)
    last = rows[-1][:_SAMPLE_CELLS] if rows else []
    if separator in _SEPARATORS and 2 < start < len(rows) - 2 and has_value(last):
        rows = rows[start - 1 :]  # However long a preamble is, it counts as one line.
    return rows[:: len(rows) // _SAMPLE_LINES + 1]


def _score(rows: list[list[str]], separator: str) -> float:
    split_rows = [row for row in rows if len(row) > 1]
    if not split_rows:
        return 0.0
    length, usual = Counter(map(len, split_rows)).most_common(1)[0]
    score = (len(split_rows) + usual) / (2 * len(rows)) * _mean_cell_score(split_rows)
    if separator not in _SEPARATORS:
        return 0.85 * score if 2 * len(split_rows) > len(rows) else 0.0
    # Commas are also decimal marks, so a header with as many cells is the best evidence.
    header = next(row for row in split_rows if len(row) == length)
    return score + (usual > max(1, 0.6 * len(rows)) and all(map(_is_name, header)))


def _is_name(cell: str) -> bool:
    whole = not any(mark in cell for mark in _SEPARATORS[1:])
    return whole and cell_type(cell.strip().split(" ")[0]) is not CellType.VALUE


def _mean_cell_score(rows: list[list[str]]) -> float:
    cells = [cell.strip() for row in rows for cell in row[:_SAMPLE_CELLS]]
    return sum(map(_cell_score, cells)) / max(len(cells), 1)


def _cell_score(cell: str) -> float:
    """A score that is 1 for a value, and low for text that looks like several cells joined."""
    if not is_word(cell):
        return 1.0
    return 0.2 if _is_run_together(cell[:200]) else 0.8
