"""A table of set, actual and predicted values, as per-row losses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.losses import Losses, RowLosses
from engine.data.metrics import METRICS, Metric, class_shares
from engine.data.sample import Sample
from engine.data.sets import SET_LABELS, SetName
from engine.data.target import (
    LARGEST_TARGET,
    are_unequal,
    choose_metric,
    choose_target,
    class_counts,
)
from engine.diagnosis.outside.classes import are_logits, classify, is_probability
from engine.diagnosis.outside.names import (
    ACTUAL,
    PREDICTED,
    column_called,
    predicted_by,
    probability_columns,
    set_column,
)
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import listed
from engine.runtime.reasons import Reason
from engine.splits.predefined import predefined_sets
from engine.study.schema import MetricName, Predicted, Task
from engine.tables.table import Column, Table

MOSTLY_WRONG = 0.8

# Arrays and tensors that were written into cells as text.
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Such as [0.5], [0.1 0.9], np.float32(0.5) or tensor([0.5], grad_fn=<AddBackward0>).
_WRAPPED = re.compile(
    rf"(?:(?:tensor|array|np\.\w+)\(\[*|\[+)\s*({_NUMBER}(?:[,\s]+{_NUMBER})*)\s*\]*"
    r"(?:,\s*\w+=.*)?\)?"
)


@dataclass(frozen=True, eq=False)
class Roles:
    sets: Column
    actual: Column
    predicted: Column | None
    probabilities: Mapping[str, Column]  # By the rest of their names.


@dataclass(frozen=True, eq=False)
class Scored:
    metric: Metric
    target: str
    losses: Losses
    guess: RowLosses  # On the held-out rows that are like the training rows.
    test_rows: int  # Their count, revealed or not.
    notes: tuple[Reason, ...]


def find_roles(table: Table, given: Predicted) -> Roles:
    named = (given.set_column, given.actual_column, given.predicted_column)
    sets, actual, predicted = (table.column(name) if name else None for name in named)

    def taken() -> set[str]:
        return {column.name for column in (sets, actual, predicted) if column}

    sets = sets or set_column(table)
    predicted = predicted or column_called(table, PREDICTED, taken())
    actual = actual or column_called(table, ACTUAL, taken())
    actual = actual or (predicted and predicted_by(table, predicted))
    classes = actual.levels if actual and actual.kind == "category" else ()
    probabilities = probability_columns(table, taken(), classes)
    if sets and actual and (predicted or probabilities):
        return Roles(sets, actual, predicted, probabilities)
    lacking, name = "predictions", "predicted"
    if not sets or not actual:
        lacking, name = ("true values", "actual") if sets else ("sets (train, validation)", "set")
    raise InputError(
        f"{table.name} has no column of {lacking} among "
        f"{listed((column.name for column in table.columns), 10)}. Choose that column, or call it "
        f"“{name}”."
    )


def score(
    table: Table, given: Predicted, task: Task | None, metric: MetricName | None, revealed: bool
) -> Scored:
    """Until they are revealed, the test rows are blanked before anything else reads the table."""
    roles = find_roles(table, given)
    members = predefined_sets(roles.sets, np.arange(table.rows))
    notes, test_rows = [], len(members["test"])
    if not len(members["val"]) and (given.test_as_validation or revealed):
        test_rows *= not given.test_as_validation
        members["val"], members["test"] = members["test"], members["val"]
        notes.append(Reason("test_as_validation"))
    _require(members, table.name)
    if unplaced := roles.sets.missing:
        notes.append(Reason("rows_without_a_set", count=unplaced))
    sets = {name: rows for name, rows in members.items() if revealed or name != "test"}
    roles = _unwrapped(_only(roles, np.concatenate(list(sets.values()))))
    if _classifies(roles, task, metric):
        classified = classify(roles.actual, roles.predicted, roles.probabilities, sets["train"])
        y, predicted = classified.y, classified.given
    else:
        classified, y, predicted = None, roles.actual.values, _numbers(roles)
    whole = ~np.isnan(y + predicted.reshape(len(y), -1).sum(axis=1))
    if gaps := sum(int(np.count_nonzero(~whole[rows])) for rows in sets.values()):
        notes.append(Reason("rows_without_values", count=gaps))
    sets = {name: kept for name, rows in sets.items() if len(kept := rows[whole[rows]])}
    _require(sets, table.name, " with both a true value and a prediction")
    train, shares = y[sets["train"]], None
    if classified is None:
        chosen = choose_metric(metric, "regression", False)
        guess = chosen.best_constant(train, 0)
    else:
        chosen = choose_metric(metric, "classification", are_unequal(class_counts(train)))
        guess = chosen.best_constant(train, len(classified.classes))
        predicted, told = classified.for_metric(chosen)
        notes += told
        if classified.labels is None:  # The model's own labels are not reweighted.
            shares = class_shares(train, len(classified.classes))

    def losses(rows: Index, predictions: Floats) -> RowLosses:
        return RowLosses(rows, chosen.losses(y[rows], predictions, shares), chosen.weights(y[rows]))

    like = sets.get("train_val", sets["val"])
    return Scored(
        metric=chosen,
        target=roles.actual.name,
        losses={name: losses(rows, predicted[rows]) for name, rows in sets.items()},
        guess=losses(like, np.broadcast_to(guess, (len(like), *guess.shape))),
        test_rows=test_rows,
        notes=tuple(notes),
    )


def _require(sets: Mapping[SetName, Index], file: str, which: str = "") -> None:
    name: SetName
    for name in ("train", "val"):
        if not len(sets.get(name, ())):
            remedy = "Add the model's predictions for those rows."
            if name == "val" and len(sets.get("test", ())):
                remedy = "Its test rows are sealed: reveal them, or call them validation."
            raise InputError(f"{file} has no {SET_LABELS[name].lower()} rows{which}. {remedy}")


def _only(roles: Roles, rows: Index) -> Roles:
    def blanked(column: Column) -> Column:
        values = np.full(len(column.values), np.nan)
        values[rows] = column.values[rows]
        return replace(column, values=values)

    return Roles(
        roles.sets,
        blanked(roles.actual),
        roles.predicted and blanked(roles.predicted),
        {name: blanked(column) for name, column in roles.probabilities.items()},
    )


def _unwrapped(roles: Roles) -> Roles:
    """Splits arrays in cells into a column for each class. True values must then be one-hot."""
    actual, *others = _array_columns(roles.actual)
    if others:
        hot = np.column_stack([each.values for each in (actual, *others)])
        actual = replace(actual, values=hot.argmax(axis=1) + 0 * actual.values)
        given = hot[~np.isnan(actual.values)]
        if not (np.isin(given, (0, 1)).all() and (given.sum(axis=1) == 1).all()):
            raise InputError(
                f"“{actual.name}” holds several numbers in each cell. Give one output at a time."
            )
    outputs = _array_columns(roles.predicted) if roles.predicted else ()
    if len(outputs) > 1:
        return Roles(roles.sets, actual, None, {str(at): each for at, each in enumerate(outputs)})
    return Roles(roles.sets, actual, next(iter(outputs), None), roles.probabilities)


def _array_columns(column: Column) -> tuple[Column, ...]:
    """A numeric column for each element of the cells' arrays; the column itself if it has none."""
    known = ~np.isnan(column.values)
    if not len(column.levels) or not known.any():
        return (column,)
    present, which = np.unique(column.values[known], return_inverse=True)
    arrays = []
    for level in present:
        if not (found := _WRAPPED.fullmatch(column.spell(level))):
            return (column,)
        arrays.append([float(each) for each in found[1].replace(",", " ").split()])
    if len({len(each) for each in arrays}) > 1 or not np.isfinite(arrays).all():
        return (column,)
    values = np.full((len(arrays[0]), len(known)), np.nan)
    values[:, known] = np.array(arrays)[which].T
    return tuple(Column(column.name, "number", each) for each in values)


