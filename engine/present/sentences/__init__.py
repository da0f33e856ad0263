"""The one place that puts the diagnosis, the checks and the analyses into words.

Each reason code has a template, whose fields are the reason's facts. After a field's colon come
names from `SPELLINGS`, as in {kind:gap|lower} or {count:counted,row}, or else a plain format.
"""

from collections.abc import Callable
from string import Formatter
from typing import Any

from engine.analyses.comparison import ComparedModel
from engine.analyses.learning import Learning
from engine.analyses.residuals import Terms
from engine.analyses.shift import Shift
from engine.diagnosis.result import ErrorValue, Gap
from engine.present.sentences import (
    advice,
    budget,
    checks,
    curves,
    ladder,
    models,
    outside,
    preparation,
    shift,
    verdict,
)
from engine.runtime.formatting import counted, listed, number, percent
from engine.runtime.reasons import Reason

TOPICS = (advice, checks, curves, outside, shift, verdict)
TEMPLATES = {code: text for topic in TOPICS for code, text in topic.TEMPLATES.items()}
SPELLINGS: dict[str, Callable[..., str]] = {
    "percent": percent,
    "fine_percent": budget.fine_percent,
    "measure": lambda error: budget.measure_of(error.metric),
    "listed": lambda names, most="5": listed(names, int(most)),
    "counted": counted,
    "grouped": "{:,}".format,
    "plural": lambda names, one, many: one if len(names) == 1 else many,
    "lower": lambda value: say(value).lower(),
    "capital": lambda value: say(value)[:1].upper() + say(value)[1:],
    "uncapital": lambda value: say(value)[:1].lower() + say(value)[1:],
    "gap": ladder.GAP_LABELS.__getitem__,
    "fault": lambda kind: verdict.FAULTS[kind][0],
    "part": budget.PART_LABELS.__getitem__,
    "moves": advice.moves,
    **checks.SPELLINGS,
}


class _Filler(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        for name, *arguments in (each.split(",") for each in format_spec.split("|") if each):
            value = SPELLINGS[name](value, *arguments) if name in SPELLINGS else format(value, name)
        return say(value)


# How each kind of value reads. Any other, such as a user's text, stands as it is.
_READINGS: dict[type, Callable[[Any], str]] = {
    Reason: lambda reason: _Filler().vformat(TEMPLATES[reason.code], (), vars(reason)),
    ErrorValue: budget.error_words,
    Gap: ladder.gap_sentence,
    Learning: curves.learning_sentence,
    Shift: shift.shift_sentence,
    ComparedModel: models.name_of,
    Terms: preparation.terms_words,
    float: number,
}


def say(*values: object) -> str:
    """The words for these reasons or results, one after the other. None has no words."""
    return " ".join(
        next((read for kind, read in _READINGS.items() if isinstance(value, kind)), str)(value)
        for value in values
        if value is not None
    )
