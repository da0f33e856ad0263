"""Working the window from a test, a benchmark or the screenshot script."""

import time

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

PATIENCE_SECONDS = 300


def turn():
    QCoreApplication.processEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    turn()
    while not condition():
        assert time.monotonic() < deadline, "The window hangs."
        time.sleep(0.002)
        turn()


def settle(window):
    """Wait until no work is left. A job's answer, a turn later, may start more."""
    for _ in range(3):
        wait_until(lambda: not window.workspace.runner.busy)
        turn()
    return window.workspace.results


def load(window, path):
    window.studies.open_path(str(path))
    return settle(window)


def buttons(parent, words):
    found = parent.findChildren(QPushButton)
    return [each for each in found if each.accessibleName() == words and each.isVisible()]


def press(parent, words):
    turn()
    button = buttons(parent, words)[0]
    assert button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def enter(field, text):
    field.selectAll()
    field.insert(text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def pick(choice, label):
    at = choice.findText(label, Qt.MatchFlag.MatchStartsWith)
    assert at >= 0, f"{label} is not on offer."
    choice.setCurrentIndex(at)
    choice.activated.emit(at)


def notices(window):
    return " ".join(notice.text for notice in window.notices.shown.values())


def plots(window):
    """What the open tab draws."""
    page = window.centre.plots.get(window.centre.key)
    return page.figures() if page else {}
