"""The evidence for a model that Fitlens fitted itself, gathered from the study's results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.edges import Overshoot
from engine.analyses.evaluation import Evaluation
from engine.analyses.grid import Grid, points_of
from engine.analyses.intervals import Bootstrap, Score
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.analyses.losses import Baseline, RowLosses
from engine.analyses.references.models import BLEND, References, extend_to_all_rows
from engine.data.sets import SetName
from engine.diagnosis import remedies
from engine.diagnosis.evidence import Evidence, Remedy, Rival
from engine.diagnosis.ladder import TENTH, least_finding
from engine.diagnosis.remedies import Yardstick
from engine.diagnosis.result import Advice, Diagnosis
from engine.diagnosis.verdict import diagnose
from engine.models.family import Point
from engine.runtime.formatting import listed, number, percent
from engine.splits.plan import Plan
from engine.study.settings import Changes

FEW_FOUND = 0.5  # Of a class's rows.
RARE = 0.2  # Of the rows.


@dataclass(frozen=True, eq=False)
class Alternative:
    label: str
    losses: RowLosses  # On the validation rows.
    changes: Changes  # Empty if no family offers it.
    ideas: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rivals:
    """The reference models and the grid's best, none of which depends on the selected point."""

    held_out: tuple[Rival, ...]
    alternatives: tuple[Alternative, ...]
    note: str


@dataclass(frozen=True, eq=False)
class Curves:
    """What the curves through the selected point show."""

    grid: Grid
    learning: Learning
    iterations: Iterations | None
    tuned: Evaluation  # The simplest point that is as good as the best on the validation rows.
    overshoot: Overshoot | None


@dataclass(frozen=True)
class Pinned:
    """A pinned model of another family that clearly does better."""

    name: str
    error: float
    changes: tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class Setup:
    """What the diagnosis needs to know of the study, besides errors."""

    model: str
    stop_at: int | None
    solved_outright: bool
    classes: tuple[str, ...]  # Only where every row counts alike, so that a rare class can hide.
    columns: int
    moved: tuple[str, ...]
    leaks: tuple[str, ...]  # The columns of unanswered warnings.
    groups: tuple[str, ...]
    pinned: Pinned | None


def best_held_out(grid: Grid, name: SetName) -> Point:
    errors = np.nan_to_num(grid.table(name).ravel(), nan=np.inf)
    return points_of(grid.axes)[int(errors.argmin())]


def rivals_of(references: References, best: Evaluation, plan: Plan) -> Rivals:
    name = plan.like_training
    held_out = [Rival("The grid's best setting", best.losses[name])]
    alternatives = []
    for model in references.models:
        held_out.append(
            Rival(model.label, extend_to_all_rows(model.losses[name], best.losses[name]))
        )
        if model.label != BLEND:
            losses = extend_to_all_rows(model.losses["val"], best.losses["val"])
            alternatives.append(Alternative(model.label, losses, model.changes, model.ideas))
    return Rivals(tuple(held_out), tuple(alternatives), references.note)


def evidence_of(
    evaluation: Evaluation,
    test: Evaluation | None,
    baseline: Baseline,
    rivals: Rivals | None,
    bootstrap: Bootstrap,
    plan: Plan,
    bayes: float | None,
) -> Evidence:
    scores = {**evaluation.losses, **(test.losses if test else {})}
    return evidence_from(scores, baseline, rivals, bootstrap, plan, bayes)


def evidence_from(
    scores: Mapping[SetName, Score],
    baseline: Baseline,
    rivals: Rivals | None,
    bootstrap: Bootstrap | None,
    plan: Plan,
    bayes: float | None,
) -> Evidence:
    """Enough for the ladder. Until the curves are in, no setting is known to do better."""
    return Evidence(
        scores=scores,
        bootstrap=bootstrap,
        bayes=bayes,
        guess=baseline.losses[plan.like_training],
        references=rivals.held_out if rivals else (),
        tamed=np.inf,
        folded=len(plan.fits) > 1,
        by_time=plan.times is not None,
        drifting=plan.times is not None and not plan.deployed,
        has_test=len(plan.test) > 0,
        notes=(rivals.note,) if rivals and rivals.note else (),
    )


