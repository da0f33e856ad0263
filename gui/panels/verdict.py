"""The head of the Diagnosis panel: the headline, the error in plain words, and its budget."""

from engine.diagnosis.result import Diagnosis, Tone
from engine.pipeline.results import Results
from engine.present.sentences import say
from engine.present.sentences.verdict import textbook_term
from engine.present.sentences.working import awaited, early_standing
from gui.panels.budget import BudgetBar
from gui.theme.style import SCALES
from gui.widgets.layout import Box, SteadyBox, column
from gui.widgets.text import Paragraph, help_on, set_tone

TONES: dict[Tone, str] = {"fault": "headline-bad", "good": "headline-good", "neutral": "headline"}


class VerdictHead(Box):
    def __init__(self) -> None:
        self.headline, self.subtitle = Paragraph(tone="headline"), Paragraph(tone="muted")
        self.standing, self.budget = Paragraph(), BudgetBar()
        lines = column(self.headline, self.subtitle, None, self.standing, spacing=0)
        # There is room for a headline of two lines, and for the two lines under it.
        self.words = SteadyBox(lines, lines=2 * SCALES["headline"] + 2.6)
        super().__init__(column(self.words, self.budget, spacing=4))
        self._has_verdict = False

    def show_results(self, results: Results, paused: bool) -> None:
        """While the next verdict is worked out, the last one stays, dimmed."""
        stale = "diagnosis" in results.pending
        self.setVisible(stale or results.diagnosis is not None)
        self.setEnabled(not (stale and self._has_verdict))
        if not stale:
            self._show_verdict(results.diagnosis)
        elif not self._has_verdict:
            set_tone(self.headline, "headline-muted")
            self.headline.say("Paused" if paused else "Working it out…")
            self.subtitle.say("Resume to get the verdict." if paused else awaited(results))
            self.standing.say(early_standing(results))

    def _show_verdict(self, diagnosis: Diagnosis | None) -> None:
        self._has_verdict = diagnosis is not None
        self.headline.say(say(diagnosis and diagnosis.headline))
        self.subtitle.say(textbook_term(diagnosis).capitalize() if diagnosis else "")
        self.standing.say(say(diagnosis and diagnosis.standing))
        self.budget.show_budget(diagnosis)
        self.words.setToolTip(help_on(diagnosis.verdict) if diagnosis else "")
        if diagnosis:
            set_tone(self.headline, TONES[diagnosis.tone])
