"""Finding the header and the first row of data, for text files and workbooks alike."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from engine.errors import InputError
from engine.tables.notes import Notes
from engine.tables.shapes import Shape, extent, filled, shape, starts_comment
from engine.tables.source import Row
from engine.tables.spellings import SIGN, is_bare

_PROFILE_CELLS = 10_000
_is_unit = re.compile(
    rf"(?i)^(?:[\[(].*[\])]|{SIGN}|-|units?:?|°.*|[kcmµμn]?(?:m|g|s|l|w|wh|pa|hz)[23²³]?(?:/\S+)?)$"
).match


@dataclass(frozen=True)
class Heading:
    names: list[str]
    row: Row | None
    last_line: int  # Of all that stands above the data.


class Profile:
    """What the rows of data look like, judged from the later rows of the head."""

    def __init__(self, rows: list[Row]) -> None:
        plain = [row for row in rows if not starts_comment(row.cells[0])]
        rows = plain if len(plain) > 1 else rows
        start = next((at for at, row in enumerate(rows) if filled(row.cells) > 1), 0)
        if start < len(rows) - 2 and all(shape(row.cells[0]) is Shape.WORD for row in rows[:start]):
            rows = rows[start:]
        # Weighing by cells lets a short table outvote a long preamble.
        weights = Counter[int]()
        for row in rows:
            weights[filled(row.cells)] += filled(row.cells) ** 2
        self.fill = max(weights, key=weights.__getitem__)
        if self.fill > 1 and weights[self.fill] == self.fill**2 and len(rows) > 10:
            self.fill = sorted(filled(row.cells) for row in rows)[len(rows) * 3 // 4]
        wide = [row for row in rows if self.is_wide(row)]
        later = wide[1:][-max(10, _PROFILE_CELLS // self.fill) :] or wide
        self.rows = later
        self.columns = list(zip_longest(*(row.cells for row in later), fillvalue=""))
        shapes = [Counter(map(shape, column[len(column) // 4 :])) for column in self.columns]
        self.valued = frozenset(
            at for at, seen in enumerate(shapes) if seen[Shape.VALUE] > seen[Shape.WORD]
        )

    def is_wide(self, row: Row) -> bool:
        return 2 * filled(row.cells) > self.fill

    def _among_values(self, row: Row) -> Counter[Shape]:
        return Counter(shape(cell) for at, cell in enumerate(row.cells) if at in self.valued)

    def recurring(self, row: Row) -> int:
        """How many of the row's words also stand in other rows of the same column."""
        own = sum(other.cells == row.cells for other in self.rows)
        return sum(
            shape(cell) is Shape.WORD and column.count(cell) > own
            for cell, column in zip(row.cells, self.columns, strict=False)
        )

    def is_data(self, row: Row) -> bool:
        first = row.cells[0]
        if first.endswith(":") or (starts_comment(first) and not self.has_hashes):
            return False
        seen = self._among_values(row)
        return self.is_wide(row) and seen[Shape.VALUE] > seen[Shape.WORD]

    def is_heading(self, row: Row) -> bool:
        """Words where the data has values."""
        seen = self._among_values(row)
        words = seen[Shape.WORD]
        return words > 0 and words >= seen[Shape.VALUE] and not self.recurring(row)

    @property
    def has_hashes(self) -> bool:
        return 2 * sum(cell.startswith("#") for cell in self.columns[0]) > len(self.rows)

    def numbers_are_names(self, row: Row) -> bool:
        """Whether a row of numbers is a header, as with years, hours or wavelengths."""
        if len(rising := _rising(row)) < 2:
            return False
        others = [other for other in self.rows if other.line > row.line]
        if not others or 2 * sum(len(_rising(other)) == len(rising) for other in others) > len(
            others
        ):
            return _counts_up(rising) and not any(_counts_up(_rising(each)) for each in others[:9])
        titled = self._among_values(row)[Shape.WORD] > 0 and not self.recurring(row)
        return titled or len(rising) >= 8 or _counts_up(rising)


def _rising(row: Row) -> list[str]:
    """The row's values, if they rise from left to right."""
    values = [cell for cell in row.cells if shape(cell) is Shape.VALUE]
    bare = all(map(is_bare["point"], values))
    pairs = list(pairwise(map(float, values) if bare else values))
    steady = all(a < b for a, b in pairs) or (len(pairs) >= 8 and all(a > b for a, b in pairs))  # type: ignore[operator]
    return values if steady and (bare or len(values) > 3) else []


