"""Telling row numbers and ids from measurements, by a column's name and values alone."""

import numpy as np

from engine.data.statistics import is_whole
from engine.runtime.arrays import Floats, Index
from engine.tables.name_hints import says_id, says_quantity
from engine.tables.table import Column, Table

FIRST_ROWS = 200  # These are tested first, which quickly rules out most columns.
FEWEST_ROWS = 6
FEWEST_UNORDERED = 30  # Fewer whole numbers than this can all differ by chance.
DISTINCT = 0.9  # Copied rows repeat their ids.
YEARS = (1500, 2200)


def labels_rows(table: Table, column: Column, rows: Index) -> bool:
    """Whether the column has the looks of an id or a row number, whatever the target is."""
    if column.kind in ("date", "category") or len(rows) < FEWEST_ROWS:
        return False
    for part in (rows[:FIRST_ROWS], rows):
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
    return is_counter(values, rows)


def is_counter(values: Floats, rows: Index) -> bool:
    """Whole numbers that all differ and nearly fill their range, in any order."""
    if not np.ptp(values - rows) or not np.ptp(values + rows):
        return True
    packed = len(values) >= FEWEST_UNORDERED and np.ptp(values) < 2.5 * len(values)
    return bool(packed and len(np.unique(values)) == len(values))
