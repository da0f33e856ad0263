"""The rows under study: the main table, followed by any deployment rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.runtime.arrays import Mask
from engine.runtime.errors import InputError
from engine.study.schema import name_key
from engine.tables.matching import label_key
from engine.tables.table import MOST_CATEGORIES, Column, Table


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    deployed: Mask | None = None
    marker: str = ""  # The column whose value marks the deployment rows.
    unmatched: tuple[tuple[str, str], ...] = ()  # Columns that deployment data lacks, and why.

    def column(self, name: str) -> Column:
        """A column that every row has."""
        column = self.table.column(name)
        if problem := dict(self.unmatched).get(column.name):
            raise InputError(problem)
        return column


def gather(table: Table, deploy: Table | None, where: tuple[str, str] | None) -> Sample:
    if deploy is not None and where is not None:
        raise InputError(
            "Deployment data is given twice, as a file and by a column's value. Keep one."
        )
    if where is not None:
        return _marked(table, *where)
    return Sample(table) if deploy is None else _joined(table, deploy)


def _marked(table: Table, name: str, wanted: str) -> Sample:
    column = table.column(name)
    values = np.unique(column.values[~np.isnan(column.values)])
    matches = [value for value in values if name_key(column.spell(value)) == name_key(wanted)]
    deployed = np.isin(column.values, matches)
    if not deployed.any() or deployed.all():
        raise InputError(
            f"{'Every' if deployed.any() else 'No'} row has “{wanted}” in “{column.name}”. "
            "Choose a value that marks only the deployment rows."
        )
    return Sample(table, deployed, column.name)


def _joined(table: Table, deploy: Table) -> Sample:
    columns, unmatched = [], []
    for column in table.columns:
        other = deploy.find(column.name)
        if problem := _mismatch(column, other, deploy.name):
            unmatched.append((column.name, problem))
        if problem or other is None or other.missing == deploy.rows:
            other = Column(column.name, column.kind, np.full(deploy.rows, np.nan))
        columns.append(_stacked(column, other))
    joined = Table(table.name, tuple(columns), table.fingerprint)
    return Sample(joined, np.arange(joined.rows) >= table.rows, unmatched=tuple(unmatched))


def _has_levels(column: Column) -> bool:
    return column.kind in ("category", "text")


def _mismatch(column: Column, other: Column | None, file: str) -> str:
    if other is None:
        return (
            f"The deployment data ({file}) has no column “{column.name}”. "
            "Add it there, or leave that column out."
        )
    if other.kind == column.kind or _has_levels(column) or other.missing == len(other.values):
        return ""
    return (
        f"“{column.name}” is a {column.kind} column in the main table but a {other.kind} column "
        f"in {file}. Correct it there, or leave that column out."
    )


def _stacked(column: Column, other: Column) -> Column:
    if not _has_levels(column):
        return Column(column.name, column.kind, np.concatenate([column.values, other.values]))
    parts = [column, _respelled(as_levels(other), column.levels)]
    levels = sorted({level for part in parts for level in part.levels})
    position = {level: at for at, level in enumerate(levels)}
    values = []
    for part in parts:
        recoded = np.array([*(position[level] for level in part.levels), np.nan])
        values.append(recoded[np.nan_to_num(part.values, nan=-1).astype(np.intp)])
    return Column(column.name, column.kind, np.concatenate(values), levels)


def _respelled(column: Column, usual: Sequence[str]) -> Column:
    """With the main table's spelling of labels, so that “male” there is no new level."""
    if len(usual) > MOST_CATEGORIES:
        return column
    known = set(usual)
    spellings = {label_key(label): label for label in usual}
    levels = [
        each if each in known else spellings.get(label_key(each), each) for each in column.levels
    ]
    return replace(column, levels=levels)


def as_levels(column: Column) -> Column:
    """The column with each of its distinct values as a level."""
    if _has_levels(column):
        return column
    known = ~np.isnan(column.values)
    distinct, positions = np.unique(column.values[known], return_inverse=True)
    values = np.full(len(known), np.nan)
    values[known] = positions
    return Column(column.name, "category", values, [column.spell(value) for value in distinct])
