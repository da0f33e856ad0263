"""Columns that should not be predicted from. Identifiers and those that reproduce the target are
left out before any model sees them; those that differ in deployment get a warning."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from engine.analyses.shift import Shift
from engine.data.features import Selection
from engine.data.identifiers import is_counter, labels_rows
from engine.data.sample import Sample
from engine.data.statistics import codes_of, explained, is_sorted, ranks
from engine.data.target import Target
from engine.diagnosis.checks.check import Check, CheckKind, Suspect
from engine.diagnosis.checks.target_leak import find_leaks
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.settings import Changes
from engine.tables.name_hints import says_id
from engine.tables.table import Column, Table

REAL_TREND = 0.1  # The share of the target's variance that a trend along a counter explains.


@dataclass(frozen=True, eq=False)
class Screened(Selection):
    checks: tuple[Check, ...]  # What screening found.


def screen(
    sample: Sample, target: Target, plan: Plan, selection: Selection, named: bool
) -> Job[Screened]:
    """Columns that the user `named` are only warned about, as are the last that remain."""
    table, y = sample.table, target.y[plan.final]
    texts = [name for name, why in selection.unused.items() if why == "text"]
    found: list[tuple[CheckKind, Suspect]] = []
    for name in (*selection.used, *texts):
        column = table.column(name)
        if suspect := _find_identifier(table, column, y, plan.final, plan.times is not None):
            found.append(("identifier", suspect))
        yield BUSY
    ids = {each.columns[0] for _, each in found if each.certain}
    columns = [table.column(name) for name in selection.used if name not in ids]
    leaks = yield from find_leaks(columns, target, plan.final)
    found += [("target_leak", each) for each in leaks]

    used, unused, dropped = selection.used, dict(selection.unused), []
    for kind, suspect in found:
        rest = tuple(name for name in used if name not in suspect.columns)
        if suspect.certain and rest and not named:
            used = rest
            why = "leak" if kind == "target_leak" else kind
            unused |= {name: why for name in suspect.columns if name not in texts}
            dropped.append(suspect)
    screened = Selection(used, unused)
    faults: dict[tuple[CheckKind, bool, object], list[Suspect]] = defaultdict(list)
    for kind, suspect in found:
        # A counter that is the only column is the x of a curve.
        if kind == "target_leak" or suspect in dropped or len(used) > 1 or says_id(used[0]):
            fault = suspect.reason.code if len(suspect.columns) == 1 else suspect.columns
            faults[kind, suspect in dropped, fault].append(suspect)
    checks = [
        _left_out(kind, _together(suspects), screened, sample)
        if handled
        else _warning(kind, _together(suspects), screened, named)
        for (kind, handled, _), suspects in faults.items()
    ]
    return Screened(used, unused, tuple(checks))


def shift_checks(shift: Shift, selection: Selection, named: bool) -> tuple[Check, ...]:
    moved = tuple(each.name for each in shift.columns if each.moved)
    if not moved:
        return ()
    # Where the target moved too, it moved with these columns, and the model needs them.
    changes = _leaving_out(moved, selection, named) if len(moved) == len(shift.moved) else {}
    remedy = Reason("try_without", columns=moved) if changes else None
    return (Check("shift", moved, Reason("shift", shift=shift), remedy, changes),)


def _together(suspects: list[Suspect]) -> Suspect:
    """Many columns with one fault get one check."""
    first, *rest = suspects
    if not (others := tuple(name for each in rest for name in each.columns)):
        return first
    reason = Reason("likewise", first=first.reason, others=others)
    return Suspect(first.columns + others, reason, first.certain)


def _leaving_out(names: tuple[str, ...], selection: Selection, named: bool) -> Changes:
    """The changes that leave these columns out too; empty if no column would remain."""
    rest = tuple(name for name in selection.used if name not in names)
    if not rest:
        return {}
    earlier = (name for name, why in selection.unused.items() if why == "left out")
    return {"features": rest} if named else {"exclude": (*earlier, *names)}


def _left_out(kind: CheckKind, suspect: Suspect, selection: Selection, sample: Sample) -> Check:
    wanted = {*selection.used, *suspect.columns}
    features = tuple(column.name for column in sample.table.columns if column.name in wanted)
    reason = Reason("left_out", why=suspect.reason, columns=suspect.columns)
    remedy = Reason("use_anyway", columns=suspect.columns)
    return Check(kind, suspect.columns, reason, remedy, {"features": features}, handled=True)


def _warning(kind: CheckKind, suspect: Suspect, selection: Selection, named: bool) -> Check:
    reason, columns = suspect.reason, suspect.columns
    if kind == "target_leak":
        reason = Reason("leak_in_use", why=reason, columns=columns)
    changes = _leaving_out(columns, selection, named)
    remedy = Reason("leave_out", columns=columns) if changes else None
    return Check(kind, columns, reason, remedy, changes)


def _find_identifier(
    table: Table, column: Column, y: Floats, rows: Index, by_time: bool
) -> Suspect | None:
    """A row number or an id. `y` has a value for each of `rows`."""
    if not labels_rows(table, column, rows):
        return None
    values = column.values[rows]
    counts = column.kind == "number" and is_counter(values, rows)
    looks = Reason("row_number" if counts else "row_id", column=column.name)
    declared = column.kind == "text" or says_id(column.name) or column is table.row_names
    if declared or by_time or not _follows(y, values):
        return Suspect((column.name,), Reason("identifier", looks=looks), True)
    return Suspect((column.name,), Reason("identifier_with_a_trend", looks=looks), False)


def _follows(y: Floats, counter: Floats) -> bool:
    """Whether the target has a trend along the counter, other than from being sorted."""
    along = y[np.argsort(counter)]
    in_blocks = np.count_nonzero(np.diff(along)) == codes_of(along).max() < len(along) / 2
    if is_sorted(along) or in_blocks:
        return False
    stretches = np.arange(len(along)) * min(10, len(along) // 3) // len(along)
    return explained(ranks(along), stretches) > REAL_TREND + 5 / len(along)