def full_diagnosis(
    evidence: Evidence, evaluation: Evaluation, rivals: Rivals, curves: Curves, setup: Setup
) -> Diagnosis:
    assert evidence.bootstrap is not None
    point, held = evaluation.point, evidence.like_training
    yardstick = Yardstick(evaluation.losses["val"], evidence.bootstrap, least_finding(evidence))
    tuned = curves.tuned
    found = [
        *remedies.settings(yardstick, curves.grid, point, tuned.point, tuned.losses["val"]),
        *remedies.beyond_the_grid(curves.grid, point),
        *_other_models(yardstick, rivals, setup, tuned.losses["val"].error),
        *remedies.more_rows(yardstick, curves.learning),
    ]
    if curves.iterations is not None:
        found += remedies.training(
            yardstick, curves.iterations, setup.stop_at, setup.solved_outright
        )
    doubts = list(_warnings(setup))
    edge = curves.overshoot
    if edge and edge.variance > max(TENTH * evidence.held.value, least_finding(evidence)):
        doubts.append(
            f"Just beyond the range of “{edge.column}” this model's fits disagree wildly, and "
            "a few new rows will fall there. A simpler setting, or more rows, would settle it."
        )
    elif curves.learning.fragile:
        doubts.append(
            "With somewhat fewer rows this model goes wild on a few unusual ones, and so it may on "
            "new rows beyond the range seen. A simpler setting, or more rows, would settle it."
        )
    if overlooked := _overlooked(evaluation, setup.classes):
        doubts.append(overlooked)
        text = "Measure the balanced error, so that every class counts equally."
        found.append(Remedy(Advice("metric", text, None, {"metric": "balanced_error"})))
    share = remedies.tamed_share(curves.grid, point, curves.iterations, held)
    notes = evidence.notes
    if curves.learning.level_from is not None:
        notes = (curves.learning.sentence, *notes)
    return diagnose(
        replace(
            evidence,
            tamed=share * evidence.held.value,
            tenfold=remedies.tenfold_share(curves.learning, yardstick.negligible)
            * evidence.held.value,
            unseen=edge.variance if edge else 0.0,
            columns=setup.columns,
            moved=setup.moved,
            doubts=tuple(doubts),
            remedies=tuple(found),
            notes=notes,
        )
    )


def _other_models(
    yardstick: Yardstick, rivals: Rivals, setup: Setup, tuned: float
) -> Iterator[Remedy]:
    """The best family that was measured to do better, and a reference model that goes further
    than that and than the `tuned` setting's error."""
    offered: list[Remedy] = []
    if pin := setup.pinned:
        offered += yardstick.remedy("family", f"Use {pin.name}", pin.error, dict(pin.changes), True)
    better = [each for each in rivals.alternatives if yardstick.clearly_beaten_by(each.losses)]
    for other in better:
        if other.changes and other.changes["model"] != setup.model:
            action = f"Use {other.label.lower()}"
            offered += yardstick.remedy("family", action, other.losses.error, other.changes, True)
    gain = max((each.advice.gain or 0 for each in offered), default=0)
    yield from [each for each in offered if each.advice.gain == gain][:1]
    # No click reproduces the rest, so they claim no gain and rank below those that do.
    bar = (1 - TENTH) * min((1 - gain) * yardstick.losses.error, tuned)
    further = [each for each in better if each.losses.error <= bar and not each.changes]
    further = [each for each in further if yardstick.gain(each.losses.error)]
    for other in further:
        if other.ideas:
            text = (
                f"Add columns for {'; '.join(other.ideas)}. A model with such terms reaches a "
                f"validation error of {number(other.losses.error)}."
            )
            yield Remedy(Advice("features", text))
    if rest := [each for each in further if not each.ideas]:
        best = min(rest, key=lambda each: each.losses.error)
        text = (
            f"Try all families under Compare. {best.label} reaches a validation error of "
            f"{number(best.losses.error)} on these columns."
        )
        yield Remedy(Advice("compare", text))


def _warnings(setup: Setup) -> Iterator[str]:
    if setup.leaks:
        yield (
            f"{listed(setup.leaks)} may give the target away, which makes any model look good. "
            "Answer that warning under Checks."
        )
    if setup.groups:
        yield (
            f"Rows that share {listed(setup.groups)} lie in several sets, which makes any model "
            "look good. Answer that warning under Checks."
        )


def _overlooked(evaluation: Evaluation, classes: tuple[str, ...]) -> str:
    """Says so if the error is low only because a rare class is seldom answered."""
    held = evaluation.held_out["val"]
    if not classes or held.decided is None:
        return ""
    actual = held.actual.astype(np.intp)
    counts = np.bincount(actual, minlength=len(classes))
    found = np.bincount(actual, held.decided == actual, len(classes)) / np.maximum(counts, 1)
    rare = np.flatnonzero((counts > 0) & (counts < RARE * counts.max()) & (found < FEW_FOUND))
    if not len(rare):
        return ""
    worst = rare[found[rare].argmin()]
    return (
        f"The model finds only {percent(found[worst])} of the rows of the rare class "
        f"“{classes[worst]}”, which this error hardly shows. Measure the balanced error."
    )
