"""Everything known about a study at one moment. Taking this view computes nothing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from engine.analyses.best_model import BestModel
from engine.analyses.comparison import Comparison, pin_of, with_pins
from engine.analyses.decomposition import Decomposition
from engine.analyses.evaluation import Evaluation
from engine.analyses.final import FinalModel
from engine.analyses.grid import Grid
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.analyses.losses import Losses
from engine.analyses.profiles import ModelProfile
from engine.analyses.shift import Shift
from engine.data.dataset import Dataset
from engine.data.examples.generator import Truth
from engine.data.features import Selection
from engine.data.metrics import Metric
from engine.data.sample import Sample
from engine.data.target import Target
from engine.diagnosis.checks.check import Check
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.outside.diagnosed import Outside
from engine.diagnosis.result import Diagnosis, Ladder
from engine.models.blend import Member
from engine.models.family import Axis, Family, Point
from engine.pipeline import checking, comparing, curves, diagnosing, improving, trials
from engine.pipeline.core import Core
from engine.pipeline.improving import Improvement
from engine.pipeline.store import KeyedTask, Pending, Store
from engine.runtime.errors import InputError
from engine.runtime.jobs import Progress
from engine.splits.plan import Plan
from engine.study.file import SavedStudy, study_bytes
from engine.study.ledger import Reveals
from engine.study.schema import Fitting, Study
from engine.study.settings import Changes
from engine.tables.table import Table


@dataclass(frozen=True, eq=False)
class Results:
    """A part is None until it is known, if it failed, or where it does not apply. A part that is
    in `pending` and not None is a partial result."""

    study: Study
    revealed: bool = False
    pending: frozenset[str] = frozenset()
    # By part. An error also fails every part that depends on it. All but InputError are bugs.
    failures: Mapping[str, Exception] = field(default_factory=dict)
    tasks: tuple[KeyedTask, ...] = ()  # What can be worked on now, the most urgent first.
    progress: Progress | None = None  # Of the most urgent task that is under way.

    table: Table | None = None
    deploy_table: Table | None = None
    logs: tuple[Table, ...] | None = None
    reveals: Reveals | None = None
    sample: Sample | None = None
    target: Target | None = None
    plan: Plan | None = None
    selection: Selection | None = None
    data: Dataset | None = None
    metric: Metric | None = None
    family: Family | None = None
    fitting: Fitting | None = None
    axes: tuple[Axis, ...] | None = None
    curves: Grid | None = None
    bands: Grid | None = None  # Draw `bands or curves`.
    point: Point | None = None
    evaluation: Evaluation | None = None
    grid: Grid | None = None
    recommended: Point | None = None
    baseline: Losses | None = None
    test: Evaluation | None = None
    final: FinalModel | None = None
    final_test_error: float | None = None
    shown: tuple[str, ...] | None = None  # The columns that the Fit plots follow.
    profile: ModelProfile | None = None
    truth: Truth | None = None
    shift: Shift | None = None
    table_checks: tuple[Check, ...] | None = None
    checks: tuple[Check, ...] | None = None
    ladder: Ladder | None = None
    learning: Learning | None = None
    iterations: Iterations | None = None
    members: tuple[Member, ...] | None = None  # Of the blend, if that is selected.
    best_model: BestModel | None = None
    evidence: Evidence | None = None
    diagnosis: Diagnosis | None = None
    improvement: Improvement | None = None  # Only if it is asked for by name.
    decomposition: Decomposition | None = None
    comparison: Comparison | None = None
    outside: Outside | None = None

    @property
    def tables(self) -> dict[str, Table]:
        """The tables that have been read, by the role that a study file gives each."""
        tables = {"data": self.table, "deploy": self.deploy_table}
        tables |= {f"log {at}": log for at, log in enumerate(self.logs or (), 1)}
        return {role: table for role, table in tables.items() if table}

    def study_file(self, path: Path) -> bytes:
        """The content of a study file to save at this path."""
        fingerprints = {role: table.fingerprint for role, table in self.tables.items()}
        return study_bytes(path, self.study, fingerprints, self.reveals or Reveals())

    def changed_tables(self, saved: SavedStudy) -> list[str]:
        """A sentence for each table that is no longer what the study was saved with."""
        return [
            f"{table.name} has changed since the study was saved, so the results may differ."
            for role, table in self.tables.items()
            if saved.fingerprints.get(role, table.fingerprint) != table.fingerprint
        ]

    @property
    def in_effect(self) -> Changes:
        """The values in use for the settings that Fitlens can choose, as far as they are known."""
        values = asdict(self.table.reading) if self.table else {}
        if self.target:
            values |= {"target": self.target.name, "task": self.target.task}
        if self.data and self.data.preparation.only_cycles is not None:
            values["trend"] = False
        return values | ({"metric": self.metric.name} if self.metric else {})

    @property
    def pinning(self) -> Changes:
        """The changes that keep the selected model in the comparison; empty if it is pinned."""
        if not (self.family and self.fitting) or self.axes is None or self.point is None:
            return {}
        return with_pins(self.study, pin_of(self.family, self.axes, self.point, self.fitting))

    @property
    def problem(self) -> Exception | None:
        """What keeps the study from having a selected model, or any bug."""
        bugs = (error for error in self.failures.values() if not isinstance(error, InputError))
        essential = "evaluation" if self.study.outside is None else "outside"
        return next(bugs, None) or self.failures.get(essential)


Steps = dict[str, Callable[[Core], object]]


def _of_core(*names: str) -> Steps:
    return {name: attrgetter(name) for name in names}


# The step for each part of `Results`, in the order in which they are worked on.
PARTS: Steps = {
    **_of_core("table", "deploy_table", "reveals", "sample", "target", "plan", "selection"),
    **_of_core("data", "metric", "family", "fitting", "axes"),
    "truth": checking.truth,
    **_of_core("curves", "point", "evaluation", "baseline", "test"),
    "ladder": diagnosing.ladder,
    **_of_core("grid", "recommended"),
    "learning": curves.learning,
    "iterations": curves.iterations,
    "members": curves.members,
    "table_checks": checking.table_checks,
    "shift": checking.shift,
    "evidence": diagnosing.evidence,
    "diagnosis": diagnosing.diagnosis,
    "improvement": improving.improvement,
    "checks": checking.checks,
    "best_model": trials.best_model,
    **_of_core("final", "final_test_error", "bands", "shown", "profile"),
    "decomposition": diagnosing.decomposition,
    "comparison": comparing.comparison,
}


def _of_outside(name: str) -> Callable[[Core], object]:
    return lambda core: getattr(diagnosing.outside(core), name)


# A model trained elsewhere fills the same parts as far as it can. It may have no table.
OUTSIDE_PARTS: Steps = {
    "table": lambda core: core.study.data and core.table,
    "reveals": lambda core: core.study.data and core.reveals,
    "logs": diagnosing.log_tables,
    "outside": diagnosing.outside,
    **{name: _of_outside(name) for name in ("metric", "ladder", "iterations", "diagnosis")},
}

# The parts that show while incomplete. The type tells a part's own partial result from that of an
# earlier task that it waits for.
PARTIAL_TYPES: dict[str, type] = {
    "curves": Grid,
    "grid": Grid,
    "ladder": Ladder,
    "learning": Learning,
    "iterations": Iterations,
    "comparison": Comparison,
}


def _steps_for(study: Study) -> Steps:
    return PARTS if study.outside is None else OUTSIDE_PARTS


def every_part(study: Study) -> set[str]:
    """The parts that describe the study itself."""
    return _steps_for(study).keys() - {"improvement"}


def look(
    study: Study, store: Store, revealed: bool = False, parts: Iterable[str] | None = None
) -> Results:
    """The results for exactly this study, so a late result of another can never show."""
    steps = _steps_for(study)
    wanted = every_part(study) if parts is None else set(parts)
    # A diagnosis need not wait for all of the best model if that is to follow anyway.
    core = Core(study, store, revealed, hasty="best_model" in wanted)
    values: dict[str, Any] = {}
    failures: dict[str, Exception] = {}
    tasks: dict[KeyedTask, Progress | None] = {}
    pending = set()
    for name, step in steps.items():
        if name not in wanted:
            continue
        try:
            values[name] = step(core)
        except Pending as blocked:
            pending.add(name)
            kind = PARTIAL_TYPES.get(name, ())
            values[name] = blocked.so_far if isinstance(blocked.so_far, kind) else None
            for task in blocked.tasks:
                tasks[task] = progress = store.progress.get(task)
                if progress and isinstance(progress.partial, kind):
                    values[name] = progress.partial
        except Exception as error:
            failures[name] = error
    progress = next((each for each in tasks.values() if each and each.text), None)
    return Results(study, revealed, frozenset(pending), failures, tuple(tasks), progress, **values)
