"""The report as a run of plain blocks, from which both the web page and the PDF are made."""

from collections.abc import Iterator
from datetime import date

from engine import VERSION
from engine.diagnosis.result import Gap, Ladder, Rung
from engine.pipeline.results import Results
from engine.present.equation import equation_text
from engine.present.figures.catalogue import PAGES, plots_of, plots_on
from engine.present.figures.plot import Plot
from engine.present.figures.plots.ladder import (
    absences,
    gap_text,
    ladder_lines,
    rung_text,
)
from engine.present.report.blocks import Block, Code, Heading, Listing, Report, Text
from engine.present.report.opening import opening, why_missing
from engine.present.report.protocol import model_of, protocol
from engine.present.sentences import say
from engine.present.sentences.ladder import (
    GAP_LABELS,
    HOW_TO_MEASURE,
    RUNG_LABELS,
    gap_reading,
)
from engine.present.sentences.models import name_of, standing_of
from engine.runtime.formatting import number, signed

TERMS_SHOWN = 24
# The heading for each page of plots. The heat map goes on under that of the curves.
SECTIONS = {
    "curves": "The curves",
    "grid": "",
    "fit": "The fit",
    "decomposition": "Bias, variance and noise",
    "shift": "What moved",
}


def report_of(results: Results) -> Report:
    subject = results.table.name if results.table else "a model trained elsewhere"
    about = [f"Predicting “{results.target.name}”" if results.target else "", model_of(results)]
    blocks = (
        *opening(results),
        *_ladder(results),
        *_plots(results),
        *_checks(results),
        *_comparison(results),
        Heading("How to repeat it"),
        *protocol(results),
    )
    return Report(
        results.study.title or f"Diagnosis of {subject}",
        " · ".join(filter(None, about)),
        f"Fitlens {VERSION}, {date.today().isoformat()}",
        blocks,
    )


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{number(low)} to {number(high)}"


def _ladder(results: Results) -> Iterator[Block]:
    if (ladder := results.ladder) is None:
        return
    yield Heading("The error ladder")
    yield from _figures(next(plot for plot in plots_of(results) if plot.key == "ladder"), results)
    lines, fault = ladder_lines(ladder), results.diagnosis.fault if results.diagnosis else None
    rows = tuple(
        (
            GAP_LABELS[line.kind],
            gap_text(line),
            _interval(line.low, line.high),
            HOW_TO_MEASURE.get(line.status) or gap_reading(line, fault),
        )
        if isinstance(line, Gap)
        else (
            f"{RUNG_LABELS[line]} error",
            rung_text(ladder, line, absences(results.plan, results.outside, results.revealed)),
            _interval(*ladder.intervals.get(line, (None, None))),
            _about_rung(results, ladder, line),
        )
        for line in lines
    )
    marked = tuple(at for at, line in enumerate(lines) if isinstance(line, Gap) and line.finding)
    measure = results.metric.short if results.metric else "Error"
    ranged = any(row[2] for row in rows)
    yield Listing(("", measure, "Range" * ranged, ""), rows, (21, 17, 21, 41), (1, 2), marked)
    notes = []
    if ranged:
        but = ", except that of the estimated Bayes error" * ladder.bayes_estimated
        notes.append(f"Each range is a 95% interval{but}.")
    if ladder.guess is not None:
        notes.append(f"Guessing without the columns gives an error of {number(ladder.guess)}.")
    if notes:
        yield Text(" ".join(notes), "muted")


def _about_rung(results: Results, ladder: Ladder, rung: Rung) -> str:
    if rung == "bayes":
        if ladder.bayes_estimated:
            return "The best model's forecast for ten times the rows."
        return "" if ladder.errors["bayes"] is None else "As entered."
    if rung == "test" and results.plan and len(results.plan.test) and not results.revealed:
        return "The test set is sealed."
    scored = results.test if rung == "test" else results.evaluation
    found = scored.scores.get(rung, {}) if scored else {}
    words = ", ".join(f"{label} {number(value)}" for label, value in found.items())
    if rung == "test" and results.final_test_error is not None:
        words += f". The final model's test error is {number(results.final_test_error)}"
    return f"{words}." if words else ""


def _figures(plot: Plot, results: Results) -> Iterator[Block]:
    outcome = plot.outcome(results)
    if outcome.pending or outcome.message:
        yield Text(f"{plot.title}: {outcome.message or 'It was not finished.'}", "muted")
    else:
        yield from outcome.figures


def _plots(results: Results) -> Iterator[Block]:
    for page in PAGES:
        plots = [plot for plot in page.plots(results) if plot.key != "ladder"]
        if page.key not in SECTIONS or not plots:
            continue
        if SECTIONS[page.key]:
            yield Heading(SECTIONS[page.key])
        if page.key == "fit" and (equation := equation_text(results, TERMS_SHOWN)):
            yield Text("The final model, refitted on every row outside the test set:", leads=True)
            yield Code(equation)
        for plot in plots:
            yield from _figures(plot, results)


def _checks(results: Results) -> Iterator[Block]:
    if results.study.outside is not None:
        return
    yield Heading("Checks")
    if results.checks is None:
        yield Text(why_missing(results, "checks"), "muted")
    elif not results.checks:
        yield Text(f"No {'other check' if results.study.answered else 'check'} raised a warning.")
    else:
        rows = tuple(
            ("Handled", say(each.reason), "")
            if each.handled
            else ("Warning", say(each.reason), say(each.remedy))
            for each in results.checks
        )
        yield Listing(("", "What was found", "Remedy"), rows, (12, 64, 24))
    if answered := results.study.answered:
        names = (key.replace("_", " ", 1).replace(":", ": ", 1) for key in answered)
        yield Text(f"Dismissed by the user: {'; '.join(names)}.", "warning")


def _comparison(results: Results) -> Iterator[Block]:
    if (comparison := results.comparison) is None:
        return
    yield Heading("Comparison")
    entries = (*comparison.entries, comparison.baseline)
    if len(comparison.entries) > 1:
        for plot in plots_on("compare", results):
            yield from _figures(plot, results)
    rows = tuple(
        (
            name_of(each),
            number(each.train_error),
            number(each.error),
            signed(each.difference.value) if each.difference else "",
            _interval(each.difference.low, each.difference.high) if each.difference else "",
            standing_of(each),
        )
        for each in entries
    )
    header = ("Model", "Training", "Validation", "Difference", "95% interval", "")
    marked = tuple(at for at, each in enumerate(entries) if each.selected)
    yield Listing(header, rows, (26, 11, 13, 13, 21, 16), (1, 2, 3, 4), marked)
