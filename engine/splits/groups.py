"""Rows that are not independent: those of one group or one period, and copies."""

from dataclasses import dataclass

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.sample import Sample
from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import counted
from engine.splits.copies import find_copies
from engine.splits.timeline import time_blocks
from engine.study.schema import Sampling
from engine.tables.table import Column


@dataclass(frozen=True, eq=False)
class Grouping:
    units: Index  # As in `Plan.units`.
    groups: Index | None = None  # The same labels, if a unit's rows must stay in one set.
    noun: str = "row"  # What messages call a unit.
    copies: int = 0
    notes: tuple[str, ...] = ()


def find_grouping(
    sample: Sample, sampling: Sampling, rows: Index, times: Floats | None
) -> Grouping:
    if sampling.group:
        return _by_column(sample.column(sampling.group))
    if times is not None:
        return Grouping(time_blocks(times, rows))
    split_column = sample.table.column(sampling.sets) if sampling.sets else None
    # Row numbers and ids are ignored, since they would make every row distinct.
    columns = [each for each in sample.table.columns if each is not split_column]
    columns = [each for each in columns if not labels_rows(sample.table, each, rows)] or columns
    copies = None if sampling.copies_together is False else find_copies(columns, rows)
    if copies is None or not copies.count or not (copies.beyond_chance or sampling.copies_together):
        return Grouping(np.arange(sample.table.rows))
    note = f"Copies stay with their originals: {counted(copies.count, 'row')}."
    if copies.common:
        note += f" {copies.common:,} more are so often alike that they count as a common case."
    return Grouping(copies.labels, copies.labels, "distinct row", copies.count, (note,))


def _by_column(column: Column) -> Grouping:
    # Rows without a group might all belong to the same one, so they stay together too.
    names, labels = np.unique(column.values, return_inverse=True, equal_nan=True)
    note = f"Each of the {counted(len(names), 'group')} in “{column.name}” stays in one set."
    if column.missing:
        note += f" Rows without one ({column.missing:,}) count as one group."
    return Grouping(labels, labels, "group", 0, (note,))
