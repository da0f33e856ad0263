"""The steps for the ladder, the diagnosis and the decomposition."""

from contextlib import suppress
from math import isfinite

from engine.analyses.decomposition import Decomposition, decompose
from engine.analyses.evaluation import HeldOut
from engine.analyses.extrapolation import Extrapolation, extrapolation_fits, measure_extrapolation
from engine.analyses.grid import line
from engine.analyses.refits import Resampling, Scatter, redraw, refit, resample
from engine.data.features import might_help
from engine.data.metrics import METRICS, Metric
from engine.diagnosis.evidence import Evidence, Yardstick
from engine.diagnosis.fitted import Curves, StudyFacts, full_evidence, ladder_evidence
from engine.diagnosis.ladder import build_ladder
from engine.diagnosis.outside.diagnosed import Outside, from_errors, from_logs, from_predictions
from engine.diagnosis.outside.logs import read_logs
from engine.diagnosis.outside.predicted import score
from engine.diagnosis.result import Diagnosis, Ladder
from engine.diagnosis.verdict import diagnose
from engine.pipeline.checking import shift, truth, unanswered, unmatched_classes
from engine.pipeline.core import Core, memoised, optional, together
from engine.pipeline.curves import iterations, learning
from engine.pipeline.inputs import load_table
from engine.pipeline.store import Pending
from engine.pipeline.trials import best_model, trials, yardstick
from engine.study.schema import EnteredErrors, Logged
from engine.tables.table import Table


def _ladder_evidence(core: Core, best: Yardstick | None) -> Evidence:
    scores = {**core.evaluation.losses, **(core.test.losses if core.test else {})}
    results = tuple(scores.items()), core.baseline[core.plan.like_training], best, core.draws
    return core.call(ladder_evidence, *results, core.plan, core.study.bayes_error)


def ladder(core: Core) -> Ladder:
    """As much of it as is known, without waiting for the curves or the best model."""
    with suppress(Pending):
        if found := optional(lambda: diagnosis(core)):
            return found.ladder
    best = None
    with suppress(Pending):
        best = optional(lambda: yardstick(core))
    try:
        return core.call(build_ladder, _ladder_evidence(core, best))
    except Pending as pending:
        with suppress(Pending):
            pending.so_far = _from_curves(core, best)
        raise


def _from_curves(core: Core, best: Yardstick | None) -> Ladder | None:
    """The curves hold the errors already, so a slider need not wait for the intervals."""
    errors = {name: core.curves.error(core.point, name) for name in core.plan.sets}
    if not all(map(isfinite, errors.values())):
        return None
    results = tuple(errors.items()), core.baseline[core.plan.like_training], best, None
    return build_ladder(ladder_evidence(*results, core.plan, core.study.bayes_error))


@memoised
def evidence(core: Core) -> Evidence:
    together(
        lambda: _ladder_evidence(core, yardstick(core)),
        lambda: learning(core),
        lambda: trials(core),
        lambda: _extrapolation(core),
        lambda: _facts(core),
    )
    stepwise = optional(lambda: iterations(core))
    curves = core.call(Curves, core.curves, learning(core), stepwise, _extrapolation(core))
    results = _ladder_evidence(core, yardstick(core)), core.evaluation, trials(core), curves
    return core.call(full_evidence, *results, core.data, core.plan, _facts(core))


def diagnosis(core: Core) -> Diagnosis:
    return core.call(diagnose, evidence(core))


def _extrapolation(core: Core) -> Extrapolation | None:
    """Only for MSE, which a few far rows can dominate, and least squares, which refits fast."""
    if not core.scorer.one_pass or core.metric.name != "mse":
        return None
    fits = core.call(extrapolation_fits, core.data, core.plan)
    if fits is None:
        return None
    return core.run(measure_extrapolation, core.learner_on(fits.data), fits, core.point)


@memoised
def _facts(core: Core) -> StudyFacts:
    warnings, moved = unanswered(core), shift(core)
    leaks, groups = (
        tuple(name for check in warnings if check.kind == kind for name in check.columns)
        for kind in ("target_leak", "groups")
    )
    return StudyFacts(
        metric=core.metric.name,
        stop_at=core.fitting.stop_at,
        solved_outright=core.family.solved_outright,
        moved=moved.moved if moved else (),
        unmatched=unmatched_classes(core),
        left_out=might_help(core.selection),
        leaks=leaks,
        groups=groups,
        interpolated=any(check.kind == "interpolated" for check in warnings),
        unit=core.target.unit,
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
    lines = [tuple(line(core.axes, along, core.point)) for along in range(len(core.axes))]
    return tuple(core.run(refit, learner, resampling, each) for each in lines or [(core.point,)])


def _squared_bayes(core: Core) -> float:
    """The Bayes error under squared loss. Under another metric, the blend's error stands in."""
    squared = METRICS["brier" if core.data.classes else "mse"]
    if core.metric != squared:
        held = best_model(core).evaluation.held_out[core.plan.like_training]
        return core.call(_error_of, held, squared)
    entered = core.study.bayes_error
    return yardstick(core).noise.value if entered is None else entered


def _error_of(held: HeldOut, metric: Metric) -> float:
    return float(metric.error(held.actual, held.predicted))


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
