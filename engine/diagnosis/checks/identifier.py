"""Row numbers and ids: columns that name a row and measure nothing."""

import numpy as np

from engine.data.identifiers import is_counter, labels_rows
from engine.data.statistics import codes_of, explained, is_sorted, ranks
from engine.diagnosis.checks.check import Suspect
from engine.runtime.arrays import Floats, Index
from engine.runtime.reasons import Reason
from engine.tables.name_hints import says_id
from engine.tables.table import Column, Table

REAL_TREND = 0.1


def find_identifier(
    table: Table, column: Column, y: Floats, rows: Index, by_time: bool
) -> Suspect | None:
    """`y` has a value for each of `rows`."""
    if not labels_rows(table, column, rows):
        return None
    values = column.values[rows]
    counts = column.kind == "number" and is_counter(values, rows)
    looks = Reason("row_number" if counts else "row_id", column=column.name)
    declared = column.kind == "text" or says_id(column.name) or column is table.row_names
    if declared or by_time or not _follows(y, values):
        return Suspect((column.name,), Reason("identifier", looks=looks), True)
    return Suspect((column.name,), Reason("identifier_with_a_trend", looks=looks), False)


def _follows(y: Floats, counter: Floats) -> bool:
    """Whether the target has a trend along the counter, other than from being sorted."""
    along = y[np.argsort(counter)]
    in_blocks = np.count_nonzero(np.diff(along)) == codes_of(along).max() < len(along) / 2
    if is_sorted(along) or in_blocks:
        return False
    stretches = np.arange(len(along)) * min(10, len(along) // 3) // len(along)
    return explained(ranks(along), stretches) > REAL_TREND + 5 / len(along)
