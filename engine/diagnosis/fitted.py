"""The evidence for a model that Fitlens fitted itself, gathered from the study's results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.comparison import ComparedModel
from engine.analyses.evaluation import Evaluation
from engine.analyses.extrapolation import Extrapolation
from engine.analyses.grid import Grid
from engine.analyses.intervals import Bootstrap, Score
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.analyses.losses import Baseline, RowLosses
from engine.analyses.references.models import BLEND, References, Suggestion, extend_to_all_rows
from engine.data.sets import SetName
from engine.diagnosis import remedies
from engine.diagnosis.evidence import Evidence, Remedy, Rival
from engine.diagnosis.remedies import Incumbent
from engine.diagnosis.result import Advice, Diagnosis
from engine.diagnosis.verdict import diagnose
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.settings import Changes


@dataclass(frozen=True, eq=False)
class Alternative:
    name: Reason
    losses: RowLosses  # On the validation rows.
    changes: Changes  # Empty if no family offers it.
    suggestions: tuple[Suggestion, ...]


@dataclass(frozen=True, eq=False)
class Rivals:
    """The reference models and the grid's best, none of which depends on the selected point."""

    held_out: tuple[Rival, ...]
    alternatives: tuple[Alternative, ...]
    notes: tuple[Reason, ...]


@dataclass(frozen=True, eq=False)
class Curves:
    """What the curves through the selected point show."""

    grid: Grid
    learning: Learning
    iterations: Iterations | None
    tuned: Evaluation  # The simplest point that is as good as the best on the validation rows.
    extrapolation: Extrapolation | None


@dataclass(frozen=True)
class StudyFacts:
    """What the diagnosis needs to know of the study, besides errors."""

    model: str
    stop_at: int | None
    solved_outright: bool
    classes: tuple[str, ...]  # Only where every row counts alike, so that a rare class can hide.
    columns: int
    moved: tuple[str, ...]
    leaks: tuple[str, ...]  # The columns of unanswered warnings.
    groups: tuple[str, ...]
    pinned: ComparedModel | None  # Of another family, and clearly better.


def rivals_of(references: References, best: Evaluation, plan: Plan) -> Rivals:
    name = plan.like_training
    held_out = [Rival(Reason("grid_best"), best.losses[name])]
    alternatives = []
    for model in references.models:
        held_out.append(
            Rival(model.name, extend_to_all_rows(model.losses[name], best.losses[name]))
        )
        if model.name != BLEND:
            losses = extend_to_all_rows(model.losses["val"], best.losses["val"])
            alternatives.append(Alternative(model.name, losses, model.changes, model.suggestions))
    return Rivals(tuple(held_out), tuple(alternatives), references.notes)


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
        refittable=True,
        folded=len(plan.fits) > 1,
        by_time=plan.times is not None,
        drifting=plan.times is not None and not plan.deployed,
        has_test=len(plan.test) > 0,
        notes=rivals.notes if rivals else (),
    )


def full_diagnosis(
    evidence: Evidence, evaluation: Evaluation, rivals: Rivals, curves: Curves, facts: StudyFacts
) -> Diagnosis:
    assert evidence.bootstrap is not None
    point, held = evaluation.point, evidence.like_training
    incumbent = Incumbent(evaluation.losses["val"], evidence.bootstrap, evidence.negligible)
    tuned = curves.tuned
    found = [
        *remedies.settings(incumbent, curves.grid, point, tuned.point, tuned.losses["val"]),
        *remedies.beyond_the_grid(curves.grid, point),
        *_other_models(incumbent, rivals, facts, tuned.losses["val"].error),
        *remedies.more_rows(incumbent, curves.learning),
    ]
    if curves.iterations is not None:
        found += remedies.training(
            incumbent, curves.iterations, facts.stop_at, facts.solved_outright
        )
    doubts = list(_doubts(evidence, curves, facts))
    if overlooked := _overlooked(evaluation, facts.classes):
        doubts.append(overlooked)
        advice = Advice(
            "metric", Reason("count_classes_equally"), None, {"metric": "balanced_error"}
        )
        found.append(Remedy(advice))
    learning, now = curves.learning, evidence.held.value
    levelled = () if learning.level_from is None else (Reason("levelled_off", curve=learning),)
    return diagnose(
        replace(
            evidence,
            simpler_error=remedies.simpler_share(curves.grid, point, curves.iterations, held) * now,
            tenfold_error=remedies.tenfold_share(learning, evidence.negligible) * now,
            extrapolation_variance=curves.extrapolation.variance if curves.extrapolation else 0.0,
            columns=facts.columns,
            moved=facts.moved,
            doubts=tuple(doubts),
            remedies=tuple(found),
            notes=levelled + evidence.notes,
        )
    )


