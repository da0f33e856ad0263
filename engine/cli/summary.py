"""The results as text for a terminal."""

import re
import textwrap
from collections.abc import Iterator

from engine.diagnosis.result import Diagnosis, Gap
from engine.pipeline.improving import Improvement
from engine.pipeline.results import Results
from engine.present.glossary import SCHEMES
from engine.present.sentences import say
from engine.present.sentences.budget import UNSPLIT_LABEL, improvement_sentence, part_label
from engine.present.sentences.curves import iterations_sentence
from engine.present.sentences.ladder import GAP_LABELS, RUNG_LABELS, reveals_sentence
from engine.present.sentences.models import comparison_sentence, describe, name_of, standing_of
from engine.present.sentences.preparation import preparation_words
from engine.present.sentences.verdict import textbook_term
from engine.runtime.formatting import counted, listed, number, percent

WIDTH = 96
UNUSABLE = {
    "text": "Not used, as free text",
    "constant": "Not used, as constant",
    "empty": "Not used, as empty",
    "nearly empty": "Not used, as nearly empty",
}


def printable(text: str) -> str:
    """Blank out control characters, so that names and cells cannot send terminal escapes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def summary(results: Results) -> str:
    blocks = [_improvement(results.improvement)] if results.improvement else []
    blocks.append(_setup(results))
    if diagnosis := results.diagnosis:
        blocks += [_verdict(diagnosis), _budget(diagnosis)]
        blocks += [_ladder(results, diagnosis), _advice(diagnosis)]
    elif results.outside:
        blocks.append(map(_wrapped, results.outside.notes))
    blocks += [_curves(results), _checks(results), _comparison(results)]
    return printable("\n\n".join(filter(None, ("\n".join(block) for block in blocks))))


def _wrapped(text: object, lead: str = "") -> str:
    return textwrap.fill(say(text), WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))


def _setup(results: Results) -> Iterator[str]:
    for table in filter(None, (results.table, results.deploy_table)):
        yield f"{table.name}: {counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
        if others := [sheet for sheet in table.sheets if sheet != table.reading.sheet]:
            sheets = f"Only the sheet “{table.reading.sheet}” is read. --sheet also takes "
            yield _wrapped(f"{sheets}{listed(others)}.", "  ")
        for note in (*table.notes, *(question.text for question in table.questions)):
            yield _wrapped(note, "  ")
    if results.target and results.selection and (plan := results.plan):
        columns = counted(len(results.selection.used), "column")
        yield f"Predicting “{results.target.name}” ({results.target.task}) from {columns}"
        for why, lead in UNUSABLE.items():
            if names := [name for name, each in results.selection.unused.items() if each == why]:
                yield _wrapped(f"{lead}: {listed(names)}.", "  ")
        split = "/".join(f"{share:.3g}" for share in plan.split)
        fits = counted(len(plan.fits), "fit")
        yield f"Split {split}, {SCHEMES[plan.scheme]}, {fits}, seed {plan.seed}"
        yield from (_wrapped(note, "  ") for note in plan.notes)
    if results.family and results.axes == ():
        yield results.family.label
    elif results.family and results.axes and results.point and results.fitting:
        chosen = " (recommended)" if results.point == results.recommended else ""
        settings = describe(results.axes, results.point, results.fitting)
        yield f"{results.family.label}: {settings}{chosen}"
    if (
        results.data
        and results.family
        and (words := preparation_words(results.data, results.family))
    ):
        yield _wrapped(f"Prepared: {words}.", "  ")


def _verdict(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"{say(diagnosis.headline)} ({textbook_term(diagnosis)})"
    yield _wrapped(f"{say(diagnosis.standing)}.", "  ")
    for text in (diagnosis.evidence, diagnosis.confidence, *diagnosis.notes):
        yield _wrapped(text, "  ")


def _budget(diagnosis: Diagnosis) -> Iterator[str]:
    budget = diagnosis.budget
    yield "Error budget"
    parts = {part_label(diagnosis, part): size for part, size in budget.parts.items()}
    for label, size in {UNSPLIT_LABEL: budget.unsplit or None, **parts}.items():
        if size is not None:
            yield f"  {label:22}{number(size):>10}{percent(budget.share(size)):>7}"


def _improvement(improvement: Improvement) -> Iterator[str]:
    yield "Improve"
    for place, step in enumerate(improvement.steps, 1):
        yield _wrapped(step.reason, f"  {place}. ")
    yield _wrapped(improvement_sentence(improvement), "  ")


def _ladder(results: Results, diagnosis: Diagnosis) -> Iterator[str]:
    measure = results.metric or results.outside
    yield measure.label if measure else ""
    for rung, error in diagnosis.errors.items():
        estimated = rung == "bayes" and diagnosis.ladder.bayes_estimated
        if error is not None:
            note = "  (estimated)" if estimated else ""
            yield f"  {RUNG_LABELS[rung]:22}{number(error):>10}{note}"
    if results.evaluation:
        scores = results.evaluation.scores["val"].items()
        yield "  Validation " + ", ".join(f"{label} {number(value)}" for label, value in scores)
    yield "Gaps"
    yield from map(_gap, diagnosis.gaps.values())
    if results.reveals and results.reveals.count:
        yield _wrapped(reveals_sentence(results.reveals, results.study))


def _gap(gap: Gap) -> str:
    label = GAP_LABELS[gap.kind]
    if gap.value is None:
        return _wrapped(gap, f"  {label:32}")
    interval = "" if gap.low is None else f"  95%: {number(gap.low)} to {number(gap.high)}"
    return f"  {label:22}{number(gap.value):>10}{interval}" + "  (finding)" * gap.finding


def _advice(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.advice:
        yield "What to do"
    for place, advice in enumerate(diagnosis.advice, 1):
        yield _wrapped(advice.reason, f"  {place}. ")


def _curves(results: Results) -> Iterator[str]:
    if curve := results.diagnosis.learning if results.diagnosis else results.learning:
        yield _wrapped(curve)
    if results.iterations:
        yield _wrapped(
            iterations_sentence(
                results.iterations, results.diagnosis, results.study.fitting.stop_at
            )
        )


def _checks(results: Results) -> Iterator[str]:
    if results.checks:
        yield "Checks"
        for check in results.checks:
            yield _wrapped(f"{check.kind}: {say(check.reason)}", "  - ")


def _comparison(results: Results) -> Iterator[str]:
    if (comparison := results.comparison) and results.study.pins:
        yield "Comparison (validation error)"
        for entry in (*comparison.entries, comparison.baseline):
            yield f"  {name_of(entry):56}{number(entry.error):>10}  {standing_of(entry)}"
        yield _wrapped(comparison_sentence(comparison))
