"""Finding the header and the first row of data, for text files and workbooks alike."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from engine.runtime.errors import InputError
from engine.tables.cell_types import extent, filled, has_value, is_word, starts_comment
from engine.tables.notes import Notes
from engine.tables.patterns import SIGN
from engine.tables.profile import ColumnProfile
from engine.tables.source import Row
from engine.tables.units import units_in

_ROLES = {"class", "meta", "ignore", "weight", "c", "m", "i", "w"}
_is_year = re.compile(r"(?:19|20)\d\d").fullmatch
_is_unit = re.compile(
    rf"(?i)^(?:[\[(].*[\])]|{SIGN}|-|units?:?|°.*|[℃℉]|[kcmµμn]?(?:m|g|s|l|w|wh|pa|hz)[23²³]?(?:/\S+)?)$"
).match


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: Row | None
    last_line: int  # The last line above the data.
    units: Sequence[str] = ()


def find_header(rows: list[Row], profile: ColumnProfile, given: int | None, notes: Notes) -> Header:
    """The header among the first non-empty rows. `given` is the line that the user chose."""
    if given is None:
        at = _header_at(rows, profile) if profile.value_columns else _header_of_words(rows, profile)
    elif given == 0:
        at = None
    elif (at := next((i for i, row in enumerate(rows) if row.line == given), None)) is None:
        raise InputError(f"Line {given} is empty, so it cannot be the header. Choose another row.")
    if at is None:
        start = next((row for row in rows if not _is_title(row, profile)), rows[0])
        notes.skipped("title or comment line", [row.line for row in rows if row.line < start.line])
        if given is None:
            notes.add("No header row was found, so the columns are named by number.")
        return Header([], None, start.line - 1)
    first = at
    if given is None and at + 1 < len(rows) and _is_lower_header(rows[at], rows[at + 1], profile):
        at += 1
    names = _unquoted(_uncommented(rows[at].cells))
    if at and _is_upper_header(rows[at - 1], rows[at], profile):
        first, names = at - 1, _joined(rows[at - 1].cells, names)
        notes.add(f"Lines {rows[first].line} and {rows[at].line} together name the columns.")
    notes.skipped("title or comment line", [row.line for row in rows[:first]])
    last = at
    units: list[str] = []
    for row in rows[at + 1 : min(at + 4, len(rows) - 1)]:
        in_orange_rows = row in _orange_rows(rows[at + 1 : at + 3], profile)
        if not (_is_subheading(row, profile) or in_orange_rows):
            break
        notes.lines("Skipped {} of units or remarks under the header", "row", [row.line])
        last += 1
        if not in_orange_rows and not any(units):
            units = units_in(row.cells)
    return Header(names, rows[at], rows[last].line, units)


def _header_at(rows: list[Row], profile: ColumnProfile) -> int | None:
    start = _data_start(rows, profile)
    candidates = _header_candidates(rows[:start], profile)
    complete = any(
        filled(rows[at].cells) >= (min(3, profile.fill) if at == start - 1 else profile.fill)
        for at in candidates
    )
    if not complete and start < len(rows) and profile.numbers_are_names(rows[start]):
        return start
    if not candidates:
        return start - 1 if start and _lacks_only_index_name(rows[start - 1], profile) else None
    block = [candidates.pop()]
    while candidates and rows[candidates[-1]].line + 1 == rows[block[0]].line:
        block.insert(0, candidates.pop())
    named = [at for at in block if not _is_units(rows[at]) and not rows[at].cells[0].endswith(":")]
    named = [at for at in named if not _is_logger_line(rows[at], profile)] or named
    if profile.fill == 1 or (profile.fill == 2 and len(named) > 2):  # Titles look like names here.
        return (named or block)[-1]
    return max(named or block, key=lambda at: _distinct(rows[at]))


def _distinct(row: Row) -> int:
    return len(set(row.cells) - {""})


def _is_logger_line(row: Row, profile: ColumnProfile) -> bool:
    """Whether the row describes a data logger: it has numbers, and is longer than the data."""
    return filled(row.cells) > profile.longest and has_value(row.cells)


def _lacks_only_index_name(row: Row, profile: ColumnProfile) -> bool:
    """Whether the row names every column but the first, as R and pandas do for their index."""
    worded = all(is_word(cell) for cell in row.cells[1 : profile.fill])
    complete = not row.cells[0] and filled(row.cells) == profile.fill - 1
    return worded and complete and not profile.recurring(row)


def _data_start(rows: list[Row], profile: ColumnProfile) -> int:
    start = next((at for at, row in enumerate(rows) if profile.is_data(row)), len(rows))
    # Metadata such as "Rows, 120" can pass for data, until a full header follows it.
    for at in range(start + 1, min(start + 30, len(rows) // 2 + 1, len(rows) - 1)):
        row, above = rows[at], [each.cells for each in rows[:at]]
        apart = row.line > rows[at - 1].line + 1 and max(map(filled, above)) <= 2
        keyed = 0 in profile.value_columns and all(is_word(cells[0]) for cells in above)
        if (
            (apart or (keyed and not has_value(row.cells)))
            and filled(row.cells) >= profile.fill
            and row.cells not in above
            and not starts_comment(row.cells[0])
            and profile.is_header(row)
        ):
            return at + 1
    return start


def _header_candidates(above: list[Row], profile: ColumnProfile) -> list[int]:
    """Which of the rows above the data could be its header."""
    worded = [at for at, row in enumerate(above) if profile.is_header(row)]
    uncommented = [at for at in worded if not _is_comment(above[at])]
    if wide := [at for at in uncommented if profile.is_wide(above[at])]:
        return wide
    # Otherwise take a comment that names every column, or a few names right above the data.
    comments = [at for at in worded if filled(above[at].cells) == profile.fill]
    if comments:  # Names are more distinct than the units that may follow them.
        return [max(reversed(comments[-2:]), key=lambda at: _distinct(above[at]))]
    return [at for at in uncommented if at == len(above) - 1 and filled(above[at].cells) > 1]


def _is_comment(row: Row) -> bool:
    numbering = row.cells[0] == "#" and filled(row.cells) > 1
    return starts_comment(row.cells[0]) and not numbering


def _header_of_words(rows: list[Row], profile: ColumnProfile) -> int | None:
    """In a table without numbers or dates, the header is a row whose cells do not recur."""
    at = next((at for at, row in enumerate(rows) if not _is_title(row, profile)), 0)
    return None if 2 * len(profile.recurring(rows[at])) > filled(rows[at].cells) else at


def _is_title(row: Row, profile: ColumnProfile) -> bool:
    if _is_comment(row):
        return not profile.has_hashes
    labelled = is_word(next(filter(None, row.cells)))
    return labelled and not profile.is_wide(row) and filled(row.cells) <= 2


def _is_units(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    return 2 * sum(bool(_is_unit(cell)) for cell in cells) > len(cells)


def _is_subheading(row: Row, profile: ColumnProfile) -> bool:
    """Whether the row is a rule, units or remarks between the header and the data."""
    if all(re.fullmatch(r":?[-=]{3,}:?", cell) for cell in row.cells if cell):
        return True
    if starts_comment(row.cells[0]) or has_value(row.cells):
        return False
    # A label beside a single word is more likely a row of data with one unreadable cell.
    words = [at in profile.value_columns for at, cell in enumerate(row.cells) if is_word(cell)]
    unlike_data = all(words) or sum(words) > 1 or _is_units(row)
    return unlike_data and profile.is_header(row) and not profile.recurring(row)


def _orange_rows(rows: list[Row], profile: ColumnProfile) -> list[Row]:
    """These two rows, if they are the types and roles that Orange writes under its header."""
    roles = set(rows[-1].cells) - {""}
    declared = roles & {"class", "meta"} and roles <= _ROLES and not profile.recurring(rows[-1])
    return rows if declared else []


def _is_lower_header(upper: Row, lower: Row, profile: ColumnProfile) -> bool:
    """Whether the lower row names columns that the upper row only groups."""
    gaps = any(low and not up for up, low in zip_longest(upper.cells, lower.cells))
    years = not lower.cells[0] and all(map(_is_year, filter(None, lower.cells)))
    return gaps and (years or (_is_subheading(lower, profile) and not _is_units(lower)))


def _is_upper_header(upper: Row, lower: Row, profile: ColumnProfile) -> bool:
    """Whether the lower row needs the upper one to give every column a distinct name."""
    if upper.line + 1 != lower.line or starts_comment(upper.cells[0]) or profile.is_data(upper):
        return False
    if filled(upper.cells) < 2 or _is_logger_line(upper, profile):
        return False
    names = list(filter(None, lower.cells))
    gaps = any(up and not low for up, low in zip_longest(upper.cells, lower.cells))
    joined = list(filter(None, _joined(upper.cells, lower.cells)))
    return (gaps and extent(upper.cells) > 2) or len(set(names)) < len(names) <= len(set(joined))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    repeated = {name for name, count in Counter(lower).items() if count > 1}
    names, group = [], ""
    for up, low in zip_longest(upper, lower, fillvalue=""):
        group = up or group
        names.append(f"{group} {low}".strip() if low and low in repeated else low or up)
    return names


def _uncommented(cells: list[str]) -> list[str]:
    return [re.sub(r"^(?:#+|//) +(?!of )", "", cells[0]), *cells[1:]]


def _unquoted(cells: list[str]) -> list[str]:
    quoted = all(re.fullmatch("'.*'", cell) for cell in cells if cell)
    return [cell[1:-1] for cell in cells] if quoted else cells