def _counts_up(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(cell.isdecimal() for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {b - a for a, b in pairwise(numbers)}
    if numbers[0] >= 1800 and numbers[-1] <= 2100:
        return steps in ({1}, {5}, {10})
    return steps == {1} and len(numbers) >= (3 if numbers[0] == 0 else 5)


def find_heading(rows: list[Row], profile: Profile, given: int | None, notes: Notes) -> Heading:
    """`rows` are the head's filled rows; `given` is the user's header line."""
    if given is None:
        at = _header_at(rows, profile) if profile.valued else _header_of_words(rows, profile)
    elif given == 0:
        at = None
    elif (at := next((i for i, row in enumerate(rows) if row.line == given), None)) is None:
        raise InputError(f"Line {given} is empty, so it cannot be the header. Choose another row.")
    if at is None:
        start = next((row for row in rows if not _is_title(row, profile)), rows[0])
        notes.skipped("title or comment line", [row.line for row in rows if row.line < start.line])
        if given is None:
            notes.say("No header row was found, so the columns are named by number.")
        return Heading([], None, start.line - 1)
    first = at
    if given is None and at + 1 < len(rows) and _completes(rows[at], rows[at + 1], profile):
        at += 1
    names = _uncommented(rows[at].cells)
    if at and _groups(rows[at - 1], rows[at], profile):
        first, names = at - 1, _joined(rows[at - 1].cells, names)
        notes.say(f"Lines {rows[first].line} and {rows[at].line} together name the columns.")
    notes.skipped("title or comment line", [row.line for row in rows[:first]])
    last = at
    for row in rows[at + 1 : min(at + 4, len(rows) - 1)]:
        if not _is_subheading(row, profile):
            break
        notes.lines("Skipped {} of units or remarks under the header", "row", [row.line])
        last += 1
    return Heading(names, rows[at], rows[last].line)


def _header_at(rows: list[Row], profile: Profile) -> int | None:
    start = next((at for at, row in enumerate(rows) if profile.is_data(row)), len(rows))
    # Metadata such as "Rows, 120" can pass for data, but a gap parts it from the header.
    for at in range(start + 1, min(start + 30, len(rows) // 2 + 1, len(rows) - 1)):
        row = rows[at]
        if (
            row.line > rows[at - 1].line + 1
            and filled(row.cells) >= profile.fill
            and all(filled(above.cells) <= 2 for above in rows[:at])
            and not starts_comment(row.cells[0])
            and profile.is_heading(row)
            and all(above.cells != row.cells for above in rows[:at])
        ):
            start = at + 1
            break
    wide = [at for at in range(start) if profile.is_wide(rows[at]) and profile.is_heading(rows[at])]
    # A comment is the header only if it has a name for every column, and nothing else has.
    plain = [at for at in wide if not starts_comment(rows[at].cells[0]) or rows[at].cells[0] == "#"]
    headings = (
        plain or [at for at in wide if filled(_uncommented(rows[at].cells)) == profile.fill][-1:]
    )
    complete = any(
        filled(rows[at].cells) >= (min(3, profile.fill) if at == start - 1 else profile.fill)
        for at in headings
    )
    if not complete and start < len(rows) and profile.numbers_are_names(rows[start]):
        return start
    if not headings:
        # Names for only some columns, right above the data.
        row = rows[max(start - 1, 0)]
        return (
            start - 1
            if start
            and filled(row.cells) > 1
            and profile.is_heading(row)
            and not starts_comment(row.cells[0])
            else None
        )
    block = [headings.pop()]
    while headings and rows[headings[-1]].line + 1 == rows[block[0]].line:
        block.insert(0, headings.pop())
    named = [at for at in block if not _is_units(rows[at]) and not rows[at].cells[0].endswith(":")]
    if profile.fill == 1 or (profile.fill == 2 and len(named) > 2):  # As wide as their titles.
        return (named or block)[-1]
    return max(named or block, key=lambda at: len(set(rows[at].cells) - {""}))


def _header_of_words(rows: list[Row], profile: Profile) -> int | None:
    """With no values to go by, a header is a row whose cells do not come again."""
    at = next((at for at, row in enumerate(rows) if not _is_title(row, profile)), 0)
    return None if 2 * profile.recurring(rows[at]) >= filled(rows[at].cells) else at


def _is_title(row: Row, profile: Profile) -> bool:
    if starts_comment(row.cells[0]):
        return not (profile.has_hashes or (row.cells[0] == "#" and filled(row.cells) > 1))
    labelled = shape(next(filter(None, row.cells))) is Shape.WORD
    return labelled and not profile.is_wide(row) and filled(row.cells) <= 2


def _is_units(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    return 2 * sum(bool(_is_unit(cell)) for cell in cells) > len(cells)


def _is_subheading(row: Row, profile: Profile) -> bool:
    if all(re.fullmatch(r":?[-=]{3,}:?", cell) for cell in row.cells if cell):
        return True
    if starts_comment(row.cells[0]) or any(shape(cell) is Shape.VALUE for cell in row.cells):
        return False
    # A label beside a single word is more likely a case with one unreadable cell.
    words = [at in profile.valued for at, cell in enumerate(row.cells) if shape(cell) is Shape.WORD]
    return profile.is_heading(row) and (all(words) or sum(words) > 1 or _is_units(row))


def _completes(upper: Row, lower: Row, profile: Profile) -> bool:
    """Whether the lower row names columns that the upper row only groups."""
    gaps = any(low and not up for up, low in zip_longest(upper.cells, lower.cells))
    years = not lower.cells[0] and all(
        re.fullmatch(r"(?:19|20)\d\d|", cell) for cell in lower.cells
    )
    return gaps and (years or (_is_subheading(lower, profile) and not _is_units(lower)))


def _groups(upper: Row, lower: Row, profile: Profile) -> bool:
    """Whether the lower row needs the upper one to name every column, and each differently."""
    if upper.line + 1 != lower.line or starts_comment(upper.cells[0]) or profile.is_data(upper):
        return False
    if filled(upper.cells) < 2:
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
