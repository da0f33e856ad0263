"""Rows that are not independent: those of one group or one period, and copies."""

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.sample import Sample
from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import counted
from engine.splits.copies import find_copies
from engine.splits.timeline import time_blocks
from engine.study.schema import Sampling


def find_units(
    sample: Sample, sampling: Sampling, rows: Index, times: Floats | None
) -> tuple[Index, int, list[str]]:
    """Labels for `Plan.units`, the number of copies that they keep together, and notes."""
    if sampling.group:
        column = sample.column(sampling.group)
        # Rows without a group might all belong to the same one, so they stay together too.
        names, labels = np.unique(column.values, return_inverse=True, equal_nan=True)
        note = f"Each of the {counted(len(names), 'group')} in “{column.name}” stays in one set."
        if column.missing:
            note += f" Rows without one ({column.missing:,}) count as one group."
        return labels, 0, [note]
    if times is not None:
        return time_blocks(times, rows), 0, []
    split_column = sample.table.column(sampling.sets) if sampling.sets else None
    # Row numbers and ids are ignored, since they would make every row distinct.
    columns = [each for each in sample.table.columns if each is not split_column]
    columns = [each for each in columns if not labels_rows(sample.table, each, rows)] or columns
    copies = None if sampling.copies_together is False else find_copies(columns, rows)
    if copies is None or not copies.count or not (copies.beyond_chance or sampling.copies_together):
        return np.arange(sample.table.rows), 0, []
    note = f"Copies stay with their originals: {counted(copies.count, 'row')}."
    if copies.common:
        note += f" {copies.common:,} more are so often alike that they count as a common case."
    return copies.labels, copies.count, [note]
