"""Everything known about a study at one moment. Taking this view computes nothing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from engine.analyses.evaluation import Evaluation
from engine.analyses.final import Final
from engine.analyses.grid import Grid
from engine.analyses.losses import Baseline
from engine.dataset import Dataset
from engine.errors import InputError
from engine.features import Selection
from engine.jobs import Progress
from engine.ledger import Reveals
from engine.metrics import Metric
from engine.models.family import Axis, Family, Point
from engine.pipeline.core import Core
from engine.pipeline.store import Pending, Store, Task
from engine.sample import Sample
from engine.splits.plan import Plan
from engine.study import Fitting, Study
from engine.tables.table import Table
from engine.target import Target


@dataclass(frozen=True)
class Part:
    step: Callable[[Core], object]
    streams: type | None = None  # The type of its partial results, if it has any.


def _core(name: str, streams: type | None = None) -> tuple[str, Part]:
    return name, Part(attrgetter(name), streams)


# In the order in which they are worked on.
PARTS: dict[str, Part] = dict(
    [
        _core("table"),
        _core("deploy_table"),
        _core("reveals"),
        _core("sample"),
        _core("target"),
        _core("plan"),
        _core("selection"),
        _core("data"),
        _core("metric"),
        _core("family"),
        _core("fitting"),
        _core("axes"),
        _core("curves", Grid),
        _core("point"),
        _core("evaluation"),
        _core("grid", Grid),
        _core("recommended"),
        _core("baseline"),
        _core("test"),
        _core("final"),
        _core("final_test_error"),
        _core("bands"),
    ]
)


@dataclass(frozen=True, eq=False)
class Results:
    """A part is None until it is known, if it failed, or where it does not apply. A part that is
    in `pending` and not None is a partial result."""

    study: Study
    revealed: bool = False
    pending: frozenset[str] = frozenset()
    # By part. One cause fails all that depends on it. Anything but an InputError is a bug.
    failures: Mapping[str, Exception] = field(default_factory=dict)
    tasks: tuple[Task, ...] = ()  # What can be worked on now, the most urgent first.
    progress: Progress | None = None  # Of the most urgent task that is under way.

    table: Table | None = None
    deploy_table: Table | None = None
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
    baseline: Baseline | None = None
    test: Evaluation | None = None
    final: Final | None = None
    final_test_error: float | None = None

    @property
    def problem(self) -> Exception | None:
        """What keeps the study from having a selected model, or any bug."""
        bugs = (error for error in self.failures.values() if not isinstance(error, InputError))
        return next(bugs, None) or self.failures.get("evaluation")


def look(
    study: Study, store: Store, revealed: bool = False, parts: Iterable[str] | None = None
) -> Results:
    """The results for exactly this study, so a late result of another can never show."""
    core = Core(study, store, revealed)
    wanted = PARTS.keys() if parts is None else set(parts)
    values: dict[str, Any] = {}
    failures: dict[str, Exception] = {}
    tasks: dict[Task, Progress | None] = {}
    pending = set()
    for name, part in PARTS.items():
        if name not in wanted:
            continue
        try:
            values[name] = part.step(core)
        except Pending as blocked:
            pending.add(name)
            for task in blocked.tasks:
                tasks[task] = progress = store.progress.get(task)
                if progress and part.streams and isinstance(progress.partial, part.streams):
                    values[name] = progress.partial
        except Exception as error:
            failures[name] = error
    progress = next((each for each in tasks.values() if each and each.text), None)
    return Results(study, revealed, frozenset(pending), failures, tuple(tasks), progress, **values)
