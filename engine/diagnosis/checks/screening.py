"""Leaving out identifiers and columns that reproduce the target, before any model sees them."""

from dataclasses import dataclass

from engine.data.features import Selection
from engine.data.sample import Sample
from engine.data.target import Target
from engine.diagnosis.checks.check import Check, CheckKind, Suspect
from engine.diagnosis.checks.identifier import find_identifier
from engine.diagnosis.checks.target_leak import find_leaks
from engine.runtime.jobs import BUSY, Job
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.settings import Changes
from engine.tables.name_hints import says_id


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
        if suspect := find_identifier(table, column, y, plan.final, plan.times is not None):
            found.append(("identifier", suspect))
        yield BUSY
    ids = {each.columns[0] for _, each in found if each.certain}
    columns = [table.column(name) for name in selection.used if name not in ids]
    leaks = yield from find_leaks(columns, target, plan.final)
    found = [*found, *(("target_leak", each) for each in leaks)]

    used, unused, dropped = selection.used, dict(selection.unused), []
    for kind, suspect in found:
        rest = tuple(name for name in used if name not in suspect.columns)
        if suspect.certain and rest and not named:
            used = rest
            why = "leak" if kind == "target_leak" else kind
            unused |= {name: why for name in suspect.columns if name not in texts}
            dropped.append(suspect)
    screened = Selection(used, unused)
    checks = [
        _left_out(kind, suspect, screened, sample)
        if suspect in dropped
        else _warning(kind, suspect, screened, named)
        for kind, suspect in found
        # A counter that is the only column is the x of a curve.
        if kind == "target_leak" or suspect in dropped or len(used) > 1 or says_id(used[0])
    ]
    return Screened(used, unused, tuple(checks))


def leaving_out(names: tuple[str, ...], selection: Selection, named: bool) -> Changes:
    """The changes that leave these columns out too. None do, if no column would remain."""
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
    changes = leaving_out(columns, selection, named)
    return Check(
        kind, columns, reason, Reason("leave_out", columns=columns) if changes else None, changes
    )
