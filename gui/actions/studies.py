"""Opening and saving. The open study is replaced only once the next one has been read."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.data.examples.gallery import Example
from engine.data.examples.generator import study_for
from engine.export.guard import ExportGuard
from engine.pipeline.inputs import deployment_source
from engine.pipeline.results import Results
from engine.pipeline.store import Store
from engine.present.sentences.outside import offer
from engine.runtime.errors import InputError
from engine.runtime.files import content_of, same_file
from engine.runtime.jobs import Job
from engine.study.edits import edited
from engine.study.file import (
    SUFFIX,
    SavedStudy,
    is_study,
    open_study,
    paths_of,
    source_name,
    with_paths,
)
from engine.study.schema import Logged, Predicted, Recipe, Source, Study
from engine.study.settings import changed
from engine.tables.load import SUFFIXES
from engine.tables.table import Table
from gui.dialogs.errors import ErrorsDialog
from gui.state.loading import read_afresh, read_study
from gui.state.preferences import Preferences
from gui.state.runner import BackgroundJob
from gui.state.workspace import Workspace
from gui.widgets import prompts
from gui.widgets.notices import Notices

OPENING = "opening"  # The topic of its notices.
SAVE, SAVE_ELSEWHERE = "Save", "Save under another name…"


def local_files(data: QMimeData | None) -> list[str]:
    return [url.toLocalFile() for url in (data.urls() if data else ()) if url.isLocalFile()]


def study_name(study: Study) -> str:
    outside = "A model trained elsewhere" if study.outside else ""
    return study.title or source_name(study.data) or outside


class Studies(QObject):
    changed = Signal()  # The name, or whether there is anything to save.
    status_message = Signal(str)
    correction_asked = Signal()

    def __init__(
        self, window: QWidget, workspace: Workspace, notices: Notices, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._notices, self._preferences = notices, preferences
        self.path: Path | None = None
        self._baseline: Study | None = workspace.study  # Changes from this count as unsaved.
        self._on_disk: bytes | None = None  # What `path` held when it was opened or saved here.
        self._reading: BackgroundJob | None = None
        workspace.edited.connect(self.changed)

    @property
    def name(self) -> str:
        return self.path.name if self.path else study_name(self._workspace.study)

    @property
    def recent(self) -> list[str]:
        return self._preferences.recent

    @property
    def files(self) -> tuple[Path, ...]:
        """The study's own file and its tables."""
        return tuple(Path(each) for each in (self.path, *paths_of(self._workspace.study)) if each)

    @property
    def stem(self) -> Path:
        """Where files made from this study go, and how their names begin."""
        own = next(iter(self.files), None)
        name = "".join(each for each in self.name if each.isalnum() or each in " -_")
        return own.with_suffix("") if own else Path(self._preferences.folder, name or "study")

    @property
    def unsaved(self) -> bool:
        """Changes to an example do not count, unless it uses one of the user's files."""
        study, baseline = self._workspace.study, self._baseline
        example = study.data is not None and bool(study.data.recipe or study.data.bundled)
        if example and self.path is None and not paths_of(study):
            return False
        return baseline is None or replace(study, shown=baseline.shown) != baseline

    def choose(
        self, title: str, suffixes: Sequence[str] = SUFFIXES, several: bool = False
    ) -> list[str]:
        return prompts.files_to_open(
            self._window, title, self._preferences.folder, suffixes, several
        )

    def choose_and_open(self) -> None:
        for path in self.choose("Open a table or a study", (*SUFFIXES, SUFFIX)):
            self.open_path(path)

    def open_path(self, name: str) -> None:
        path = Path(name).absolute()
        remember = partial(self._preferences.add_recent, str(path))
        if is_study(path):
            self.open_saved(path, path, remember)
        else:
            study = Study(data=Source(path=str(path)))
            self.open(study, baseline=study, then=remember)

    def open_first(self, paths: Sequence[str]) -> None:
        for path in paths[:1]:
            self.open_path(path)
        if len(paths) > 1:
            text = f"Only {Path(paths[0]).name} is opened. A second table can be deployment data."
            use = partial(self.add_deployment, paths[1])
            self._notices.say(text, "note", {f"Deploy on {Path(paths[1]).name}": use})

    def open_example(self, example: Example) -> None:
        self.open_saved(Path(example.path))

    def generate(self) -> None:
        self.open(study_for(Recipe()))

    def open_predictions(self) -> None:
        for path in self.choose("Choose a table of set, actual and predicted values"):
            study = Study(data=Source(path=path), outside=Predicted())
            self.open(study, baseline=study)

    def open_logs(self) -> None:
        if paths := self.choose("Choose a training log, or one for each fold", several=True):
            study = Study(outside=Logged(tuple(Source(path=path) for path in paths)))
            self.open(study, baseline=study)

    def type_errors(self) -> None:
        ErrorsDialog(self._window, self.open).open()

    def paste(self) -> None:
        """Copied cells, or a copied file."""
        clipboard = QGuiApplication.clipboard()
        if paths := local_files(clipboard.mimeData()):
            self.open_first(paths)
        elif (text := clipboard.text()).strip():
            self.open(Study(data=Source(pasted=text)))
        else:
            error = InputError("There is nothing to paste. Copy the cells with their header first.")
            self._notices.report(error, OPENING)

    def open_saved(
        self, file: Path, path: Path | None = None, then: Callable[[], object] | None = None
    ) -> None:
        """Without a `path` to save it to, it is an example or a recovered study."""
        content = content_of(file)
        try:
            saved = open_study(file)
        except InputError as error:
            self._notices.report(error, OPENING)
            return

        def opened() -> None:
            self._on_disk = content
            if then:
                then()

        if study := self._with_files_found(saved.study):
            self.open(study, saved.study if path else None, path, saved, opened)

    def open(
        self,
        study: Study,
        baseline: Study | None = None,
        path: Path | None = None,
        saved: SavedStudy | None = None,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Read the study's tables, then switch to it. With no `baseline` it starts as unsaved."""
        store = Store()

        def enter(read: Results, outside: Predicted | Logged | None = None) -> bool:
            if not self.may_leave():
                return False
            self._notices.clear(OPENING)
            self.path, self._baseline, last = path, baseline, self._workspace.results
            if then:
                then()
            self._workspace.open(study, store)
            if changes := saved and read.changed_tables(saved):
                self._notices.say(" ".join(changes), "warning", topic=OPENING)
            elif saved is None and outside:
                accept = partial(self._workspace.change, {"outside": outside})
                self._notices.say(offer(outside), "note", {"Yes": accept}, OPENING)
            elif saved is None and read.table and not study.outside:
                self._offer_deployment(last, study, read.table)
            return True

        def correct() -> None:
            if enter(Results(study)):
                self.correction_asked.emit()

        def fail(error: Exception) -> None:
            files = map(Path, paths_of(study))
            there = study.data and all(each.is_file() and each.stat().st_size for each in files)
            actions = {"Correct how it is read": correct} if there else {}
            self._notices.report(error, OPENING, actions)

        name = source_name(study.data) or "the study"
        self._read(read_study(store, study), lambda read: enter(*read), fail, name)

    def _offer_deployment(self, last: Results, study: Study, table: Table) -> None:
        """A second table with the first one's columns is often where the model will be used."""
        if last.table is None or last.study.outside or not (study.data and study.data.path):
            return
        alike = all(table.find(each.name) for each in last.table.columns)
        if alike and table.name != last.table.name:
            deployed = edited(last.study, {"deploy": study.data}, last.in_effect)
            text = f"{table.name} has the columns of {last.table.name}. Is it deployment data?"
            action = {f"Train on {last.table.name}": partial(self.open, deployed)}
            self._notices.say(text, "note", action, OPENING)

    def close(self) -> None:
        self.open(Study(), Study())

    def choose_deployment(self) -> None:
        for path in self.choose("Choose the deployment data"):
            self.add_deployment(path)

    def add_deployment(self, path: str) -> None:
        source, study = Source(path=str(Path(path).absolute())), self._workspace.study
        use = partial(self._workspace.change, {"deploy": source})

        def enter(_: object) -> None:
            self._notices.clear(OPENING)
            use()
            self._workspace.resume()  # Recompute even if only the file's content has changed.

        def correct() -> None:
            use()
            self.correction_asked.emit()

        def fail(error: Exception) -> None:
            self._notices.report(error, OPENING, {"Correct how it is read": correct})

        read = deployment_source(changed(study, {"deploy": source}))
        self._read(read_afresh(self._workspace.store, read), enter, fail, source_name(source))

    def _read[T](
        self,
        job: Job[T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
        name: str,
    ) -> None:
        if self._reading:
            self._reading.cancelled = True
        self._reading = self._workspace.runner.start(job, done, failed, f"Reading {name}")

    def _with_files_found(self, study: Study) -> Study | None:
        """The study with its moved files found, or None if the user gives up."""
        places: dict[str, str] = {}
        for path in paths_of(study):
            if path in places or Path(path).exists():
                continue
            name = Path(path).name
            beside = (Path(place).with_name(name) for place in places.values())
            found = [str(each) for each in beside if each.is_file()]
            question = f"The study's table {name} is no longer in {Path(path).parent}."
            if not found and prompts.ask(self._window, question, ["Find it…"]):
                found = self.choose(f"Find {name}")
            if not found:
                return None
            places[path] = found[0]
        return with_paths(study, lambda path: places.get(path, path))

    def may_leave(self) -> bool:
        if not self.unsaved:
            return True
        question = f"Save the study of “{self.name}” first? Otherwise its changes are lost."
        answer = prompts.ask(self._window, question, [SAVE, "Don’t save"])
        return self.save() if answer == SAVE else answer is not None

    def save(self) -> bool:
        return self._save_to(self.path) if self.path else self.save_as()

    def save_as(self, stem: Path | None = None) -> bool:
        path = prompts.file_to_save(
            self._window, "Save the study", stem or self.stem, {SUFFIX: "Study"}
        )
        return path is not None and self._save_to(path)

    def _save_to(self, path: Path) -> bool:
        own = self.path is not None and same_file(path, self.path)
        if own and content_of(path) not in (None, self._on_disk):
            question = (
                f"{path.name} has changed since this window opened or saved it, perhaps in "
                "another window. Replacing it loses those changes."
            )
            answer = prompts.ask(self._window, question, [SAVE_ELSEWHERE, prompts.REPLACE])
            if answer != prompts.REPLACE:
                return answer is not None and self.save_as(Path(f"{self.stem} copy"))
        results = self._workspace.results
        content, tables = results.study_file(path), tuple(map(Path, paths_of(results.study)))
        try:
            ExportGuard(tables, confirmed=(path,)).write({path: content})
        except InputError as error:
            self._notices.report(error, "saving")
            return False
        self._notices.clear("saving")
        self.path, self._baseline, self._on_disk = path, results.study, content
        self._preferences.add_recent(str(path))
        self.changed.emit()
        self.status_message.emit(f"Saved {path}")
        return True
