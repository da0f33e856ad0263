"""Cards for the diagnosis: a piece of advice, a check, a gap in words."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtWidgets import QWidget

from engine.diagnosis.checks.check import Check
from engine.diagnosis.result import Advice, Gap
from engine.present.sentences import say
from engine.present.sentences.ladder import GAP_LABELS
from gui.panels.ladder import spell_interval
from gui.state.workspace import Workspace
from gui.widgets.controls import Button
from gui.widgets.layout import Box, card, column, row
from gui.widgets.text import Paragraph


def advice_card(
    workspace: Workspace, advice: Advice, first: bool, compare: Callable[[], object]
) -> QWidget:
    line = row(Paragraph(say(advice.reason)))
    line.setStretch(0, 1)
    if advice.changes:
        tone = "primary" if first else ""
        button = Button("Apply", lambda: workspace.change(advice.changes), tone)
        button.setAccessibleDescription(say(advice.reason))
        line.addWidget(button)
    elif advice.kind == "compare":
        line.addWidget(Button("Compare", compare))
    return card(line)


def standing(checks: Sequence[Check], answered: Sequence[str]) -> list[Check]:
    return [check for check in checks if not check.handled and check.key not in answered]


def check_cards(
    workspace: Workspace, checks: Sequence[Check], answered: tuple[str, ...]
) -> Iterator[QWidget]:
    """Warnings first, then what Fitlens has already dealt with."""
    warnings = standing(checks, answered)
    for check in (*warnings, *(check for check in checks if check.handled)):
        yield _check_card(workspace, check)
    dismissed = sum(not check.handled for check in checks) - len(warnings)
    if dismissed:
        again = Button(
            f"Show {dismissed} dismissed", lambda: workspace.change({"answered": ()}), "link"
        )
        yield Box(row(again, None))
    elif not checks:
        yield Paragraph("Nothing to warn about.", "muted")


def _check_card(workspace: Workspace, check: Check) -> QWidget:
    def dismiss() -> None:
        workspace.change({"answered": (*workspace.study.answered, check.key)})

    footer = row(None)
    if check.changes:
        tone = "link" if check.handled else ""
        footer.insertWidget(
            0, Button(say(check.remedy), lambda: workspace.change(check.changes), tone)
        )
    if not check.handled:
        footer.addWidget(Button("Dismiss", dismiss, "link"))
    return card(
        Paragraph(say(check.reason), term=check.kind),
        *[footer] * (footer.count() > 1),
        tone="card-calm" if check.handled else "card-warning",
    )


def gap_words(gap: Gap) -> QWidget:
    size = "" if gap.value is None else spell_interval(gap.value, gap.low, gap.high)
    lines = column(
        Paragraph(GAP_LABELS[gap.kind], "strong", gap.name),
        Paragraph(size, term="interval"),
        Paragraph(say(gap), "muted"),
        spacing=1,
    )
    return Box(lines, margins=(0, 2))
