"""What a table's rows of data look like, and whether a given row is one of them."""

from collections import Counter
from itertools import pairwise, zip_longest

from engine.tables.shapes import CellShape, filled, is_word, shape, starts_comment
from engine.tables.source import SAMPLE_CELLS, Row
from engine.tables.spellings import is_bare

_RISING_BY_CHANCE = 7  # More values in order than this are no accident.


class ColumnProfile:
    """Judged from the later rows of the head, which are the likeliest to be data."""

    def __init__(self, rows: list[Row]) -> None:
        rows = _without_preamble(rows)
        self.fill = _usual_fill(rows)
        wide = [row for row in rows if self.is_wide(row)]
        self._rows = wide[1:][-max(10, SAMPLE_CELLS // self.fill) :] or wide
        self._columns = list(zip_longest(*(row.cells for row in self._rows), fillvalue=""))
        shapes = [Counter(map(shape, column[len(column) // 4 :])) for column in self._columns]
        self.valued = frozenset(
            at for at, seen in enumerate(shapes) if seen[CellShape.VALUE] > seen[CellShape.WORD]
        )
        self.longest = max(len(row.cells) for row in self._rows[len(self._rows) // 4 :])
        hashes = sum(cell.startswith("#") for cell in self._columns[0])
        self.has_hashes = 2 * hashes > len(self._rows)

    def is_wide(self, row: Row) -> bool:
        return 2 * filled(row.cells) > self.fill

    def recurring(self, row: Row) -> set[int]:
        """The columns in which the row's word also stands in other rows."""
        own = sum(other.cells == row.cells for other in self._rows)
        return {
            at
            for at, (cell, column) in enumerate(zip(row.cells, self._columns, strict=False))
            if is_word(cell) and column.count(cell) > own
        }

    def is_data(self, row: Row) -> bool:
        first = row.cells[0]
        if first.endswith(":") or (starts_comment(first) and not self.has_hashes):
            return False
        words, values = self._words_and_values(row)
        return self.is_wide(row) and values > words

    def is_heading(self, row: Row) -> bool:
        """Words of its own where the data has values."""
        words, values = self._words_and_values(row)
        return words >= max(values, 1) and len(self.recurring(row) & self.valued) < words

    def numbers_are_names(self, row: Row) -> bool:
        """Whether a row of numbers is a header, as with years, hours or wavelengths."""
        if len(rising := _rising(row)) < 2:
            return False
        below = [_rising(other) for other in self._rows if other.line > row.line]
        named = CellShape.WORD in map(shape, row.cells) and not self.recurring(row)
        if _counts_up(rising, named):
            return not any(_counts_up(other, named) for other in below[:9])
        if 2 * sum(len(other) == len(rising) for other in below) >= len(below):
            return False
        return len(rising) > _RISING_BY_CHANCE or (named and self._words_and_values(row)[0] > 0)

    def _words_and_values(self, row: Row) -> tuple[int, int]:
        """What the row has in the columns of values."""
        seen = [shape(cell) for at, cell in enumerate(row.cells) if at in self.valued]
        return seen.count(CellShape.WORD), seen.count(CellShape.VALUE)


def _without_preamble(rows: list[Row]) -> list[Row]:
    """Without comments, and the lines of plain words before the first with several cells."""
    plain = [row for row in rows if not starts_comment(row.cells[0])]
    rows = plain if len(plain) > 1 else rows
    start = next((at for at, row in enumerate(rows) if filled(row.cells) > 1), 0)
    is_prose = all(is_word(row.cells[0]) for row in rows[:start])
    return rows[start:] if is_prose and start < len(rows) - 2 else rows


def _usual_fill(rows: list[Row]) -> int:
    """How many cells a row of data fills. Wide rows weigh more, to outvote lines of metadata."""
    fills = sorted(filled(row.cells) for row in rows)
    counts = Counter(fills)
    usual = max(counts, key=lambda fill: counts[fill] * fill**2)
    is_lone_header = counts[usual] == 1 and len(rows) > 10  # Over a sparse table.
    return fills[len(fills) * 3 // 4] if is_lone_header else usual


def _rising(row: Row) -> list[str]:
    """The row's values, if they rise from left to right. Many may fall, as wavenumbers do."""
    values = [cell for cell in row.cells if shape(cell) is CellShape.VALUE]
    if not all(map(is_bare["point"], values)):
        return values if len(values) > 3 and all(a < b for a, b in pairwise(values)) else []
    steps = [b - a for a, b in pairwise(map(float, values))]
    falling = len(steps) > _RISING_BY_CHANCE and max(steps) < 0
    return values if falling or all(step > 0 for step in steps) else []


def _counts_up(cells: list[str], named: bool) -> bool:
    """Years, or 0, 1, 2. A count from elsewhere needs more cells, or a name beside it."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {b - a for a, b in pairwise(numbers)}
    if numbers[0] >= 1800 and numbers[-1] <= 2100:
        return steps in ({1}, {5}, {10})
    return steps == {1} and len(numbers) >= (3 if numbers[0] <= int(named) else 5)
