"""The rows under study: the main table, followed by any deployment rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.runtime.arrays import Mask
from engine.runtime.errors import InputError
from engine.runtime.formatting import listed
from engine.study.schema import name_key
from engine.tables.matching import respellings
from engine.tables.table import Column, Table

MOST_TEXTS_MATCHED = 300  # More are ids or prose, and slow to match.


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    deployed: Mask | None = None
    marker: str = ""  # The column whose value marks the deployment rows.
    unmatched: tuple[tuple[str, str], ...] = ()  # Columns that deployment data lacks, and why.
    notes: tuple[str, ...] = ()  # On how the two tables were joined.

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
    columns, unmatched, respelled, notes = [], [], [], []
    for column in table.columns:
        other = deploy.find(column.name)
        if problem := _mismatch(column, other, deploy.name):
            unmatched.append((column.name, problem))
        if problem or other is None or other.missing == deploy.rows:
            other = Column(column.name, column.kind, np.full(deploy.rows, np.nan))
        usual = {}
        if _has_levels(column):
            other = as_levels(other)
            if column.kind == "category" or len(column.levels) <= MOST_TEXTS_MATCHED:
                usual = respellings(other.levels, column.levels, column.twins_matched)
        elif column.unit and other.unit and column.unit != other.unit:
            notes.append(
                f"“{column.name}” is in {column.unit}, but in {other.unit} in {deploy.name}. "
                "Nothing was converted."
            )
        respelled += [column.name] * bool(usual)
        columns.append(_stacked(column, other, usual))
    if respelled:
        notes.append(f"Labels of {listed(respelled)} in {deploy.name} take the main spelling.")
    joined = Table(table.name, tuple(columns), table.fingerprint)
    deployed = np.arange(joined.rows) >= table.rows
    return Sample(joined, deployed, unmatched=tuple(unmatched), notes=tuple(notes))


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


def _stacked(column: Column, other: Column, usual: Mapping[str, str]) -> Column:
    """`usual` has the main table's spelling of labels, so that “male” there is no new level."""
    if not _has_levels(column):
        return replace(column, values=np.concatenate([column.values, other.values]))
    parts = [column, replace(other, levels=[usual.get(each, each) for each in other.levels])]
    levels = sorted({level for part in parts for level in part.levels})
    position = {level: at for at, level in enumerate(levels)}
    values = []
    for part in parts:
        recoded = np.array([*(position[level] for level in part.levels), np.nan])
        values.append(recoded[np.nan_to_num(part.values, nan=-1).astype(np.intp)])
    return replace(column, values=np.concatenate(values), levels=levels)


def as_levels(column: Column) -> Column:
    """The column with each of its distinct values as a level."""
    if _has_levels(column):
        return column
    known = ~np.isnan(column.values)
    distinct, positions = np.unique(column.values[known], return_inverse=True)
    values = np.full(len(known), np.nan)
    values[known] = positions
    return Column(column.name, "category", values, [column.spell(value) for value in distinct])
