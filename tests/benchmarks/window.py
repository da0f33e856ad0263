"""What a person feels in the window. Each case runs in a new process, off screen unless
QT_QPA_PLATFORM says otherwise."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import gui.launch  # noqa: F401  As in the app, it comes before numpy.

COLUMNS = 8
MEDIUM, LARGE = 20_000, 1_000_000
FRAME_MILLISECONDS = 1000 / 60
IDLE_SECONDS = 3  # As long as choosing a file takes. The workers start meanwhile.
LAUNCHES = 7
QUIT = "import os; os._exit(0)"
IMPORTS = f"import PySide6.QtWidgets, pyqtgraph; {QUIT}"
LAUNCH = (
    "from gui import launch, app; "
    f"app.QApplication.exec = lambda self: (self.processEvents(), exec({QUIT!r})); "
    "launch.launch([])"
)


def python(folder, *arguments, output=subprocess.PIPE):
    # With compiled modules kept, as in an installed copy.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    quiet = {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    environment = quiet | os.environ | compiled
    done = subprocess.run([sys.executable, *arguments], env=environment, check=True, stdout=output)
    return done.stdout


def write_table(path, rows):
    import numpy as np
    import polars

    random = np.random.default_rng(0)
    x = random.normal(size=(rows, COLUMNS))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] ** 2 / 2 + random.normal(0, 0.5, rows)
    columns = {f"x{at}": x[:, at] for at in range(COLUMNS)}
    polars.DataFrame({**columns, "y": y}).write_csv(path, float_precision=6)
    return str(path)


class Session:
    """A real event loop, watched by a timer that notes how late it comes."""

    def __init__(self):
        import psutil
        from PySide6.QtCore import QEventLoop, Qt, QTimer
        from PySide6.QtWidgets import QApplication

        from gui.app import open_window

        self.window = open_window(QApplication([]))
        self.window.resize(1440, 860)
        self.process, self.loop = psutil.Process(), QEventLoop()
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._tick)
        self.timer.start()
        self.stall = self.peak = 0

    def wait(self, condition):
        self._condition, self._last = condition, time.perf_counter()
        self.loop.exec()
        return time.perf_counter()

    def _tick(self):
        now = time.perf_counter()
        self.stall, self._last = max(self.stall, now - self._last), now
        self.peak = max(self.peak, self.process.memory_info().rss)
        if self._condition():
            self.loop.quit()

    def drawn(self, *keys):
        shown = self.window.centre.plots["curves"].figures()
        return [key in shown and shown[key].figure and not shown[key].stale for key in keys]

    def slide(self, slider, position):
        """Until both curves through the point, and its ladder, are painted."""
        start, ladder = time.perf_counter(), self.window.diagnosis.ladder
        slider.setValue(position)
        end = self.wait(
            lambda: all(self.drawn("complexity", "regularisation")) and not ladder.stale
        )
        self.wait(lambda: time.perf_counter() > end + 0.1)
        return end - start


def watch(path):
    session, start = Session(), time.perf_counter()
    window, workspace = session.window, session.window.workspace
    start = session.wait(lambda: time.perf_counter() > start + IDLE_SECONDS)
    idle, session.stall = session.process.memory_info().rss, 0
    window.studies.open_path(path)
    curve = session.wait(lambda: any(session.drawn("complexity")))
    diagnosis = session.wait(lambda: workspace.results.diagnosis)
    session.wait(lambda: not workspace.runner.busy)
    memory, slider = session.peak - idle, window.model.axes[1].slider
    positions = [at for at in range(slider.maximum()) if at != slider.value()]
    moves = [session.slide(slider, at) for at in positions]
    window.workspace.runner.stop()
    return {
        "curve": curve - start,
        "diagnosis": diagnosis - start,
        "memory": memory,
        "move": median(moves),
        "slowest": max(moves),
        "stall": session.stall,
    }


def measure():
    from tests.benchmarks.timing import Row, seconds

    with tempfile.TemporaryDirectory() as folder:
        launches = [partial(python, folder, "-c", code, output=None) for code in (LAUNCH, IMPORTS)]
        by_turns = ([seconds(each, most=1) for each in launches] for _ in range(LAUNCHES))
        ours, theirs = map(min, zip(*by_turns, strict=True))
        against = "importing PySide6's widgets and pyqtgraph"
        yield Row("Launch to a painted window", against, ours, theirs, 2, True)
        python(folder, "-m", __name__, write_table(Path(folder, "compiling.csv"), 200))
        for rows, limit in ((MEDIUM, 5), (LARGE, 15)):
            path, size = write_table(Path(folder, "table.csv"), rows), f"{rows:,} × {COLUMNS}"
            seen = json.loads(python(folder, "-m", __name__, path))
            if rows == MEDIUM:
                yield Row(f"First curve, {size}", "a second", seen["curve"], 1, 1, True)
            yield Row(f"Diagnosis, {size}", f"{limit} seconds", seen["diagnosis"], limit, 1, True)
            move, slowest, stall = (1000 * seen[name] for name in ("move", "slowest", "stall"))
            work, note = f"Slider to curves and ladder, {size}", f"Median; slowest {slowest:.0f} ms"
            yield Row(work, "two frames", move, 2 * FRAME_MILLISECONDS, 1, True, "ms", note)
            yield Row(f"Longest stall, {size}", "50 ms", stall, 50, 1, True, "ms")
        table, used = 8 * LARGE * (COLUMNS + 1) / 1e6, seen["memory"] / 1e6
        note = "The window's process, above idle; the table has its target too"
        yield Row(f"Peak memory, {size}", "the table as float64", used, table, 5, True, "MB", note)


if __name__ == "__main__":
    print(json.dumps(watch(sys.argv[1])))
