"""Columns that differ in the deployment data."""

from engine.analyses.shift import Shift
from engine.checks.check import Check
from engine.checks.screening import leaving_out
from engine.features import Selection


def shift_checks(shift: Shift, selection: Selection, named: bool) -> tuple[Check, ...]:
    moved = tuple(each.name for each in shift.columns if each.moved)
    if not moved:
        return ()
    message = f"{shift.sentence} More training rows like those are the best remedy."
    changes = leaving_out(shift.moved[:1], selection, named) if shift.moved else {}
    remedy = "Try without the column that moved most" if changes else ""
    return (Check("shift", moved, message, remedy, changes),)
