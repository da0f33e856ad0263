"""Lists of cards for the diagnosis: the checks, and the gaps in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from PySide6.QtWidgets import QWidget

from engine.diagnosis.checks.check import Check
from engine.diagnosis.result import Gap
from engine.present.sentences import say
from engine.present.sentences.ladder import GAP_LABELS, gap_reading
from gui.panels.ladder import spell_interval
from gui.state.workspace import Workspace
from gui.widgets.controls import Button
from gui.widgets.layout import Box, Stack, card, column, row
from gui.widgets.text import Label, Paragraph


class CardList(Box):
    """A titled list. While its content is being worked out, the last one stays, dimmed."""

    def __init__(self, title: str) -> None:
        self.stack = Stack()
        super().__init__(column(Label(title, "title"), self.stack), margins=(0, 4))
        self.hide()

    def fill(self, content: object, stale: bool, build: Callable[[], Iterable[QWidget]]) -> None:
        self.stack.setEnabled(not stale)
        if not stale:
            self.stack.fill(content, build if content is not None else tuple)
            self.setVisible(not self.stack.isHidden())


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


def gap_words(gap: Gap, fault: Gap | None) -> QWidget:
    size = "" if gap.value is None else spell_interval(gap.value, gap.low, gap.high)
    lines = column(
        Paragraph(GAP_LABELS[gap.kind], "strong", gap.name),
        Paragraph(size, term="interval"),
        Paragraph(gap_reading(gap, fault), "muted"),
        spacing=1,
    )
    return Box(lines, margins=(0, 2))
