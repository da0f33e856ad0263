"""The error budget as one bar, in per cent."""

import numpy as np

from engine.diagnosis.result import Diagnosis
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import DIAGNOSIS, Plot
from engine.present.figures.story import budget_sentence, budget_total_label, fault_name, shares_of
from engine.present.sentences.ladder import RUNG_LABELS
from engine.runtime.formatting import percent

TITLE = "The error budget"


def _sentence(diagnosis: Diagnosis) -> str:
    sentence, fault = budget_sentence(diagnosis), diagnosis.fault
    if fault is None or fault.name in ("avoidable_bias", "variance"):
        return sentence
    if not fault.finding:
        return f"{sentence} A sharper model would only trade its bias for {fault_name(fault)}."
    if (diagnosis.errors[fault.start] or 0) < (diagnosis.budget.noise or 0):
        lucky = f"The {RUNG_LABELS[fault.start].lower()} error lies below the Bayes error"
        return f"{sentence} {lucky}, so some of the ladder's gap counts as noise here."
    return sentence


def _figure(diagnosis: Diagnosis) -> Figure:
    bars, start = [], 0.0
    for each in shares_of(diagnosis):
        value, texts = np.full(1, 100 * each.share), (percent(each.share),)
        colour = each.part or "noise"
        bars.append(
            Bars(each.label, colour, np.zeros(1), value, 0.9, start, True, texts=texts, inside=True)
        )
        start += 100 * each.share
    return Figure(
        "budget",
        TITLE,
        _sentence(diagnosis),
        Scale("Share of the error (%)", limits=(0, 100)),
        Scale(kind="names", names=(budget_total_label(diagnosis),)),
        tuple(bars),
    )


PLOTS = (Plot("budget", TITLE, DIAGNOSIS, (0, 0), _figure, absent="No training error."),)
