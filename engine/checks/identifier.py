"""Row numbers and ids: columns that name a row and measure nothing."""

import numpy as np

from engine.arrays import Floats, Index
from engine.checks.measures import codes_of, explained, is_sorted, is_whole, ranks
from engine.checks.names import says_id, says_quantity
from engine.checks.suspect import Suspect
from engine.tables.table import Column, Table

GLANCE = 200  # Rows that rule out nearly every column.
FEWEST_ROWS = 6
FEWEST_UNORDERED = 30  # Fewer whole numbers than this can all differ by chance.
DISTINCT = 0.9  # Copied rows repeat their ids.
YEARS = (1500, 2200)
REAL_TREND = 0.1


def labels_rows(table: Table, column: Column, rows: Index) -> bool:
    """Whether the column has the looks of an id or a row number, whatever the target is."""
    if column.kind in ("date", "category") or len(rows) < FEWEST_ROWS:
        return False
    for part in (rows[:GLANCE], rows):
        values = column.values[part]
        known = values[~np.isnan(values)]
        if not is_whole(known) or len(np.unique(known)) < DISTINCT * len(values):
            return False
    if column.kind == "text" or says_id(column.name):
        return True
    years = YEARS[0] <= known.min() and known.max() <= YEARS[1]
    if years or says_quantity(column.name):
        return False
    if column is table.row_names:  # Filtered rows leave gaps, but 10, 20, 30 is a measurement.
        return bool(np.gcd.reduce(np.fmod(known, 2**53).astype(np.int64)) == 1)
    return _counts(values, rows)


def _counts(values: Floats, rows: Index) -> bool:
    """Whole numbers that all differ and nearly fill their range, in any order."""
    if not np.ptp(values - rows) or not np.ptp(values + rows):
        return True
    packed = len(values) >= FEWEST_UNORDERED and np.ptp(values) < 2.5 * len(values)
    return bool(packed and len(np.unique(values)) == len(values))


def find_identifier(
    table: Table, column: Column, y: Floats, rows: Index, by_time: bool
) -> Suspect | None:
    """`y` has a value for each of `rows`."""
    if not labels_rows(table, column, rows):
        return None
    values = column.values[rows]
    counts = column.kind == "number" and _counts(values, rows)
    reason = f"“{column.name}” " + ("numbers the rows" if counts else "is an id for each row")
    declared = column.kind == "text" or says_id(column.name) or column is table.row_names
    if declared or by_time or not _follows(y, values):
        return Suspect((column.name,), reason + ", so it says nothing about a new one.", True)
    doubt = (
        ", yet the target follows it. If it is a row number and no measurement, the model is "
        "learning the order of the file."
    )
    return Suspect((column.name,), reason + doubt, False)


def _follows(y: Floats, counter: Floats) -> bool:
    """Whether the target has a trend along the counter, other than from being sorted."""
    along = y[np.argsort(counter)]
    in_blocks = np.count_nonzero(np.diff(along)) == codes_of(along).max() < len(along) / 2
    if is_sorted(along) or in_blocks:
        return False
    stretches = np.arange(len(along)) * min(10, len(along) // 3) // len(along)
    return explained(ranks(along), stretches) > REAL_TREND + 5 / len(along)
