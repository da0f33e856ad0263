"""What this program is."""

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QWidget

from engine import VERSION
from gui.theme.style import icon
from gui.widgets.prompts import message_box


def show_about(parent: QWidget) -> None:
    box = message_box(
        parent,
        f"Fitlens {VERSION}\n\n"
        "See what limits your model: bias, variance, data mismatch or over-tuning.\n\n"
        f"Under the MIT licence. Built on Qt {qVersion()}, pyqtgraph, NumPy and scikit-learn. "
        "Your data never leaves this computer.",
    )
    box.setWindowTitle("About Fitlens")
    box.setIconPixmap(icon().pixmap(64, 64))
    box.addButton("Close", box.ButtonRole.AcceptRole)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
