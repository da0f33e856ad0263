"""A copy of the open study that outlives a crash.

Each window keeps its own copy and holds a lock beside it. A copy whose lock can be taken was
left by a window that never closed.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from engine.runtime.errors import InputError
from engine.runtime.files import state_folder, write_all
from engine.runtime.jobs import BUSY, Job
from engine.study.file import SUFFIX, open_study
from gui.actions.studies import study_name
from gui.state.workspace import Workspace

DELAY_MILLISECONDS = 500


class RecoveryCopy:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(f"{path}.lock")
        self._lock.setStaleLockTime(0)  # Only the death of its process frees a lock.

    def describe(self) -> str:
        with suppress(InputError):
            return f"the study of “{study_name(open_study(self.path).study)}”"
        return "the study that was open"

    def claim(self) -> bool:
        return self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.release()


class Recovery(QObject):
    failed = Signal(Exception)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        folder = state_folder()
        self.own = RecoveryCopy(folder / f"recovery-{secrets.token_hex(8)}{SUFFIX}")
        self.own.claim()
        self.orphans = [
            copy for copy in map(RecoveryCopy, folder.glob(f"recovery-*{SUFFIX}")) if copy.claim()
        ]
        self._warned = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._write)
        workspace.edited.connect(self._schedule)

    def adopt(self, copy: RecoveryCopy) -> None:
        """Make a restored copy this window's own."""
        with suppress(OSError):
            copy.path.replace(self.own.path)
        copy.discard()

    def close(self) -> None:
        """Call once the runner has stopped. Copies neither restored nor discarded stay."""
        self._timer.stop()
        self.own.discard()
        for copy in self.orphans:
            copy.release()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _write(self) -> None:
        results, empty = self._workspace.results, self._workspace.is_empty

        def write() -> Job[None]:
            yield BUSY
            if empty:
                self.own.path.unlink(missing_ok=True)
            else:
                write_all({self.own.path: results.study_file(self.own.path)})

        self._workspace.runner.start(write(), lambda _: None, self._warn)

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self.failed.emit(error)
