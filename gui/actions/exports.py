"""Exporting. An export is of the study as it was when asked for, and waits for its results."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.export.guard import ExportGuard, script_companions
from engine.export.result_json import result_bytes
from engine.pipeline.results import PARTS, Results
from engine.present.equation import equation_text
from engine.runtime.errors import InputError
from engine.runtime.files import write_failure
from engine.runtime.formatting import listed
from engine.runtime.jobs import BUSY, Job, in_thread
from gui.actions.studies import Studies
from gui.documents.rendering import (
    PLOT_FORMATS,
    REPORT_FORMATS,
    Files,
    plot_file,
    plot_files,
    report_file,
)
from gui.state.runner import BackgroundJob
from gui.state.workspace import Workspace
from gui.widgets import prompts
from gui.widgets.notices import Notices

TOPIC = "exporting"
CSV = {".csv": "CSV"}
EVERY_PART = tuple(PARTS)
Maker = Callable[[Results, Path], Job[Files]]

# The exporters that need polars are imported late, since it would delay the first window.


def _split(results: Results, path: Path) -> Job[Files]:
    from engine.export.split_csv import split_bytes

    return {path: (yield from in_thread(partial(split_bytes, results)))}


def _predictions(table_path: str, results: Results, path: Path) -> Job[Files]:
    from engine.export.predictions import predict_file

    return {path: (yield from predict_file(results, table_path))}


def _equation(results: Results, path: Path) -> Job[Files]:
    yield BUSY
    if not (text := equation_text(results)):
        raise InputError("This model has no equation. Export its script or predictions instead.")
    return {path: f"{text.rstrip()}\n".encode()}


def _script(results: Results, path: Path) -> Job[Files]:
    from engine.export.script import script_files

    return (yield from in_thread(partial(script_files, results, path)))


def _numbers(results: Results, path: Path) -> Job[Files]:
    yield BUSY
    return {path: result_bytes(results)}


def _write_folder(folder: Path, guard: ExportGuard, files: Files) -> None:
    """Write the files into a new folder, and remove the folder if that fails."""
    try:
        folder.mkdir()
    except OSError as error:
        raise write_failure(folder, error) from error
    try:
        guard.write(files)
    except InputError:
        with suppress(OSError):
            folder.rmdir()
        raise


class Exports(QObject):
    saved = Signal(Path)

    def __init__(
        self, window: QWidget, workspace: Workspace, notices: Notices, studies: Studies
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._notices, self._studies = notices, studies
        self._jobs: list[BackgroundJob] = []

    @property
    def under_way(self) -> bool:
        return any(not (each.cancelled or each.ended) for each in self._jobs)

    def report(self) -> None:
        self._ask_and_export("report", REPORT_FORMATS, report_file, EVERY_PART, draws=True)

    def plot(self, key: str) -> None:
        self._ask_and_export(key, PLOT_FORMATS, partial(plot_file, key), (), draws=True)

    def plots(self, suffix: str) -> None:
        stem = self._studies.stem
        if parent := prompts.folder_to_fill(self._window, "Export all plots", str(stem.parent)):
            # A folder of their own, so that nothing is overwritten.
            names = (f"{stem.name} plots{f' {at}' * (at > 1)}" for at in count(1))
            folder = next(parent / name for name in names if not (parent / name).exists())
            write = partial(_write_folder, folder, ExportGuard(self._studies.files))
            self._export(folder, partial(plot_files, suffix), write, EVERY_PART, draws=True)

    def split(self) -> None:
        self._ask_and_export("split", CSV, _split, ("plan",))

    def predictions(self) -> None:
        for table in self._studies.choose("Choose the table to predict for"):
            make = partial(_predictions, table)
            self._ask_and_export("predictions", CSV, make, ("final",), Path(table))

    def equation(self) -> None:
        self._ask_and_export("equation", {".txt": "Text"}, _equation, ("final",))

    def script(self) -> None:
        self._ask_and_export("model", {".py": "Python script"}, _script, ("evaluation",))

    def numbers(self) -> None:
        self._ask_and_export("results", {".json": "JSON"}, _numbers, EVERY_PART)

    def _ask_and_export(
        self,
        what: str,
        formats: Mapping[str, str],
        make: Maker,
        needs: tuple[str, ...],
        *inputs: Path,
        draws: bool = False,
    ) -> None:
        stem = self._studies.stem
        name = stem.with_name(f"{stem.name}_{what}{next(iter(formats))}")
        path = prompts.file_to_save(self._window, f"Export the {what}", name, formats)
        if path is None:
            return
        companions = script_companions(path) if make is _script else ()
        existing = [each for each in companions if each.exists()]
        guard = ExportGuard((*self._studies.files, *inputs), (path, *existing))
        try:
            guard.check((path, *companions))
        except InputError as error:
            self._notices.report(error, TOPIC)
            return
        question = (
            f"The script keeps its rows in two files beside it. Replace the existing "
            f"{listed(each.name for each in existing)}?"
        )
        if not existing or prompts.ask(self._window, question, [prompts.REPLACE]):
            self._export(path, make, guard.write, needs, draws)

    def _export(
        self,
        path: Path,
        make: Maker,
        write: Callable[[Files], None],
        needs: tuple[str, ...],
        draws: bool,
    ) -> None:
        """Wait for the parts of the results that it `needs`, then make the files and write them."""
        workspace, runner = self._workspace, self._workspace.runner
        fail = partial(self._notices.report, topic=TOPIC)

        def start(job: Job[Any], done: Callable[..., None], text: str, draws: bool = False) -> None:
            running = (each for each in self._jobs if not each.ended)
            self._jobs = [*running, runner.start(job, done, fail, text, draws)]

        def steps(results: Results) -> Job[None]:
            files = yield from make(results, path)
            yield from in_thread(partial(write, files))

        def saved(_: object) -> None:
            self._notices.clear(TOPIC)
            self.saved.emit(path)

        def begin(results: Results) -> None:
            problem = results.problem
            if problem is not None and any(name in results.failures for name in needs):
                fail(problem)
            else:
                start(steps(results), saved, f"Writing {path.name}", draws)

        if workspace.results.pending.isdisjoint(needs):
            begin(workspace.results)
        else:
            workspace.resume()
            text = f"Finishing the results for {path.name}"
            start(runner.complete(workspace.request), begin, text)
