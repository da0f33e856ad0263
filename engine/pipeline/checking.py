"""The steps for the checks, the shift between sets and a generated table's truth."""

from collections.abc import Iterable
from typing import get_args

from engine.analyses.shift import Shift, measure_shift
from engine.data.examples.generator import Truth, truth_behind
from engine.diagnosis.checks.check import Check, CheckContext, CheckKind
from engine.diagnosis.checks.running import check_model, check_table
from engine.diagnosis.checks.screening import shift_checks
from engine.pipeline.core import Core, optional
from engine.study.settings import SETTINGS

KINDS = get_args(CheckKind)


def shift(core: Core) -> Shift | None:
    """None for a random split, where the sets cannot differ systematically."""
    plan = core.plan
    own = core.study.sampling.sets and plan.scheme == "holdout"
    if not (plan.deployed or own or plan.times is not None):
        return None
    return core.run(measure_shift, core.data, plan)


def truth(core: Core) -> Truth | None:
    source = core.study.data
    if source is None or source.recipe is None:
        return None
    return core.call(truth_behind, source.recipe, core.data)


def table_checks(core: Core) -> tuple[Check, ...]:
    """The checks that need no model, and so show before one is fitted."""
    found = [*core.selection.checks, *core.run(check_table, _context(core))]
    # In a split by time nearly everything drifts; the diagnosis says whether that matters.
    if (core.plan.deployed or core.plan.times is None) and (moved := shift(core)):
        # New classes are the cause of a target that moved alone, and have their own warning.
        named = {name for each in found if each.kind == "new_classes" for name in each.columns}
        shifts = shift_checks(moved, core.selection, core.study.columns.features is not None)
        found += (each for each in shifts if set(each.columns) != named)
    return _undismissed(core, found)


def checks(core: Core) -> tuple[Check, ...]:
    """All the checks; only the table's if the selected model cannot be fitted."""
    found = table_checks(core)
    if evaluation := optional(lambda: core.evaluation):
        # Skip what the table checks have raised. Groups also explain correlated residuals.
        raised = {each.kind for each in found if not each.handled}
        raised |= {"time_order"} if "groups" in raised else set()
        of_model = core.run(check_model, _context(core), evaluation)
        found += tuple(each for each in of_model if each.kind not in raised)
    return _undismissed(core, found)


def unanswered(core: Core) -> tuple[Check, ...]:
    """The warnings that still stand of faults that can make any model look good."""
    doubts = ("target_leak", "groups", "interpolated")
    return tuple(each for each in table_checks(core) if each.kind in doubts and not each.handled)


def unmatched_classes(core: Core) -> Check | None:
    """The warning of classes that the deployment data only spells differently."""
    found = (each for each in table_checks(core) if each.kind == "new_classes")
    return next((each for each in found if each.changes and not each.handled), None)


def _context(core: Core) -> CheckContext:
    study = core.study
    return core.call(
        CheckContext,
        core.sample,
        core.target,
        core.plan,
        core.selection,
        study.columns.features is not None,
        study.sampling,
        study.metric,
        SETTINGS["column_codes"].of(study),
    )


def _undismissed(core: Core, found: Iterable[Check]) -> tuple[Check, ...]:
    """The checks that the user has not dismissed, with warnings before handled ones."""
    kept = (each for each in found if each.key not in core.study.answered)
    return tuple(sorted(kept, key=lambda each: (each.handled, KINDS.index(each.kind))))
