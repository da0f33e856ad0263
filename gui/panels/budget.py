"""The error budget as one bar, with each part's share in per cent under it."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPainterPath

from engine.diagnosis.result import Diagnosis
from engine.present.sentences.budget import (
    PART_LABELS,
    PART_MEANINGS,
    UNSPLIT_LABEL,
    UNSPLIT_MEANING,
    part_label,
)
from engine.runtime.formatting import percent
from gui.theme.style import theme_in_use
from gui.widgets.painted import STALE_OPACITY, Painted, block, small_font, small_line, write

BAR, SWATCH, SPACE = 16, 9, 4
SEAM = 1.5  # Between two parts, so that they can be told apart without their colours.
SHORT_LABELS = {PART_LABELS["mismatch"]: "Mismatch"}


@dataclass(frozen=True)
class Slice:
    colour: str
    label: str
    meaning: str
    share: float | None = None  # None until the budget is known.


AWAITED = tuple(
    Slice(part, PART_LABELS[part], PART_MEANINGS[part]) for part in list(PART_LABELS)[:3]
)


def slices_of(diagnosis: Diagnosis) -> tuple[Slice, ...]:
    """The measured parts, in the budget's order."""
    budget = diagnosis.budget
    measured = tuple(
        Slice(part, part_label(diagnosis, part), PART_MEANINGS[part], budget.share(amount))
        for part, amount in budget.parts.items()
        if amount is not None
    )
    if budget.noise is not None:
        return measured
    return (Slice("noise", UNSPLIT_LABEL, UNSPLIT_MEANING, budget.share(budget.unsplit)), *measured)


class BudgetBar(Painted):
    """Its height is the same for any budget, or none, so that nothing under it moves."""

    def __init__(self) -> None:
        super().__init__("Error budget")
        self.slices = AWAITED
        self.setFixedHeight(BAR + SPACE + small_line(self) + self.fontMetrics().height() + SPACE)

    def show_budget(self, diagnosis: Diagnosis | None) -> None:
        slices = slices_of(diagnosis) if diagnosis else AWAITED
        if slices != self.slices:
            self.slices = slices
            shares = (f"{each.label} {_spelled(each)}" for each in slices)
            self.setAccessibleDescription(", ".join(shares) if diagnosis else "")
            self.update()

    def draw(self, painter: QPainter) -> None:
        known = self.isEnabled() and self.slices is not AWAITED
        painter.setOpacity(1 if known else STALE_OPACITY)
        self._draw_bar(painter)
        self._draw_legend(painter)

    def _draw_bar(self, painter: QPainter) -> None:
        theme, whole = theme_in_use(), QRectF(0, 0, self.width(), BAR)
        drawn = [(each, each.share * self.width()) for each in self.slices if each.share]
        if not drawn:
            block(painter, whole, theme.colour("muted", 0.3), 4)
        outline, left = QPainterPath(), 0.0
        outline.addRoundedRect(whole, 4, 4)
        for each, width in drawn:
            seam = 0 if each is drawn[-1][0] else min(SEAM, width / 2)
            piece = QPainterPath()
            piece.addRect(left, -1, width - seam, BAR + 2)
            painter.fillPath(outline.intersected(piece), theme.colour(each.colour))
            self._explain(QRectF(left, 0, width, BAR), each)
            left += width

    def _draw_legend(self, painter: QPainter) -> None:
        small, strong = small_font(self), self.font()
        strong.setWeight(QFont.Weight.DemiBold)
        # Columns are sized for any share, so that they keep their places under a slider.
        least = SWATCH + SPACE + QFontMetrics(strong).horizontalAdvance("100%")
        for names in ({}, SHORT_LABELS):
            labels = [names.get(each.label, each.label) for each in self.slices]
            widths = [max(QFontMetrics(small).horizontalAdvance(it) + 1, least) for it in labels]
            spare = (self.width() - sum(widths)) / len(widths)
            if spare >= 2 * SPACE:
                break
        left, top = 0.0, BAR + SPACE
        for each, label, width in zip(self.slices, labels, widths, strict=True):
            name = QRectF(left, top, width + spare, small_line(self))
            share = QRectF(left, name.bottom(), name.width(), self.fontMetrics().height())
            swatch = QRectF(left, share.center().y() - SWATCH / 2, SWATCH, SWATCH)
            block(painter, swatch, theme_in_use().colour(each.colour))
            painter.setFont(small)
            write(painter, name, label, "muted")
            painter.setFont(strong)
            write(painter, share.adjusted(SWATCH + SPACE, 0, SPACE, 0), _spelled(each))
            self._explain(name.united(share), each)
            left = name.right()

    def _explain(self, area: QRectF, part: Slice) -> None:
        size = "" if part.share is None else f": {_spelled(part)} of the error"
        self.explain(area, "budget", f"{part.label}{size}. {part.meaning}")


def _spelled(part: Slice) -> str:
    if part.share is None:
        return "…"
    return "<1%" if 0 < part.share < 0.01 else percent(part.share)
