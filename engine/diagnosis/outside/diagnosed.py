"""The diagnosis of a model trained elsewhere, by each of the three ways in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.intervals import bootstrap
from engine.analyses.iterations import NOTICEABLE, Iterations, still_falling, stop_early
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SetName
from engine.diagnosis.advice import UNTRIED
from engine.diagnosis.evidence import Evidence, Remedy
from engine.diagnosis.outside.logs import Logs
from engine.diagnosis.outside.predicted import Scored
from engine.diagnosis.result import Advice, Diagnosis, GapName, Ladder
from engine.diagnosis.verdict import diagnose
from engine.runtime.arrays import Index
from engine.runtime.formatting import percent
from engine.study.schema import EnteredErrors, MetricName
from engine.tables.table import Table

_NO_MISMATCH = (
    "Not measured. If the validation rows come from deployment, hold out some training rows too, "
    "as training-validation rows."
)
_ENTER_BAYES = Advice(
    "settle", "Enter a Bayes error: that of an expert, or of the best model that you know."
)
_CHECK_ROWS = Advice(
    "alignment", "Check that the predictions are in the same order and units as the true values."
)


@dataclass(frozen=True, eq=False)
class Outside:
    diagnosis: Diagnosis | None  # None for a log with no training curve, or with negative errors.
    label: str  # Of the errors, for an axis.
    metric: Metric | None = None  # Where the errors are one of ours.
    iterations: Iterations | None = None
    measure: str = ""  # What the logs were read for.
    measures: tuple[str, ...] = ()  # What they could be read for.
    test_rows: int = 0  # Of a table of predictions, which a reveal would score.
    notes: tuple[str, ...] = ()  # How the input was read. The diagnosis has them too.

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
        has_test=scored.test_rows > 0,
        notes=scored.notes,
    )
    return Outside(
        _diagnosis(evidence),
        scored.metric.axis_label(scored.target),
        scored.metric,
        test_rows=scored.test_rows,
        notes=scored.notes,
    )


def from_logs(logs: Logs, patience: int | None, bayes: float | None) -> Outside:
    """The model is the one at the stopping point."""
    curve = stop_early(logs.curve, patience, None)
    diagnosis, step = None, curve.best_step
    if step is not None and "train" in curve.errors and not logs.raised:
        where = f"The errors are those at the stopping point, {_step(curve, step)}."
        evidence = Evidence(
            scores={name: curve.error(name, step) for name in curve.errors},
            bayes=bayes,
            remedies=tuple(map(Remedy, _training_advice(curve, step))),
            notes=(where, *logs.notes),
        )
        diagnosis = _diagnosis(evidence)
        # The curve has measured what the length of training can do.
        guesses = (each for advice in UNTRIED.values() for each in advice)
        answered = [each for each in guesses if each.kind in ("stop_early", "train_longer")]
        kept = tuple(each for each in diagnosis.advice if each not in answered)
        diagnosis = replace(diagnosis, advice=kept)
    return Outside(
        diagnosis, logs.label, None, curve, logs.measure, logs.measures, notes=logs.notes
    )


def from_errors(typed: EnteredErrors, bayes: float | None, name: MetricName | None) -> Outside:
    given: Mapping[SetName, float | None] = {
        "train": typed.train,
        "train_val": typed.train_val,
        "val": typed.val,
        "test": typed.test,
    }
    scores = {name: error for name, error in given.items() if error is not None}
    metric = METRICS[name] if name else None
    diagnosis = _diagnosis(Evidence(scores, bayes=bayes))
    return Outside(diagnosis, metric.short if metric else "Error", metric)


def _diagnosis(evidence: Evidence) -> Diagnosis:
    """With what would measure each missing gap put for a model that is not ours to refit."""
    found = diagnose(evidence)
    remedies: dict[GapName, str] = {"mismatch": _NO_MISMATCH}
    if not evidence.has_test:
        remedies["val_overfit"] = "Not measured. Score the model on test rows to measure it."
    gaps = {
        name: replace(gap, sentence=remedies.get(name, gap.sentence)) if gap.value is None else gap
        for name, gap in found.gaps.items()
    }
    advice = _advice(found, evidence)
    return replace(found, ladder=replace(found.ladder, gaps=gaps), advice=advice)


def _advice(found: Diagnosis, evidence: Evidence) -> tuple[Advice, ...]:
    if found.verdict == "no_signal":
        return (_CHECK_ROWS, *found.advice)
    if found.verdict == "inconclusive" and evidence.bayes is None:
        return (*(each for each in found.advice if each.kind != "settle"), _ENTER_BAYES)
    return found.advice


def _units(table: Table, group: str | None) -> Index:
    """A row without a group is a unit of its own."""
    if not group:
        return np.arange(table.rows)
    return np.unique(table.column(group).values, return_inverse=True, equal_nan=False)[1]


def _step(curve: Iterations, step: int) -> str:
    return f"{curve.label.lower().removesuffix('s')} {step:,}"


def _training_advice(curve: Iterations, step: int) -> list[Advice]:
    best, last = curve.error("val", step), curve.error("val", int(curve.steps[-1]))
    if curve.diverged_at is not None:
        return [Advice("setting", "Lower the learning rate: training diverges.")]
    if 0 <= best < (1 - NOTICEABLE) * last:
        gain = 1 - best / last
        text = f"Keep the model of {_step(curve, step)}: −{percent(gain)} against the last one."
        return [Advice("stop_early", text, gain)]
    if still_falling(curve):
        return [Advice("train_longer", "Train for longer: the validation error is still falling.")]
    return []
