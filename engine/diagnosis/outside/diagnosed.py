"""The diagnosis of a model trained elsewhere, from its predictions, logs or errors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.intervals import bootstrap
from engine.analyses.iterations import Iterations, still_falling, stop_early
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SET_LABELS
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.outside.logs import Logs
from engine.diagnosis.outside.predicted import Scored
from engine.diagnosis.result import Advice, Diagnosis, Ladder
from engine.diagnosis.verdict import diagnose
from engine.runtime.arrays import Index
from engine.runtime.reasons import Reason
from engine.study.schema import EnteredErrors, MetricName
from engine.tables.table import Table


@dataclass(frozen=True, eq=False)
class Outside:
    diagnosis: Diagnosis | None  # None for a log with no training curve, or with negative errors.
    label: str  # Of the errors, for an axis.
    metric: Metric | None = None  # Where the errors are one of ours.
    iterations: Iterations | None = None
    measure: str = ""  # The logged quantity that is shown, such as "loss".
    measures: tuple[str, ...] = ()  # All that the logs offer.
    test_rows: int = 0  # Of a table of predictions, which a reveal would score.
    notes: tuple[Reason, ...] = ()  # How the input was read. The diagnosis has them too.

    @property
    def ladder(self) -> Ladder | None:
        return None if self.diagnosis is None else self.diagnosis.ladder


def from_predictions(
    scored: Scored, table: Table, group: str | None, bayes: float | None, seed: int
) -> Outside:
    evidence = Evidence(
        scores=scored.losses,
        bootstrap=bootstrap(_units(table, group), seed),
        bayes=bayes,
        guess=scored.guess,
        metric=scored.metric.name,
        has_test=scored.test_rows > 0,
        notes=scored.notes,
    )
    diagnosis, label = _diagnosis(evidence), scored.metric.axis_label(scored.target)
    return Outside(diagnosis, label, scored.metric, test_rows=scored.test_rows, notes=scored.notes)


def from_logs(logs: Logs, patience: int | None, bayes: float | None) -> Outside:
    """Diagnoses the model at the early-stopping point."""
    curve = stop_early(logs.curve, patience, None)
    diagnosis, step = None, curve.best_step
    if step is not None and "train" in curve.errors and not logs.shifted:
        where = Reason("at_the_stopping_point", unit=logs.unit, step=step)
        evidence = Evidence(
            scores={name: curve.error(name, step) for name in curve.errors},
            bayes=bayes,
            untried=tuple(_training_advice(curve, logs.unit, step)),
            notes=(where, *logs.notes),
        )
        diagnosis = _diagnosis(evidence)
        # The curve shows what training for longer or shorter does, so the generic advice goes.
        generic = ("try_longer", "try_stopping")
        kept = tuple(each for each in diagnosis.advice if each.reason.code not in generic)
        diagnosis = replace(diagnosis, advice=kept)
    return Outside(diagnosis, logs.label, None, curve, logs.measure, logs.measures, 0, logs.notes)


def from_errors(typed: EnteredErrors, bayes: float | None, name: MetricName | None) -> Outside:
    scores = {each: error for each in SET_LABELS if (error := getattr(typed, each)) is not None}
    metric = METRICS[name] if name else None
    diagnosis = _diagnosis(Evidence(scores, bayes=bayes, metric=name))
    return Outside(diagnosis, metric.short if metric else "Error", metric)


def _diagnosis(evidence: Evidence) -> Diagnosis:
    """With the advice that only the owner of the model can follow."""
    found = diagnose(evidence)
    if found.verdict != "no_signal":
        return found
    return replace(found, advice=(Advice("alignment", Reason("check_alignment")), *found.advice))


def _units(table: Table, group: str | None) -> Index:
    """A row without a group is a unit of its own."""
    if not group:
        return np.arange(table.rows)
    return np.unique(table.column(group).values, return_inverse=True, equal_nan=False)[1]


def _training_advice(curve: Iterations, unit: str, step: int) -> Iterator[Advice]:
    best, last = curve.error("val", step), curve.error("val", int(curve.steps[-1]))
    if curve.diverged_at is not None:
        yield Advice("setting", Reason("log_diverges"))
    elif 0 <= best < (1 - policy.NOTICEABLE_SHARE) * last:
        gain = 1 - best / last
        yield Advice("stop_early", Reason("keep_step", unit=unit, step=step, gain=gain), gain)
    elif still_falling(curve):
        yield Advice("train_longer", Reason("still_falling"))
