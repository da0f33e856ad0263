import gc
import sys
import threading
from collections import deque
from pathlib import Path

import pytest

from engine.runtime.jobs import WAITING
from tests.gui.driver import enter, load, notices, settle, turn
from tests.studies import noisy_cubic, write_table


class User:
    """Answers the window's questions in turn. With no answer left, leaves without saving."""

    def __init__(self):
        self.answers, self.questions = deque(), []

    def will(self, *answers):
        self.answers.extend(answers)

    def ask(self, parent, text, answers):
        self.questions.append(text)
        return self.answers.popleft() if self.answers else answers[-1]

    def files_to_open(self, *_):
        return [str(path) for path in self.answers.popleft()]

    def place(self, *_):
        return Path(self.answers.popleft())


@pytest.fixture
def user(monkeypatch):
    user = User()
    monkeypatch.setattr("gui.widgets.prompts.ask", user.ask)
    monkeypatch.setattr("gui.widgets.prompts.files_to_open", user.files_to_open)
    monkeypatch.setattr("gui.widgets.prompts.file_to_save", user.place)
    monkeypatch.setattr("gui.widgets.prompts.folder_to_fill", user.place)
    return user


@pytest.fixture
def launch(qapp, user, monkeypatch):
    """Opens windows as the application does. None may meet an unexpected error or leak a thread."""
    from gui.app import open_window

    monkeypatch.setenv("FITLENS_WORKERS", "0")
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    windows, interval = [], sys.getswitchinterval()

    def opened():
        windows.append(open_window(qapp))
        windows[-1].resize(1280, 720)
        turn()
        return windows[-1]

    yield opened
    turn()
    said = " ".join(map(notices, windows))
    user.answers.clear()
    for window in windows:
        window.close()
        window.deleteLater()
    turn()
    gc.unfreeze()
    gc.collect()
    gc.enable()
    sys.setswitchinterval(interval)
    assert "unexpected" not in said
    assert "runner" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def window(launch):
    return launch()


@pytest.fixture
def cubic(tmp_path):
    return write_table(tmp_path / "cubic.csv", noisy_cubic(120))


@pytest.fixture
def working(window, cubic):
    """A window that has finished with a noisy cubic."""
    load(window, cubic)
    return window


@pytest.fixture
def underfit(working):
    """A window with a straight line through the cubic."""
    enter(working.model.axes[0].field, "1")
    assert settle(working).diagnosis.verdict == "high_bias"
    return working


class Gate:
    """Holds a job up until it is opened, as a slow fit would."""

    def __init__(self, job):
        self.job, self.open, self.held = job, False, 0

    def __call__(self, *arguments):
        self.held += 1
        try:
            while not self.open:
                yield WAITING
        finally:
            self.held -= 1
        return (yield from self.job(*arguments))


@pytest.fixture
def gate(monkeypatch):
    """Before the learning curve, and so before the diagnosis."""
    from engine.pipeline import curves

    gate = Gate(curves.learning_curve)
    monkeypatch.setattr(curves, "learning_curve", gate)
    return gate
