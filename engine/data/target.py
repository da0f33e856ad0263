"""Which column is predicted, and whether as a number or as a class."""

from dataclasses import dataclass

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.metrics import METRICS, Metric
from engine.data.sample import Sample, as_levels
from engine.data.sets import Partition, set_named
from engine.data.task import FEWEST_ROWS_EACH, inferred_task
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.study.schema import MetricName, Task, name_key
from engine.tables.name_hints import says_id, says_name, says_subject
from engine.tables.table import Column

MOST_CLASSES = 100
FEW_CLASSES = 10
LARGEST_TARGET = 1e75  # Variances of squared errors must stay finite.
IMBALANCE = 4  # The commonest class against the rarest.
STRAY_ROWS = 2


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    y: Floats  # For each row of the sample; NaN where missing.
    classes: tuple[str, ...] = ()
    unit: str = ""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"


def choose_target(
    sample: Sample, name: str | None, task: Task | None, reserved: tuple[str, ...]
) -> Target:
    """`reserved` names the columns that have another job."""
    column = sample.column(name if name is not None else _last_usable(sample, task, reserved))
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        raise InputError(f"The target “{column.name}” is empty. Choose another column.")
    if known.min() == known.max():
        raise InputError(
            f"The target “{column.name}” is constant: every row has {column.spell(known[0])}, so "
            "there is nothing to predict. Choose another column."
        )
    if (task or inferred_task(sample.table, column)) == "classification":
        return _classes(column)
    if column.kind not in ("number", "date"):
        raise InputError(
            f"The target “{column.name}” holds text such as “{column.spell(known[0])}”, so it "
            "cannot be predicted as a number. Choose classification, or another column."
        )
    if np.abs(known).max() > LARGEST_TARGET:
        raise InputError(
            f"The target “{column.name}” reaches {np.abs(known).max():.3g}, too large to square. "
            "Give it in larger units, or declare that value a missing-value code."
        )
    return Target(column.name, column.values, unit=column.unit)


def _last_usable(sample: Sample, task: Task | None, reserved: tuple[str, ...]) -> str:
    taken = {name_key(name) for name in (*reserved, sample.marker)}
    kinds = ("number",) if task == "regression" else ("number", "category")
    usable = [
        column
        for column in reversed(sample.table.columns)
        if column.kind in kinds
        and column.missing < len(column.values)
        and len(column.levels) <= MOST_CLASSES
        and name_key(column.name) not in taken
    ]
    if not usable:
        raise InputError(
            f"{sample.table.name} has no column of numbers or classes to predict. "
            "Check the separator, the header row and the column types."
        )
    names = None  # The last such column, which will do if no column of numbers comes before it.
    likely = None
    for column in (each for each in usable if not _is_bookkeeping(each, sample)):
        if task != "classification" and _holds_names(column):
            names = names or column
            continue
        likely = likely or column
        if names is None or column.kind == "number":
            return likely.name
    return (names or usable[0]).name


def _is_bookkeeping(column: Column, sample: Sample) -> bool:
    """Whether it is a constant, remarks, a split or an id, which often come after the target."""
    rows = len(column.values)
    if np.nanmin(column.values) == np.nanmax(column.values):
        return True
    if column.kind == "category":
        return 2 * column.missing > rows or all(map(set_named, column.levels))
    if says_subject(column.name) or name_key(column.name) == "id":
        return True
    named = says_id(column.name) or column is sample.table.row_names
    return named and labels_rows(sample.table, column, np.arange(rows))


def _holds_names(column: Column) -> bool:
    """Whether its labels name people, places or things, and are no classes."""
    count, present = len(column.levels), len(column.values) - column.missing
    if count > FEW_CLASSES:
        return says_name(column.name) or present < FEWEST_ROWS_EACH * count
    return count > 2 and present < 2 * count


def _classes(column: Column) -> Target:
    present = np.unique(column.values[~np.isnan(column.values)])
    if len(present) > MOST_CLASSES:
        raise InputError(
            f"The target “{column.name}” has {counted(len(present), 'distinct value')}, and "
            f"classification takes at most {MOST_CLASSES}. Choose another column"
            + (", or regression." if column.kind == "number" else ".")
        )
    coded = as_levels(column)
    return Target(column.name, coded.values, tuple(coded.levels))


def is_imbalanced(target: Target, sets: Partition) -> bool:
    return bool(target.classes) and are_unequal(class_counts(target.y[sets.final]))


def class_counts(y: Floats) -> Index:
    """Each class's rows, and 0 for a stray label: its one or two rows would decide a balanced
    error, though no model can learn them."""
    counts = np.bincount(y.astype(np.intp))
    learnable = counts > STRAY_ROWS
    return counts * learnable if learnable.sum() > 1 else counts


def outside_commonest(y: Floats) -> tuple[int, int]:
    """How many rows lie outside the commonest class, and which class that is."""
    counts = class_counts(y)
    return len(y) - int(counts.max()), int(counts.argmax())


def are_unequal(counts: Index) -> bool:
    return bool(counts.max() > IMBALANCE * counts[counts > 0].min())


def choose_metric(name: MetricName | None, task: Task, imbalanced: bool) -> Metric:
    if name is None:
        classifying: MetricName = "balanced_error" if imbalanced else "error"
        name = "mse" if task == "regression" else classifying
    if METRICS[name].task != task:
        fitting = ", ".join(each.name for each in METRICS.values() if each.task == task)
        raise InputError(f"The metric {name} does not suit {task}. Choose from {fitting}.")
    return METRICS[name]
