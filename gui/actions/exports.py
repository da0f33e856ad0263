"""Taking results away. An export is of the study as it was when asked for, and waits for it."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.pipeline.parts import PARTS
from engine.pipeline.results import Results
from engine.pipeline.sources import load_table
from engine.runtime.errors import InputError
from engine.runtime.files import write_all
from engine.runtime.jobs import BUSY, Job
from engine.runtime.threads import in_thread
from engine.study.file import paths_of
from gui.actions.studies import Studies
from gui.documents.rendering import (
    PLOT_FORMATS,
    REPORT_FORMATS,
    export_plot,
    export_plots,
    export_report,
)
from gui.state.runner import BackgroundJob
from gui.state.workspace import Workspace
from gui.widgets import prompts
from gui.widgets.notices import Notices

TOPIC = "exporting"
CSV = {".csv": "CSV"}
Files = Mapping[Path, bytes]

# The writers of files are imported late, since most bring polars with them.


def _split(results: Results, path: Path) -> Job[Files]:
    from engine.export.split_csv import split_bytes

    if results.plan is None:
        raise results.failures.get("plan") or InputError("This study has no split to export.")
    return {path: (yield from in_thread(partial(split_bytes, results.plan)))}


def _predictions(table_path: str, results: Results, path: Path) -> Job[Files]:
    from engine.export.predictions import new_source, predict_table

    table = yield from load_table(new_source(results.study, table_path))
    return {path: (yield from predict_table(results, table))}


def _equation(results: Results, path: Path) -> Job[Files]:
    from engine.present.equation import equation_text

    yield BUSY
    if not (text := equation_text(results)):
        raise InputError("This model has no equation. Export its script or predictions instead.")
    return {path: f"{text.rstrip()}\n".encode()}


def _script(results: Results, path: Path) -> Job[Files]:
    from engine.export.script import script_files

    files = yield from in_thread(partial(script_files, results, path.name))
    return {path.with_name(name): content for name, content in files.items()}


def _numbers(results: Results, path: Path) -> Job[Files]:
    from engine.export.result_json import result_bytes

    yield BUSY
    return {path: result_bytes(results)}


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
        if path := self._place("report", REPORT_FORMATS):
            self._draw(path, lambda results: export_report(results, path))

    def plot(self, key: str) -> None:
        if path := self._place(key, PLOT_FORMATS):
            self._draw(path, lambda results: export_plot(results, path, key), needs=())

    def plots(self, suffix: str) -> None:
        stem = self._studies.stem
        if folder := prompts.folder_to_fill(self._window, "Export all plots", str(stem.parent)):
            # A folder of their own, so that nothing is overwritten.
            names = (f"{stem.name} plots{f' {at}' * (at > 1)}" for at in count(1))
            own = next(folder / name for name in names if not (folder / name).exists())
            self._draw(own, lambda results: export_plots(results, own, [suffix]))

    def split(self) -> None:
        self._write("split", CSV, _split, ("plan",))

    def predictions(self) -> None:
        for table in self._studies.choose("Choose the table to predict for"):
            self._write("predictions", CSV, partial(_predictions, table), ("final",), table)

    def equation(self) -> None:
        self._write("equation", {".txt": "Text"}, _equation, ("final",))

    def script(self) -> None:
        self._write("model", {".py": "Python script"}, _script, ("evaluation",))

    def numbers(self) -> None:
        self._write("results", {".json": "JSON"}, _numbers, tuple(PARTS))

    def _place(self, what: str, formats: Mapping[str, str], *inputs: str) -> Path | None:
        stem = self._studies.stem
        name = stem.with_name(f"{stem.name}_{what}{next(iter(formats))}")
        path = prompts.file_to_save(self._window, f"Export the {what}", name, formats)
        read = {Path(each).resolve() for each in (*paths_of(self._workspace.study), *inputs)}
        if path is not None and path.resolve() in read:
            error = InputError(f"{path.name} is a table that Fitlens reads. Choose another name.")
            self._notices.report(error, TOPIC)
            return None
        return path

    def _write(
        self,
        what: str,
        formats: Mapping[str, str],
        make: Callable[[Results, Path], Job[Files]],
        needs: tuple[str, ...],
        *inputs: str,
    ) -> None:
        if (path := self._place(what, formats, *inputs)) is None:
            return

        def write(results: Results) -> Job[None]:
            files = yield from make(results, path)
            yield from in_thread(partial(write_all, files))

        self._export(path, write, needs, draws=False)

    def _draw(
        self,
        path: Path,
        job: Callable[[Results], Job[object]],
        needs: tuple[str, ...] = tuple(PARTS),
    ) -> None:
        self._export(path, job, needs, draws=True)

    def _export(
        self, path: Path, job: Callable[[Results], Job[object]], needs: tuple[str, ...], draws: bool
    ) -> None:
        workspace, runner = self._workspace, self._workspace.runner
        fail = partial(self._notices.report, topic=TOPIC)

        def saved(_: object) -> None:
            self._notices.clear(TOPIC)
            self.saved.emit(path)

        def begin(results: Results) -> None:
            problem = results.problem
            if problem is not None and any(name in results.failures for name in needs):
                fail(problem)
            else:
                self._keep(runner.start(job(results), saved, fail, f"Writing {path.name}", draws))

        if workspace.results.pending.isdisjoint(needs):
            begin(workspace.results)
        else:
            workspace.resume()
            text = f"Finishing the results for {path.name}"
            self._keep(runner.start(runner.complete(workspace.aim), begin, fail, text))

    def _keep(self, job: BackgroundJob) -> None:
        self._jobs = [*(each for each in self._jobs if not each.ended), job]
