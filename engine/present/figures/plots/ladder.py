"""The error ladder as a waterfall: each gap floats between the two errors that it parts."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.diagnosis.outside.diagnosed import Outside
from engine.diagnosis.result import Diagnosis, Gap, Ladder, Rung
from engine.pipeline.results import Results
from engine.present.figures.error_curves import error_label
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import DIAGNOSIS, Plot, trained_here
from engine.present.figures.story import PART_OF_GAP, fault_name
from engine.present.sentences import say
from engine.present.sentences.ladder import GAP_LABELS, RUNG_LABELS, gap_reading
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number, signed
from engine.splits.plan import Plan

TITLE = "The errors, and the gaps between them"
FAULT, FINDING, FITTED_NOISE = "The fault", "A finding", "Noise that the model has fitted"


def ladder_lines(ladder: Ladder) -> list[Rung | Gap]:
    """Errors and gaps by turns, but for a training-validation set that does not exist."""
    bias, variance, mismatch, tuning = ladder.gaps.values()
    between: list[Rung] = [] if ladder.errors["train_val"] is None else ["train_val"]
    return ["bayes", bias, "train", variance, *between, mismatch, "val", tuning, "test"]


def has_test_rows(plan: Plan | None, outside: Outside | None) -> bool:
    if outside is not None:
        return outside.test_rows > 0
    return plan is not None and len(plan.test) > 0


def absences(plan: Plan | None, outside: Outside | None, revealed: bool) -> dict[Rung, str]:
    """Why an error may be missing, where "not measured" is not all."""
    reasons: dict[Rung, str] = {"bayes": "not given" if outside else "not known yet"}
    if has_test_rows(plan, outside) and not revealed:
        reasons["test"] = "sealed"
    return reasons


def rung_text(ladder: Ladder, rung: Rung, absent: Mapping[Rung, str]) -> str:
    error = ladder.errors[rung]
    if error is None:
        return absent.get(rung, "not measured")
    return "about " * (rung == "bayes" and ladder.bayes_estimated) + number(error)


def gap_text(gap: Gap) -> str:
    if gap.value is None:
        return "not measured"
    return signed(gap.value)


def _one(value: float | None) -> Floats:
    return np.full(1, np.nan if value is None else value, dtype=float)


def _rung_bar(ladder: Ladder, rung: Rung, at: int, absent: Mapping[Rung, str]) -> Bars:
    text = rung_text(ladder, rung, absent)
    if rung == "bayes" and ladder.bayes_estimated:
        text += " ({} to {})".format(*map(number, ladder.intervals[rung]))
    return Bars("", rung, _one(at), _one(ladder.errors[rung]), across=True, texts=(text,))


def _gap_bars(ladder: Ladder, gap: Gap, at: int, fault: Gap | None) -> Iterator[Bars]:
    start, noise = ladder.errors[gap.start] or 0.0, max(min(gap.fitted_noise, gap.value or 0), 0)
    if noise:
        yield Bars(FITTED_NOISE, "noise", _one(at), _one(noise), 0.6, start, True, opacity=0.35)
    at_fault = gap.finding and fault is not None and gap.name == fault.name
    yield Bars(
        FAULT if at_fault else FINDING if gap.finding else "",
        PART_OF_GAP[gap.name],
        _one(at),
        _one(gap.value) - noise,
        start=start + noise,
        across=True,
        low=_one(gap.low) - noise,
        high=_one(gap.high) - noise,
        texts=(gap_text(gap),),
        opacity=0.9 if at_fault else 0.6 if gap.finding else 0.3,
    )


def _sentence(ladder: Ladder, diagnosis: Diagnosis | None) -> str:
    if diagnosis and (fault := diagnosis.fault):
        return f"The fault is {fault_name(fault)}. {gap_reading(fault, fault)}"
    if found := [gap for gap in ladder.gaps.values() if gap.finding]:
        return f"{GAP_LABELS[found[0].kind]} is a finding. {say(found[0])}"
    if diagnosis is None:
        return "Without a verdict, no gap is marked as a fault."
    if diagnosis.verdict == "short_of_rows":
        return "No gap is a fault. More rows would narrow the variance gap."
    return f"No gap is {'clearly ' * (diagnosis.verdict == 'inconclusive')}a fault."


def _figure(
    ladder: Ladder,
    metric: Metric | None = None,
    data: Dataset | None = None,
    outside: Outside | None = None,
    plan: Plan | None = None,
    revealed: bool = False,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    lines, absent = ladder_lines(ladder), absences(plan, outside, revealed)
    bars: list[Bars] = []
    for at, line in enumerate(lines):
        if isinstance(line, Gap):
            bars += _gap_bars(ladder, line, at, diagnosis.fault if diagnosis else None)
        else:
            bars.append(_rung_bar(ladder, line, at, absent))
    top = max(each for each in ladder.errors.values() if each is not None and math.isfinite(each))
    ends = [bar.start + bar.high[0] for bar in bars if bar.high is not None]
    reach = min(np.nanmax([top, *ends]), 1.5 * top)
    names = (
        GAP_LABELS[line.kind] if isinstance(line, Gap) else f"{RUNG_LABELS[line]} error"
        for line in lines
    )
    label = error_label(metric, data) if metric and data else outside.label if outside else ""
    return Figure(
        "ladder",
        TITLE,
        _sentence(ladder, diagnosis),
        Scale(label, limits=(min(0, *(each or 0 for each in ladder.errors.values())), reach)),
        Scale(kind="names", names=tuple(names)),
        tuple(bars),
        band="95% interval" * any(gap.low is not None for gap in ladder.gaps.values()),
    )


def _stands_in(results: Results) -> bool:
    """A model trained elsewhere has few other plots, or none."""
    return not trained_here(results)


PLOTS = (
    Plot("ladder", TITLE, DIAGNOSIS, (1, 0), _figure, trained_here),
    Plot("ladder", TITLE, "curves", (0, 0), _figure, _stands_in, "No training error."),
)
