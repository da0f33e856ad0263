"""Labels and tooltips that never read text from a file or a user as markup."""

import re
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.present.glossary import GLOSSARY
from engine.study.settings import SETTINGS

_LONG_WORD = re.compile(r"([!-~]{24})(?=[!-~])")
MOST_TOOLTIP_CHARACTERS = 1500
ELIDE_MIDDLE = Qt.TextElideMode.ElideMiddle


def literal(text: str) -> str:
    """Escape text for menus, tabs and buttons, where & marks a mnemonic and a tab a column."""
    return " ".join(text.split()).replace("&", "&&")


def truncated(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def tooltip(text: str) -> str:
    text = truncated(text, MOST_TOOLTIP_CHARACTERS)
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def help_on(key: str, sentence: str = "") -> str:
    """The tooltip for a glossary term or a setting. `sentence` goes before a term's entry."""
    entry = GLOSSARY.get(key)
    if entry is None:
        return tooltip(sentence or (SETTINGS[key].description if key in SETTINGS else ""))
    lead = f"<p>{escape(sentence)}</p>" if sentence else ""
    return f"<qt>{lead}<b>{entry.term}</b> · {entry.chinese}<br>{escape(entry.explanation)}</qt>"


def set_tone(widget: QWidget, tone: str) -> None:
    """Set the `tone` property, which the style sheet selects on, and restyle the widget."""
    if (widget.property("tone") or "") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    def __init__(self, text: str = "", tone: str = "", term: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setText(text)
        self.setToolTip(help_on(term))


class Paragraph(Label):
    """A label that wraps to any width, and is hidden while it is empty."""

    def __init__(self, text: str = "", tone: str = "", term: str = "") -> None:
        super().__init__("", tone, term)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.say(text)

    def say(self, text: str) -> None:
        # Zero-width spaces let a long word, such as a path, wrap.
        self.setText(_LONG_WORD.sub("\\1\u200b", text))
        # Showing a label that has no parent yet would open it as a window.
        if not text or self.parentWidget() is not None:
            self.setVisible(bool(text))


class ElidedLabel(Label):
    """A label on one line that is elided to fit. Its tooltip has the full text."""

    def __init__(self, text: str = "", tone: str = "") -> None:
        super().__init__("", tone)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.say(text)

    def say(self, text: str, more: str = "") -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(tooltip(more or text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), ELIDE_MIDDLE, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)
