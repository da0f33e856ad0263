"""What to try: Improve, and a card for each piece of advice."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from engine.analyses.comparison import try_all_families
from engine.diagnosis.result import Advice
from engine.pipeline.results import Results
from engine.present.sentences import say
from engine.present.sentences.working import IMPROVING
from gui.state.remedies import Remedies, offers_improvement
from gui.state.workspace import Workspace
from gui.widgets.controls import Button
from gui.widgets.layout import Box, Stack, card, column, keep_room, row
from gui.widgets.text import ElidedLabel, Label, Paragraph, help_on

FIRST_ADVICE = 2


class AdviceList(Box):
    """While the next advice is worked out, the last stays, dimmed."""

    comparison_asked = Signal()

    def __init__(self, workspace: Workspace, remedies: Remedies) -> None:
        self._workspace, self._remedies = workspace, remedies
        self._unfolded = False
        self.improve = Button("Improve", remedies.improve, "primary")
        self.improve.setToolTip(help_on("improve"))
        keep_room(self.improve)
        bar = QProgressBar(textVisible=False, maximum=0)  # How many steps it takes is not known.
        bar.setAccessibleName("Improving")
        self.activity = ElidedLabel(tone="small")
        stop = row(self.activity, Button("Cancel", remedies.cancel, "link"))
        self.progress = card(Paragraph(IMPROVING), bar, stop, tone="card-note")
        self._cards = Stack()
        self._fold = Button("", self._toggle_fold, "link")
        self._compare = Button("Try all families", lambda: self.comparison_asked.emit(), "link")
        self._compare.setToolTip("Fit every family under Compare. One that wins becomes a remedy.")
        heading = row(Label("What to try", "title"), None, self.improve)
        links = row(self._fold, None, self._compare)
        super().__init__(column(heading, self.progress, self._cards, links), margins=(0, 2))
        self.hide()

    def show_results(self, results: Results) -> None:
        stale, improving = "diagnosis" in results.pending, self._remedies.improving
        self.setEnabled(not stale)
        self.improve.setEnabled(not improving)
        self.progress.setVisible(improving)
        if activity := self._remedies.activity:
            self.activity.say(f"{activity}…")
        elif not improving:
            self.activity.say("")
        if stale:
            return
        advice = results.diagnosis.advice if results.diagnosis else ()
        offered, here = offers_improvement(results), results.study.outside is None
        folds = len(advice) > FIRST_ADVICE + 1  # A link in place of one card would save nothing.
        shown = advice[:FIRST_ADVICE] if folds and not self._unfolded else advice
        self.improve.setVisible(offered)
        self._cards.fill((shown, offered), lambda: self._cards_for(shown, offered))
        self._fold.say("Fewer" if self._unfolded else f"{len(advice) - FIRST_ADVICE} more to try")
        self._fold.setVisible(folds)
        self._compare.setVisible(here and bool(try_all_families(results.study)))
        self.setVisible(bool(advice) or (here and results.diagnosis is not None))

    def _cards_for(self, advice: Sequence[Advice], below_improve: bool) -> Iterator[QWidget]:
        for each in advice:
            yield self._card(each, leads=each is advice[0] and not below_improve)

    def _card(self, advice: Advice, leads: bool) -> QWidget:
        words = Paragraph(say(advice.reason))
        line = row(words, stretch=words)
        if advice.changes:
            button = Button("Apply", lambda: self._remedies.apply(advice), "primary" * leads)
            button.setAccessibleDescription(say(advice.reason))
            line.addWidget(button)
        return card(line)

    def _toggle_fold(self) -> None:
        self._unfolded = not self._unfolded
        self.show_results(self._workspace.results)
