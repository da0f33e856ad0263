"""A dialog that explains itself, and closes only on input that can be used."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from engine.runtime.errors import InputError
from gui.widgets.focus import order_tabs
from gui.widgets.layout import Form, column
from gui.widgets.text import Paragraph


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, purpose: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(420)
        self.form = Form()
        self.complaint = Paragraph(tone="bad")
        buttons = QDialogButtonBox()
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = column(Paragraph(purpose), self.form, self.complaint, None, buttons, spacing=12)
        layout.setContentsMargins(18, 16, 18, 14)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        order_tabs(self)

    def apply(self) -> None:
        """Use the input, or raise InputError to keep the dialog open with its message."""
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.apply()
        except InputError as error:
            self.complaint.say(str(error))
            self.adjustSize()
        else:
            super().accept()
