"""The error ladder as a waterfall: each gap floats between the two errors that it parts."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QFont, QFontMetrics, QPainter, QPen

from engine.diagnosis.result import Diagnosis, Gap, Ladder, Rung
from engine.present.figures.plots.ladder import ladder_lines
from engine.present.sentences.ladder import GAP_LABELS, RUNG_LABELS, gap_reading
from engine.runtime.formatting import number, signed
from gui.theme.style import theme_in_use
from gui.widgets.painted import RIGHT, STALE_OPACITY, Painted, block, small_font, write

SHORT_LABELS = {"train_val": "Training-val.", "val_overfit": "Over-tuning"}
FITTED_NOISE = "Fitted noise"
FITTED_NOISE_MEANING = "The hatched stretch is noise that the model has fitted, and no fault."
INDENT = 10


def spell_interval(value: float | None, low: float | None, high: float | None) -> str:
    interval = "" if low is None or high is None else f" ({number(low)} to {number(high)})"
    return signed(value) + interval


def bayes_range(ladder: Ladder) -> str:
    """The range of an estimated Bayes error; empty for one that was entered."""
    interval = ladder.intervals.get("bayes") if ladder.bayes_estimated else None
    return "Bayes range {} to {}".format(*map(number, interval)) if interval else ""


def _hatch(painter: QPainter, area: QRectF) -> None:
    theme = theme_in_use()
    block(painter, area, theme.colour("noise", 0.15))
    painter.setBrush(QBrush(theme.colour("noise"), Qt.BrushStyle.BDiagPattern))
    painter.drawRoundedRect(area, 2, 2)


class LadderChart(Painted):
    def __init__(self) -> None:
        super().__init__("Error ladder")
        self.ladder: Ladder | None = None
        self.stale = False
        self._diagnosis: Diagnosis | None = None
        self._absences: Mapping[Rung, str] = {}
        self._pitch = self.fontMetrics().height() + 3
        self.setFixedHeight(9 * self._pitch)

    def show_ladder(
        self,
        ladder: Ladder | None,
        diagnosis: Diagnosis | None,
        stale: bool,
        absences: Mapping[Rung, str],
    ) -> None:
        """`absences` says why an error is missing, where "not measured" is not all."""
        shown = (ladder, diagnosis, stale, absences)
        if shown == (self.ladder, self._diagnosis, self.stale, self._absences):
            return
        self.ladder, self._diagnosis, self.stale, self._absences = shown
        if ladder is not None:
            self.setFixedHeight((len(ladder_lines(ladder)) + 1) * self._pitch)  # With the key.
            errors = (f"{RUNG_LABELS[rung]} {number(at)}" for rung, at in ladder.errors.items())
            self.setAccessibleDescription(", ".join(filter(None, (*errors, bayes_range(ladder)))))
        self.update()

    def ink_of(self, gap: Gap) -> str:
        """The gap's colour. None stands out before the verdict, which may overrule a finding."""
        if self._diagnosis is None or not gap.finding:
            return "muted"
        fault = self._diagnosis.fault
        return "bad" if fault and fault.name == gap.name else "warning"

    def draw(self, painter: QPainter) -> None:
        if (ladder := self.ladder) is None:
            return
        painter.setOpacity(STALE_OPACITY if self.stale else 1)
        metrics = self.fontMetrics()
        self._left = metrics.horizontalAdvance("Avoidable bias") + INDENT + 6
        small = QFontMetrics(small_font(self))
        errors = (f"≈ {number(each)}" for each in (0.1234, *ladder.errors.values()))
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
        self._draw_key(painter, area.translated(0, self._pitch), ladder)

    def _place(self, error: float) -> float:
        share = min(max(error / self._top, 0), 1) if not math.isnan(error) else 1
        return self._left + share * (self.width() - self._left - self._values)

    def _shows_noise(self, gap: Gap) -> bool:
        """Whether the fitted noise is wide enough to be seen, and so to be named in the key."""
        return self._place(gap.fitted_noise) - self._left >= 2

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
        write(painter, area, "≈ " * estimated + number(error), "text", RIGHT)
        sentence = f"{RUNG_LABELS[rung]} error: {'about ' * estimated}{number(error)}"
        if interval := ladder.intervals.get(rung):
            kind = "its forecast's range is" if estimated else "95% interval"
            sentence += " ({} {} to {})".format(kind, *map(number, interval))
            if estimated:
                self._draw_whisker(painter, area, *interval, "text")
        self.explain(area, rung, f"{sentence}.")

    def _draw_gap(self, painter: QPainter, area: QRectF, ladder: Ladder, gap: Gap) -> None:
        theme, ink = theme_in_use(), self.ink_of(gap)
        leading, found = ink == "bad", ink != "muted"
        if leading:
            block(painter, area, theme.colour(ink, 0.11), 4)
        font = small_font(self)
        font.setWeight(QFont.Weight.DemiBold if leading else QFont.Weight.Normal)
        painter.setFont(font)
        room = QRectF(INDENT - 4 * leading, area.top(), self._left, area.height())
        label = GAP_LABELS[gap.kind]
        fits = painter.fontMetrics().horizontalAdvance(label) <= room.width()
        write(painter, room, label if fits else SHORT_LABELS.get(gap.name, label), ink)
        self.explain(
            area, gap.name, gap_reading(gap, self._diagnosis.fault if self._diagnosis else None)
        )
        start = ladder.errors[gap.start]
        if gap.value is None or start is None:
            self._absent(painter, area, "not measured")
            return
        write(painter, area.adjusted(0, 0, -2 * leading, 0), signed(gap.value), ink, RIGHT)
        left, right = sorted((self._place(start), self._place(start + gap.value)))
        top = area.center().y() - 5.5
        if self._shows_noise(gap):
            edge = min(self._place(start + gap.fitted_noise), right)
            _hatch(painter, QRectF(left, top, edge - left, 11))
            left = edge
        bar = QRectF(left, top, right - left + 1, 11)
        block(painter, bar, theme.colour(ink, 0.9 if found else 0.3))
        if gap.low is not None and gap.high is not None:
            ends = start + gap.low, start + gap.high
            self._draw_whisker(painter, area, *ends, "text" if found else "muted")

    def _draw_whisker(
        self, painter: QPainter, area: QRectF, low: float, high: float, ink: str
    ) -> None:
        left, right, middle = self._place(low), self._place(high), area.center().y()
        painter.setPen(QPen(theme_in_use().colour(ink), 1.2))
        ends = [QLineF(end, middle - 3, end, middle + 3) for end in (left, right)]
        painter.drawLines([QLineF(left, middle, right, middle), *ends])

    def _draw_key(self, painter: QPainter, area: QRectF, ladder: Ladder) -> None:
        painter.setFont(small_font(self))
        if self._shows_noise(ladder.gaps["variance"]):
            width = painter.fontMetrics().horizontalAdvance(FITTED_NOISE) + 18
            key = area.adjusted(area.width() - width, 0, 0, 0)
            _hatch(painter, QRectF(key.left(), key.center().y() - 4.5, 13, 9))
            write(painter, key, FITTED_NOISE, "muted", RIGHT)
            self.explain(key, "variance", FITTED_NOISE_MEANING)
            area = area.adjusted(0, 0, -width - 4, 0)
        if words := bayes_range(ladder):
            write(painter, area, words, "muted")
            self.explain(area, "bayes", f"{words}.")

    def _absent(self, painter: QPainter, area: QRectF, text: str) -> None:
        painter.setFont(small_font(self))
        write(painter, area, text, "muted", RIGHT)
