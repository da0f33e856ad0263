"""The evidence for a model that Fitlens fitted itself, gathered from the study's results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.best_model import BestModel, noise_from
from engine.analyses.evaluation import Evaluation
from engine.analyses.extrapolation import Extrapolation
from engine.analyses.grid import Grid
from engine.analyses.intervals import Bootstrap, Score
from engine.analyses.iterations import Iterations
from engine.analyses.learning import Learning
from engine.analyses.losses import RowLosses
from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.data.target import outside_commonest
from engine.diagnosis import remedies
from engine.diagnosis.checks.check import Check
from engine.diagnosis.evidence import Doubt, Evidence, Trial, Yardstick
from engine.diagnosis.result import Advice
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.schema import MetricName


@dataclass(frozen=True, eq=False)
class Curves:
    """What the curves through the selected point show."""

    grid: Grid
    learning: Learning
    iterations: Iterations | None
    extrapolation: Extrapolation | None


@dataclass(frozen=True)
class StudyFacts:
    """What the diagnosis needs to know of the study, besides errors."""

    metric: MetricName
    stop_at: int | None
    solved_outright: bool
    moved: tuple[str, ...]
    left_out: tuple[str, ...]
    unmatched: Check | None  # Classes that the deployment data spells differently.
    leaks: tuple[str, ...]  # The columns named in unanswered warnings of leaks, and of groups.
    groups: tuple[str, ...]
    interpolated: bool  # Whether a warning of interpolated rows stands.
    unit: str


def yardstick_of(
    blend: BestModel, others: tuple[Evaluation, ...], plan: Plan, draws: Bootstrap
) -> Yardstick:
    """`others` are the best that other families reach, which on some tables beats the blend."""
    name = plan.like_training
    own = blend.losses[name]
    lowest = min([own, *(each.losses[name] for each in others)], key=lambda losses: losses.error)
    noise = noise_from(blend.learning, own.error, draws.resampled(lowest))
    return Yardstick(blend.losses, lowest, noise, (Reason("blend_on_a_sample"),) * blend.sampled)


def ladder_evidence(
    scores: tuple[tuple[SetName, Score], ...],
    guess: RowLosses,
    yardstick: Yardstick | None,
    bootstrap: Bootstrap | None,
    plan: Plan,
    bayes: float | None,
) -> Evidence:
    """Enough for the ladder; `full_evidence` adds what the curves and the trials show."""
    return Evidence(
        scores=dict(scores),
        bootstrap=bootstrap,
        bayes=bayes,
        guess=guess,
        yardstick=yardstick,
        refittable=True,
        folded=len(plan.fits) > 1,
        by_time=plan.times is not None,
        drifting=plan.times is not None and not plan.deployed,
        has_test=len(plan.test) > 0,
    )


def full_evidence(
    evidence: Evidence,
    evaluation: Evaluation,
    trials: tuple[Trial, ...],
    curves: Curves,
    data: Dataset,
    plan: Plan,
    facts: StudyFacts,
) -> Evidence:
    untried = list(remedies.beyond_the_grid(curves.grid, evaluation.point))
    if steps := curves.iterations:
        untried += remedies.beyond_the_curve(steps, facts.stop_at, facts.solved_outright)
    doubts = [*_warnings(facts), *_too_few(evaluation.losses["val"], data, plan)]
    beyond, material = curves.extrapolation, policy.MATERIAL_SHARE * evidence.held.value
    if beyond and beyond.variance > max(material, evidence.negligible):
        wild = Reason("wild_beyond_range", column=beyond.column)
        doubts.append(Doubt(wild, Reason("simplify_or_add_rows")))
    if (check := facts.unmatched) and check.remedy:
        # It deals the rows anew, so it cannot be tried without touching the test set.
        action = Reason("match_first", action=check.remedy)
        untried.append(Advice("matching_rows", action, None, check.changes, worth=1))
    notes = []
    if facts.metric != "balanced_error" and (overlooked := _overlooked(evaluation, data.classes)):
        notes.append(overlooked)
        changes = {"metric": "balanced_error"}
        untried.append(Advice("metric", Reason("count_classes_equally"), None, changes))
    steadier, sharper = remedies.errors_either_way(
        curves.grid, evaluation.point, plan.like_training
    )
    y = evaluation.held_out["val"].actual
    # Per cent would flatter the error of a target that lies far from 0, such as a year.
    relative = (
        not data.classes and y.min() > 0 and y.std() > policy.LEAST_RELATIVE_SPREAD * y.mean()
    )
    return replace(
        evidence,
        metric=facts.metric,
        unit=facts.unit,
        target_mean=float(y.mean()) if relative else None,
        learning=curves.learning,
        steadier_error=steadier,
        sharper_error=sharper,
        trials=trials,
        untried=tuple(untried),
        extrapolation_variance=curves.extrapolation.variance if curves.extrapolation else 0.0,
        left_out=facts.left_out,
        moved=facts.moved,
        doubts=tuple(doubts),
        notes=tuple(notes),
    )


def _warnings(facts: StudyFacts) -> Iterator[Doubt]:
    answer = Reason("answer_the_warning")
    if facts.leaks:
        yield Doubt(Reason("open_leak", columns=facts.leaks), answer)
    if facts.groups:
        yield Doubt(Reason("open_groups", columns=facts.groups), answer)
    if facts.interpolated:
        yield Doubt(Reason("open_interpolated"), Reason("use_original_rows"), voids_gains=True)


def _too_few(val: RowLosses, data: Dataset, plan: Plan) -> Iterator[Doubt]:
    """On so few rows or groups, a resample cannot show what the sample lacks."""
    least, remedy = policy.FEWEST_UNITS, Reason("narrow_intervals")
    count = len(np.unique(plan.units[val.rows])) if plan.grouped else len(val.rows)
    if count < least:
        yield Doubt(Reason("few_groups" if plan.grouped else "few_rows", count=count), remedy)
    elif data.classes:
        others, commonest = outside_commonest(data.y[val.rows])
        if others < least:
            label, remedy = data.classes[commonest], Reason("collect_positives")
            yield Doubt(Reason("few_positives", count=others, label=label), remedy)


def _overlooked(evaluation: Evaluation, classes: tuple[str, ...]) -> Reason | None:
    """A note, if a rare class has a low recall, which the overall error hardly shows."""
    held = evaluation.held_out["val"]
    if held.decided is None:
        return None
    actual = held.actual.astype(np.intp)
    counts = np.bincount(actual, minlength=len(classes))
    recall = np.bincount(actual, held.decided == actual, len(classes)) / np.maximum(counts, 1)
    rare = (counts > 0) & (counts < policy.RARE_CLASS_RATIO * counts.max())
    worst = np.where(rare, recall, np.inf).argmin()
    if not rare.any() or recall[worst] >= policy.LEAST_RECALL:
        return None
    return Reason("rare_class", recall=recall[worst], label=classes[worst])
