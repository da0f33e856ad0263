"""The error ladder as a waterfall: each gap floats between the two errors that it parts."""

import math
from collections.abc import Mapping

import numpy as np

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.diagnosis.outside.diagnosed import Outside
from engine.diagnosis.result import Gap, Ladder, Rung
from engine.pipeline.results import Results
from engine.present.figures.error_curves import error_label
from engine.present.figures.figure import Bars, Figure, Scale
from engine.present.figures.plot import DIAGNOSIS, Plot, trained_here
from engine.present.sentences import say
from engine.present.sentences.ladder import GAP_LABELS, RUNG_LABELS
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number, signed
from engine.splits.plan import Plan

TITLE = "The errors, and the gaps between them"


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
    value, texts = _one(ladder.errors[rung]), (rung_text(ladder, rung, absent),)
    return Bars("", rung, _one(at), value, across=True, texts=texts)


def _gap_bar(ladder: Ladder, gap: Gap, at: int) -> Bars:
    leading = gap.finding
    kind = "Largest finding" if leading else "Finding" if gap.finding else "Gap"
    return Bars(
        "" if gap.value is None else kind,
        "bad" if leading else "warning" if gap.finding else "muted",
        _one(at),
        _one(gap.value),
        start=ladder.errors[gap.start] or 0.0,
        across=True,
        low=_one(gap.low),
        high=_one(gap.high),
        texts=(gap_text(gap),),
        opacity=0.75 if gap.finding else 0.3,
    )


def _sentence(ladder: Ladder) -> str:
    if found := [gap for gap in ladder.gaps.values() if gap.finding]:
        return f"The largest finding is {GAP_LABELS[found[0].kind].lower()}. {say(found[0])}"
    return "No measured gap is both large enough and sure enough to be a finding."


def _figure(
    ladder: Ladder,
    metric: Metric | None = None,
    data: Dataset | None = None,
    outside: Outside | None = None,
    plan: Plan | None = None,
    revealed: bool = False,
) -> Figure:
    lines, absent = ladder_lines(ladder), absences(plan, outside, revealed)
    bars = tuple(
        _gap_bar(ladder, line, at) if isinstance(line, Gap) else _rung_bar(ladder, line, at, absent)
        for at, line in enumerate(lines)
    )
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
        _sentence(ladder),
        Scale(label, limits=(min(0, *(each or 0 for each in ladder.errors.values())), reach)),
        Scale(kind="names", names=tuple(names)),
        bars,
        band="95% interval" * any(gap.low is not None for gap in ladder.gaps.values()),
    )


def _stands_in(results: Results) -> bool:
    """A model trained elsewhere has few other plots, or none."""
    return not trained_here(results)


PLOTS = (
    Plot("ladder", TITLE, DIAGNOSIS, (0, 0), _figure, trained_here),
    Plot("ladder", TITLE, "curves", (0, 0), _figure, _stands_in, "No training error."),
)
