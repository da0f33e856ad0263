"""Columns that differ in the deployment data."""

from engine.analyses.shift import Shift
from engine.data.features import Selection
from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.screening import leaving_out
from engine.runtime.reasons import Reason


def shift_checks(shift: Shift, selection: Selection, named: bool) -> tuple[Check, ...]:
    moved = tuple(each.name for each in shift.columns if each.moved)
    if not moved:
        return ()
    # Where the target moved too, it moved with these columns, and the model needs them.
    changes = leaving_out(moved, selection, named) if len(moved) == len(shift.moved) else {}
    remedy = Reason("try_without", columns=moved) if changes else None
    return (Check("shift", moved, Reason("shift", shift=shift), remedy, changes),)
