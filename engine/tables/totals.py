"""Finding rows that are not data: footnotes, totals and subtotals."""

import re
from collections.abc import Sequence

import numpy as np

from engine.runtime.arrays import NO_ROWS, Floats, Index, Mask
from engine.tables.cell_types import extent, filled, has_value, is_remark, is_word
from engine.tables.gather import Body
from engine.tables.notes import Notes
from engine.tables.source import Layout
from engine.tables.table import Column

_TAIL_ROWS = 40
_LABEL_COLUMNS = 3
_MOST_SUBTOTALS = 20_000
_SUMS = (
    r"(?:(?:grand|sub)[- ]?)?totals?|sum|summe|gesamt|totale|totaal|[合总總小共][计計]|总和|汇总"
)
_SUM_LABEL = rf"(?i)^(?:(?:{_SUMS})(?:\W.*)?|.* (?:total|汇总))$"
_is_total = re.compile(rf"(?i)^(?:{_SUMS}|total \(.*\)|mean|average|avg|平均值?)[ :：.]*$").match
_is_statistic = re.compile(
    r"(?i)^(?:median|count|n|(?:min|max)(?:imum)?|range|variance|sem?|std?|sd"
    r"|(?:std?\.?|standard) ?(?:dev(?:iation)?|err(?:or)?)|最[大小]值|中位数|标准差|方差)[ :：.]*$"
).match


