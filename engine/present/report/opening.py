"""How the report opens: the verdict, the budget, what Improve changed, and the advice."""

from collections.abc import Iterator

from engine.diagnosis.result import Advice, Diagnosis
from engine.pipeline.improving import Improvement
from engine.pipeline.results import Results
from engine.present.figures.catalogue import figure_named
from engine.present.figures.story import PART_OF_GAP, shares_of
from engine.present.report.blocks import Block, Heading, Listing, Text, VerdictBox
from engine.present.sentences import say
from engine.present.sentences.budget import improvement_sentence
from engine.present.sentences.ladder import reveals_sentence
from engine.present.sentences.verdict import textbook_term
from engine.runtime.formatting import percent


def why_missing(results: Results, part: str) -> str:
    return str(results.failures.get(part, "This was not worked out."))


def opening(results: Results) -> Iterator[Block]:
    found = results.diagnosis
    if found is None:
        why = why_missing(results, "diagnosis")
        yield VerdictBox("There is no verdict", "", why, "", "neutral")
        return
    yield VerdictBox(
        say(found.headline),
        textbook_term(found),
        say(found.evidence),
        say(found.confidence),
        found.tone,
        say(found.standing),
    )
    yield from _warnings(results)
    yield figure_named(results, "budget")
    yield _budget_table(found)
    yield from (Text(say(note)) for note in found.notes)
    if results.improvement:
        yield from _improvement(results.improvement)
    if found.advice:
        yield Heading("What to do next")
        yield _numbered(found.advice)


def _warnings(results: Results) -> Iterator[Block]:
    if results.reveals and results.reveals.changed_since(results.study):
        yield Text(reveals_sentence(results.reveals, results.study), "warning")
    if warnings := sum(not check.handled for check in results.checks or ()):
        raised = (
            "One check raised a warning" if warnings == 1 else f"{warnings} checks raised warnings"
        )
        yield Text(f"{raised}: see “Checks”.", "warning")


def _budget_table(diagnosis: Diagnosis) -> Listing:
    shares, fault = shares_of(diagnosis), diagnosis.fault
    rows = tuple((each.label, percent(each.share), each.meaning) for each in shares)
    marked = (
        at for at, each in enumerate(shares) if fault and each.part == PART_OF_GAP[fault.name]
    )
    return Listing(("Part", "Share", ""), rows, (21, 10, 69), (1,), tuple(marked))


def _numbered(advice: tuple[Advice, ...]) -> Listing:
    rows = tuple((f"{at}.", say(each.reason)) for at, each in enumerate(advice, 1))
    return Listing((), rows, (6, 94))


def _improvement(improvement: Improvement) -> Iterator[Block]:
    yield Heading("What Improve changed")
    if not improvement.steps:
        yield Text(improvement_sentence(improvement))
        return
    yield _numbered(improvement.steps)
    both = improvement.before, improvement.after
    rows = (
        ("Verdict", *(say(each.headline) for each in both)),
        ("Error", *(say(each.standing) for each in both)),
    )
    yield Listing(("", "Before", "After"), rows, (12, 44, 44))
