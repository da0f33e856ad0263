"""The evidence for a model that Fitlens fitted itself, gathered from the study's results."""

from collections.abc import Iterator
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
from engine.analyses.losses import RowLosses
from engine.analyses.references.models import BLEND, Reference, References, extend_to_all_rows
from engine.data.sets import SetName
from engine.diagnosis import remedies
from engine.diagnosis.evidence import Evidence, Rival
from engine.diagnosis.remedies import Incumbent
from engine.diagnosis.result import Advice, Diagnosis
from engine.diagnosis.verdict import diagnose
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan


@dataclass(frozen=True, eq=False)
class Rivals:
    """The reference models and the grid's best, none of which depends on the selected point."""

    held_out: tuple[Rival, ...]
    alternatives: tuple[Reference, ...]  # Those that advice can name, with losses for all rows.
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
    classes: tuple[str, ...]  # Empty under the balanced error, which cannot hide a rare class.
    columns: int
    moved: tuple[str, ...]
    leaks: tuple[str, ...]  # The columns named in unanswered warnings of leaks, and of groups.
    groups: tuple[str, ...]
    pinned: ComparedModel | None  # Of another family, and clearly better.


def rivals_of(references: References, best: Evaluation, plan: Plan) -> Rivals:
    name = plan.like_training
    held_out, alternatives = [Rival(Reason("grid_best"), best.losses[name])], []
    for model in references.models:
        losses = {s: extend_to_all_rows(each, best.losses[s]) for s, each in model.losses.items()}
        held_out.append(Rival(model.name, losses[name]))
        if model.name != BLEND:
            alternatives.append(replace(model, losses=losses))
    return Rivals(tuple(held_out), tuple(alternatives), references.notes)


def evidence_of(
    scores: tuple[tuple[SetName, Score], ...],
    guess: RowLosses,
    rivals: Rivals | None,
    bootstrap: Bootstrap | None,
    plan: Plan,
    bayes: float | None,
) -> Evidence:
    """Enough for the ladder; `full_diagnosis` adds what the curves show."""
    return Evidence(
        scores=dict(scores),
        bootstrap=bootstrap,
        bayes=bayes,
        guess=guess,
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
    tuned, learning, iterations = curves.tuned, curves.learning, curves.iterations
    found = [
        *remedies.settings(incumbent, curves.grid, point, tuned.point, tuned.losses["val"]),
        *remedies.beyond_the_grid(curves.grid, point),
        *_other_models(incumbent, rivals, facts, tuned.losses["val"].error),
        *remedies.more_rows(incumbent, learning),
    ]
    if iterations is not None:
        found += remedies.training(incumbent, iterations, facts.stop_at, facts.solved_outright)
    doubts = list(_doubts(evidence, curves, facts))
    if overlooked := _overlooked(evaluation, facts.classes):
        doubts.append(overlooked)
        changes = {"metric": "balanced_error"}
        found.append(Advice("metric", Reason("count_classes_equally"), None, changes))
    now = evidence.held.value
    levelled = () if learning.level_from is None else (Reason("levelled_off", curve=learning),)
    return diagnose(
        replace(
            evidence,
            simpler_error=remedies.simpler_share(curves.grid, point, iterations, held) * now,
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
) -> Iterator[Advice]:
    """The best family that was measured to do better, and any reference model that beats both that
    family and the `tuned` setting's error."""
    offered: list[Advice] = []
    if pin := facts.pinned:
        action = Reason("use_model", model=pin)
        offered += incumbent.remedy("family", action, pin.error or 0, pin.select, True)
    better = {
        other: other.losses["val"].error
        for other in rivals.alternatives
        if incumbent.clearly_beaten_by(other.losses["val"])
    }
    for other, error in better.items():
        if other.changes and other.changes["model"] != facts.model:
            action = Reason("use_family", family=other.name)
            offered += incumbent.remedy("family", action, error, other.changes, True)
    gain = max((each.gain or 0 for each in offered), default=0)
    yield from [each for each in offered if each.gain == gain][:1]
    # The rest cannot be selected, so they claim no gain and rank below the advice that does.
    bar = (1 - policy.MATERIAL_SHARE) * min((1 - gain) * incumbent.losses.error, tuned)
    further = [each for each in better if better[each] <= bar and not each.changes]
    further = [each for each in further if incumbent.gain(better[each])]
    for other in further:
        if terms := other.suggestions:
            yield Advice("features", Reason("add_terms", terms=terms, error=better[other]))
    if rest := [each for each in further if not each.suggestions]:
        best = min(rest, key=better.__getitem__)
        yield Advice("compare", Reason("compare", model=best.name, error=better[best]))


def _overlooked(evaluation: Evaluation, classes: tuple[str, ...]) -> Reason | None:
    """A doubt, if a rare class has a low recall, which the overall error hardly shows."""
    held = evaluation.held_out["val"]
    if not classes or held.decided is None:
        return None
    actual = held.actual.astype(np.intp)
    counts = np.bincount(actual, minlength=len(classes))
    recall = np.bincount(actual, held.decided == actual, len(classes)) / np.maximum(counts, 1)
    rare = (counts > 0) & (counts < policy.RARE_CLASS_RATIO * counts.max())
    worst = np.where(rare, recall, np.inf).argmin()
    if not rare.any() or recall[worst] >= policy.LEAST_RECALL:
        return None
    remedy = Reason("measure_balanced_error")
    return Reason("rare_class", recall=recall[worst], label=classes[worst], remedy=remedy)
