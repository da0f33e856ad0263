"""Opening, saving and recovering. Whatever goes wrong, nothing is lost."""

import errno
import json
import os
from codecs import BOM_UTF8
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from engine.cli.options import make_parser
from engine.cli.studies import study_from
from engine.data.examples.gallery import EXAMPLES
from engine.pipeline.store import Store
from engine.study.settings import changed
from tests.gui.driver import buttons, load, notices, press, settle, wait_until
from tests.studies import noisy_cubic, write_table


def save(window, user, path):
    user.will(path)
    window.menus.actions["Save study as"].trigger()
    return path


def test_two_dropped_files_become_training_and_deployment_data(window, cubic, tmp_path):
    other = write_table(tmp_path / "live.csv", noisy_cubic(80, seed=1))
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path) for path in (cubic, other)])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, files, *keys))
    assert settle(window).table.rows == 120
    press(window, "Deploy on live.csv")
    assert settle(window).deploy_table.rows == 80
    assert window.diagnosis.ladder.ladder.errors["train_val"] is not None


def test_a_second_table_with_the_same_columns_is_offered_as_deployment_data(working, tmp_path):
    load(working, write_table(tmp_path / "live.csv", noisy_cubic(80, seed=1)))
    press(working, "Train on cubic.csv")
    results = settle(working)
    assert (results.table.rows, results.deploy_table.rows) == (120, 80)


def test_every_export_writes_its_files(working, user, cubic, tmp_path):
    (out := tmp_path / "out").mkdir()
    exports = working.exports
    for export, answers, beginning in (
        (exports.report, [out / "a.pdf"], b"%PDF"),
        (lambda: exports.plot("learning"), [out / "a.png"], b"\x89PNG"),
        (exports.predictions, [[cubic], out / "a.csv"], b"x,y,"),
        (exports.equation, [out / "a.txt"], b"y = "),
        (exports.script, [out / "a.py"], b'"""'),
    ):
        user.will(*answers)
        export()
        settle(working)
        assert answers[-1].read_bytes().removeprefix(BOM_UTF8).startswith(beginning)
    user.will(out)
    exports.plots(".svg")
    settle(working)
    assert len(list((out / "cubic plots").glob("*.svg"))) > 8
    assert not notices(working)


def test_pasted_cells_are_saved_inside_the_study(window, cubic, qapp, user, tmp_path):
    qapp.clipboard().setText(cubic.read_text().replace(",", "\t"))
    press(window, "Paste cells")
    errors = settle(window).ladder.errors
    path = save(window, user, tmp_path / "pasted.fitlens")
    window.studies.close()
    assert settle(window).table is None
    assert load(window, path).ladder.errors == errors


def test_a_tile_opens_its_example_which_needs_no_saving(window, user):
    press(window, EXAMPLES[0].title)
    assert settle(window).study.title == EXAMPLES[0].title
    window.workspace.change({"seed": 5})
    assert window.close()
    assert not user.questions


