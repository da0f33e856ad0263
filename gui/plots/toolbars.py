"""The bars above and below a page of plots: the choice of columns, and the equation."""

import re
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent

from engine.pipeline.results import Results
from engine.present.equation import equation_text
from engine.present.figures.plots.fan import fan_column
from gui.widgets.controls import Button, Choice
from gui.widgets.layout import Box, row
from gui.widgets.text import Label, Paragraph, tooltip

MOST_TERMS = 40
LINES = 1.75  # The equation is cut to this many lines. Its tooltip has the rest.


class ColumnBar(Box):
    changes_asked = Signal(dict)

    def __init__(self, page: str) -> None:
        self._for_fan = page == "decomposition"
        self.choices = Choice("Column to follow"), Choice("Second column")
        self._and = Label("and", "muted")
        first, second = self.choices
        super().__init__(row(Label("Column", "muted"), first, self._and, second, None), "", (10, 4))
        self._columns: tuple[str, ...] = ()
        for at, choice in enumerate(self.choices):
            choice.setFixedWidth(190)
            choice.chosen.connect(partial(self._choose, at))
        self.hide()

    def show_results(self, results: Results) -> None:
        if results.data is None or results.shown is None:
            return
        names = [feature.name for feature in results.data.features]
        self._columns = shown = results.shown
        if self._for_fan:
            if results.decomposition is None:
                return
            names = list(results.decomposition.fans)
            shown = (fan_column(results.decomposition, shown),)
        for choice, name in zip(self.choices, shown, strict=False):
            choice.offer(((each, each) for each in names), name)
        for widget in (self._and, self.choices[1]):
            widget.setVisible(len(shown) > 1)
        self.setVisible(len(names) > 1)

    def _choose(self, at: int, name: str) -> None:
        """Choosing the other box's column swaps the two."""
        shown = [self._columns[at] if each == name else each for each in self._columns]
        shown[at] = name
        self.changes_asked.emit({"shown": tuple(shown)})


class EquationBar(Box):
    def __init__(self) -> None:
        self.text = Paragraph()
        self.copy = Button("Copy", self._copy, "link")
        self.copy.setToolTip("Copy the whole equation, at full precision")
        label = Label("Equation", "muted")
        layout = row(label, self.text, self.copy, spacing=10, stretch=self.text)
        super().__init__(layout, "", (10, 6))
        self._results: Results | None = None  # The equation on show was made from these.
        self._equation = ""
        self.hide()

    def show_results(self, results: Results) -> None:
        self.setEnabled(results.final is not None)
        if "final" in results.pending:
            return
        if self._results is None or results.final is not self._results.final:
            self._results, self._equation = results, equation_text(results, MOST_TERMS)
            self.text.setToolTip(tooltip(self._equation))
            self._elide()
        self.setVisible(bool(self._equation))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        width = int(LINES * (self.width() - 150))
        text = self._equation.replace("\n", ";   ")
        cut = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)
        # The cut is moved back to the end of a term, since half a coefficient would mislead.
        self.text.say(text if cut == text else re.sub(r"^(.* [+−] ).*", r"\1…", cut))

    def _copy(self) -> None:
        if self._results is not None:
            QGuiApplication.clipboard().setText(equation_text(self._results))
