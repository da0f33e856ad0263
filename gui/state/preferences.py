"""What is remembered between launches. QSettings locks and merges, so windows can share it."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from engine.runtime.files import state_folder

MOST_RECENT = 8


class Preferences:
    def __init__(self) -> None:
        self._settings = QSettings(str(state_folder() / "window.ini"), QSettings.Format.IniFormat)

    def text(self, key: str) -> str:
        value = self._settings.value(key)
        return value if isinstance(value, str) else ""

    def layout(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def keep(self, key: str, value: str | QByteArray) -> None:
        self._settings.setValue(key, value)
        self._settings.sync()

    @property
    def recent(self) -> list[str]:
        self._settings.sync()
        return [path for path in self.text("recent").split("\n") if path]

    @property
    def folder(self) -> str:
        """Where file dialogs start."""
        return str(Path(recent[0]).parent) if (recent := self.recent) else ""

    def add_recent(self, path: str) -> None:
        paths = dict.fromkeys([path, *self.recent])
        self.keep("recent", "\n".join(list(paths)[:MOST_RECENT]))