def _classifies(roles: Roles, task: Task | None, metric: MetricName | None) -> bool:
    actual, predicted = roles.actual, roles.predicted
    task = task or (None if metric is None else METRICS[metric].task)
    # This also refuses a target that is empty, constant or of the wrong kind.
    target = choose_target(Sample(Table("", (actual,), "")), actual.name, task, ())
    if task or actual.kind != "number":
        return bool(target.classes)
    values = np.unique(actual.values[~np.isnan(actual.values)])
    if 1 < len(values) <= len(roles.probabilities):
        return True
    if predicted is None or predicted.kind != "number":
        return bool(target.classes)
    # Fractional predictions mean regression, unless they are probabilities or logits.
    if np.nansum(predicted.values % 1) > 0:
        return len(values) == 2 and (is_probability(predicted) or are_logits(predicted, values))
    return bool(target.classes) or _misses_land_anywhere(actual.values, predicted.values)


def _misses_land_anywhere(y: Floats, predicted: Floats) -> bool:
    """Whether whole numbers are class codes: a regression's misses would be near the true value."""
    known = ~np.isnan(y + predicted)
    y, predicted = y[known], predicted[known]
    wrong = y != predicted
    if not wrong.any() or wrong.mean() > MOSTLY_WRONG or np.isin(predicted, y).mean() < 0.95:
        return False
    no_common_value = np.unique(y, return_counts=True)[1].max() < len(y) / 4
    return bool(no_common_value and np.median(np.abs(y - predicted)[wrong]) > y.std() / 2 > 2)


def _numbers(roles: Roles) -> Floats:
    if roles.predicted is None and len(roles.probabilities) > 1:
        names = dict.fromkeys(each.name for each in roles.probabilities.values())
        raise InputError(
            f"There are several predictions of “{roles.actual.name}” for each row, in "
            f"{listed(names)}. Choose one model's column, or call it “predicted”."
        )
    column = roles.predicted or next(iter(roles.probabilities.values()))
    if column.kind != roles.actual.kind:
        raise InputError(
            f"“{column.name}” is a {column.kind} column, but “{roles.actual.name}” holds "
            f"{roles.actual.kind}s. Give one number in each cell."
        )
    if np.nanmax(np.abs(column.values), initial=0) > LARGEST_TARGET:
        raise InputError(f"“{column.name}” holds numbers too large to square. Correct those rows.")
    return column.values
