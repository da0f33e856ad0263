"""Parsing a column of text as numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.runtime.arrays import Floats
from engine.tables.patterns import DIGITS, EXPONENT, SIGN, UNIT, DecimalMark, number_pattern

_DIGITS = rf"[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?{EXPONENT}?"
_CAPITAL_UNITS = {*"KMCFVWJL", "KG", "KM", "KB", "MB", "GB", "TB", "MW", "HP", "CC", "RPM"}
_MULTIPLIERS = {"k", "K", "M", "bn", "万", "亿", "萬", "億"}


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats
    unit: str  # What was taken off the cells, such as % or kg.
    ambiguous: str | None  # A cell that reads either way, when no other cell settles it.
    mark: DecimalMark


def read_numbers(cells: pl.Series, mark: DecimalMark | None, likely: DecimalMark) -> Numbers:
    """The cells as numbers. Ambiguous ones, such as 1,234, take the decimal mark of the rest of
    the column, or else the table's `mark`, or else the `likely` one."""
    point, comma = (
        cells.str.contains(number_pattern(DIGITS[each], f"(?:{SIGN}|{UNIT})")).fill_null(False)
        for each in ("point", "comma")
    )
    cells = cells.set(~(point | comma), None)
    digits = cells.str.extract(_DIGITS, 0)
    either = point & comma & digits.str.contains("[.,]").fill_null(False)
    margin = int((point & ~comma).sum()) - int((comma & ~point).sum())
    ambiguous = None
    if margin:
        mark = "point" if margin > 0 else "comma"
    elif mark is None and either.any():
        ambiguous = cells.filter(either)[0]
    mark = mark or likely
    by_comma = comma if mark == "comma" else comma & ~point
    normalised = digits.str.replace_many([",", " ", "'", "D", "d"], ["", "", "", "e", "e"])
    if by_comma.any():
        swapped = digits.str.replace_many([".", " ", "'", ","], ["", "", "", "."])
        normalised = swapped.zip_with(by_comma, normalised)
    values = normalised.cast(pl.Float64, strict=False).to_numpy(writable=True)
    values[cells.str.contains(r"^[^0-9]*[-(]|-$").fill_null(False).to_numpy()] *= -1
    units = cells.str.replace(_DIGITS, "").str.strip_chars("+-() ")
    unit, fitting = _shared_unit(units)
    values[~fitting.fill_null(False).to_numpy() | np.isinf(values)] = np.nan
    return Numbers(values, unit, ambiguous, mark)


def _shared_unit(units: pl.Series) -> tuple[str, pl.Series]:
    """The column's unit, and the cells that agree with it: 5 kg and 300 g are not one scale."""
    unitless = units == ""
    named = units.filter(~unitless)
    if named.is_empty():
        return "", unitless
    commonest = named.mode().sort().head(1)
    unit: str = commonest[0]
    matching = units == unit
    is_suffix = unit.isascii() and unit.isupper() and unit not in _CAPITAL_UNITS  # 12A, 5XL
    if not commonest.str.contains(f"^{SIGN}$")[0] and (
        is_suffix or matching.sum() <= unitless.sum()
    ):
        return "", unitless
    return unit, matching if unit in _MULTIPLIERS else matching | unitless
