"""Every term, explained."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QTextBrowser, QWidget

from engine.present.glossary import GLOSSARY
from gui.theme.style import theme_in_use
from gui.widgets.layout import column


class GlossaryDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Glossary")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(620, 560)
        self.search = QLineEdit(placeholderText="Find a term, in English or 中文")
        self.search.setAccessibleName("Find a term")
        self.search.textChanged.connect(self._list)
        self.terms = QTextBrowser()
        self.terms.setAccessibleName("Terms")
        self.terms.document().setDocumentMargin(14)
        layout = column(self.search, self.terms, spacing=10)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self._list("")

    def _list(self, wanted: str) -> None:
        muted = theme_in_use().muted
        entries = sorted(set(GLOSSARY.values()), key=lambda entry: entry.term.casefold())
        paragraphs = (
            f"<p><b>{entry.term}</b>&nbsp; <span style='color: {muted}'>{entry.chinese}</span><br>"
            f"{escape(entry.plain)}{'.' * entry.plain[-1].isalnum()} "
            f"{escape(entry.explanation)}</p>"
            for entry in entries
            if wanted.strip().casefold() in " ".join(vars(entry).values()).casefold()
        )
        self.terms.setHtml("".join(paragraphs) or "No term matches.")
