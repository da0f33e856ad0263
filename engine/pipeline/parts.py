"""The parts of a study's results, in the order in which they are worked on."""

from collections.abc import Callable
from operator import attrgetter

from engine.analyses.comparison import Comparison
from engine.analyses.grid import Grid
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.pipeline import checking, comparing
from engine.pipeline.core import Core

Steps = dict[str, Callable[[Core], object]]


def _of_core(*names: str) -> Steps:
    return {name: attrgetter(name) for name in names}


PARTS: Steps = {
    **_of_core("table", "deploy_table", "reveals", "sample", "target", "plan", "selection"),
    **_of_core("data", "metric", "family", "fitting", "axes"),
    **_of_core("curves", "point", "evaluation", "grid", "recommended", "baseline", "test"),
    "truth": checking.truth,
    "table_checks": checking.table_checks,
    "shift": checking.shift,
    "checks": checking.checks,
    **_of_core("final", "final_test_error", "bands"),
    "comparison": comparing.comparison,
}

# The parts that show while they are incomplete, and the type that tells their partial results
# from those of a task that they wait for.
STREAMS: dict[str, type] = {
    "curves": Grid,
    "grid": Grid,
    "learning": Learning,
    "iterations": Iterations,
    "comparison": Comparison,
}
