"""The steps for the checks, the shift between sets and a generated table's truth."""

from engine.analyses.shift import Shift, measure_shift
from engine.checks.check import Check
from engine.examples.generator import Truth, truth_behind
from engine.pipeline.core import Core


def shift(core: Core) -> Shift | None:
    """None where the validation rows are dealt at random, so that nothing can have moved."""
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
    return tuple(each for each in core.selection.checks if each.key not in core.study.answered)


def checks(core: Core) -> tuple[Check, ...]:
    return table_checks(core)


def unanswered(core: Core) -> tuple[Check, ...]:
    """The leak and group warnings that still stand, any of which can make a model look good."""
    doubts = ("target_leak", "groups")
    return tuple(each for each in table_checks(core) if each.kind in doubts and not each.handled)
