"""Colours and line styles. Each set has one of each, everywhere.

The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette

_HUES = {
    "train": "blue",
    "train_val": "green",
    "val": "vermilion",
    "test": "purple",
    "bayes": "grey",
    "noise": "grey",
    "bias": "violet",
    "variance": "yellow",
    "mismatch": "sky",
}
_CLASS_HUES = ("blue", "vermilion", "green", "purple", "yellow", "sky", "violet", "grey")

_LINE_STYLES = {
    "train": Qt.PenStyle.DashLine,
    "train_val": Qt.PenStyle.DashDotLine,
    "test": Qt.PenStyle.DotLine,
    "bayes": Qt.PenStyle.DotLine,
    "noise": Qt.PenStyle.DotLine,
    "bias": Qt.PenStyle.DashLine,
    "variance": Qt.PenStyle.DashDotLine,
}
_CLASS_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DashDotLine)


@dataclass(frozen=True, eq=False)
class Theme:
    dark: bool
    background: str  # Behind plots and lists.
    panel: str
    text: str
    muted: str
    grid: str
    border: str
    accent: str
    good: str
    warning: str
    bad: str
    hues: Mapping[str, str]

    def colour(self, ink: str | int, opacity: float = 1.0) -> QColor:
        """For a set, a part of the error, one of the fields above, or a class by its position."""
        hue = _CLASS_HUES[ink % len(_CLASS_HUES)] if isinstance(ink, int) else _HUES.get(ink)
        colour = QColor(self.hues[hue] if hue else getattr(self, str(ink)))
        colour.setAlphaF(opacity)
        return colour

    def line_style(self, ink: str | int) -> Qt.PenStyle:
        if isinstance(ink, int):
            return _CLASS_STYLES[ink % len(_CLASS_STYLES)]
        return _LINE_STYLES.get(ink, Qt.PenStyle.SolidLine)

    def palette(self) -> QPalette:
        role = QPalette.ColorRole
        palette = QPalette(QColor(self.panel), QColor(self.panel))
        for roles, colour in (
            ((role.Base, role.ToolTipBase, role.HighlightedText), self.background),
            ((role.AlternateBase,), self.panel),
            ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), self.text),
            ((role.PlaceholderText,), self.muted),
            ((role.Highlight, role.Accent, role.Link), self.accent),
            ((role.Mid,), self.border),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, self.colour("muted", 0.6))
        return palette


LIGHT = Theme(
    dark=False,
    background="#ffffff",
    panel="#f4f5f7",
    text="#1d2329",
    muted="#5c6670",
    grid="#e9ecef",
    border="#c9cfd6",
    accent="#2f5fd0",
    good="#1a7f4b",
    warning="#9a6200",
    bad="#c2302b",
    hues={
        "blue": "#0072b2",
        "vermilion": "#d55e00",
        "green": "#009e73",
        "purple": "#c0619a",
        "yellow": "#d49400",
        "sky": "#3fa7e0",
        "violet": "#6a4fb6",
        "grey": "#737d87",
    },
)

DARK = Theme(
    dark=True,
    background="#191c20",
    panel="#24282e",
    text="#e6e9ed",
    muted="#a0a9b3",
    grid="#2b3037",
    border="#474f59",
    accent="#85a9ff",
    good="#5ccb8f",
    warning="#efb94f",
    bad="#ff837d",
    hues={
        "blue": "#4aa8e8",
        "vermilion": "#ff8f45",
        "green": "#2fc79b",
        "purple": "#e394c2",
        "yellow": "#ecc94b",
        "sky": "#a5dcf7",
        "violet": "#ab95f0",
        "grey": "#98a2ad",
    },
)


def current_theme() -> Theme:
    """The system's choice. Where it states none, its palette tells."""
    scheme = QGuiApplication.styleHints().colorScheme()
    if scheme == Qt.ColorScheme.Unknown:
        return DARK if QGuiApplication.palette().window().color().lightnessF() < 0.5 else LIGHT
    return DARK if scheme == Qt.ColorScheme.Dark else LIGHT
