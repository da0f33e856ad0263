"""Whether everything that is said and drawn about the selected model tells one story.

The checks read the finished words and shapes, as a user would, and hold them against the
diagnosis. They share no code with the captions.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from engine import policy
from engine.diagnosis.result import Diagnosis
from engine.pipeline.results import Results
from engine.present.figures.catalogue import figures_of
from engine.present.figures.figure import Bars, Dots, Figure, Line, Marker, Span
from engine.present.report.blocks import Block, Heading, Listing, Text, VerdictBox
from engine.present.report.content import report_of
from engine.present.sentences import say
from engine.runtime.formatting import number, percent

FAULTS = {"high_bias", "high_variance", "mismatch", "val_overfit"}
SOUND = {"good_fit", "short_of_rows"}
VERDICTS = FAULTS | SOUND | {"no_signal", "inconclusive"}
REGIONS = {"Underfitting": "high_bias", "Overfitting": "high_variance"}
# Each claim about the selected model, and the verdicts beside which it may stand.
CLAIMS = {
    r"high bias|too simple": {"high_bias"},
    r"high variance|memorised|overfits a little": {"high_variance"},
    r"low bias": VERDICTS - {"high_bias"},
    r"low variance": VERDICTS - {"high_variance", "short_of_rows"},
    r"more rows \w+ not help": VERDICTS - {"short_of_rows"},
    r"short of rows": {"short_of_rows"},
    r"no model we tried does far better|close to the best possible": {"good_fit"},
    r"the fault is|cures? the|remains the fault": FAULTS,
    r"(no gap is|not) (clearly )?a fault": VERDICTS - FAULTS,
    r"clearly beats guessing the": VERDICTS - {"no_signal"},
}
# Advice that would make the fault worse.
CONTRARY_ADVICE = {
    "high_bias": {"drop_columns", "regularise_more", "try_stopping"},
    "high_variance": {"larger_model", "regularise_less", "try_longer"},
}
SHARE = r"\d[\d.]*%"


def disagreements(results: Results) -> list[str]:
    """A line for each contradiction among the diagnosis, its advice, the figures and the report.
    Parts of `results` that were not computed are not looked at."""
    if (diagnosis := results.diagnosis) is None:
        return ["diagnosis: there is none"]
    # Improve's steps are about earlier models.
    blocks = report_of(replace(results, improvement=None)).blocks
    return disagreements_among(diagnosis, figures_of(results), blocks)


def disagreements_among(
    diagnosis: Diagnosis, figures: list[Figure], blocks: tuple[Block, ...]
) -> list[str]:
    found = [f"verdict: {each}" for each in _verdict(diagnosis)]
    found += [f"advice: {each}" for each in _advice(diagnosis)]
    found += [f"report: {each}" for each in _report(diagnosis, blocks)]
    for figure in dict.fromkeys([*figures, *(b for b in blocks if isinstance(b, Figure))]):
        own = FIGURE_CHECKS.get(figure.key, lambda *_: ())(diagnosis, figure)
        problems = (*_words(diagnosis, figure.sentence), *own)
        found += [f"{figure.key}: {each}" for each in problems]
    return list(dict.fromkeys(found))


def _verdict(diagnosis: Diagnosis) -> Iterator[str]:
    budget, verdict = diagnosis.budget, diagnosis.verdict
    parts = [each or 0 for each in budget.parts.values()]
    if min(parts) < 0 or not np.isclose(sum(parts) + budget.unsplit, budget.total, atol=0):
        yield f"the parts {parts} do not make up {budget.total}"
    if (diagnosis.tone == "fault") != (verdict in FAULTS):
        yield f"{verdict} has the tone {diagnosis.tone}"
    lead = (budget.bias or 0) - budget.variance
    if (verdict == "high_bias" and lead < 0) or (verdict == "high_variance" and lead > 0):
        yield f"{verdict} names the smaller of bias and variance"
    sure = re.match(rf"Sure: \D*({SHARE}) to", say(diagnosis.confidence))
    if sure and _share(sure[1]) < policy.MATERIAL_SHARE:
        yield f"it is sure of a fault that may be as small as {sure[1]}"


def _advice(diagnosis: Diagnosis) -> Iterator[str]:
    verdict, advice = diagnosis.verdict, diagnosis.advice
    if verdict in FAULTS and not advice:
        yield f"there is none for {verdict}"
    if verdict == "short_of_rows" and all(each.kind != "more_rows" for each in advice):
        yield "short_of_rows does not ask for rows"
    negligible = policy.NEGLIGIBLE_SHARE_OF_GUESS * (diagnosis.ladder.guess or 0)
    for each in advice:
        if each.reason.code in CONTRARY_ADVICE.get(verdict, ()):
            yield f"“{say(each.reason)}” beside {verdict}"
        if verdict in SOUND and each.sure and each.error is not None:
            own = diagnosis.errors["val"] or 0
            if own - each.error > max(policy.MATERIAL_SHARE * own, negligible):
                yield f"“{say(each.reason)}” is a sure, large gain beside {verdict}"


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / 100


def _words(diagnosis: Diagnosis, text: str) -> Iterator[str]:
    text = re.sub("“[^”]*”", "", text).lower()  # Quotes hold the user's own names.
    for claim, verdicts in CLAIMS.items():
        if diagnosis.verdict not in verdicts and (said := re.search(claim, text)):
            yield f"“{said[0]}” beside {diagnosis.verdict}"
    budget = diagnosis.budget
    for part in ("noise", "bias", "variance"):
        size = budget.unsplit if part == "noise" and budget.noise is None else budget.parts[part]
        quotes = re.findall(rf"({SHARE}) {part}|{part}²? is ({SHARE})", text)
        for quote in {"".join(each) for each in quotes} - {percent(budget.share(size))}:
            yield f"{part} is said to be {quote}, but it is {percent(budget.share(size))}"
    if re.search(r"bayes error[^.]*(at most|upper limit)", text):
        yield "the Bayes error is given as a limit"


def _report(diagnosis: Diagnosis, blocks: tuple[Block, ...]) -> Iterator[str]:
    box = blocks[0]
    expected = say(diagnosis.headline), say(diagnosis.standing), diagnosis.tone
    if not isinstance(box, VerdictBox) or (box.headline, box.standing, box.tone) != expected:
        yield "it does not lead with the verdict"
        return
    texts, rows = [box.headline, box.term, box.sentence, box.confidence], []
    for block in takewhile(lambda each: each != Heading("How to repeat it"), blocks):
        if isinstance(block, Text):
            texts.append(block.text)
        elif isinstance(block, Listing):
            rows += block.rows
    for text in (*texts, *(cell for row in rows for cell in row)):
        yield from _words(diagnosis, text)
    if not {say(each.reason) for each in diagnosis.advice} <= {row[1] for row in rows}:
        yield "some advice is missing"
    for part in ("noise", "bias", "variance"):
        size = diagnosis.budget.parts[part]
        share = part.capitalize(), percent(diagnosis.budget.share(size))
        if size is not None and share not in (row[:2] for row in rows):
            yield f"the budget's table does not give {part} as {share[1]}"
    if diagnosis.ladder.bayes_estimated:
        ends = " to ".join(map(number, diagnosis.ladder.intervals["bayes"]))
        if not any(row[0] == "Bayes error" and ends in row for row in rows):
            yield "the estimated Bayes error has no range"
    name = {"high_bias": "Avoidable bias", "high_variance": "Variance"}.get(diagnosis.verdict)
    if any(row[0] == name and "too little to matter" in row[-1] for row in rows):
        yield "the fault's own gap is waved away"


def _settings(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    selected = next(each.x for each in figure.layers_of(Marker) if each.strong)
    spans = {span.label: span for span in figure.layers_of(Span)}
    for (label, verdict), verb in zip(REGIONS.items(), ("underfits", "overfits"), strict=True):
        if (label in spans) != (verb in figure.sentence):
            yield f"the caption and the regions differ on {label}"
        if (span := spans.get(label)) and diagnosis.verdict != verdict:
            start = -np.inf if span.start is None else span.start
            if start <= selected <= (np.inf if span.stop is None else span.stop):
                yield f"the selected point lies in {label} beside {diagnosis.verdict}"
    lines = {each.colour: each for each in figure.layers_of(Line)}
    own, budget = diagnosis.errors["val"] or 0, diagnosis.budget
    best = np.nanargmin(lines["val"].y)
    gain = own - lines["val"].y[best]
    if gain <= policy.MATERIAL_SHARE * own:
        if diagnosis.fault and "No setting here cures" not in figure.sentence:
            yield "it does not say that no setting cures the fault"
    # The regions yield to the verdict, so the curve itself must be asked whether it agrees.
    elif "train_val" not in lines and gain > ((budget.bias or 0) + budget.variance) / 2:
        simpler = best < lines["val"].x.tolist().index(selected)
        if diagnosis.verdict == ("high_bias" if simpler else "high_variance"):
            yield f"a {'simpler' if simpler else 'more complex'} setting cures {diagnosis.verdict}"


def _learning(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    curve, text = diagnosis.learning, figure.sentence
    levels_off = any(span.label == "Levels off" for span in figure.layers_of(Span))
    promises_rows = "more rows or a steadier model" in say(diagnosis.evidence)
    if levels_off and (promises_rows or diagnosis.verdict == "short_of_rows"):
        yield f"it levels off beside {diagnosis.verdict}"
    if not (curve and curve.forecasts and curve.current):
        return
    drawn = next(each for each in figure.layers_of(Line) if each.label.startswith("Forecast"))
    if not np.allclose(drawn.y[1:], [each.error for each in curve.forecasts], atol=0):
        yield "its forecast is not the diagnosis's"
    quoted = re.search(rf"about (-?{SHARE}) \(80% range: ({SHARE}) to ({SHARE})\)", text)
    if not quoted or quoted[1] != percent(curve.gain(curve.forecasts[-1])):
        yield "it does not quote the diagnosis's forecast with its range"
    elif "should help" in text and _share(quoted[2]) < policy.NOTICEABLE_SHARE:
        yield f"“should help” beside a range from {quoted[2]}"
    elif "would not help" in text and _share(quoted[3]) > policy.SHORT_OF_ROWS_SHARE:
        yield f"“would not help” beside a range up to {quoted[3]}"


def _iterations(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    kinds = {each.kind for each in diagnosis.advice}
    stopped = any(each.label.startswith("Stopped") for each in figure.layers_of(Marker))
    if "Stopping early helps" in figure.sentence and not (stopped or "stop_early" in kinds):
        yield "it recommends stopping early, and the advice does not"
    if "train longer" in figure.sentence and "train_longer" not in kinds:
        yield "it recommends training longer, and the advice does not"


def _dartboard(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    lines = {each.label: each for each in figure.layers_of(Line)}
    darts, bias, budget = figure.layers_of(Dots)[0], lines["Bias"], diagnosis.budget
    drawn = {
        "noise": lines["Noise"].x.max() ** 2,
        "bias": bias.x[-1] ** 2 + bias.y[-1] ** 2,
        "variance": np.mean((darts.x - bias.x[-1]) ** 2 + (darts.y - bias.y[-1]) ** 2),
    }
    for part, size in budget.parts.items():
        if part in drawn and abs(drawn[part] - (size or 0)) > 1e-6 * budget.total:
            yield f"{part} is drawn as {number(drawn[part])}, but it is {number(size)}"


def _ladder(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    fault = diagnosis.fault
    marked = [each.colour for each in figure.layers_of(Bars) if each.label == "The fault"]
    if marked != ([fault.name.removeprefix("avoidable_")] if fault and fault.finding else []):
        yield f"it highlights {marked} beside {diagnosis.verdict}"
    if fault and "too little to matter" in figure.sentence:
        yield "the fault's own gap is waved away"


def _budget(diagnosis: Diagnosis, figure: Figure) -> Iterator[str]:
    budget, bars = diagnosis.budget, figure.layers_of(Bars)
    sizes = [budget.unsplit] * (budget.noise is None)
    sizes += [each for each in budget.parts.values() if each is not None]
    drawn = [each.value.item() / 100 for each in bars]
    if len(drawn) != len(sizes) or not np.allclose(drawn, [budget.share(each) for each in sizes]):
        yield "the bar is not the budget"


FIGURE_CHECKS = {
    "budget": _budget,
    "ladder": _ladder,
    "complexity": _settings,
    "regularisation": _settings,
    "learning": _learning,
    "iterations": _iterations,
    "dartboard": _dartboard,
}