def without_footer(body: Body, layout: Layout, notes: Notes) -> Body:
    """The body without the footnotes and the labelled summary rows at its end."""
    count = min(_TAIL_ROWS, len(body.lines))
    tail = [list(row) for row in zip(*(cells.last(count) for cells in body.columns), strict=True)]
    start = len(body.lines) - count
    gaps = (np.flatnonzero(np.diff(body.lines[start:]) > 1) + 1).tolist()
    labels = [next(((at, cell) for at, cell in enumerate(row) if cell), (0, "")) for row in tail]
    below = (gap for gap in gaps if _is_other_table(tail[gap:], start + gap, layout))
    end = next(below, count)
    notes.lines("Skipped {} of a smaller table below", "row", body.lines[start + end :].tolist())
    while end > 1:
        last, line = end - 1, body.lines[start + end - 1]
        at, label = labels[last]
        apart = any(0 <= last - gap < 10 and 2 * gap > last for gap in gaps)
        # Max may be a person, unless the row stands apart or with other summaries.
        near_total = any(_is_total(text) for _, text in labels[max(last - 4, 0) : last + 4])
        in_summary = apart or at in layout.value_columns or near_total
        summary = _is_total(label) or (_is_statistic(label) and in_summary)
        if summary and layout.value_columns and _occurs_once(body, at, label, layout):
            notes.skipped("total row", [line])
        elif _is_footnote(tail[last], at, layout, apart, tail[: (last + 1) // 2]):
            notes.skipped("footnote", [line])
        else:
            break
        end -= 1
    return body if end == count else body.without(np.arange(start + end, len(body.lines)))


def _is_other_table(block: list[list[str]], above: int, layout: Layout) -> bool:
    """Whether the rows after a gap are fewer, narrower and under a header of their own."""
    header = next((row for row in block[:3] if filled(row) > 1), [])
    named = {at: is_word(cell) for at, cell in enumerate(header) if cell}
    value_columns = any(map(has_value, block))
    smaller = len(block) < above and max(map(extent, block)) < layout.width
    return (
        smaller
        and value_columns
        and all(named.values())
        and not layout.value_columns.isdisjoint(named)
    )


def _occurs_once(body: Body, at: int, label: str, layout: Layout) -> bool:
    """False for a label that the data also uses, such as the rating "Average"."""
    return at in layout.value_columns or (body.columns[at].text == label).sum() == 1


def _is_footnote(
    row: list[str], at: int, layout: Layout, apart: bool, data: list[list[str]]
) -> bool:
    """`at` is the row's first filled cell, and `data` some rows from further up."""
    if not is_word(row[at]):
        return False
    if layout.width == 1:
        return at in layout.value_columns and is_remark(row)
    if row[at].endswith(":") and filled(row) <= 2:
        return not data[0][at].endswith(":")
    if any(not is_word(cell) for cell in row if cell):
        return False
    if at in layout.value_columns:
        return filled(row) < layout.width or is_remark(row)
    alone = filled(row) == 1 and 2 * sum(filled(other) == 1 for other in data) < len(data)
    if alone and apart:
        return True
    unlike_data = is_remark([row[at]]) and not any(is_remark([other[at]]) for other in data)
    return unlike_data and (alone or apart or bool(layout.value_columns))


def summed_rows(body: Body, columns: Sequence[Column]) -> Index:
    """Rows that hold the sums of other rows: those labelled as totals, and an unlabelled last."""
    numbers = [column.values for column in columns if column.kind == "number"]
    count = len(body.lines)
    if not numbers or count < 3:
        return NO_ROWS
    texts = [cells for cells in body.columns[:_LABEL_COLUMNS] if len(cells.text)]
    matches = [cells.rows_of(cells.text.str.contains(_SUM_LABEL)) for cells in texts]
    labelled = np.unique(np.concatenate([NO_ROWS, *matches]))
    totals: list[int] = []
    if 0 < len(labelled) <= min(_MOST_SUBTOTALS, count // 2):
        data = np.ones(count, dtype=bool)
        data[labelled] = False
        starts = np.append(0, labelled[:-1] + 1)
        agreeing = np.zeros(len(labelled), dtype=int)
        for values in numbers:
            sums = np.append(0, np.cumsum(np.where(data, np.nan_to_num(values), 0)))
            stated = values[labelled]
            agreeing += _agree(stated, sums[labelled] - sums[starts]) | _agree(stated, sums[-1:])
        present = sum(~np.isnan(values[labelled]) for values in numbers)
        # Most must agree: a few could do so by chance, or "total" could be a category.
        found = (agreeing > 0) & (2 * agreeing >= present)
        totals = labelled[found].tolist() if 2 * found.sum() > len(found) else []
    if not totals and count > 4:
        summed = [each for each in numbers if not np.isnan(each[-1])]
        unlabelled = any(column.missing == 1 for column in columns if np.isnan(column.values[-1]))
        if (
            len(summed) >= (1 if unlabelled else 2)
            and all(map(_ends_in_sum, summed))
            and any(map(_ends_in_largest, summed))
        ):
            totals = [count - 1]
    return np.array(totals, dtype=np.intp)


def unfilled_rows(body: Body, columns: Sequence[Column]) -> Index:
    """Rows at the end that nobody filled in, where formulas that were copied down give 0."""
    rest = columns[1:]  # The first may number the rows.
    blank = [column for column in rest if np.isnan(column.values[-1])]
    zero = [column for column in rest if column.kind == "number" and not column.values[-1]]
    if not 0 < len(zero) < len(blank) or len(zero) + len(blank) < len(rest):
        return NO_ROWS
    alike = np.ones(len(body.lines), dtype=bool)
    for column in blank:
        alike &= np.isnan(column.values)
    for column in zero:
        alike &= column.values == 0
    rows = np.flatnonzero(alike)
    return rows if 1 < len(rows) == len(alike) - rows[0] < len(alike) else NO_ROWS


def _agree(stated: Floats, sums: Floats) -> Mask:
    return np.greater(1e-4 * np.abs(stated), np.abs(stated - sums))


def _ends_in_sum(values: Floats) -> bool:
    return bool(_agree(values[-1:], np.nansum(values[:-1], keepdims=True))[0])


def _ends_in_largest(values: Floats) -> bool:
    """Rules out chance sums, which arise from few terms or from terms that cancel."""
    sizes = np.abs(np.nan_to_num(values[:-1]))
    return bool(np.count_nonzero(sizes) > 2 and abs(values[-1]) > sizes.max())
