"""The parts of a study's results, in the order in which they are worked on."""

from collections.abc import Callable
from operator import attrgetter

from engine.analyses.comparison import Comparison
from engine.analyses.grid import Grid
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.diagnosis.result import Ladder
from engine.pipeline import checking, comparing, diagnosing, outside, viewing
from engine.pipeline.core import Core

Steps = dict[str, Callable[[Core], object]]


def _of_core(*names: str) -> Steps:
    return {name: attrgetter(name) for name in names}


PARTS: Steps = {
    **_of_core("table", "deploy_table", "reveals", "sample", "target", "plan", "selection"),
    **_of_core("data", "metric", "family", "fitting", "axes"),
    "truth": checking.truth,
    **_of_core("curves", "point", "evaluation", "baseline", "test"),
    "ladder": diagnosing.ladder,
    **_of_core("grid", "recommended"),
    "learning": diagnosing.learning,
    "iterations": diagnosing.iterations,
    "table_checks": checking.table_checks,
    "shift": checking.shift,
    "diagnosis": diagnosing.diagnosis,
    "checks": checking.checks,
    **_of_core("final", "final_test_error", "bands"),
    "shown": viewing.shown,
    "profile": viewing.profile,
    "decomposition": diagnosing.decomposition,
    "comparison": comparing.comparison,
}


def _of_outside(name: str) -> Callable[[Core], object]:
    return lambda core: getattr(outside.outside(core), name)


# A model trained elsewhere fills the same parts as far as it can. It may have no table.
OUTSIDE_PARTS: Steps = {
    "table": lambda core: core.study.data and core.table,
    "reveals": lambda core: core.study.data and core.reveals,
    "logs": outside.log_tables,
    "outside": outside.outside,
    **{name: _of_outside(name) for name in ("metric", "ladder", "iterations", "diagnosis")},
}

# The parts that show while they are incomplete, and the type that tells their partial results
# from those of a task that they wait for.
STREAMS: dict[str, type] = {
    "curves": Grid,
    "grid": Grid,
    "ladder": Ladder,
    "learning": Learning,
    "iterations": Iterations,
    "comparison": Comparison,
}
