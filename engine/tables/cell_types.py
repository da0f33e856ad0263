"""What single cells and rows look like, for finding the table among them."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from engine.tables.dates import is_date, is_time
from engine.tables.patterns import is_any_number, is_float, is_missing, is_non_finite, to_ascii


class CellType(Enum):
    EMPTY = 0
    MISSING = 1
    VALUE = 2  # A number, a date or a time.
    WORD = 3


COMMENT = r"^(?:#|//|% )"
SPACED_COMMENT = r"^(?:#+|//|%) "
_starts_comment = re.compile(COMMENT).match
_looks_like_remark = re.compile(
    r"(?i)^(?:[*†©(\[]|(?:sources?|notes?|end of|generated|exported)\b|注|资料来源|数据来源)"
    r"|[:：]|(?:\S+ ){4}"
).search


@lru_cache(maxsize=8192)
def _parsed_type(cell: str) -> CellType:
    cell = to_ascii(cell).strip("'")
    if is_missing(cell) or is_non_finite(cell):
        return CellType.MISSING
    if is_any_number(cell) or is_time(cell) or is_date(cell):
        return CellType.VALUE
    return CellType.WORD


def cell_type(cell: str) -> CellType:
    if not cell:
        return CellType.EMPTY
    if is_float["point"](cell):
        return CellType.VALUE
    return CellType.WORD if len(cell) > 60 else _parsed_type(cell)


def starts_comment(cell: str) -> bool:
    return bool(_starts_comment(cell)) and is_word(cell)


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def extent(cells: list[str]) -> int:
    """The position after the last filled cell."""
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at]), 0)


def is_remark(cells: list[str]) -> bool:
    """Whether a row reads like a footnote: a sentence, or a label and its value."""
    first = next(filter(None, cells), "")
    return filled(cells) <= 2 and is_word(first) and bool(_looks_like_remark(first))


def has_value(cells: Iterable[str]) -> bool:
    return CellType.VALUE in map(cell_type, cells)


def is_word(cell: str) -> bool:
    return cell_type(cell) is CellType.WORD
