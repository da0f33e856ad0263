"""Which column is predicted, and whether as a number or as a class."""

from dataclasses import dataclass

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.metrics import METRICS, Metric
from engine.data.sample import Sample, as_levels
from engine.data.sets import Partition, set_named
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.study.schema import MetricName, Task, name_key
from engine.tables.name_hints import says_id, says_subject
from engine.tables.table import Column

MOST_CLASSES = 100
MOST_CODED_CLASSES = 30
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
    if (task or _inferred_task(column, known)) == "classification":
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
    return next((each for each in usable if not _is_bookkeeping(each, sample)), usable[0]).name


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


def _inferred_task(column: Column, known: Floats) -> Task:
    if column.kind in ("category", "text"):
        return "classification"
    if column.kind == "date" or len(np.unique(known[:1000])) > MOST_CODED_CLASSES:
        return "regression"
    values, counts = np.unique(known, return_counts=True)
    if len(values) == 2:
        return "classification"
    span = values[-1] - values[0] + 1
    like_codes = (values % 1 == 0).all() and -1 <= values[0] <= 1 and span <= 1.5 * len(values)
    if not like_codes or len(values) > MOST_CODED_CLASSES or counts.mean() < 5:
        return "regression"
    histogram = np.bincount((known - values[0]).astype(np.intp))
    return "regression" if len(values) > 3 and _is_unimodal(histogram) else "classification"


def _is_unimodal(histogram: Index) -> bool:
    """Ratings and counts fall away from their mode, up to sampling noise; class codes do not."""
    peak = int(histogram.argmax())
    for side in (histogram[peak:], histogram[peak::-1]):
        lowest_so_far = np.minimum.accumulate(side)
        if (side - lowest_so_far > 2.5 * np.sqrt(side + lowest_so_far)).any():
            return False
    return bool(histogram.max() > 3 * histogram.min())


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
