"""The steps for the learning and iteration curves, the decomposition and the diagnosis."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from math import isfinite
from typing import TypeVar
from weakref import WeakKeyDictionary

from engine.analyses.decomposition import Decomposition, decompose
from engine.analyses.evaluation import Evaluation
from engine.analyses.extrapolation import Extrapolation, extrapolation_fits, measure_extrapolation
from engine.analyses.forecast import CurveKind
from engine.analyses.grid import Grid, line, named_point, points_of
from engine.analyses.iterations import Iterations, iteration_curve, stop_early
from engine.analyses.learning import Learning, learning_curve
from engine.analyses.recommend import simplest_as_good
from engine.analyses.references.models import (
    References,
    plan_references,
    predict_by_kernel,
    predict_by_terms,
    predict_by_trees,
    score_references,
    squared_metric,
)
from engine.analyses.refits import Resampling, Scatter, redraw, refit, resample
from engine.analyses.subsets import nested_subsets
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.fitted import (
    Curves,
    Rivals,
    StudyFacts,
    evidence_of,
    full_diagnosis,
    rivals_of,
)
from engine.diagnosis.ladder import build_ladder
from engine.diagnosis.outside.diagnosed import Outside, from_errors, from_logs, from_predictions
from engine.diagnosis.outside.logs import read_logs
from engine.diagnosis.outside.predicted import score
from engine.diagnosis.result import Diagnosis, Ladder
from engine.models.family import Point
from engine.pipeline.checking import shift, truth, unanswered
from engine.pipeline.comparing import better_family
from engine.pipeline.core import Core, optional, together
from engine.pipeline.inputs import load_table
from engine.pipeline.store import KeyedTask, Pending
from engine.splits.plan import Plan
from engine.study.schema import EnteredErrors, Logged
from engine.tables.table import Table

T = TypeVar("T")


def _memoised(step: Callable[[Core], T]) -> Callable[[Core], T]:
    """Memoise a step for each `Core`, even while it is pending, as several parts ask for it."""
    known: WeakKeyDictionary[Core, T] = WeakKeyDictionary()
    waiting: WeakKeyDictionary[Core, tuple[KeyedTask, ...]] = WeakKeyDictionary()

    @wraps(step)
    def remembered(core: Core) -> T:
        if core in waiting:
            raise Pending(*waiting[core])
        if core not in known:
            try:
                known[core] = step(core)
            except Pending as pending:
                waiting[core] = pending.tasks
                raise
        return known[core]

    return remembered


@_memoised
def learning(core: Core) -> Learning:
    subsets = core.run(nested_subsets, core.data, core.plan, core.scorer.one_pass)
    kind: CurveKind = "flexible"
    if core.family.solved_outright:
        kind = "fixed" if core.data.classes else "least_squares"
    return core.run(learning_curve, core.scorer, subsets, core.point, kind)


@_memoised
def iterations(core: Core) -> Iterations | None:
    label = core.family.iterations
    if not label:
        return None
    curve = core.run(iteration_curve, core.trainer, core.plan, core.metric, core.point, label)
    return core.call(stop_early, curve, core.study.patience, named_point(core.axes, core.point))


@_memoised
def references(core: Core) -> References:
    fits = core.call(plan_references, core.data, core.plan)
    # The trees grow in the workers while this thread fits the others.
    together(
        lambda: core.run(predict_by_trees, fits),
        lambda: core.run(predict_by_kernel, fits),
        lambda: core.run(predict_by_terms, fits),
    )
    others = core.run(predict_by_kernel, fits), core.run(predict_by_terms, fits)
    trees = core.run(predict_by_trees, fits)
    return core.run(score_references, core.data, fits, others, trees, core.metric)


def _best_like_training(grid: Grid, plan: Plan) -> Point:
    return grid.best(name=plan.like_training) or points_of(grid.axes)[0]


def _rivals(core: Core) -> Rivals:
    plan = core.plan
    best = partial(core.call, _best_like_training, core.grid, plan)
    together(lambda: core.evaluation_at(best()), lambda: references(core))
    return core.call(rivals_of, references(core), core.evaluation_at(best()), plan)


def _evidence(core: Core, rivals: Rivals | None) -> Evidence:
    scores = {**core.evaluation.losses, **(core.test.losses if core.test else {})}
    results = tuple(scores.items()), core.baseline[core.plan.like_training], rivals, core.draws
    return core.call(evidence_of, *results, core.plan, core.study.bayes_error)


def ladder(core: Core) -> Ladder:
    """As much of it as is known, without waiting for the curves or the reference models."""
    with suppress(Pending):
        if found := optional(lambda: diagnosis(core)):
            return found.ladder
    rivals = None
    with suppress(Pending):
        rivals = optional(lambda: _rivals(core))
    try:
        return core.call(build_ladder, _evidence(core, rivals))
    except Pending as pending:
        with suppress(Pending):
            pending.so_far = _from_curves(core, rivals)
        raise


def _from_curves(core: Core, rivals: Rivals | None) -> Ladder | None:
    """The curves hold the errors already, so a slider need not wait for the intervals."""
    errors = {name: core.curves.error(core.point, name) for name in core.plan.sets}
    if not all(map(isfinite, errors.values())):
        return None
    results = tuple(errors.items()), core.baseline[core.plan.like_training], rivals, None
    return build_ladder(evidence_of(*results, core.plan, core.study.bayes_error))


@_memoised
def diagnosis(core: Core) -> Diagnosis:
    together(
        lambda: _evidence(core, _rivals(core)),
        lambda: learning(core),
        lambda: iterations(core),
        lambda: core.curves,
        lambda: _tuned(core),
        lambda: _extrapolation(core),
        lambda: _facts(core),
    )
    rivals, stepwise = _rivals(core), optional(lambda: iterations(core))
    curves = core.call(
        Curves, core.curves, learning(core), stepwise, _tuned(core), _extrapolation(core)
    )
    evidence = _evidence(core, rivals)
    return core.call(full_diagnosis, evidence, core.evaluation, rivals, curves, _facts(core))


def _extrapolation(core: Core) -> Extrapolation | None:
    """Only for MSE, which a few far rows can dominate, and least squares, which refits fast."""
    if not core.scorer.one_pass or core.metric.name != "mse":
        return None
    fits = core.call(extrapolation_fits, core.data, core.plan)
    if fits is None:
        return None
    return core.run(measure_extrapolation, core.learner_on(fits.data), fits, core.point)


def _tuned(core: Core) -> Evaluation:
    if not core.plan.deployed:
        return core.evaluation_at(core.recommended)
    return core.evaluation_at(core.run(simplest_as_good, core.scorer, core.grid, "val"))


@_memoised
def _facts(core: Core) -> StudyFacts:
    warnings, moved = unanswered(core), shift(core)
    leaks, groups = (
        tuple(name for check in warnings if check.kind == kind for name in check.columns)
        for kind in ("target_leak", "groups")
    )
    return StudyFacts(
        model=core.family.name,
        stop_at=core.fitting.stop_at,
        solved_outright=core.family.solved_outright,
        classes=() if core.metric.name == "balanced_error" else core.data.classes,
        columns=len(core.data.features),
        moved=moved.moved if moved else (),
        leaks=leaks,
        groups=groups,
        pinned=better_family(core),
    )


def decomposition(core: Core) -> Decomposition:
    quick, true = core.scorer.one_pass, truth(core)
    resampling = core.run(resample, core.data, core.plan, quick)
    scatters = _scatters(core, resampling)
    fresh = _scatters(core, core.call(redraw, resampling, core.plan, true, quick)) if true else ()
    bayes = _squared_bayes(core)
    return core.call(decompose, resampling, scatters, true, fresh, core.axes, core.point, bayes)


def _scatters(core: Core, resampling: Resampling) -> tuple[Scatter, ...]:
    """The refits along each axis. Each is its own task, so moving along an axis reuses it."""
    learner = core.learner_on(resampling.data)
    lines = (tuple(line(core.axes, along, core.point)) for along in range(len(core.axes)))
    return tuple(core.run(refit, learner, resampling, points) for points in lines)


def _squared_bayes(core: Core) -> float | None:
    if core.metric != squared_metric(core.data):
        return min((model.squared for model in references(core).models), default=None)
    if core.study.bayes_error is not None:
        return core.study.bayes_error
    return min(rival.losses.error for rival in _rivals(core).held_out)


def log_tables(core: Core) -> tuple[Table, ...]:
    given = core.study.outside
    logs = given.logs if isinstance(given, Logged) else ()
    return tuple(core.run(load_table, log) for log in logs)


def outside(core: Core) -> Outside | None:
    """The diagnosis of a model trained elsewhere."""
    study = core.study
    given, bayes = study.outside, study.bayes_error
    if given is None:
        return None
    if isinstance(given, EnteredErrors):
        return core.call(from_errors, given, bayes, study.metric)
    if isinstance(given, Logged):
        tables = log_tables(core) or (core.table,)
        logs = core.call(read_logs, tables, given.measure or study.metric)
        return core.call(from_logs, logs, study.patience, bayes)
    table, sampling = core.table, study.sampling
    scored = core.call(score, table, given, study.columns.task, study.metric, core.revealed)
    return core.call(from_predictions, scored, table, sampling.group, bayes, sampling.seed)
