"""Regenerates the pictures in docs/images. From the top folder: python -m docs.screenshots"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.data.examples.gallery import EXAMPLES
from gui.app import open_window
from gui.shell.window import Window
from tests.gui.driver import press, settle

FOLDER = Path(__file__).parent / "images"
SIZE = (1400, 800)
SMALLEST = 0  # PNG is lossless at any quality.


def keep(window: Window, name: str) -> None:
    settle(window)
    if not window.grab().save(str(FOLDER / f"{name}.png"), quality=SMALLEST):
        raise OSError(f"{name}.png could not be written to {FOLDER}")


def open_example(window: Window, name: str) -> None:
    window.studies.open_example(next(each for each in EXAMPLES if each.name == name))
    settle(window)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    window = open_window(QApplication([]))
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(*SIZE)
    window.appearance.choose("light")
    keep(window, "welcome")
    open_example(window, "overfitting")
    press(window.centre, "Hide")
    keep(window, "window")
    window.appearance.choose("dark")
    window.centre.go_to("decomposition")
    keep(window, "bias-variance")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["FITLENS_STATE"] = state
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        main()
