"""The results as strict JSON: what is not measured or not finite is null."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from engine.analyses.series import Series
from engine.data.sets import SetName
from engine.diagnosis.result import Advice
from engine.models.family import Axis
from engine.models.preparing.learner import PreparedModel
from engine.pipeline.improving import Improvement
from engine.pipeline.results import Results
from engine.present.sentences import say
from engine.present.sentences.models import label_of, settings_of
from engine.present.sentences.preparation import preparation_words
from engine.tables.table import Column

Json = Any


def _table(results: Results) -> Json:
    table = results.table
    return table and {
        "rows": table.rows,
        "notes": [*table.notes, *(question.text for question in table.questions)],
        "columns": [_column(column) for column in table.columns],
        "fingerprint": table.fingerprint,
    }


def _column(column: Column) -> Json:
    has_mean = column.kind == "number" and column.missing < len(column.values)
    with np.errstate(over="ignore"):
        mean = np.nanmean(column.values) if has_mean else None
    return {"name": column.name, "kind": column.kind, "missing": column.missing, "mean": mean}


def _setup(results: Results) -> Json:
    plan, target, selection = results.plan, results.target, results.selection
    if not (plan and target and selection and results.metric):
        return None
    return {
        "target": target.name,
        "task": target.task,
        "classes": target.classes,
        "features": selection.used,
        "unused": selection.unused,
        "metric": results.metric.name,
        "split": plan.split,
        "scheme": plan.scheme,
        "fits": len(plan.fits),
        "seed": plan.seed,
        "time": plan.time_column or None,
        "rows": {name: len(rows) for name, rows in plan.members.items()},
        "notes": plan.notes,
        "reveals": results.reveals and results.reveals.count,
    }


def _values(axis: Axis, values: Iterable[float]) -> list[float]:
    return [int(value) if axis.whole else value for value in values]


def _grid(results: Results) -> Json:
    grid = results.grid
    if grid is None:
        return None
    # λ values that the user listed keep their order. All other values are sorted.
    listed = {"lambda": results.study.fitting.lambdas}
    orders = [listed.get(axis.name) or sorted(axis.values) for axis in grid.axes]
    pairs = list(zip(grid.axes, orders, strict=True))
    cells = np.ix_(*([axis.values.index(value) for value in order] for axis, order in pairs))
    return {
        "axes": [{"name": axis.name, "values": _values(axis, order)} for axis, order in pairs],
        **{name: grid.table(name)[cells] for name in grid.sets},
    }


def _model(results: Results) -> Json:
    final, axes = results.final, results.axes
    if final is None or axes is None:
        return None
    point = zip(axes, final.point, strict=True)
    terms = [
        {"powers": dict(term.powers), "value": term.value}
        | ({"class": term.of_class} if term.of_class else {})
        for term in final.model.terms
    ]
    return {
        "family": results.study.model,
        "settings": {axis.name: _values(axis, [value])[0] for axis, value in point},
        "stop_at": results.fitting and results.fitting.stop_at,
        "train_error": final.train_error,
        "test_error": results.final_test_error,
        "coefficients": terms or None,
        "members": results.members,
        "preparation": _preparation(results),
    }


def _preparation(results: Results) -> Json:
    data, family, final = results.data, results.family, results.final
    if not (data and family and final):
        return None
    steps, prepared = data.preparation, isinstance(final.model, PreparedModel) and final.model
    rescaled = prepared and prepared.scale.log_shift is not None
    return {
        "text": preparation_words(data, family),
        "transform": "none" if steps.log_shift is None else "log",
        "shift": steps.log_shift if rescaled else None,
        "factor": prepared.factor if prepared and rescaled else None,
        "nonnegative": steps.nonnegative,
        "loss": None if data.classes else "absolute" if steps.absolute else "squared",
        "effects": prepared.effects if prepared else {},
    }


def _means(errors: Mapping[SetName, Series]) -> Json:
    return {name: series.mean for name, series in errors.items()}


def _learning(results: Results) -> Json:
    learning = results.learning
    return learning and {
        "sizes": learning.sizes,
        **_means(learning.errors),
        "erratic_until": learning.erratic_until,
        "level_from": learning.level_from,
        "forecasts": learning.forecasts,
    }


def _iterations(results: Results) -> Json:
    iterations = results.iterations
    return iterations and {
        "steps": iterations.steps,
        **_means(iterations.errors),
        "best_step": iterations.best_step,
        "diverged_at": iterations.diverged_at,
        "learning_rate": iterations.learning_rate,
    }


def _decomposition(results: Results) -> Json:
    if results.decomposition is None or not results.axes:
        return None
    complexity, *regularisation = (
        {
            "axis": {"name": along.axis.name, "values": _values(along.axis, along.axis.values)},
            **vars(along.parts),
        }
        for along in results.decomposition.along
    )
    return complexity | {"regularisation": next(iter(regularisation), None)}


def _diagnosis(results: Results) -> Json:
    diagnosis = results.diagnosis
    return diagnosis and {
        "errors": dict(diagnosis.errors),
        "gaps": {
            name: {"value": gap.value, "low": gap.low, "high": gap.high, "finding": gap.finding}
            for name, gap in diagnosis.gaps.items()
        },
        "budget": diagnosis.budget.parts,
        "bayes_range": diagnosis.ladder.intervals.get("bayes"),
        "verdict": diagnosis.verdict,
        "headline": say(diagnosis.headline),
        "standing": say(diagnosis.standing),
        "evidence": say(diagnosis.evidence),
        "confidence": say(diagnosis.confidence),
        "notes": [say(note) for note in diagnosis.notes],
        "scores": results.evaluation and results.evaluation.scores,
        "advice": [_advice(each) for each in diagnosis.advice],
        "improvement": results.improvement and _improvement(results.improvement),
    }


def _advice(advice: Advice) -> Json:
    return {
        "text": say(advice.reason),
        "kind": advice.kind,
        "gain": advice.gain,
        "error": advice.error,
        "changes": _changes(advice.changes),
    }


def _improvement(improvement: Improvement) -> Json:
    return {
        "verdict_before": improvement.before.verdict,
        "error_before": improvement.before.errors["val"],
        "steps": [_advice(each) for each in improvement.steps],
    }


def _changes(changes: Mapping[str, Any]) -> Json:
    return {name: dict(value) if name == "point" else value for name, value in changes.items()}


def _checks(results: Results) -> Json:
    if results.checks is None:
        return None
    return [
        {
            "kind": each.kind,
            "columns": each.columns,
            "message": say(each.reason),
            "handled": each.handled,
        }
        for each in results.checks
    ]


def _comparison(results: Results) -> Json:
    if results.comparison is None:
        return None
    return [
        {"model": each.model, "label": label_of(each), "settings": settings_of(each)}
        | {"error": each.error, "difference": each.difference}
        for each in results.comparison.entries
    ]


class JsonSection(NamedTuple):
    write: Callable[[Results], Json]
    needs: tuple[str, ...]  # Parts of the results.


SECTIONS = {
    "table": JsonSection(_table, ("table",)),
    "setup": JsonSection(_setup, ("selection", "metric")),
    "grid": JsonSection(_grid, ("grid",)),
    "model": JsonSection(_model, ("final", "final_test_error", "members")),
    "learning": JsonSection(_learning, ("learning",)),
    "iterations": JsonSection(_iterations, ("iterations",)),
    "decomposition": JsonSection(_decomposition, ("decomposition",)),
    "diagnosis": JsonSection(_diagnosis, ("diagnosis",)),
    "checks": JsonSection(_checks, ("checks",)),
    "comparison": JsonSection(_comparison, ("comparison",)),
}


def result_bytes(results: Results, sections: Iterable[str] = SECTIONS) -> bytes:
    content = {name: SECTIONS[name].write(results) for name in sections}
    # msgspec writes NaN and infinity as null.
    encoded = msgspec.json.encode(content, enc_hook=lambda array: array.tolist())
    return msgspec.json.format(encoded, indent=1) + b"\n"
