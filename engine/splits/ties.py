"""What ties rows to one another: time, groups or copies."""

from dataclasses import dataclass

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.sample import Sample
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.splits.copies import find_copies
from engine.splits.timeline import ordering_date, stretches
from engine.study.schema import ROW_ORDER, Sampling
from engine.tables.table import Column


@dataclass(frozen=True, eq=False)
class Ties:
    together: Index | None
    units: Index
    noun: str
    copies: int
    notes: tuple[str, ...]


def time_column(sample: Sample, sampling: Sampling) -> Column | None:
    if sampling.time is None:
        return None if sampling.sets or sampling.group else ordering_date(sample)
    if not sampling.time:
        return None
    if sampling.time == ROW_ORDER:
        return Column(ROW_ORDER, "number", np.arange(sample.table.rows, dtype=float))
    column = sample.column(sampling.time)
    if column.kind not in ("number", "date"):
        raise InputError(
            f"The time column “{column.name}” holds text, which has no order in time. "
            "Choose a column of dates or numbers."
        )
    return column


def find_ties(sample: Sample, sampling: Sampling, rows: Index, times: Floats | None) -> Ties:
    if sampling.group:
        return _groups(sample.column(sampling.group))
    if times is not None:
        return Ties(None, stretches(times, rows), "distinct time", 0, ())
    own = sample.table.column(sampling.sets) if sampling.sets else None
    # A row number or an id tells apart rows that are otherwise copies.
    columns = [each for each in sample.table.columns if each is not own]
    columns = [each for each in columns if not labels_rows(sample.table, each, rows)] or columns
    copies = None if sampling.copies_together is False else find_copies(columns, rows)
    if copies is None or not copies.count or not (copies.beyond_chance or sampling.copies_together):
        return Ties(None, np.arange(sample.table.rows), "row", 0, ())
    note = f"Copies stay with their originals: {counted(copies.count, 'row')}."
    if copies.common:
        note += f" {copies.common:,} more are so often alike that they count as a common case."
    return Ties(copies.labels, copies.labels, "distinct row", copies.count, (note,))


def _groups(column: Column) -> Ties:
    # Rows of no known group might all be one, so they stay together too.
    names, labels = np.unique(column.values, return_inverse=True, equal_nan=True)
    note = f"Each of the {counted(len(names), 'group')} in “{column.name}” stays in one set."
    if column.missing:
        note += f" Rows without one ({column.missing:,}) count as one group."
    return Ties(labels, labels, "group", 0, (note,))
