"""Fonts and pens for one theme, and the fitting of text into the room that it has."""

from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFont,
    QFontInfo,
    QFontMetricsF,
    QGuiApplication,
    QPen,
    QTextLayout,
    QTextOption,
)

from engine.present.figures.figure import ColourKey
from gui.theme.colours import Theme

MOST_LINES = 12  # For any one text, even in an export.
TINY_PIXELS = 10

_STYLES = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
}
_DASHES = {
    Qt.PenStyle.DashLine: [3.5, 2.0],
    Qt.PenStyle.DotLine: [1.2, 1.8],
    Qt.PenStyle.DashDotLine: [4.0, 1.5, 1.0, 1.5],
}


class Lettering:
    """One font, measured."""

    def __init__(self, pixels: int, bold: bool, hinted: bool) -> None:
        self.font = QFont(QFontInfo(QGuiApplication.font()).family())
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        if not hinted:
            self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
            self.font.setFeature(QFont.Tag("liga"), 0)  # A search of the PDF would miss “ﬁt”.
        self._metrics = QFontMetricsF(self.font)
        self.height = round(self._metrics.height())
        self.width = lru_cache(4096)(self._measure)

    def _measure(self, text: str) -> float:
        return self._metrics.horizontalAdvance(text)

    def elide(self, text: str, room: float, middle: bool = False) -> str:
        """On one line. Eliding in the middle keeps what follows a long name."""
        text = " ".join(text[:2000].split())
        mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight
        return text if self.width(text) <= room else self._metrics.elidedText(text, mode, room)

    def wrap(self, text: str, room: float, most: int, middle: bool = False) -> list[str]:
        text = " ".join(text[:4000].split())
        if most and self.width(text) <= room:
            return [text] if text else []
        layout = QTextLayout(text, self.font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        units = text.encode("utf-16-le")  # Qt counts in these.
        lines: list[str] = []
        layout.beginLayout()
        while len(lines) < most and (line := layout.createLine()).isValid():
            line.setLineWidth(room)
            start = 2 * line.textStart()
            stop = start + 2 * line.textLength() if len(lines) < most - 1 else None
            lines.append(self.elide(units[start:stop].decode("utf-16-le"), room + 1, middle))
        layout.endLayout()
        return [line for line in lines if line]

    def name(self, text: str, room: float, most: int) -> list[str]:
        """On as many lines as it may take; if cut, it keeps both of its ends."""
        return self.wrap(text, room, max(1, most), middle=True)

    def sentences(self, text: str, room: float, most: int) -> list[str]:
        """As many whole sentences as fit, or else the start of the first."""
        lines = self.wrap(text, room, most)
        while lines and lines[-1].endswith("…") and ". " in text:
            text = text.rpartition(". ")[0] + "."
            lines = self.wrap(text, room, most)
        if lines and lines[-1].endswith("…") and ", " in lines[-1]:
            lines[-1] = lines[-1].rpartition(", ")[0] + ", …"  # Never half a number.
        return lines


class Style:
    def __init__(self, theme: Theme, pixels: int, hinted: bool) -> None:
        self.theme = theme
        self.colour = theme.colour
        self.plain = Lettering(pixels, False, hinted)
        self.bold = Lettering(pixels, True, hinted)
        self.title = Lettering(pixels + 1, True, hinted)
        self.small = Lettering(pixels - 1, False, hinted)
        self.tiny = Lettering(min(pixels - 1, TINY_PIXELS), False, hinted)

    def pen(
        self, colour: ColourKey, width: float = 1.0, style: str = "solid", opacity: float = 1
    ) -> QPen:
        pattern = _STYLES.get(style) or self.theme.line_style(colour)
        pen = QPen(self.colour(colour, opacity), width)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        if pattern in _DASHES:
            pen.setDashPattern([each * max(1, 2 / width) for each in _DASHES[pattern]])
        return pen


@lru_cache(maxsize=16)
def style_for(theme: Theme, pixels: int, hinted: bool = True) -> Style:
    """Hinted letters are crisper on screen, but their widths do not scale."""
    return Style(theme, pixels, hinted)