def _doubts(evidence: Evidence, curves: Curves, facts: StudyFacts) -> Iterator[Reason]:
    answer, simplify = Reason("answer_the_warning"), Reason("simplify_or_add_rows")
    if facts.leaks:
        yield Reason("open_leak", columns=facts.leaks, remedy=answer)
    if facts.groups:
        yield Reason("open_groups", columns=facts.groups, remedy=answer)
    beyond, material = curves.extrapolation, policy.MATERIAL_SHARE * evidence.held.value
    if beyond and beyond.variance > max(material, evidence.negligible):
        yield Reason("wild_beyond_range", column=beyond.column, remedy=simplify)
    elif curves.learning.fragile:
        yield Reason("wild_with_fewer_rows", remedy=simplify)


def _other_models(
    incumbent: Incumbent, rivals: Rivals, facts: StudyFacts, tuned: float
) -> Iterator[Remedy]:
    """The best family that was measured to do better, and a reference model that goes further
    than that and than the `tuned` setting's error."""
    offered: list[Remedy] = []
    if pin := facts.pinned:
        action = Reason("use_model", model=pin)
        offered += incumbent.remedy("family", action, pin.error or 0, pin.select, True)
    better = [each for each in rivals.alternatives if incumbent.clearly_beaten_by(each.losses)]
    for other in better:
        if other.changes and other.changes["model"] != facts.model:
            action = Reason("use_family", family=other.name)
            offered += incumbent.remedy("family", action, other.losses.error, other.changes, True)
    gain = max((each.advice.gain or 0 for each in offered), default=0)
    yield from [each for each in offered if each.advice.gain == gain][:1]
    # No click reproduces the rest, so they claim no gain and rank below those that do.
    bar = (1 - policy.MATERIAL_SHARE) * min((1 - gain) * incumbent.losses.error, tuned)
    further = [each for each in better if each.losses.error <= bar and not each.changes]
    further = [each for each in further if incumbent.gain(each.losses.error)]
    for other in further:
        if other.suggestions:
            reason = Reason("add_terms", terms=other.suggestions, error=other.losses.error)
            yield Remedy(Advice("features", reason))
    if rest := [each for each in further if not each.suggestions]:
        best = min(rest, key=lambda each: each.losses.error)
        yield Remedy(Advice("compare", Reason("compare", model=best.name, error=best.losses.error)))


def _overlooked(evaluation: Evaluation, classes: tuple[str, ...]) -> Reason | None:
    """A doubt, if the error is low only because a rare class is seldom answered."""
    held = evaluation.held_out["val"]
    if not classes or held.decided is None:
        return None
    actual = held.actual.astype(np.intp)
    counts = np.bincount(actual, minlength=len(classes))
    found = np.bincount(actual, held.decided == actual, len(classes)) / np.maximum(counts, 1)
    rare = np.flatnonzero(
        (counts > 0)
        & (counts < policy.RARE_CLASS_RATIO * counts.max())
        & (found < policy.LEAST_RECALL)
    )
    if not len(rare):
        return None
    worst = rare[found[rare].argmin()]
    remedy = Reason("measure_balanced_error")
    return Reason("rare_class", recall=found[worst], label=classes[worst], remedy=remedy)
