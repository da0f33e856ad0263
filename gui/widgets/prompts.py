"""The few questions that must wait for an answer. Tests answer them here."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gui.widgets.text import literal

Role = QMessageBox.ButtonRole
REPLACE = "Replace"


def message_box(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle("Fitlens")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def ask(parent: QWidget, text: str, answers: Sequence[str]) -> str | None:
    """The answer chosen, or None for Cancel. The first is the default, unless it is REPLACE."""
    box = message_box(parent, text)
    roles = (Role.AcceptRole, Role.DestructiveRole)
    labels = (f"&{literal(each)}" for each in answers)
    buttons = [box.addButton(label, roles[min(at, 1)]) for at, label in enumerate(labels)]
    box.setEscapeButton(cancel := box.addButton("Cancel", Role.RejectRole))
    box.setDefaultButton(cancel if answers[0] == REPLACE else buttons[0])
    box.exec()
    box.deleteLater()
    chosen = zip(answers, buttons, strict=True)
    return next((answer for answer, button in chosen if button is box.clickedButton()), None)


def files_to_open(
    parent: QWidget, title: str, folder: str, suffixes: Sequence[str], several: bool = False
) -> list[str]:
    kinds = f"Supported files ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"
    brief = QFileDialog.Option.HideNameFilterDetails
    if several:
        return QFileDialog.getOpenFileNames(parent, title, folder, kinds, options=brief)[0]
    path = QFileDialog.getOpenFileName(parent, title, folder, kinds, options=brief)[0]
    return [path] if path else []


def folder_to_fill(parent: QWidget, title: str, folder: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title, folder)
    return Path(path) if path else None


def file_to_save(
    parent: QWidget, title: str, stem: Path, formats: Mapping[str, str]
) -> Path | None:
    """A path that ends in one of `formats`, which gives a label for each suffix."""
    kinds = {f"{label} (*{suffix})": suffix for suffix, label in formats.items()}
    name, kind = QFileDialog.getSaveFileName(parent, title, str(stem), ";;".join(kinds))
    if not name:
        return None
    path, first = Path(name), next(iter(formats))
    chosen, typed = kinds.get(kind, first), path.suffix.lower()
    # Not every system's dialog changes the suggested suffix with the kind of file.
    if typed == chosen or (typed in formats and typed != first):
        return path
    path = path.with_suffix(chosen) if typed == first else Path(name + chosen)
    # The dialog has asked about the name as it was typed, but not about this one.
    if path.exists() and not ask(parent, f"{path.name} already exists. Replace it?", [REPLACE]):
        return None
    return path
