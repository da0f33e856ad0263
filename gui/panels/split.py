"""The Split panel: the shares asked for, and the rows that each fit really gets."""

import re
from statistics import fmean

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.data.sets import SET_LABELS, SetName
from engine.pipeline.results import Results
from engine.runtime.formatting import percent, typed_number
from engine.splits.plan import Plan
from gui.panels.panel import Panel
from gui.state.workspace import Workspace
from gui.theme.style import theme_in_use
from gui.widgets.controls import Field, SegmentedButtons
from gui.widgets.layout import Form
from gui.widgets.painted import Painted, block, small_font, small_line, write
from gui.widgets.text import Label, help_on

PRESETS = ((60, 20, 20), (90, 5, 5))
CUSTOM = "custom"
MOST_FITS_COUNTED = 50
SHORT_LABELS = SET_LABELS | {"train_val": "Train-val"}


def _split_text(shares: tuple[float, ...]) -> str:
    return "/".join(f"{share:.4g}" for share in shares)


def rows_per_fit(plan: Plan) -> dict[SetName, float]:
    fits = plan.fits[:: max(1, len(plan.fits) // MOST_FITS_COUNTED)]
    rows = {name: fmean(fit.size(name) for fit in fits) for name in plan.sets}
    return rows | ({"test": len(plan.test)} if len(plan.test) else {})


class ShareBar(Painted):
    """A stacked bar of the sets' sizes, with each set's name, rows and share below it."""

    def __init__(self) -> None:
        super().__init__("Rows in each fit")
        self._plan: Plan | None = None
        self.rows: dict[SetName, float] = {}
        self.setFixedHeight(14 + 2 * small_line(self))

    def show_plan(self, plan: Plan | None) -> None:
        if plan is not self._plan:
            self._plan = plan
            self.rows = rows_per_fit(plan) if plan else {}
            self.setAccessibleDescription("; ".join(map(self._describe, self.rows)))
            self.update()

    def _describe(self, name: SetName) -> str:
        share = percent(self.rows[name] / sum(self.rows.values()))
        return f"{SET_LABELS[name]}: {self.rows[name]:,.0f} rows in each fit, {share}"

    def draw(self, painter: QPainter) -> None:
        theme, total = theme_in_use(), sum(self.rows.values())
        painter.setFont(small_font(self))
        metrics, left = painter.fontMetrics(), 0.0
        # The percentages are dropped if they do not fit.
        for pattern in ("{:,.0f} · {}", "{:,.0f}"):
            counts = {name: pattern.format(n, percent(n / total)) for name, n in self.rows.items()}
            widths = {
                name: max(metrics.horizontalAdvance(text) for text in (SHORT_LABELS[name], count))
                for name, count in counts.items()
            }
            if sum(widths.values()) + 8 * (len(widths) - 1) <= self.width():
                break
        gap = (self.width() - sum(widths.values())) / max(1, len(widths) - 1)
        spare = self.width() - 5 * len(self.rows) + 2
        text_left = 0.0
        for name, rows in self.rows.items():
            width = 3 + spare * rows / total
            block(painter, QRectF(left, 0, width, 10), theme.colour(name), 3)
            left += width + 2
            area = QRectF(text_left, 14, widths[name] + 2, metrics.height())
            write(painter, area, SHORT_LABELS[name], name)
            write(painter, area.translated(0, metrics.height()), counts[name], "text")
            self.explain(area.adjusted(0, 0, 0, metrics.height()), name, self._describe(name))
            text_left += widths[name] + gap - 1


class SplitPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Split", "split")
        self._customising = False
        options = [(_split_text(preset), preset) for preset in PRESETS]
        self.presets = SegmentedButtons([*options, ("Custom", CUSTOM)])
        self.presets.setToolTip(help_on("split"))
        self.presets.chosen.connect(self._choose)
        self.custom = Field(placeholder="70/15/15")
        self.custom.entered.connect(self._enter)
        self._form = Form()
        self._form.add("Shares", self.custom, "split")
        self.bar = ShareBar()
        self.add(self.presets, self._form, self.bar)
        self._form.hide()
        workspace.replaced.connect(self._reset)
        self.heading.addWidget(Label("Seed", "muted", "seed"))
        self.heading.addWidget(self.controls.spin("seed", 4))

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        plan, sampling = results.plan, results.study.sampling
        self.presets.setEnabled(not sampling.sets)
        if split := sampling.split or (plan and plan.split):
            custom = self._customising or split not in PRESETS
            self.presets.mark(None if sampling.sets else CUSTOM if custom else split)
            self.custom.display(_split_text(split))
            self._form.setVisible(custom and not sampling.sets)
        if "plan" not in results.pending:
            self.bar.show_plan(plan)

    def _reset(self) -> None:
        self._customising = False
        self.bar.show_plan(None)

    def _choose(self, choice: object) -> None:
        self._customising = choice == CUSTOM
        self.workspace.change({} if self._customising else {"split": choice})
        if self._customising:
            self._form.show()
            self.custom.setFocus()
            self.custom.selectAll()

    def _enter(self, text: str) -> None:
        self._customising = False
        shares = [typed_number(part) for part in re.split(r"[\s/:;%]+", text) if part]
        self.workspace.change({"split": shares or None})
