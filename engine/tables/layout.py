"""Inferring a table's layout from the first rows of its source."""

import sys
from collections import Counter
from collections.abc import Sequence

from engine.runtime.errors import InputError
from engine.study.schema import Reading, name_key
from engine.tables.cell_types import CellType, cell_type, extent, starts_comment
from engine.tables.header import Header, find_header
from engine.tables.limits import check_shape
from engine.tables.notes import Notes
from engine.tables.patterns import DecimalMark, is_code, is_float, is_missing, is_number, to_ascii
from engine.tables.profile import ColumnProfile
from engine.tables.source import SAMPLE_CELLS, Layout, Row
from engine.tables.table import default_name


def empty_error(name: str) -> InputError:
    return InputError(
        f"{name} is empty. Choose a file with a row for each case and a column for each measure."
    )


def find_layout(name: str, head: list[Row], reading: Reading, notes: Notes) -> Layout:
    stripped = (Row(line, [cell.strip() for cell in cells]) for line, cells in head)
    rows = [row for row in stripped if any(row.cells)]
    if not rows:
        raise empty_error(name)
    check_shape(name, 0, sorted(extent(row.cells) for row in rows)[len(rows) // 2])
    profile = ColumnProfile(rows)
    header = find_header(rows, profile, reading.header_row, notes)
    body = [row for row in rows if row.line > header.last_line]
    # A quoted name may span lines, so the next row is not always on the next line.
    first_line = next((row.line for row in head if row.line > header.last_line), sys.maxsize)
    if not profile.has_hashes:
        body = [row for row in body if not starts_comment(row.cells[0])] or body
    names = _names(header, body, profile, notes)
    check_shape(name, 0, len(names))
    sample = [
        row.cells + [""] * (len(names) - len(row.cells))
        for row in body[: max(10, SAMPLE_CELLS // len(names))]
    ]
    columns = [list(filter(None, each)) for each in zip(*sample, strict=False)][: len(names)]
    mark = reading.decimal or _decimal_mark(columns)
    floats = frozenset(
        at for at, cells in enumerate(columns) if _is_float_column(cells, mark, reading)
    )
    # The commonest spelling of a missing number.
    counts = Counter(cell for at in floats for cell in columns[at])
    missing = next((cell for cell, _ in counts.most_common() if is_missing(cell)), "NA")
    values, hashes = profile.value_columns, profile.has_hashes
    units = dict(enumerate(header.units))
    return Layout(names, first_line, header.row, values, floats, mark, missing, hashes, units=units)


def _names(header: Header, body: list[Row], profile: ColumnProfile, notes: Notes) -> list[str]:
    """A name, or an empty string, for every column of the table."""
    names = header.names[: extent(header.names)]
    if not body:
        return names
    extents = sorted(extent(row.cells) for row in body)
    if not names:
        usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
        return [""] * max(extents[len(extents) * 3 // 4], min(usual, extents[-1]))
    width = extents[len(extents) // 2]
    if width == len(names) + 1:
        firsts = [row.cells[0] for row in body]
        labels = 0 not in profile.value_columns or all(cell.isdecimal() for cell in firsts)
        if len(header.names) == len(names) and labels and len(set(firsts)) == len(firsts):
            notes.add("The header is one cell short, so the first column is taken as row names.")
            return ["", *names]
    return names + [""] * (width - len(names))


def _decimal_mark(columns: Sequence[list[str]]) -> DecimalMark | None:
    """The decimal mark, if the columns that show one agree."""
    marks: set[DecimalMark] = set()
    for cells in columns:
        margin = numbers = 0
        for cell in map(to_ascii, cells[:50]):
            point, comma = bool(is_number["point"](cell)), bool(is_number["comma"](cell))
            margin += point - comma
            numbers += point or comma
        if margin and 5 * numbers >= 4 * len(cells[:50]):
            marks.add("point" if margin > 0 else "comma")
    return marks.pop() if len(marks) == 1 else None


def _is_float_column(cells: list[str], mark: DecimalMark | None, reading: Reading) -> bool:
    reads = is_float[mark or "point"]
    numbers = [cell for cell in cells if reads(cell)]
    others = [cell_type(cell) for cell in cells if not reads(cell)]
    if CellType.VALUE in others or others.count(CellType.WORD) > len(numbers) // 4:
        return False
    if not numbers or any(map(is_code, numbers)):
        return False
    # Between semicolons, 1.234 may mean 1234, which only the whole column can settle.
    dotted = [cell for cell in numbers if "." in cell]
    in_doubt = mark is None and reading.separator == ";"
    return not (in_doubt and dotted and all(map(is_number["comma"], dotted)))


def distinct_names(names: Sequence[str], notes: Notes) -> list[str]:
    """Names on one line, with `column N` for those missing and a count after those repeated."""
    wanted = [
        " ".join(map(str.strip, name.splitlines())).strip() or default_name(at)
        for at, name in enumerate(names)
    ]
    reserved = set(map(name_key, wanted))
    given: dict[str, None] = {}
    for name in wanted:
        unique, count = name, 1
        while unique in given or (count > 1 and name_key(unique) in reserved):
            count += 1
            unique = f"{name} ({count})"
        if count > 1:
            notes.column("Repeated column names were numbered: {}.", unique)
        given[unique] = None
    return list(given)
