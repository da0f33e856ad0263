"""The Validation panel: the scheme, its K folds and P repeats, and a diagram of the fits."""

from engine.pipeline.results import Results
from engine.present.glossary import SCHEMES
from engine.splits.plan import Plan
from gui.panels.folds import FoldDiagram, fold_strips
from gui.panels.panel import Panel
from gui.state.workspace import Workspace
from gui.widgets.layout import Box, row
from gui.widgets.text import Label, Paragraph

IN_TIME_ORDER = ("holdout", "kfold")


class ValidationPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Validation", "scheme")
        self.setProperty("tone", "")
        self._plan: Plan | None = None
        self._scheme = self.controls.choice("scheme")
        self._folds, self._repeats = self._count("K", "folds"), self._count("P", "repeats")
        self.diagram = FoldDiagram()
        self._notes = Paragraph(tone="small")
        self.add(row(self._scheme, self._folds, self._repeats), self.diagram, self._notes)

    def _count(self, letter: str, name: str) -> Box:
        return Box(row(Label(letter, "muted", name), self.controls.spin(name, 2), spacing=3))

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        plan, sampling = results.plan, results.study.sampling
        if "plan" in results.pending:
            return
        scheme = plan.scheme if plan else sampling.scheme
        timed = plan.time_column if plan else sampling.time
        names = [name for name in SCHEMES if name in IN_TIME_ORDER or name == scheme or not timed]
        options = ((SCHEMES[name][0].upper() + SCHEMES[name][1:], name) for name in names)
        self._scheme.offer(options, scheme, explained=True)
        self._folds.setVisible(scheme in ("kfold", "iterated", None))
        self._repeats.setVisible(scheme in ("iterated", None))
        if plan is not self._plan:
            self._plan = plan
            self.diagram.show_diagram(fold_strips(plan, bool(sampling.sets)) if plan else None)
            self._notes.say(" ".join(plan.notes) if plan else "")
