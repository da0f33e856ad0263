"""Rows that speak of the data without being data: footnotes, totals and subtotals."""

import re
from collections.abc import Sequence

import numpy as np

from engine.arrays import NO_ROWS, Floats, Index, Mask
from engine.tables.gather import Body
from engine.tables.notes import Notes
from engine.tables.shapes import Shape, filled, is_remark, shape
from engine.tables.source import Layout
from engine.tables.table import Column

_TAIL_ROWS = 40
_LABEL_COLUMNS = 3
_MOST_SUBTOTALS = 20_000
_SUMS = (
    r"(?:(?:grand|sub)[- ]?)?totals?|sum|summe|gesamt|totale|totaal|[合总總小共][计計]|总和|汇总"
)
_SUM_LABEL = rf"(?i)^(?:(?:{_SUMS})(?:\W.*)?|.* (?:total|汇总))$"
_is_summary = re.compile(
    rf"(?i)^(?:{_SUMS}|total \(.*\)|mean|average|avg|median|count|min|max|std|st\.? ?dev|平均值?)"
    r"[ :：.]*$"
).match


def without_footer(body: Body, layout: Layout, notes: Notes) -> Body:
    """The body without the footnotes and the labelled summary rows at its end."""
    count = min(_TAIL_ROWS, len(body.lines))
    tail = [list(row) for row in zip(*(cells.last(count) for cells in body.columns), strict=True)]
    start = len(body.lines) - count
    gaps = np.flatnonzero(np.diff(body.lines[start:]) > 1) + 1
    end = count
    while end > 1:
        row, line = tail[end - 1], body.lines[start + end - 1]
        at, label = next(((at, cell) for at, cell in enumerate(row) if cell), (0, ""))
        # A label that the data also uses, such as the rating "Average", marks no summary.
        if _is_summary(label) and layout.valued and _stands_once(body, at, label, layout):
            notes.skipped("total row", [line])
        elif _is_footnote(row, at, layout, any(0 <= end - 1 - gap < 10 for gap in gaps), tail):
            notes.skipped("footnote", [line])
        else:
            break
        end -= 1
    return body if end == count else body.without(np.arange(start + end, len(body.lines)))


def _stands_once(body: Body, at: int, label: str, layout: Layout) -> bool:
    return at in layout.valued or (body.columns[at].text == label).sum() == 1


def _is_footnote(
    row: list[str], at: int, layout: Layout, apart: bool, tail: list[list[str]]
) -> bool:
    if shape(row[at]) is not Shape.WORD:
        return False
    if layout.width == 1:
        return at in layout.valued and is_remark(row)
    if row[at].endswith(":") and filled(row) <= 2:
        return not tail[0][at].endswith(":")
    if any(shape(cell) is not Shape.WORD for cell in row if cell):
        return False
    alone = filled(row) == 1 and 2 * sum(filled(other) == 1 for other in tail) < len(tail)
    if at in layout.valued:
        return filled(row) < layout.width or is_remark(row)
    lacks_values = bool(layout.valued) and not any(
        row[each] for each in layout.valued if each < len(row)
    )
    if is_remark(row[: at + 1]):
        return (alone or lacks_values or apart) and not is_remark(tail[0][: at + 1])
    return alone and apart


def summed_rows(body: Body, columns: Sequence[Column]) -> Index:
    """Rows that hold the sums of other rows: those labelled as totals, and an unlabelled last."""
    numbers = [column.values for column in columns if column.kind == "number"]
    count = len(body.lines)
    if not numbers or count < 3:
        return NO_ROWS
    labelled = np.unique(
        np.concatenate(
            [NO_ROWS]
            + [
                cells.rows_of(cells.text.str.contains(_SUM_LABEL))
                for cells in body.columns[:_LABEL_COLUMNS]
                if len(cells.text)
            ]
        )
    )
    totals: list[int] = []
    if 0 < len(labelled) <= min(_MOST_SUBTOTALS, count // 2):
        data = np.ones(count, dtype=bool)
        data[labelled] = False
        starts = np.append(0, labelled[:-1] + 1)
        agreeing = np.zeros(len(labelled), dtype=int)
        for values in numbers:
            sums = np.append(0, np.cumsum(np.where(data, np.nan_to_num(values), 0)))
            own = values[labelled]
            agreeing += _agree(own, sums[labelled] - sums[starts]) | _agree(own, sums[-1:])
        present = sum(~np.isnan(values[labelled]) for values in numbers)
        # Only some agreeing would be chance, or totals that the user keeps as a category.
        found = (agreeing > 0) & (2 * agreeing >= present)
        totals = labelled[found].tolist() if 2 * found.sum() > len(found) else []
    if not totals and count > 4:
        summed = [each for each in numbers if not np.isnan(each[-1])]
        unlabelled = any(column.missing == 1 for column in columns if np.isnan(column.values[-1]))
        if len(summed) >= (1 if unlabelled else 2) and all(map(_ends_in_sum, summed)):
            totals = [count - 1]
    return np.array(totals, dtype=np.intp)


def _agree(stated: Floats, sums: Floats) -> Mask:
    return np.greater(1e-4 * np.abs(stated), np.abs(stated - sums))


def _ends_in_sum(values: Floats) -> bool:
    above = values[:-1]
    if not _agree(values[-1:], np.nansum(above, keepdims=True))[0]:
        return False
    # With few terms, a value is their sum by chance.
    terms = above[~np.isnan(above)]
    return bool(np.count_nonzero(terms) > 2)
