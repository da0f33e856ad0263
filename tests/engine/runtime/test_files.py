import errno
import os
import re
from pathlib import Path

import pytest

from engine.runtime.errors import InputError
from engine.runtime.files import write_all


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail_moves(monkeypatch, refused, error):
    real = os.replace

    def replace(source, destination):
        if refused(Path(destination)):
            raise error
        real(source, destination)

    monkeypatch.setattr("os.replace", replace)


def test_a_full_disk_leaves_existing_files_as_they_were(tmp_path, monkeypatch):
    first, second = tmp_path / "a", tmp_path / "b"
    first.write_bytes(b"old")
    room = iter([True, False])

    def sync(descriptor):
        if not next(room):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", sync)
    with pytest.raises(InputError, match="No space left"):
        write_all({first: b"new", second: b"new"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("locked", ["a", "c", "d"])
def test_a_file_open_in_excel_leaves_every_file_as_it_was(tmp_path, monkeypatch, locked):
    before = {name: f"old {name}".encode() for name in "acd"}
    for name, content in before.items():
        (tmp_path / name).write_bytes(content)
    denied = PermissionError(errno.EACCES, "Access is denied")
    fail_moves(monkeypatch, lambda path: path.name == locked, denied)
    with pytest.raises(InputError, match=f"{locked} could not .* Excel.* No file was changed"):
        write_all({tmp_path / name: b"new" for name in "abcd"})
    assert contents(tmp_path) == before


def test_an_interrupt_between_two_files_changes_neither(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    fail_moves(monkeypatch, lambda path: path.name == "b", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_all({tmp_path / name: b"new" for name in "ab"})
    assert contents(tmp_path) == {"a": b"old"}


def test_a_file_that_cannot_be_put_back_is_kept_and_named(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(b"old")
    allowed = iter([True])
    fail_moves(monkeypatch, lambda _: not next(allowed, False), PermissionError(13, "Denied"))
    with pytest.raises(InputError, match="could not be put back") as raised:
        write_all({tmp_path / name: b"new" for name in ("a.csv", "b.csv")})
    assert "No file was changed" not in str(raised.value)
    assert Path(re.search("content is in (.*).$", str(raised.value))[1]).read_bytes() == b"old"


def test_success_leaves_only_the_files(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    write_all({tmp_path / name: b"new" for name in "ab"})
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}


def test_an_interrupt_after_the_last_file_removes_none(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "a").write_bytes(b"old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("contextlib.ExitStack.pop_all", interrupt)
        write_all({tmp_path / "a": b"new"})
    assert contents(tmp_path) == {"a": b"new"}