def test_a_bad_file_is_named_and_the_study_stays(working, tmp_path):
    before = working.workspace.results
    contents = {
        "empty.csv": b"",
        "binary.csv": bytes(range(256)) * 20,
        "cut.xlsx": b"PK\x03\x04\x14\x00",
        "cut.fitlens": b'{"format": "fitlens-study", "vers',
        "newer.fitlens": b'{"format": "fitlens-study", "version": 99}',
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name in (*contents, "absent.csv"):
        after = load(working, tmp_path / name)
        assert name in notices(working)
        assert (after.study, after.diagnosis) == (before.study, before.diagnosis)
    assert len(working.preferences.recent) == 1


@pytest.mark.parametrize(
    ("call", "code"), [("os.fsync", errno.ENOSPC), ("pathlib.Path.open", errno.EROFS)]
)
def test_a_full_disk_or_read_only_folder_changes_no_file(
    working, user, tmp_path, monkeypatch, call, code
):
    writers = {"a.fitlens": "Save study as", "a.html": "Report", "a.csv": "Split as CSV"}
    (folder := tmp_path / "out").mkdir()
    for name in writers:
        (folder / name).write_text("earlier work")
    working.workspace.change({"bayes_error": 1})
    study, real = settle(working).study, Path.open

    def refuse(file, *arguments, **options):
        if isinstance(file, Path) and file.parent != folder:
            return real(file, *arguments, **options)
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as disk:
        disk.setattr(call, refuse)
        for name, action in writers.items():
            user.will(folder / name)
            working.menus.actions[action].trigger()
            settle(working)
            assert f"{name} could not be written: {os.strerror(code)}" in notices(working)
    left = {each.name: each.read_text() for each in folder.iterdir()}
    assert left == dict.fromkeys(writers, "earlier work")
    assert working.workspace.study == study
    assert working.isWindowModified()


def test_an_export_never_replaces_the_table(working, user, cubic):
    content = cubic.read_bytes()
    user.will(cubic)
    working.exports.split()
    settle(working)
    assert cubic.read_bytes() == content
    assert "Choose another name" in notices(working)


def test_a_script_never_replaces_the_table_with_its_own_data(window, user, tmp_path):
    table = write_table(tmp_path / "model_data.csv", noisy_cubic(120))
    content = table.read_bytes()
    load(window, table)
    user.will(tmp_path / "model.py")
    window.exports.script()
    settle(window)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {table: content}
    assert "model_data.csv would be written, but is also an input" in notices(window)


def test_a_script_asks_before_it_replaces_a_companion(working, user, tmp_path):
    (mine := tmp_path / "model_data.csv").write_text("mine")
    for answer, beginning in ((None, "mine"), ("Replace", "x,y")):
        user.will(tmp_path / "model.py", answer)
        working.exports.script()
        settle(working)
        assert "model_data.csv" in user.questions.pop()
        assert mine.read_text().startswith(beginning)
        assert (tmp_path / "model.py").exists() == bool(answer)


def test_a_file_that_appears_while_an_export_waits_is_kept(window, cubic, gate, user, tmp_path):
    window.studies.open_path(str(cubic))
    wait_until(lambda: gate.held)
    window.workspace.change({"seed": 1})
    user.will(tmp_path / "model.py")
    window.exports.script()
    (mine := tmp_path / "model_split.csv").write_text("mine")
    gate.open = True
    settle(window)
    assert mine.read_text() == "mine"
    assert "model_split.csv already exists" in notices(window)


def test_a_save_asks_before_it_erases_that_of_another_window(working, launch, user, tmp_path):
    def seed_in(path):
        return json.loads(path.read_bytes())["study"]["sampling"]["seed"]

    path, other = save(working, user, tmp_path / "a.fitlens"), launch()
    load(other, path)
    for seed in (1, 2):
        other.workspace.change({"seed": seed})
        assert other.studies.save()
    assert not user.questions
    working.workspace.change({"seed": 3})
    user.will(None)
    assert not working.studies.save()
    assert "a.fitlens has changed" in user.questions[0]
    assert seed_in(path) == 2 and working.isWindowModified()
    user.will("Replace")
    assert working.studies.save() and seed_in(path) == 3
    user.will("Save under another name…", tmp_path / "b.fitlens")
    assert other.studies.save()
    assert (seed_in(path), seed_in(tmp_path / "b.fitlens")) == (3, 2)


@pytest.mark.parametrize(
    "changes",
    [{"metric": "mae"}, {"target": "x"}, {"model": "tree"}, {"header_row": 0}, {"time": "x"}],
)
def test_the_command_line_edits_a_study_as_the_window_does(working, user, tmp_path, changes):
    settings = {"bayes_error": 1, "point": (("degree", 2),), "max_degree": 4, "scheme": "iterated"}
    working.workspace.change(settings)
    path = save(working, user, tmp_path / "a.fitlens")
    before = settle(working).study
    working.workspace.change(changes)
    assert working.workspace.study != changed(before, changes)
    ((name, value),) = changes.items()
    options = make_parser().parse_args([str(path), f"--{name.replace('_', '-')}={value}"])
    assert study_from(options, Store())[0] == working.workspace.study


def test_unsaved_changes_are_asked_about(working, user, tmp_path):
    working.workspace.change({"seed": 3})
    user.will(None)
    assert not working.close()
    user.will("Save", tmp_path / "no folder" / "a.fitlens")
    assert not working.close()
    user.will("Save", tmp_path / "a.fitlens")
    assert working.close()
    assert json.loads((tmp_path / "a.fitlens").read_bytes())["study"]["sampling"]["seed"] == 3


def test_moved_data_is_asked_for(working, user, cubic, tmp_path):
    errors = working.workspace.results.ladder.errors
    path = save(working, user, tmp_path / "a.fitlens")
    moved = cubic.rename(tmp_path / "elsewhere.csv")
    user.will("Find it…", [moved])
    results = load(working, path)
    assert "cubic.csv is no longer in" in user.questions[0]
    assert (results.study.data.path, results.ladder.errors) == (str(moved), errors)
    assert not notices(working)
    assert working.isWindowModified()


def test_changed_data_is_reported(working, user, cubic, tmp_path):
    path = save(working, user, tmp_path / "a.fitlens")
    write_table(cubic, noisy_cubic(90))
    assert load(working, path).table.rows == 90
    assert "cubic.csv has changed" in notices(working)


def test_the_study_is_recovered_after_a_crash(launch, cubic):
    crashing = launch()
    load(crashing, cubic)
    crashing.workspace.change({"folds": 7})
    copy = crashing.recovery.own
    wait_until(lambda: copy.path.exists() and '"folds": 7' in copy.path.read_text("utf-8"))
    assert not notices(launch()), "A window that is still open has not crashed."
    copy.release()  # As the death of its process would.
    window = launch()
    press(window, "Restore")
    assert settle(window).study == crashing.workspace.study
    assert window.isWindowModified()
    window.close()
    assert not notices(launch())


def test_recent_files_layout_and_appearance_are_remembered(launch, cubic):
    first = launch()
    load(first, cubic)
    first.menus.actions["Dark"].trigger()
    first.splitter.setSizes([400, 500, 378])
    sizes = first.splitter.sizes()
    first.close()
    second = launch()
    assert second.appearance.theme.dark
    assert not buttons(second, "Restore")
    press(second, "cubic.csv")
    assert settle(second).table.rows == 120
    assert second.splitter.sizes() == sizes


def test_an_export_can_be_opened_but_a_script_only_found(working, user, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "gui.shell.status.QDesktopServices.openUrl", lambda url: opened.append(url) or 1
    )
    user.will(tmp_path / "curve.png", tmp_path / "model.py")
    working.exports.plot("complexity")
    settle(working)
    press(working.status, "Open")
    working.exports.script()
    settle(working)
    press(working.status, "Show the folder")
    assert [Path(url.toLocalFile()) for url in opened] == [tmp_path / "curve.png", tmp_path]
