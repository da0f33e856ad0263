"""Colours and line styles. Each set keeps the same colour and line style everywhere.

The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette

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
    "val_overfit": "purple",  # It is the gap that the test set reveals.
}
_CLASS_HUES = ("blue", "vermilion", "green", "purple", "yellow", "sky", "violet", "grey")

# Dash patterns are alternating lengths of line and gap, in pen widths.
DASHES = {"solid": (), "dashed": (3.5, 2), "dotted": (1.2, 1.8), "dash-dot": (4, 1.5, 1, 1.5)}
_LINE_STYLES = {
    **dict.fromkeys(("train", "bias"), "dashed"),
    **dict.fromkeys(("train_val", "variance"), "dash-dot"),
    **dict.fromkeys(("test", "bayes", "noise"), "dotted"),
}
_CLASS_STYLES = ("solid", "dashed", "dash-dot")


@dataclass(frozen=True, eq=False)
class Theme:
    dark: bool
    background: str  # This is the colour behind plots and lists.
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

    def colour(self, key: str | int, opacity: float = 1.0) -> QColor:
        """The colour of a set, a part of the error, a field above, or a class given by index."""
        hue = _CLASS_HUES[key % len(_CLASS_HUES)] if isinstance(key, int) else _HUES.get(key)
        colour = QColor(self.hues[hue] if hue else getattr(self, str(key)))
        colour.setAlphaF(opacity)
        return colour

    def line_style(self, key: str | int) -> str:
        if isinstance(key, int):
            return _CLASS_STYLES[key % len(_CLASS_STYLES)]
        return _LINE_STYLES.get(key, "solid")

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
