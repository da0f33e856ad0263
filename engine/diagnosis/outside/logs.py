"""Training logs, such as Keras's CSV log and Lightning's metrics.csv, as one iteration curve."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.iterations import Iterations, averaged
from engine.data.sets import SetName
from engine.diagnosis.outside.names import SCORE, column_called, log_columns, measure_named
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import listed, number
from engine.runtime.reasons import Reason
from engine.tables.table import Column, Table

UNITS = {"epoch": "Epochs", "step": "Steps"}
_COUNTERS = ("step", "globalstep", "iteration", "iter", "round", "batch")
_RUNS = ("fold", "run", "seed", "repeat")
_OUR_METRICS = {"error": "accuracy", "log loss": "loss"}
_LOSS = r"loss|err|entropy|\b(r?mse|mae|mape|nll)\b"


@dataclass(frozen=True, eq=False)
class Logs:
    curve: Iterations  # Its stopping point is not marked yet.
    measure: str
    measures: tuple[str, ...]  # All that could be chosen.
    label: str  # Of the errors, such as "Loss" or "1 − accuracy".
    unit: str  # What the log counts: "epoch" or "step".
    notes: tuple[Reason, ...]
    shifted: bool  # Negative values were shifted up to 0, so their ratios mean nothing.


@dataclass(frozen=True, eq=False)
class _Run:
    unit: str
    steps: Index
    values: dict[SetName, Floats]
    renumbered: bool


def measures_of(table: Table) -> dict[str, dict[SetName, Column]]:
    """The columns of each measure that is logged on held-out rows. Those with a training curve come
    first, led by the loss. Test columns stand in if the log has no validation columns."""
    found: dict[str, dict[SetName, Column]] = {}
    for each in log_columns(table):
        found.setdefault(each.measure, {}).setdefault(each.set, each.column)
    held_out: SetName = "val" if any("val" in sets for sets in found.values()) else "test"
    measures: dict[str, dict[SetName, Column]] = {}
    for name, sets in found.items():
        if held_out in sets:
            measures[name or "error"] = {"train": sets["train"]} if "train" in sets else {}
            measures[name or "error"]["val"] = sets[held_out]
    return dict(sorted(measures.items(), key=lambda item: (-len(item[1]), item[0] != "loss")))


def is_log(table: Table) -> bool:
    """Whether it has a well-known measure, either on both sets or beside a step counter."""
    counted = column_called(table, ("epoch", *_COUNTERS), set()) is not None
    return any(
        re.search(f"{_LOSS}|{SCORE}", name) and (counted or "train" in sets)
        for name, sets in measures_of(table).items()
    )


def read_logs(tables: Sequence[Table], wanted: str | None) -> Logs:
    tables = [run for table in tables for run in _separate_runs(table)]
    offered = [measures_of(table) for table in tables]
    measures = _shared(tables, offered)
    measure = measures[0] if wanted is None else _chosen(wanted, measures)
    sets: tuple[SetName, ...] = ("train", "val")
    if not all("train" in each[measure] for each in offered):
        sets = ("val",)
    runs = [
        _run(table, {name: each[measure][name] for name in sets})
        for table, each in zip(tables, offered, strict=True)
    ]
    if len({run.unit for run in runs}) > 1:
        raise InputError("Some logs count epochs and others steps. Choose logs of the same kind.")
    steps = np.unique(np.concatenate([run.steps for run in runs]))
    steps = steps[steps >= max(run.steps[0] for run in runs)]
    # Averaging only the runs that are left would bend the curve wherever one ends.
    errors = np.array(
        [[np.interp(steps, run.steps, run.values[name]) for name in sets] for run in runs]
    ).transpose(0, 2, 1)
    label = measure.upper() if re.fullmatch("r?mse|map?e|nll", measure) else measure.capitalize()
    if _is_score(measure, errors):
        errors = 1 - errors / (100 if np.nanmax(errors) > 1 else 1)
        label = "Error rate" if measure == "accuracy" else f"1 − {measure}"
    notes, lowest = tuple(_notes(runs, measure, sets)), float(np.nanmin(errors))
    if lowest < 0:
        errors, label = errors - lowest, f"{label} + {number(-lowest)}"
        notes += (Reason("log_raised", measure=measure, by=-lowest),)
    curve = averaged(UNITS[runs[0].unit], steps, errors, sets)
    return Logs(curve, measure, measures, label, runs[0].unit, notes, lowest < 0)


def _separate_runs(table: Table) -> list[Table]:
    """A file may hold several, told apart by a column or appended one after the other."""
    column = next(filter(None, map(table.find, _RUNS)), None)
    labels = _restarts(table) if column is None or column.missing else column.values
    runs = np.unique(labels)
    if len(runs) == 1 or 2 * len(runs) > table.rows:
        return [table]
    parts = ([replace(c, values=c.values[labels == run]) for c in table.columns] for run in runs)
    return [replace(table, columns=tuple(columns)) for columns in parts]


def _restarts(table: Table) -> Floats:
    """Each row's run. Where the epochs start again, a resumed run goes on from its last training
    loss, and a new one is nearer to the first."""
    starts = np.zeros(table.rows)
    epoch, sets = table.find("epoch"), next(iter(measures_of(table).values()), None)
    if epoch is None or sets is None:
        return starts
    loss = sets.get("train", sets["val"]).values
    for row in np.flatnonzero((np.diff(epoch.values) < 0) & (epoch.values[1:] <= 1)) + 1:
        before, after = (part[~np.isnan(part)] for part in np.split(loss, [row]))
        if len(before) and len(after):
            starts[row] = abs(after[0] - before[0]) < abs(after[0] - before[-1])
    return np.cumsum(starts)


def _shared(
    tables: Sequence[Table], offered: Sequence[dict[str, dict[SetName, Column]]]
) -> tuple[str, ...]:
    for table, measures in zip(tables, offered, strict=True):
        if not measures:
            raise InputError(
                f"{table.name} has no validation column of numbers, such as “val_loss”. It has "
                f"{listed((column.name for column in table.columns), 10)}. Train with validation "
                "data, or rename the column."
            )
    if shared := tuple(name for name in offered[0] if all(name in each for each in offered)):
        return shared
    raise InputError("The logs have no validation measure in common. Choose logs of one model.")


def _chosen(wanted: str, measures: tuple[str, ...]) -> str:
    name = measure_named(re.sub(r"(?i)^(val|train)[a-z]*[\W_]", "", wanted))
    name = name if name in measures else _OUR_METRICS.get(name, name)
    if name not in measures:
        raise InputError(f"The logs do not follow “{wanted}”. Choose from {listed(measures, 10)}.")
    return name


def _is_score(measure: str, errors: Floats) -> bool:
    """Whether higher is better: by its name, or else because training raises it towards 1."""
    if re.search(_LOSS, measure):
        return False
    first = errors[:, :, 0].mean(axis=0)
    return bool(re.search(SCORE, measure) or first[0] < first[-1] <= 1)


def _run(table: Table, columns: dict[SetName, Column]) -> _Run:
    unit, places = _places(table, columns["val"])
    curves = {name: _means(places, column.values) for name, column in columns.items()}
    steps = curves["val"][0]
    if len(steps) < 2 or not all(len(own) for own, _ in curves.values()):
        raise InputError(
            f"{table.name} has fewer than two values of “{columns['val'].name}”, which makes no "
            "curve. Train for longer, or type the errors in."
        )
    values = {name: np.interp(steps, *curve) for name, curve in curves.items()}
    # Epochs after divergence are logged as NaN and are kept, unlike a last row of test scores.
    tested = [~np.isnan(each.column.values) for each in log_columns(table) if each.set == "test"]
    after = (places > max(own[-1] for own, _ in curves.values())) & ~np.any(tested, axis=0)
    diverged = np.unique(places[after & (unit == "epoch")])
    values = {name: np.append(each, diverged * np.nan) for name, each in values.items()}
    from_zero = bool(np.nanmin(places) == 0)
    return _Run(unit, np.append(steps, diverged).astype(np.intp) + from_zero, values, from_zero)


def _places(table: Table, validation: Column) -> tuple[str, Floats]:
    """Each row's epoch; or its step, where validation runs more often than once an epoch."""
    held_out = ~np.isnan(validation.values)
    counters = (("epoch", ("epoch",)), ("step", _COUNTERS))
    for unit, names in counters:
        column = column_called(
            table, names, {each.name for each in table.columns if _is_measure(each)}
        )
        if column is None or column.kind != "number" or np.nansum(column.values % 1):
            continue
        places = _continued(column.values)
        if (np.diff(places[held_out]) > 0).all():
            return unit, places
    return "epoch", np.cumsum(held_out) - held_out + 1.0


