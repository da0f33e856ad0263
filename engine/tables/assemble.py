"""Turning an opened source into typed columns, with notes and questions for the user."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from engine.runtime.arrays import Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, listed
from engine.runtime.jobs import MANY_ROWS, Job, Progress, in_thread, pool, result_of
from engine.study.schema import Reading, name_key
from engine.tables.columns import Hints, TypedColumn, read_column
from engine.tables.gather import SHARE_OF_WORK, Body, gather
from engine.tables.layout import distinct_names
from engine.tables.notes import Notes
from engine.tables.source import CellSource, Layout
from engine.tables.table import Question, Table
from engine.tables.totals import summed_rows, unfilled_rows, without_footer

_COLUMNS_AT_ONCE = 3
_NON_DATA_ROWS = {"unfilled row": unfilled_rows, "total row": summed_rows}


def assemble(source: CellSource, notes: Notes) -> Job[Table]:
    """The table, still without its fingerprint."""
    reading = source.reading
    layout = yield from in_thread(partial(source.layout, notes))
    text_columns = {
        at
        for at, title in enumerate(layout.names)
        if {"category", "text"} & set(_settings_for(reading.kinds, title, layout.names))
    }
    while True:
        # A column that began with floats but turned out to need its text is read again.
        layout = replace(layout, floats=layout.floats - text_columns)
        found = Notes()
        body, positions = yield from _body(source, layout, found)
        hints = _hints(layout, positions, reading, found)
        read = yield from _type_columns(body, hints)
        text_columns = {at for at, each in zip(positions, read, strict=True) if each is None}
        if not text_columns:
            break
        del body, read
    typed = list(filter(None, read))
    for what, finder in () if layout.structured else _NON_DATA_ROWS.items():
        finding = partial(finder, body, [each.column for each in typed])
        if len(rows := (yield from in_thread(finding, len(body.lines)))):
            found.skipped(what, body.lines[rows])
            body = body.without(rows)
            again = yield from _type_columns(body, hints)
            typed = [new or _without_rows(old, rows) for new, old in zip(again, typed, strict=True)]
    yield from _share_date_order(body, hints, typed)
    _add_notes(body, typed, found)
    notes.merge(found)
    if not layout.structured:
        header_row = layout.header.line if layout.header else 0
        reading = msgspec.structs.replace(reading, header_row=header_row)
    columns, questions = tuple(each.column for each in typed), tuple(_questions(typed))
    return Table(source.name, columns, "", notes.sentences(), questions, reading, source.sheets)


def _body(source: CellSource, layout: Layout, notes: Notes) -> Job[tuple[Body, list[int]]]:
    """The rows of data, and the positions of the columns that have a name or a cell."""
    body = yield from gather(source, layout, notes)
    if not len(body.lines):
        raise InputError(
            f"{source.name} has a header but no rows. Check that it was saved in full, "
            "or correct the header row and the separator."
        )
    if not layout.structured:
        body = without_footer(body, layout, notes)
    positions = [
        at for at, each in enumerate(body.columns) if layout.names[at] or not each.is_empty
    ]
    if empty := layout.width - len(positions):
        notes.add(f"Skipped {counted(empty, 'empty column')}.")
    return Body([body.columns[at] for at in positions], body.lines), positions


def _settings_for[T](entries: Sequence[tuple[str, T]], name: str, names: Sequence[str]) -> list[T]:
    """The user's settings for this column. A name that fits no column exactly matches loosely."""
    return [
        value
        for given, value in entries
        if given == name or (name_key(given) == name_key(name) and given not in names)
    ]


def _hints(layout: Layout, positions: list[int], reading: Reading, notes: Notes) -> list[Hints]:
    names = distinct_names([layout.names[at] for at in positions], notes)
    return [
        Hints(
            name,
            [layout.declared.get(at), *_settings_for(reading.kinds, name, names)][-1],
            [*reading.missing_codes, *_settings_for(reading.column_codes, name, names)],
            layout.mark,
            reading.separator == ";",
            reading.date_order,
            layout.units.get(at, ""),
            bool(_settings_for([(each, True) for each in reading.match_labels], name, names)),
        )
        for at, name in zip(positions, names, strict=True)
    ]


def _type_columns(body: Body, hints: list[Hints]) -> Job[list[TypedColumn | None]]:
    with pool(_COLUMNS_AT_ONCE) as threads:
        slow = {
            at: threads.submit(read_column, cells, hint)
            for at, (cells, hint) in enumerate(zip(body.columns, hints, strict=True))
            if (len(body.lines) if hint.codes or hint.kind else len(cells.text)) >= MANY_ROWS
        }
        typed = []
        for at, (cells, hint) in enumerate(zip(body.columns, hints, strict=True)):
            yield Progress(SHARE_OF_WORK + (1 - SHARE_OF_WORK) * at / len(hints))
            column = (yield from result_of(slow[at])) if at in slow else read_column(cells, hint)
            typed.append(column)
    return typed


def _without_rows(typed: TypedColumn, rows: Index) -> TypedColumn:
    return TypedColumn(replace(typed.column, values=np.delete(typed.column.values, rows)))


def _share_date_order(body: Body, hints: list[Hints], typed: list[TypedColumn]) -> Job[None]:
    """Gives ambiguous date columns the day and month order of the others, or else of the first."""
    ambiguous = [at for at, each in enumerate(typed) if each.ambiguous_date]
    if not ambiguous:
        return
    known = {each.order for each in typed if each.order and not each.ambiguous_date}
    order = next(iter(known)) if len(known) == 1 else typed[ambiguous[0]].order
    for at in ambiguous:
        example = None if len(known) == 1 else typed[at].ambiguous_date
        if typed[at].order != order:
            again = partial(read_column, body.columns[at], replace(hints[at], order=order))
            typed[at] = (yield from in_thread(again, len(body.lines))) or typed[at]
        typed[at].ambiguous_date = example


def _add_notes(body: Body, typed: list[TypedColumn], notes: Notes) -> None:
    for each in typed:
        name = each.column.name
        for remark in each.remarks:
            notes.column(remark, name)
        such_as = f", such as {listed(each.examples)}," if each.examples else ""
        notes.cells(
            f"Counted {{}}{such_as} as missing", "unreadable cell", name, body.lines[each.unparsed]
        )
        notes.cells("Blanked {}", "missing-value code", name, body.lines[each.coded])


def _questions(typed: list[TypedColumn]) -> Iterator[Question]:
    if numbers := {each: each.ambiguous_number for each in typed if each.ambiguous_number}:
        first, cell = next(iter(numbers.items()))
        sign = "point" if "." in cell else "comma"
        ways = {
            mark: f"{sign} as a {'decimal mark' if mark == sign else 'thousands separator'}"
            for mark in ("point", "comma")
        }
        yield _question(numbers, "decimal", first.mark, ways)
    if dates := {each: each.ambiguous_date for each in typed if each.ambiguous_date}:
        ways = {"day_first": "day first", "month_first": "month first"}
        yield _question(dates, "date_order", next(iter(dates)).order, ways)


def _question(
    cells: dict[TypedColumn, str], setting: str, used: str | None, ways: dict[str, str]
) -> Question:
    """`cells` has an ambiguous cell of each column, and `ways` describes the setting's values."""
    answers = sorted(ways, key=lambda way: way != used)
    names = listed(each.column.name for each in cells)
    return Question(
        f"Cells such as {next(iter(cells.values()))} in {names} are ambiguous. They were read with "
        f"the {ways[answers[0]]}; the other choice is the {ways[answers[1]]}.",
        tuple((ways[way].capitalize(), {setting: way}) for way in answers),
    )
