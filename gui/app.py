"""Starting the application."""

import gc
import signal
import sys
from importlib import import_module

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine import VERSION
from engine.models import FAMILY_NAMES, family_named
from engine.present.figures.catalogue import all_plots
from engine.runtime import workers
from engine.runtime.jobs import BUSY, Job
from gui.shell.window import Window

# The GIL's switch interval. At the default 5 ms, the window's thread would wait that long after
# each call into Qt or numpy.
SWITCH_SECONDS = 0.0002
COLLECT_SECONDS = 0.25
READERS = ("polars", "engine.tables.assemble", "engine.tables.formats")


def _import_ahead() -> Job[None]:
    for name in READERS:
        import_module(name)
        yield BUSY
    for name in FAMILY_NAMES:
        family_named(name)
        yield BUSY
    all_plots()


def open_window(application: QApplication) -> Window:
    """Show the window, and use the wait for a first file to load what it will need."""
    application.setApplicationName("Fitlens")
    application.setApplicationVersion(VERSION)
    application.setStyle("Fusion")
    sys.setswitchinterval(SWITCH_SECONDS)
    # Python's collector would destroy Qt objects on whichever thread it happened to run.
    collector = GarbageCollector(COLLECT_SECONDS)
    window = Window()
    collector.timer.setParent(window)
    window.destroyed.connect(lambda: collector)  # Keeps it alive as long as the window.
    window.notices.catch_uncaught()
    window.show()
    gc.freeze()  # What has been loaded lives for good, so collections need not go through it.

    def warm_up() -> None:
        workers.warm_up()
        window.workspace.runner.start(_import_ahead(), lambda _: gc.freeze(), window.notices.report)

    QTimer.singleShot(0, window, warm_up)
    return window


def main(path: str | None) -> int:
    application = QApplication(sys.argv[:1])
    # Ctrl+C ends it at once, and the recovery copy keeps the study.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = open_window(application)
    if path:
        QTimer.singleShot(0, window, lambda: window.studies.open_path(path))
    status = application.exec()
    workers.shut_down()
    return status
