"""Models ranked on the same fits, each with its paired difference from the selected one."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, get_args

from engine import policy
from engine.analyses.grid import Scorer, line, named_point, start_of
from engine.analyses.intervals import Bootstrap, Estimate
from engine.analyses.losses import RowLosses
from engine.data.dataset import Dataset
from engine.models import FAMILY_NAMES, family_named
from engine.models.design.axes import term_counts
from engine.models.family import Axis, Family, Point
from engine.models.preparing import as_read
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Plan
from engine.study.schema import Fitting, MetricName, Pin, Study
from engine.study.settings import Changes

Status = Literal["done", "pending", "failed"]
Standing = Literal["better", "worse", "level", ""]


@dataclass(frozen=True)
class ComparedModel:
    """One line of the comparison. It has numbers only once it is done."""

    pin: Pin | MetricName  # Which model it is; for guessing, the metric that decides the guess.
    axes: tuple[Axis, ...] = ()  # Of its family, once it is fitted.
    status: Status = "done"
    problem: str = ""  # The message of the error that it failed with.
    selected: bool = False
    error: float | None = None  # On the validation rows.
    train_error: float | None = None
    difference: Estimate | None = None  # Its error less the selected model's, row by row.
    select: Changes = field(default_factory=dict, hash=False)  # Empty if it is not to be selected.
    unpin: Changes = field(default_factory=dict, hash=False)  # Empty if it is not pinned.

    @property
    def model(self) -> str:
        return self.pin.model if isinstance(self.pin, Pin) else ""

    @property
    def standing(self) -> Standing:
        """Against the selected model; "level" if the difference's interval contains 0."""
        if self.difference is None:
            return ""
        if self.difference.most < 0:
            return "better"
        return "worse" if self.difference.least > 0 else "level"


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: tuple[ComparedModel, ...]  # By rising error; then the pending, then the failed.
    baseline: ComparedModel  # Guessing without the columns.


def paired_difference(other: RowLosses, selected: RowLosses, draws: Bootstrap) -> Job[Estimate]:
    yield Progress(text="Comparing models")
    return draws.resampled(other).minus(draws.resampled(selected))


def on_first_repeat(scorer: Scorer) -> Scorer:
    fits = [fit for fit in scorer.plan.few_fits if fit.repeat == 0]
    short = replace(scorer.plan, fits=fits, scheme="kfold" if len(fits) > 1 else "holdout")
    return Scorer(scorer.learner, short, scorer.metric, False)


def coordinate_search(scorer: Scorer, axes: tuple[Axis, ...]) -> Job[Point]:
    """A good point for a fraction of the grid's fits: the best along each axis in turn, on the
    first repeat's folds."""
    trial, point = on_first_repeat(scorer), start_of(axes)
    for along in range(len(axes)):
        points = line(axes, along, point)
        point = (yield from trial.score(axes, points)).best(points) or point
    return point


def best_on_first_repeat(
    scorer: Scorer, axes: tuple[Axis, ...], points: tuple[Point, ...]
) -> Job[Point | None]:
    return (yield from on_first_repeat(scorer).score(axes, points)).best(points)


def lasso_points(
    data: Dataset, plan: Plan, fitting: Fitting, axes: tuple[Axis, ...], degree: float
) -> tuple[Point, ...]:
    """The lassos worth a trial beside a polynomial of this degree. With many rows to a term there
    is no variance for one to remove, and a small λ is slow and selects nothing."""
    counts, rows = (
        term_counts(as_read(family_named("lasso"), data), fitting),
        plan.few_fits[0].size("train"),
    )
    most = max(policy.LASSO_TERMS // (len(data.classes) or 1), counts[1])
    degrees = (each for each in axes[0].values if each in (1, 2, degree))
    worth = [each for each in degrees if rows / policy.ROWS_PER_TERM <= counts[int(each)] <= most]
    return tuple(product(worth, (each for each in axes[1].values if each >= policy.LASSO_LAMBDA)))


def ranked(entries: list[ComparedModel], baseline: ComparedModel) -> Comparison:
    def rank(entry: ComparedModel) -> tuple[int, float, bool]:
        return get_args(Status).index(entry.status), entry.error or 0, not entry.selected

    return Comparison(tuple(sorted(entries, key=rank)), baseline)


def pin_of(family: Family, axes: tuple[Axis, ...], point: Point, fitting: Fitting) -> Pin:
    return Pin(family.name, named_point(axes, tuple(map(float, point))), fitting)


def with_pins(study: Study, *pins: Pin) -> Changes:
    """Empty if they are all pinned already."""
    joined = tuple(dict.fromkeys((*study.pins, *pins)))
    return {} if joined == study.pins else {"pins": joined}


def try_all_families(study: Study) -> Changes:
    """Pin every family, each at a point that is chosen for it."""
    return with_pins(study, *(Pin(name) for name in FAMILY_NAMES))
