"""Deciding each column's type, and reading its cells as that type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from engine.runtime.arrays import NO_ROWS, Floats, Index
from engine.study.schema import Kind
from engine.tables import dates
from engine.tables.cell_types import CellType, cell_type
from engine.tables.gather import Cells
from engine.tables.labels import merge_case_variants, merge_near_twins, read_labels
from engine.tables.name_hints import says_cluster, says_subject
from engine.tables.numbers import read_numbers
from engine.tables.patterns import (
    ASCII_EQUIVALENTS,
    CODE,
    ERROR,
    MISSING_VALUE,
    NON_FINITE,
    DecimalMark,
    is_any_number,
    to_ascii,
)
from engine.tables.table import Column, label_kind

_SAMPLE = 100
_FEW_QUOTED = 20
_MANY_DISTINCT = 10_000
# Quotes mark a cell as a label, as in '-1' and a spreadsheet's ="007".
_QUOTED = r"""^(?:'(.*)'|="(.*)")$"""
_LETTERED_ID = r"^[A-Za-z]+[-/ ]?[0-9]+$|^[0-9]+[A-Za-z]$"
_starts_with_number = re.compile(r"[-+(.]?\d").match
_FEW_NUMBERS = 10
_is_named_date = re.compile(
    r"(?i:(?<![a-z])(?:date(?:time)?|datum|fecha))(?![a-z])|[a-z]Date|日期"
).search
_might_be_number = re.compile(r"^.{0,6}?\d").match


@dataclass(frozen=True)
class Hints:
    """What the user and the rest of the table say about one column."""

    name: str
    kind: Kind | None
    codes: Sequence[str]
    mark: DecimalMark | None
    semicolons: bool
    order: dates.Order | None
    unit: str
    match_twins: bool


@dataclass(eq=False)
class TypedColumn:
    """A column, and what the notes and questions need to say about how it was read."""

    column: Column
    remarks: Sequence[str] = ()  # Notes, with {} in place of the column's name.
    unparsed: Index = field(default_factory=lambda: NO_ROWS)  # Rows that could not be parsed.
    examples: Sequence[str] = ()
    coded: Index = field(default_factory=lambda: NO_ROWS)  # Rows with a missing-value code.
    mark: DecimalMark | None = None
    ambiguous_number: str | None = None
    order: dates.Order | None = None
    ambiguous_date: str | None = None


def read_column(cells: Cells, hints: Hints) -> TypedColumn | None:
    """The typed column, or None if it was read as floats and must be read again as text."""
    if cells.numbers is not None and hints.kind in ("category", "text"):
        return None
    text, coded = cells.text, NO_ROWS
    if len(text) and hints.codes:
        chosen = text.is_in([code.strip() for code in hints.codes]).fill_null(False)
        text, coded = text.set(chosen, None), cells.rows_of(chosen)
    if cells.numbers is None:
        typed: TypedColumn | None = _from_text(text, hints, cells.respaced)
    else:
        typed = _from_floats(replace(cells, text=text), cells.numbers, hints)
    if typed is None:
        return None
    typed.coded = coded
    if typed.column.kind == "number":
        _blank_codes(typed, hints)
        typed.column = replace(typed.column, unit=typed.column.unit or hints.unit)
        _number_to_date(typed, hints)
    return typed


def _from_floats(cells: Cells, numbers: Floats, hints: Hints) -> TypedColumn | None:
    typed = TypedColumn(Column(hints.name, "number", numbers))
    if not len(cells.text):
        return typed
    text = _without_missing(cells.text)
    words = _words(text)
    if any(_might_be_number(to_ascii(cell)) for cell in dates.sample_cells(words.unique(), 1000)):
        return None
    if hints.kind is None and not _mostly_numbers(numbers, words):
        return None
    typed.unparsed, typed.examples = cells.rows_of(text.is_not_null()), _examples(text)
    return typed


def _from_text(text: pl.Series, hints: Hints, respaced: bool) -> TypedColumn:
    if not text.count():
        return TypedColumn(Column(hints.name, hints.kind or "number", np.full(len(text), np.nan)))
    # Tests on a sample spare most columns a pass over all their cells.
    sample = pl.Series(dates.sample_cells(text, _SAMPLE))
    if quoted := 2 * sample.str.contains(_QUOTED).sum() > len(sample):
        text = text.str.replace(_QUOTED, "${1}${2}").str.strip_chars().replace("", None)
    coded = hints.kind is None and sample.str.contains(CODE).any() and _is_codes(text)
    if hints.kind is None:
        may_be_values = (
            text.n_unique() > _FEW_QUOTED if quoted else not coded and _has_values(sample)
        )
    else:
        may_be_values = hints.kind in ("number", "date")
    if may_be_values and (typed := _from_values(_without_missing(text), hints)):
        return typed
    errors = text.str.contains(ERROR).fill_null(False)
    typed = _labels(text.set(errors, None) if errors.any() else text, hints, respaced)
    if errors.any():
        typed.unparsed, typed.examples = np.flatnonzero(errors), _examples(text.filter(errors))
    if coded:
        kept = "Kept {} as labels, since the digits look like codes, not amounts."
        typed.remarks = [*typed.remarks, kept]
    return typed


def _labels(text: pl.Series, hints: Hints, respaced: bool) -> TypedColumn:
    """Text keeps every spelling, so that type is the way out of a merge that is not wanted."""
    codes, levels = read_labels(text)
    as_text = Column(hints.name, hints.kind or "text", codes, levels)
    # Among very many distinct cells, merging would cost time and seldom change the type.
    distinct = len(levels) > _MANY_DISTINCT and len(levels) > 0.9 * text.count()
    if hints.kind == "text" or (distinct and hints.kind is None):
        return TypedColumn(as_text)
    remarks = []
    codes, levels = merge_case_variants(codes, levels)
    if respaced or len(levels) < len(as_text.levels):
        remarks.append("Merged labels in {} that differ only in case or outer spaces.")
    if hints.match_twins:
        codes, levels = merge_near_twins(codes, levels)
    if (hints.kind or label_kind(codes, levels)) == "text":
        return TypedColumn(as_text)
    column = Column(hints.name, "category", codes, levels, twins_matched=hints.match_twins)
    return TypedColumn(column, remarks)


def _has_values(sample: pl.Series) -> bool:
    cells = {to_ascii(cell): cell_type(cell) for cell in set(sample)}
    if CellType.VALUE in cells.values() or CellType.WORD not in cells.values():
        return True
    return any(map(_starts_with_number, cells))


def _from_values(text: pl.Series, hints: Hints) -> TypedColumn | None:
    """The column as dates, times or numbers, if enough of it reads that way."""
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.replace_many(ASCII_EQUIVALENTS)
    sample = [
        cell
        for cell in dates.sample_cells(text, _SAMPLE)
        if cell_type(cell) is not CellType.MISSING
    ]
    name, found = hints.name, []
    dated = 0 if hints.kind == "number" else sum(map(dates.is_date, sample))
    if 3 * dated > len(sample) or (dated and hints.kind == "date"):
        days = dates.read_dates(text, hints.order)
        column = Column(name, "date", days.values)
        found.append(TypedColumn(column, order=days.order, ambiguous_date=days.ambiguous))
    if 2 * sum(map(bool, map(dates.is_time, sample))) > len(sample):
        column = Column(name, "number", dates.read_times(text))
        found.append(TypedColumn(column, ["Read the times in {} as hours, so that 18:30 is 18.5."]))
    if found:
        typed = min(found, key=lambda each: each.column.missing)
    else:
        typed = _numbers(text, sample, hints)
    values = typed.column.values
    unparsed = text.filter(np.isnan(values))
    words = _words(unparsed)
    fits = _mostly_parsed(values, words) if found else _mostly_numbers(values, words)
    if hints.kind is None and (not fits or _has_lettered_ids(name, values, words)):
        return None
    if unparsed.count():
        typed.unparsed = np.flatnonzero(np.isnan(values) & text.is_not_null().to_numpy())
        typed.examples = _examples(unparsed)
    return typed


def _numbers(text: pl.Series, sample: list[str], hints: Hints) -> TypedColumn:
    commas = any("," in cell for cell in sample)
    # If 1,234 had three decimals, every cell would have a comma. Otherwise it means thousands.
    decimals = commas and hints.semicolons and all("," in cell for cell in sample)
    read = read_numbers(text, hints.mark, "comma" if decimals else "point")
    typed = TypedColumn(Column(hints.name, "number", read.values, unit=read.unit), mark=read.mark)
    if read.ambiguous and ("," in read.ambiguous or hints.semicolons):
        typed.ambiguous_number = read.ambiguous
    if read.unit:
        typed.remarks = [f"Read {{}} as numbers, leaving off the “{read.unit}”."]
    return typed


def _without_missing(text: pl.Series) -> pl.Series:
    missing = text.str.contains(MISSING_VALUE).fill_null(False)
    return text.set(missing, None) if missing.any() else text


def _words(text: pl.Series) -> pl.Series:
    """The unparsed cells that suggest labels: all but spreadsheet errors and infinities."""
    text = text.drop_nulls()
    return text.filter(~text.str.contains(NON_FINITE)) if len(text) else text


def _examples(text: pl.Series) -> list[str]:
    return [cell[:30] for cell in dict.fromkeys(text.drop_nulls().head(100).to_list())][:3]


def _is_codes(text: pl.Series) -> bool:
    """Whether the cells are digits of one length, such as postcodes, or too long for floats."""
    text = _without_missing(text).drop_nulls()
    lengths = text.str.len_bytes()
    return text.str.contains("^[0-9]+$").all() and (lengths.n_unique() == 1 or (lengths > 16).any())


def _has_lettered_ids(name: str, values: Floats, words: pl.Series) -> bool:
    """Whether the column holds ids such as 207a, which must not count as unreadable numbers."""
    named = says_subject(name) or says_cluster(name)
    return named and words.str.contains(_LETTERED_ID).any() and not (values % 1 > 0).any()


def _mostly_parsed(values: Floats, words: pl.Series) -> bool:
    read = int(np.count_nonzero(~np.isnan(values)))
    return len(words) * 9 <= read or (len(words) == 1 and read >= 3)


def _mostly_numbers(values: Floats, words: pl.Series) -> bool:
    if not len(words):
        return True
    numbers = values[~np.isnan(values)]
    kinds = words.n_unique()
    sample = numbers[:: len(numbers) // 1000 + 1]
    if len(np.unique(sample)) <= _FEW_NUMBERS and (sample % 1 == 0).all():
        # 0, 1, 2, 3+ is a scale of labels.
        is_scale = len(words) > kinds and words.str.contains("[0-9]").any()
        return not is_scale and (
            len(words) * 19 <= len(numbers) or len(words) == 1 <= len(numbers) // 3
        )
    if kinds > 20 and words.str.contains(_LETTERED_ID).mean() > 0.5:  # type: ignore[operator]
        return False  # These are ids, only some of which have letters.
    # A few spellings, such as "<0.01" or "ND", may stand for many measurements.
    markers = kinds <= 3 and len(words) <= 9 * len(numbers) and len(numbers) > kinds
    return markers or _mostly_parsed(values, words)


def _blank_codes(typed: TypedColumn, hints: Hints) -> None:
    """Blanks the numbers that equal a missing-value code, so that -200 also matches -200,0."""
    spelled = [to_ascii(code.strip()) for code in hints.codes]
    numeric = [code for code in spelled if is_any_number(code)]
    codes = [read_numbers(pl.Series([code]), hints.mark, "point").values[0] for code in numeric]
    if codes and (coded := np.isin(typed.column.values, codes)).any():
        typed.column = replace(typed.column, values=np.where(coded, np.nan, typed.column.values))
        typed.coded = np.union1d(typed.coded, np.flatnonzero(coded))


def _number_to_date(typed: TypedColumn, hints: Hints) -> None:
    """Converts numbers to dates if the user asks, or if the name and the values suggest dates."""
    if hints.kind != "date" and not (hints.kind is None and _is_named_date(hints.name)):
        return
    numbers = typed.column.values
    values, way, likely = dates.dates_from_numbers(numbers)
    lost = np.flatnonzero(np.isnan(values) & ~np.isnan(numbers))
    if hints.kind is None:
        present = values[~np.isnan(values)]
        # Plausible dates lie between 1955 and 2065.
        plausible = len(present) and present.min() > -4.8e8 and present.max() < 3e9
        if len(lost) or not (plausible and likely):
            return
    typed.column = Column(hints.name, "date", values)
    typed.remarks = [f"Read the numbers in {{}} as dates ({way})."]
    typed.unparsed = np.union1d(typed.unparsed, lost)
