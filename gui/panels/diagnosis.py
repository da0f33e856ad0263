"""The Diagnosis panel: the verdict, the ladder, advice, the sealed test set and checks."""

from collections.abc import Iterable

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.metrics import METRICS
from engine.data.sets import SET_LABELS
from engine.pipeline.results import Results
from engine.present.figures.plots.ladder import absences, has_test_rows
from engine.present.sentences import say
from engine.present.sentences.ladder import reveals_sentence
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, number
from gui.panels.advice import AdviceList
from gui.panels.findings import CardList, check_cards, gap_words, standing
from gui.panels.ladder import LadderChart
from gui.panels.outcome import OutcomeCard
from gui.panels.panel import Panel
from gui.panels.verdict import VerdictHead
from gui.state.remedies import Remedies
from gui.state.workspace import Workspace
from gui.widgets.controls import Button
from gui.widgets.layout import Form, SteadyBox, card, column, keep_room, row
from gui.widgets.text import Paragraph, help_on


class DiagnosisPanel(Panel):
    checks_asked = Signal(QWidget)

    def __init__(self, workspace: Workspace, remedies: Remedies) -> None:
        super().__init__(workspace, "Diagnosis")
        self._remedies = remedies
        self._worded = workspace.study  # The study of the verdict on show.
        self.setProperty("tone", "")
        self.body.setContentsMargins(14, 8, 5, 10)  # The scroll bar's room is the rest.
        self._warnings = Button("", lambda: self.checks_asked.emit(self.checks), "warning")
        keep_room(self._warnings)
        self.heading.addWidget(self._warnings)
        self.problem = Paragraph()
        self._undo = Button("Undo the last change", workspace.undo)
        again = Button("Try again", workspace.retry, "link")
        self._problem = card(self.problem, row(self._undo, None, again), tone="card-bad")
        self.verdict, self.ladder = VerdictHead(), LadderChart()
        self.sentence, self._confidence = Paragraph(), Paragraph(tone="muted", term="interval")
        self._scores = Paragraph(tone="small")
        self._form = Form(label_characters=12)
        self._metric = self.controls.add_choice(self._form, "metric")
        self.bayes = self.controls.field("bayes_error")
        self._form.add("Bayes error", self.bayes, "bayes_error")
        self.reveal = Button("Reveal", workspace.reveal)
        self._form.add("Test set", self.reveal, "test")
        self.ledger = Paragraph(tone="small", term="reveal")
        self.outcome, self.advice = OutcomeCard(workspace.undo), AdviceList(workspace, remedies)
        self.checks, self._checks_beyond_table = CardList("Checks"), False
        self._gaps, self._notes = CardList("The gaps in words"), CardList("Notes")
        words = column(self.sentence, self._confidence, None, spacing=3)
        self._words = SteadyBox(words, lines=5.3)  # Most verdicts need no more.
        self.add(self._problem, self.verdict, self.ladder, self._words, self.outcome, self.advice)
        self.add(self._form, self._scores, self.ledger, self.checks, self._notes, self._gaps)
        self.body.addStretch(1)
        workspace.replaced.connect(self._forget)

    def _forget(self) -> None:
        self.show_results(Results(self.workspace.study))

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        self._show_problem(results)
        self._hold_still(results)
        self.verdict.show_results(results, self.workspace.paused)
        self._show_ladder(results)
        self._show_words(results)
        self.outcome.show_outcome(self._remedies.outcome, results)
        self.advice.show_results(results)
        self._show_test(results)
        self._show_checks(results)

    def _show_problem(self, results: Results) -> None:
        problem = results.problem or results.failures.get("diagnosis")
        self._problem.setVisible(problem is not None)
        self._undo.setVisible(self.workspace.can_undo)
        if problem is not None:
            known = isinstance(problem, InputError)
            self.problem.say(str(problem) if known else f"Fitlens met an unexpected {problem!r}.")

    def _hold_still(self, results: Results) -> None:
        """Under a slider, shorter words keep the last ones' room, or what follows would hop."""
        if "diagnosis" in results.pending:
            return
        slid = replace(self._worded, point=results.study.point) == results.study
        self._worded = results.study
        for box in (self.verdict.words, self._words):
            if slid and self._remedies.outcome is None:
                box.hold()
            else:
                box.release()

    def _show_words(self, results: Results) -> None:
        diagnosis, stale = results.diagnosis, "diagnosis" in results.pending
        notes = diagnosis.notes if diagnosis else results.outside.notes if results.outside else ()
        self._notes.fill(notes, stale, lambda: (Paragraph(say(note), "muted") for note in notes))
        self._words.setEnabled(not stale)
        if not stale:
            self._words.setVisible(diagnosis is not None)
            self.sentence.say(say(diagnosis and diagnosis.evidence))
            self._confidence.say(say(diagnosis and diagnosis.confidence))

    def _show_ladder(self, results: Results) -> None:
        settled = results.diagnosis.ladder if results.diagnosis else None
        ladder = settled or results.ladder
        stale = ladder is None and "ladder" in results.pending
        outside = results.study.outside is not None
        absent = absences(results.plan, results.outside, results.revealed)
        self.bayes.setPlaceholderText("If you know it" if outside else "Estimated, or type it")
        shown = self.ladder.ladder if stale else ladder
        self.ladder.show_ladder(shown, results.diagnosis, stale, absent)
        self.ladder.setVisible(shown is not None)
        gaps = tuple(settled.gaps.values()) if settled else ()
        fault = results.diagnosis.fault if results.diagnosis else None
        words = (gap_words(gap, fault) for gap in gaps)
        self._gaps.fill(gaps or None, "diagnosis" in results.pending, lambda: words)
        self._scores.setEnabled("evaluation" not in results.pending)
        if "evaluation" not in results.pending:
            self._show_scores(results)
        task = known.task if (known := results.target or results.metric) else None
        if results.pending.isdisjoint(("target", "outside")):
            metrics = [(each.label, name) for name, each in METRICS.items() if each.task == task]
            chosen = results.metric.name if results.metric else None
            self._metric.offer(metrics, chosen, explained=True)
            self._form.reveal(self._metric, task is not None)

    def _show_scores(self, results: Results) -> None:
        lines: list[str] = []
        terms: Iterable[str] = ()
        for name, label in SET_LABELS.items():
            evaluation = {"val": results.evaluation, "test": results.test}.get(name)
            if evaluation and (scores := evaluation.scores.get(name)):
                terms = scores
                spelled = " · ".join(f"{term} {number(at)}" for term, at in scores.items())
                lines.append(f"{label}: {spelled}")
        self._scores.say("\n".join(lines))
        self._scores.setToolTip("".join(f"<p>{help_on(term)}</p>" for term in terms))

    def _show_test(self, results: Results) -> None:
        if not results.pending.isdisjoint(("plan", "outside")):
            self.reveal.setEnabled(False)
            return
        reveals = results.reveals
        offered = has_test_rows(results.plan, results.outside) and reveals is not None
        self._form.reveal(self.reveal, offered)
        self.reveal.setEnabled(not results.revealed and bool(results.evaluation or results.outside))
        self.reveal.say("Revealed" if results.revealed else "Reveal")
        sentences = []
        if offered and reveals and reveals.count:
            if self.workspace.resealed:
                sentences.append("Sealed again.")
            sentences.append(reveals_sentence(reveals, results.study))
        if results.final_test_error is not None:
            sentences.append(f"The final model's test error is {number(results.final_test_error)}.")
        self.ledger.say(" ".join(sentences))

    def _show_checks(self, results: Results) -> None:
        checks = results.checks if results.checks is not None else results.table_checks
        answered = results.study.answered
        content = None if checks is None else (tuple(map(vars, checks)), answered)
        # Checks on the model come after the table's. They stay meanwhile, or they would blink.
        early = results.checks is None and "checks" in results.pending
        stale = early and (checks is None or self._checks_beyond_table)
        if not early:
            self._checks_beyond_table = len(checks or ()) != len(results.table_checks or ())
        self.checks.fill(
            content, stale, lambda: check_cards(self.workspace, checks or (), answered)
        )
        if not stale:
            count = len(standing(checks or (), answered))
            self._warnings.say(counted(count, "warning"))
            self._warnings.setVisible(count > 0)
