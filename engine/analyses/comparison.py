"""Models ranked on the same fits, each with its paired difference from the selected one."""

from dataclasses import dataclass, field, replace
from typing import Literal

from engine.analyses.grid import Scorer, line, start_of
from engine.analyses.intervals import FOLD_WIDENING, Bootstrap, Estimate
from engine.analyses.losses import RowLosses
from engine.data.metrics import Metric
from engine.models import FAMILY_NAMES
from engine.models.family import Axis, Family, Point
from engine.runtime.formatting import counted, number, percent
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Plan
from engine.study.schema import Fitting, Pin, Study
from engine.study.settings import SETTINGS, Changes

Status = Literal["done", "pending", "failed"]
Standing = Literal["better", "worse", "level", ""]


@dataclass(frozen=True, eq=False)
class ComparedModel:
    """One line of the comparison. It has numbers only once it is done."""

    model: str  # The family's name; empty for the baseline.
    label: str  # Such as "Forest".
    settings: str = ""  # Such as "depth 8, rows per leaf 1".
    status: Status = "done"
    problem: str = ""  # Why it failed.
    selected: bool = False
    error: float | None = None  # On the validation rows.
    train_error: float | None = None
    difference: Estimate | None = None  # Its error less the selected model's, row by row.
    select: Changes = field(default_factory=dict)  # Empty if it cannot be selected, or is.
    unpin: Changes = field(default_factory=dict)  # Empty if it is not pinned.

    @property
    def name(self) -> str:
        return f"{self.label} ({self.settings})" if self.settings else self.label

    @property
    def standing(self) -> Standing:
        """Against the selected model; level where the interval holds 0."""
        if self.difference is None:
            return ""
        if self.difference.most < 0:
            return "better"
        return "worse" if self.difference.least > 0 else "level"

    @property
    def remark(self) -> str:
        if self.status != "done":
            return f"Failed: {self.problem}" if self.problem else "Still being fitted"
        remarks = {"better": "Clearly better", "worse": "Clearly worse", "level": "About the same"}
        return "Selected" if self.selected else remarks.get(self.standing, "")


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: tuple[
        ComparedModel, ...
    ]  # The lowest error first; then those pending, and those that failed.
    baseline: ComparedModel  # Guessing without the columns.
    sentence: str


def paired_difference(
    other: RowLosses, selected: RowLosses, plan: Plan, draws: Bootstrap
) -> Job[Estimate]:
    yield Progress(text="Comparing models")
    widening = FOLD_WIDENING if len(plan.fits) > 1 else 1.0
    return draws.drawn(other).minus(draws.drawn(selected), widening)


def coordinate_search(scorer: Scorer, axes: tuple[Axis, ...]) -> Job[Point]:
    """A good point for a fraction of the grid's fits: the best along each axis in turn, on the
    first repeat's folds."""
    plan = scorer.plan
    fits = [fit for fit in plan.few_fits if fit.repeat == 0]
    short = replace(plan, fits=fits, scheme="kfold" if len(fits) > 1 else "holdout")
    trial, point = Scorer(scorer.learner, short, scorer.metric, False), start_of(axes)
    for along in range(len(axes)):
        points = line(axes, along, point)
        point = (yield from trial.score(axes, points)).best(points) or point
    return point


def ranked(entries: list[ComparedModel], baseline: ComparedModel) -> Comparison:
    order = ("done", "pending", "failed")
    ranks = sorted(
        entries, key=lambda each: (order.index(each.status), each.error or 0, not each.selected)
    )
    return Comparison(tuple(ranks), baseline, _sentence(ranks, baseline))


def guess_label(metric: Metric) -> str:
    guesses = {"mse": "the mean", "mae": "the median", "error": "the commonest class"}
    guesses["balanced_error"] = "one class"
    return f"Guessing {guesses.get(metric.name, 'the class shares')}"


def describe(axes: tuple[Axis, ...], point: Point, fitting: Fitting) -> str:
    """A model's settings in words, with those that are not at their defaults."""
    words = [f"{axis.label.lower()} {number(at)}" for axis, at in zip(axes, point, strict=True)]
    if not fitting.interactions:
        words.append("no interactions")
    for name in ("learning_rate", "epochs", "batch_size", "stop_at"):
        if value := getattr(fitting, name):
            words.append(f"{SETTINGS[name].title.lower()} {number(value)}")
    return ", ".join(words)


def pin_of(family: Family, axes: tuple[Axis, ...], point: Point, fitting: Fitting) -> Pin:
    named = tuple((axis.name, float(at)) for axis, at in zip(axes, point, strict=True))
    return Pin(family.name, named, fitting)


def with_pins(study: Study, *pins: Pin) -> Changes:
    """Empty if they are all pinned already."""
    joined = tuple(dict.fromkeys((*study.pins, *pins)))
    return {} if joined == study.pins else {"pins": joined}


def try_all_families(study: Study) -> Changes:
    """Pin every family, each at a point that is chosen for it."""
    return with_pins(study, *(Pin(name) for name in FAMILY_NAMES))


def _sentence(entries: list[ComparedModel], baseline: ComparedModel) -> str:
    selected = next(entry for entry in entries if entry.selected)
    others = [entry for entry in entries if entry.status == "done" and not entry.selected]
    better = next((entry for entry in others if entry.standing == "better"), None)
    level = sum(entry.standing == "level" for entry in others)
    sentences = []
    if better and better.error is not None and selected.error:
        sentences.append(
            f"{better.label} does clearly better than the selected model: its validation error is "
            f"{percent(1 - better.error / selected.error)} lower, {number(better.error)} against "
            f"{number(selected.error)}."
        )
    elif level:
        sentences.append(
            f"No other model does clearly better than the selected one, and {level} of "
            f"{len(others)} cannot be told from it."
        )
    elif others:
        sentences.append("The selected model does clearly better than every other here.")
    if baseline.standing != "worse":
        verb = "does worse than" if baseline.standing == "better" else "does not clearly beat"
        sentences.append(f"The selected model {verb} {baseline.label.lower()}.")
    elif not others:
        sentences.append(f"The selected model clearly beats {baseline.label.lower()}.")
    for status, state in (("pending", "still to be fitted"), ("failed", "could not be fitted")):
        if count := sum(entry.status == status for entry in entries):
            sentences.append(f"{counted(count, 'model')} {state}.")
    if len(entries) == 1:
        sentences.append("Pin it and choose another, or try all families.")
    return " ".join(sentences)
