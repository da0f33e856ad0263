"""Before and after: what the last Apply or Improve changed, with the way back."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.diagnosis.result import Advice
from engine.pipeline.results import Results
from engine.present.sentences import say
from engine.present.sentences.budget import before_and_after, improvement_sentence
from engine.present.sentences.working import before_alone
from engine.runtime.formatting import counted
from gui.state.remedies import Outcome
from gui.widgets.controls import Button
from gui.widgets.layout import Box, Stack, column, row
from gui.widgets.text import Label, Paragraph


class OutcomeCard(Box):
    def __init__(self, undo: Callable[[], object]) -> None:
        self.title, self._undo = Label(tone="strong"), Button("Undo", undo, "link")
        self.sentence, self.earlier = Paragraph(), Paragraph(tone="muted")
        self.steps = Stack()
        heading = row(self.title, None, self._undo)
        lines = column(heading, self.sentence, self.earlier, self.steps, spacing=3)
        super().__init__(lines, "card-note", (10, 7))
        self.hide()

    def show_outcome(self, outcome: Outcome | None, results: Results) -> None:
        self.setVisible(outcome is not None and "diagnosis" not in results.failures)
        if outcome is None:
            return
        steps = outcome.improvement.steps if outcome.improvement else ()
        changed = outcome.improvement is None or bool(steps)
        improved = f"Improved in {counted(len(steps), 'step')}"
        self.title.setText(improved if steps else "Applied" if changed else "Unchanged")
        self._undo.setVisible(changed)
        self.sentence.say(_sentence(outcome, results))
        self.earlier.say(f"Was: “{say(outcome.before.headline)}”" if changed else "")
        self.steps.fill(steps, lambda: _numbered(steps))


def _sentence(outcome: Outcome, results: Results) -> str:
    if outcome.improvement:
        return improvement_sentence(outcome.improvement)
    if results.diagnosis and results.metric and results.metric.name == outcome.metric:
        return before_and_after(outcome.before, results.diagnosis, outcome.metric)
    return before_alone(outcome.before, outcome.metric)


def _numbered(steps: Sequence[Advice]) -> Iterator[QWidget]:
    for at, step in enumerate(steps, 1):
        mark, words = Label(f"{at}.", "small"), Paragraph(say(step.reason), "small")
        mark.setAlignment(Qt.AlignmentFlag.AlignTop)
        yield Box(row(mark, words, stretch=words))
