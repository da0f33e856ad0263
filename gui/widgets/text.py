"""Text that stays text, whatever a file or a user put in it. All labels and tooltips use it."""

import re
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.present.glossary import GLOSSARY
from engine.study.settings import SETTINGS

_LONG_WORD = re.compile(r"([!-~]{24})(?=[!-~])")
MOST_TOOLTIP_CHARACTERS = 1500


def literal(text: str) -> str:
    """For menus, tabs and buttons, which read & as a shortcut and a tab as a column."""
    return " ".join(text.split()).replace("&", "&&")


def tooltip(text: str) -> str:
    if len(text) > MOST_TOOLTIP_CHARACTERS:
        text = text[:MOST_TOOLTIP_CHARACTERS] + "…"
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def help_on(key: str, sentence: str = "") -> str:
    """The tooltip for a term or a setting, after a sentence on the case at hand."""
    entry = GLOSSARY.get(key)
    if entry is None:
        return tooltip(sentence or (SETTINGS[key].description if key in SETTINGS else ""))
    lead = f"<p>{escape(sentence)}</p>" if sentence else ""
    return f"<qt>{lead}<b>{entry.term}</b> · {entry.chinese}<br>{escape(entry.explanation)}</qt>"


def set_tone(widget: QWidget, tone: str) -> None:
    """Choose one of the style sheet's looks."""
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
    """Wraps to any width, and takes no room while it is empty."""

    def __init__(self, text: str = "", tone: str = "", term: str = "") -> None:
        super().__init__("", tone, term)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.say(text)

    def say(self, text: str) -> None:
        self.setText(_LONG_WORD.sub("\\1\u200b", text))
        # Showing a label that has no parent yet would open it as a window.
        if not text or self.parentWidget() is not None:
            self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line, shortened to fit, with the whole of it as its tooltip."""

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
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, area.width()
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)