def _is_measure(column: Column) -> bool:
    """Whether it holds a measure, as `loss_epoch` does, and so counts nothing."""
    return bool(re.search(f"{_LOSS}|{SCORE}|acc|time", column.name.casefold()))


def _continued(counts: Floats) -> Floats:
    """A counter that keeps rising where a resumed run restarted it."""
    known = ~np.isnan(counts)
    rises = np.diff(counts[known], prepend=0)
    restarts = (rises < 0) & (counts[known] <= 1)
    places = counts.copy()
    places[known] = np.cumsum(np.where(restarts, 1, rises))
    return places


def _means(places: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The places that have values, and the mean at each."""
    known = ~np.isnan(places + values)
    distinct, which = np.unique(places[known], return_inverse=True)
    return distinct, np.bincount(which, values[known]) / np.bincount(which)


def _notes(runs: Sequence[_Run], measure: str, sets: tuple[SetName, ...]) -> Iterator[Reason]:
    if len(runs) > 1:
        yield Reason("runs_averaged", count=len(runs))
    if len(ends := {int(run.steps[-1]) for run in runs}) > 1:
        yield Reason("runs_differ", shortest=min(ends), longest=max(ends), unit=runs[0].unit)
    if any(run.renumbered for run in runs):
        yield Reason("counted_from_zero", unit=runs[0].unit)
    if "train" not in sets:
        yield Reason("no_training_curve", measure=measure)
