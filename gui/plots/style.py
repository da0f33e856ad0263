"""Fonts and pens for one theme, and the wrapping and eliding of text to fit a width."""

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
from gui.theme.colours import DASHES, Theme

MOST_LINES = 12  # No text takes more lines than this, even in an export.
TINY_PIXELS = 10


class MeasuredFont:
    """A font with cached text widths. All widths and heights are in pixels."""

    def __init__(self, pixels: int, bold: bool, hinted: bool) -> None:
        self.qfont = QFont(QFontInfo(QGuiApplication.font()).family())
        self.qfont.setPixelSize(pixels)
        self.qfont.setBold(bold)
        if not hinted:
            self.qfont.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
            self.qfont.setFeature(QFont.Tag("liga"), 0)  # A search of the PDF would miss “ﬁt”.
        self._metrics = metrics = QFontMetricsF(self.qfont)
        self.height = round(self._metrics.height())
        # Wrapping Qt's method itself would make PySide load its signatures, which stalls a frame.
        self.width = lru_cache(4096)(lambda text: metrics.horizontalAdvance(text))

    def elide(self, text: str, width: float, middle: bool = False) -> str:
        """The text on one line. Eliding in the middle keeps what follows a long name."""
        text = " ".join(text[:2000].split())
        mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight
        return text if self.width(text) <= width else self._metrics.elidedText(text, mode, width)

    def wrap(self, text: str, width: float, max_lines: int, middle: bool = False) -> list[str]:
        text = " ".join(text[:4000].split())
        if max_lines and self.width(text) <= width:
            return [text] if text else []
        layout = QTextLayout(text, self.qfont)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        units = text.encode("utf-16-le")  # Qt gives positions in UTF-16 code units.
        lines: list[str] = []
        layout.beginLayout()
        while len(lines) < max_lines and (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start = 2 * line.textStart()
            stop = start + 2 * line.textLength() if len(lines) < max_lines - 1 else None
            lines.append(self.elide(units[start:stop].decode("utf-16-le"), width + 1, middle))
        layout.endLayout()
        return [line for line in lines if line]

    def wrap_label(self, text: str, width: float, max_lines: int) -> list[str]:
        """The label on at least one line. If it is cut, it keeps both of its ends."""
        return self.wrap(text, width, max(1, max_lines), middle=True)

    def wrap_sentences(self, text: str, width: float, max_lines: int) -> list[str]:
        """As many whole sentences as fit, or else the start of the first."""
        text = " ".join(text.split())
        lines = self.wrap(text, width, max_lines)
        # The text has been cut unless the last line holds its end.
        while lines and not text.endswith(lines[-1]) and ". " in text:
            text = text.rpartition(". ")[0] + "."
            lines = self.wrap(text, width, max_lines)
        if lines and not text.endswith(lines[-1]) and ", " in lines[-1]:
            lines[-1] = lines[-1].rpartition(", ")[0] + ", …"  # This avoids half a number.
        return lines


class PlotStyle:
    def __init__(self, theme: Theme, pixels: int, hinted: bool) -> None:
        self.theme = theme
        self.colour = theme.colour
        self.plain = MeasuredFont(pixels, False, hinted)
        self.title = MeasuredFont(pixels + 1, True, hinted)
        self.small = MeasuredFont(pixels - 1, False, hinted)
        self.tiny = MeasuredFont(min(pixels - 1, TINY_PIXELS), False, hinted)

    def pen(self, key: ColourKey, width: float, style: str = "solid", opacity: float = 1) -> QPen:
        pattern = DASHES[self.theme.line_style(key) if style == "own" else style]
        pen = QPen(self.colour(key, opacity), width)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        if pattern:
            pen.setDashPattern([each * max(1, 2 / width) for each in pattern])
        return pen


@lru_cache(maxsize=16)
def plot_style(theme: Theme, pixels: int, hinted: bool = True) -> PlotStyle:
    """A cached style. Hinted fonts are crisper on screen, but their widths do not scale."""
    return PlotStyle(theme, pixels, hinted)
