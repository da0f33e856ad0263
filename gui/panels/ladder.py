"""The error ladder as a waterfall: each gap floats between the two errors that it parts."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPen

from engine.diagnosis.result import Gap, Ladder, Rung
from engine.present.figures.plots.ladder import ladder_lines
from engine.present.sentences import say
from engine.present.sentences.ladder import GAP_LABELS, RUNG_LABELS
from engine.runtime.formatting import number, signed
from gui.theme.style import theme_in_use
from gui.widgets.painted import RIGHT, Painted, block, small_font, write

SHORT_LABELS = {"train_val": "Training-val.", "val_overfit": "Over-tuning"}
STALE_OPACITY = 0.4
INDENT = 10


def spell_interval(value: float | None, low: float | None, high: float | None) -> str:
    interval = "" if low is None or high is None else f" ({number(low)} to {number(high)})"
    return signed(value) + interval


class LadderChart(Painted):
    def __init__(self) -> None:
        super().__init__("Error ladder")
        self.ladder: Ladder | None = None
        self.stale = False
        self._absences: Mapping[Rung, str] = {}
        self._pitch = self.fontMetrics().height() + 5
        self.setFixedHeight(8 * self._pitch)

    def show_ladder(self, ladder: Ladder | None, stale: bool, absences: Mapping[Rung, str]) -> None:
        """`absences` says why an error is missing, where "not measured" is not all."""
        if (ladder, stale, absences) == (self.ladder, self.stale, self._absences):
            return
        self.ladder, self.stale, self._absences = ladder, stale, absences
        if ladder is not None:
            self.setFixedHeight(len(ladder_lines(ladder)) * self._pitch)
            errors = (f"{RUNG_LABELS[rung]} {number(at)}" for rung, at in ladder.errors.items())
            self.setAccessibleDescription(", ".join(errors))
        self.update()

    def draw(self, painter: QPainter) -> None:
        if (ladder := self.ladder) is None:
            return
        painter.setOpacity(STALE_OPACITY if self.stale else 1)
        metrics = self.fontMetrics()
        self._left = metrics.horizontalAdvance("Avoidable bias") + INDENT + 6
        small = QFontMetrics(small_font(self))
        errors = (f"≤ {number(each)}" for each in (0.1234, *ladder.errors.values()))
        gaps = (signed(gap.value) for gap in ladder.gaps.values())
        self._values = 6 + max(
            *map(metrics.horizontalAdvance, errors), *map(small.horizontalAdvance, gaps)
        )
        known = (each for each in ladder.errors.values() if each and math.isfinite(each))
        self._top = 1.08 * max(known, default=1.0)
        for at, line in enumerate(ladder_lines(ladder)):
            area = QRectF(0, at * self._pitch, self.width(), self._pitch)
            if isinstance(line, Gap):
                self._draw_gap(painter, area, ladder, line)
            else:
                self._draw_rung(painter, area, ladder, line)

    def _place(self, error: float) -> float:
        share = min(max(error / self._top, 0), 1) if not math.isnan(error) else 1
        return self._left + share * (self.width() - self._left - self._values)

    def _draw_rung(self, painter: QPainter, area: QRectF, ladder: Ladder, rung: Rung) -> None:
        painter.setFont(self.font())
        error, estimated = ladder.errors[rung], rung == "bayes" and ladder.bayes_estimated
        label = SHORT_LABELS.get(rung, RUNG_LABELS[rung])
        write(painter, area, label + (" (est.)" if estimated and error is not None else ""))
        if error is None:
            self._absent(painter, area, self._absences.get(rung, "not measured"))
            self.explain(area, rung)
            return
        bar = QRectF(self._left, area.center().y() - 4, self._place(error) - self._left + 1, 8)
        block(painter, bar, theme_in_use().colour(rung))
        write(painter, area, ("≤ " if estimated else "") + number(error), "text", RIGHT)
        sentence = f"{RUNG_LABELS[rung]} error: {'at most ' * estimated}{number(error)}"
        if rung in ladder.intervals:
            sentence += " (95% interval {} to {})".format(*map(number, ladder.intervals[rung]))
        self.explain(area, rung, sentence + (", estimated." if estimated else "."))

    def _draw_gap(self, painter: QPainter, area: QRectF, ladder: Ladder, gap: Gap) -> None:
        theme, leading = theme_in_use(), gap.finding
        ink = "bad" if leading else "warning" if gap.finding else "muted"
        if leading:
            block(painter, area, theme.colour(ink, 0.11), 4)
        font = small_font(self)
        font.setWeight(QFont.Weight.DemiBold if leading else QFont.Weight.Normal)
        painter.setFont(font)
        room = QRectF(INDENT - 4 * leading, area.top(), self._left, area.height())
        label = GAP_LABELS[gap.kind]
        fits = painter.fontMetrics().horizontalAdvance(label) <= room.width()
        write(painter, room, label if fits else SHORT_LABELS.get(gap.name, label), ink)
        self.explain(area, gap.name, say(gap))
        start = ladder.errors[gap.start]
        if gap.value is None or start is None:
            self._absent(painter, area, "not measured")
            return
        write(painter, area.adjusted(0, 0, -2 * leading, 0), signed(gap.value), ink, RIGHT)
        left, right = sorted((self._place(start), self._place(start + gap.value)))
        middle = area.center().y()
        bar = QRectF(left, middle - 5.5, right - left + 1, 11)
        block(painter, bar, theme.colour(ink, 0.9 if gap.finding else 0.3))
        if gap.low is not None and gap.high is not None:
            low, high = self._place(start + gap.low), self._place(start + gap.high)
            painter.setPen(QPen(theme.colour("text" if gap.finding else "muted"), 1.2))
            ends = [QLineF(end, middle - 3, end, middle + 3) for end in (low, high)]
            painter.drawLines([QLineF(low, middle, high, middle), *ends])

    def _absent(self, painter: QPainter, area: QRectF, text: str) -> None:
        painter.setFont(small_font(self))
        write(painter, area, text, "muted", RIGHT)
