"""Messages across the top of the window, which stay until dismissed. All errors end up here."""

import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from types import TracebackType

from PySide6.QtCore import Qt, QThread, Signal

from engine.runtime.errors import InputError
from gui.widgets import prompts
from gui.widgets.controls import Button
from gui.widgets.layout import Box, column, row
from gui.widgets.text import Paragraph, truncated

MOST_NOTICES = 3
MOST_CHARACTERS = 600

Actions = Mapping[str, Callable[[], object]]


class Notice(Box):
    def __init__(self, text: str, tone: str, buttons: list[Button]) -> None:
        self.text = text
        message = Paragraph(truncated(text, MOST_CHARACTERS))
        super().__init__(row(message, row(*buttons), stretch=message), f"card-{tone}", (12, 6))
        self.setAccessibleName(text)


class Notices(Box):
    _raised = Signal(object)

    def __init__(self) -> None:
        self._column = column(spacing=4)
        super().__init__(self._column, "top", (8, 6))
        self.shown: dict[str, Notice] = {}
        # The connection is queued, since an error may come from any thread or during a repaint.
        self._raised.connect(self.report, Qt.ConnectionType.QueuedConnection)
        self.hide()

    def say(
        self, text: str, tone: str = "bad", actions: Actions | None = None, topic: str = ""
    ) -> None:
        """A notice replaces the last one on its topic."""
        topic = topic or text
        if topic in self.shown and self.shown[topic].text == text and not actions:
            return
        self.clear(topic)
        if len(self.shown) == MOST_NOTICES:
            self.clear(next(iter(self.shown)))
        buttons = [
            Button(label, partial(self._act, topic, action))
            for label, action in (actions or {}).items()
        ]
        buttons.append(Button("Dismiss", partial(self.clear, topic), "link"))
        self.shown[topic] = Notice(text, tone, buttons)
        self._column.addWidget(self.shown[topic])
        self.show()

    def _act(self, topic: str, action: Callable[[], object]) -> None:
        self.clear(topic)
        action()

    def clear(self, topic: str) -> None:
        if notice := self.shown.pop(topic, None):
            notice.hide()
            notice.deleteLater()
        self.setVisible(bool(self.shown))

    def report(self, error: BaseException, topic: str = "", actions: Actions | None = None) -> None:
        if isinstance(error, InputError):
            self.say(str(error), "bad", actions, topic)
            return
        text = f"Fitlens met an unexpected error, and your study is unharmed. {error!r}"
        if text not in self.shown:
            details = "".join(traceback.format_exception(error))
            print(details, file=sys.stderr)
            self.say(text, "bad", {"Details": lambda: self._explain(text, details)})

    def _explain(self, text: str, details: str) -> None:
        box = prompts.message_box(self, text[:MOST_CHARACTERS])
        box.setDetailedText(details)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def catch_uncaught(self) -> None:
        """Install hooks that show any uncaught exception here, so that the window keeps running."""

        def caught(
            kind: type[BaseException], error: BaseException, trace: TracebackType | None
        ) -> None:
            if QThread.currentThread().loopLevel() == 0:  # Without an event loop, no notice shows.
                sys.__excepthook__(kind, error, trace)
            self._raised.emit(error)

        sys.excepthook = caught
        threading.excepthook = lambda hook: self._raised.emit(hook.exc_value)
