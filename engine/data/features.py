"""Which columns the model predicts from, and the dataset that they make."""

from dataclasses import dataclass

import numpy as np

from engine.data.cycles import cycles_of
from engine.data.dataset import DEPLOYED, Dataset, Feature
from engine.data.sample import Sample
from engine.data.sets import Partition
from engine.data.target import Target
from engine.runtime.arrays import Index
from engine.runtime.errors import InputError
from engine.study.schema import Columns, Sampling
from engine.tables.name_hints import says_id
from engine.tables.table import Column


@dataclass(frozen=True, eq=False)
class Selection:
    used: tuple[str, ...]
    # Why each other column is not used: target, time, date, group, split, deployment, left out,
    # text, constant, empty, nearly empty, identifier or leak.
    unused: dict[str, str]


def select_columns(
    sample: Sample,
    target: Target,
    sets: Partition,
    columns: Columns,
    sampling: Sampling,
    date_parts: bool,
    trend: bool | None,
) -> Selection:
    """The columns that could be used, before screening. Test rows are not looked at."""
    table = sample.table
    time = sets.clock
    useful = time and (trend or (date_parts and cycles_of(table.column(time), sets.final)))
    roles = {
        "" if useful else time: "time" if time == sets.time_column else "date",
        sampling.group: "group",
        sample.marker: "deployment",
        sampling.sets: "split",
        target.name: "target",
    }
    jobs = {table.column(name).name: role for name, role in roles.items() if name}
    excluded = {table.column(name).name: "left out" for name in columns.exclude}
    if columns.features is None:
        unused = {each.name: _unusable(each, sets.final) for each in table.columns}
        unused = {name: why for name, why in (unused | excluded | jobs).items() if why}
        used = [column.name for column in table.columns if column.name not in unused]
        if not used and time and time not in (*excluded, target.name):
            used = [time]
    else:
        named = dict.fromkeys(table.column(name).name for name in columns.features)
        used = [name for name in named if name not in excluded]
        for name in used:
            if jobs.get(name) in ("target", "split"):
                raise InputError(
                    f"“{name}” is the {jobs[name]} column, so it cannot also be predicted from. "
                    "Leave it out of the columns."
                )
        unused = {column.name: jobs.get(column.name, "left out") for column in table.columns}
    if not used:
        raise InputError(
            f"No column is left to predict “{target.name}” from. Choose at least one; if the "
            "table should have more, check its separator and column types."
        )
    return Selection(tuple(used), {name: why for name, why in unused.items() if name not in used})


def might_help(selection: Selection) -> tuple[str, ...]:
    """The unused columns that may hold something about the target, and that no trial tries."""
    unused = selection.unused.items()
    reasons = ("text", "nearly empty", "left out")
    return tuple(name for name, why in unused if why in reasons and not says_id(name))


def _unusable(column: Column, rows: Index) -> str:
    if column.kind == "text":
        return "text"
    if np.isnan(column.values[rows[:100]]).any():
        known = column.values[rows][~np.isnan(column.values[rows])]
        # A stray remark would let a model single out its row. A flag recurs, however rare it is.
        labels = column.kind == "category" and len(known)
        recurring = np.bincount(known.astype(np.intp)).max() if labels else len(known)
        if 0 < recurring < 4 and len(known) < len(rows) / 10:
            return "nearly empty"
    for values in (column.values[rows[:100]], column.values[rows]):
        known = values[~np.isnan(values)]
        if len(known) and known.min() < known.max():
            return ""
    if not len(known):
        return "empty"
    # A single level with missing cells is still a binary indicator.
    return "" if column.kind == "category" and len(known) < len(rows) else "constant"


def make_dataset(
    sample: Sample, target: Target, names: tuple[str, ...], sets: Partition, sealed: bool
) -> Dataset:
    """While `sealed`, the test rows are blanked."""
    columns = [sample.column(name) for name in names]
    if sets.trains_on_deployment and sample.deployed is not None:
        columns.append(Column(DEPLOYED, "number", sample.deployed.astype(float)))
    x = np.stack([column.values for column in columns], axis=1)
    y = target.y.copy()
    if sealed:
        x[sets.test] = y[sets.test] = np.nan
    features = tuple(Feature(column.name, column.kind, column.levels) for column in columns)
    return Dataset(x, y, features, target.name, target.classes, sets.ties)
