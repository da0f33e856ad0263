"""What a table's rows of data look like, and whether a given row is one of them."""

from collections import Counter
from itertools import pairwise, zip_longest

from engine.tables.cell_types import CellType, cell_type, filled, is_word, starts_comment
from engine.tables.patterns import is_float
from engine.tables.source import SAMPLE_CELLS, Row

_RISING_BY_CHANCE = 7  # More values in order than this are no accident.


class ColumnProfile:
    """The columns' contents, judged from the last sampled rows, which are most likely data."""

    def __init__(self, rows: list[Row]) -> None:
        rows = _without_preamble(rows)
        self.fill = _usual_fill(rows)
        wide = [row for row in rows if self.is_wide(row)]
        self._rows = wide[1:][-max(10, SAMPLE_CELLS // self.fill) :] or wide
        self._columns = list(zip_longest(*(row.cells for row in self._rows), fillvalue=""))
        shapes = [Counter(map(cell_type, column[len(column) // 4 :])) for column in self._columns]
        self.value_columns = frozenset(
            at for at, seen in enumerate(shapes) if seen[CellType.VALUE] > seen[CellType.WORD]
        )
        self.longest = max(len(row.cells) for row in self._rows[len(self._rows) // 4 :])
        hashes = sum(cell.startswith("#") for cell in self._columns[0])
        self.has_hashes = 2 * hashes > len(self._rows)

    def is_wide(self, row: Row) -> bool:
        return 2 * filled(row.cells) > self.fill

    def recurring(self, row: Row) -> set[int]:
        """The columns in which the row's word also occurs in other rows."""
        identical = sum(other.cells == row.cells for other in self._rows)
        return {
            at
            for at, (cell, column) in enumerate(zip(row.cells, self._columns, strict=False))
            if is_word(cell) and column.count(cell) > identical
        }

    def is_data(self, row: Row) -> bool:
        first = row.cells[0]
        if first.endswith(":") or (starts_comment(first) and not self.has_hashes):
            return False
        words, values = self._words_and_values(row)
        return self.is_wide(row) and values > words

    def is_header(self, row: Row) -> bool:
        """Whether the row has words, not found in other rows, where the data has values."""
        words, values = self._words_and_values(row)
        return words >= max(values, 1) and len(self.recurring(row) & self.value_columns) < words

    def numbers_are_names(self, row: Row) -> bool:
        """Whether a row of numbers is a header, as with years, hours or wavelengths."""
        if len(rising := _rising(row)) < 2:
            return False
        below = [_rising(other) for other in self._rows if other.line > row.line]
        named = CellType.WORD in map(cell_type, row.cells) and not self.recurring(row)
        if _counts_up(rising, named):
            return not any(_counts_up(other, named) for other in below[:9])
        if 2 * sum(len(other) == len(rising) for other in below) >= len(below):
            return False
        return len(rising) > _RISING_BY_CHANCE or (named and self._words_and_values(row)[0] > 0)

    def _words_and_values(self, row: Row) -> tuple[int, int]:
        """How many words and how many values the row has in the columns of values."""
        seen = [cell_type(cell) for at, cell in enumerate(row.cells) if at in self.value_columns]
        return seen.count(CellType.WORD), seen.count(CellType.VALUE)


def _without_preamble(rows: list[Row]) -> list[Row]:
    """The rows without comments, and without the lines of prose above the table."""
    uncommented = [row for row in rows if not starts_comment(row.cells[0])]
    rows = uncommented if len(uncommented) > 1 else rows
    start = next((at for at, row in enumerate(rows) if filled(row.cells) > 1), 0)
    is_prose = all(is_word(row.cells[0]) for row in rows[:start])
    return rows[start:] if is_prose and start < len(rows) - 2 else rows


def _usual_fill(rows: list[Row]) -> int:
    """How many cells a row of data fills. Wide rows weigh more, to outvote lines of metadata."""
    fills = sorted(filled(row.cells) for row in rows)
    counts = Counter(fills)
    usual = max(counts, key=lambda fill: counts[fill] * fill**2)
    is_lone_header = counts[usual] == 1 and len(rows) > 10  # The table under it is sparse.
    return fills[len(fills) * 3 // 4] if is_lone_header else usual


def _rising(row: Row) -> list[str]:
    """The row's values, if they rise from left to right. A long series may fall instead."""
    values = [cell for cell in row.cells if cell_type(cell) is CellType.VALUE]
    if not all(map(is_float["point"], values)):
        return values if len(values) > 3 and all(a < b for a, b in pairwise(values)) else []
    steps = [b - a for a, b in pairwise(map(float, values))]
    falling = len(steps) > _RISING_BY_CHANCE and max(steps) < 0
    return values if falling or all(step > 0 for step in steps) else []


def _counts_up(cells: list[str], named: bool) -> bool:
    """Whether the cells are years or count up. Five are needed, or three that start at 0 (or
    at 1 in a row that also has a name)."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {b - a for a, b in pairwise(numbers)}
    if numbers[0] >= 1800 and numbers[-1] <= 2100:
        return steps in ({1}, {5}, {10})
    return steps == {1} and len(numbers) >= (3 if numbers[0] <= int(named) else 5)
