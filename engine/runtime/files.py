"""Writing files so that a failure leaves what was there untouched."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from platformdirs import user_state_path

from engine.runtime.errors import InputError


def state_folder() -> Path:
    """Where the ledger, recent files and recovery copies live."""
    folder = Path(os.environ.get("FITLENS_STATE") or user_state_path("fitlens", appauthor=False))
    with suppress(OSError):  # Whatever writes there reports it.
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def content_of(path: Path) -> bytes | None:
    """The file's bytes, or None if there are none to be read."""
    with suppress(OSError):
        return path.read_bytes()
    return None


def same_file(one: Path, other: Path) -> bool:
    """Whether both names lead to one file, through links or a file system that ignores case."""
    with suppress(OSError):
        return one.samefile(other)
    # Until a file exists, there is no telling whether its file system ignores case.
    alike = os.path.realpath(one).casefold() == os.path.realpath(other).casefold()
    return alike and not any(map(os.path.exists, (one, other)))


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write all of the files or none. Each goes to a temporary file first, and is then renamed."""
    with ExitStack() as cleanup:

        def temporary(place: Path) -> Path:
            spare = place.with_name(f".fitlens-{secrets.token_hex(6)}.part")
            cleanup.callback(_remove, spare)
            return spare

        moves = []
        for path, content in files.items():
            check_writable(path)
            place = path.resolve()  # Write through a symbolic link, and keep the link.
            draft = temporary(place)
            try:
                with draft.open("xb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
                if place.exists():
                    shutil.copymode(place, draft)
            except OSError as error:
                raise write_failure(path, error) from error
            moves.append((draft, place))

        with ExitStack() as undo:
            for draft, place in moves:
                last = place == moves[-1][1]  # Nothing can fail after it, so it is never undone.
                try:
                    needed = place.exists() and not last
                    backup = Path(shutil.copy2(place, temporary(place))) if needed else None
                    draft.replace(place)
                except OSError as error:
                    raise write_failure(place, error, replacing=True) from error
                if not last:
                    undo.callback(_restore, place, backup)
            undo.pop_all()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _restore(place: Path, backup: Path | None) -> None:
    if backup is None:
        return _remove(place)
    try:
        backup.replace(place)
    except OSError as error:
        kept = backup.rename(backup.with_suffix(place.suffix))
        raise InputError(
            f"Not every file could be written, and {place} could not be put back as it was: "
            f"{error.strerror}. Its earlier content is in {kept}."
        ) from error


def check_writable(path: Path) -> None:
    try:
        if not path.parent.is_dir():
            raise write_failure(path, f"There is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise write_failure(path, "It is a folder or a device")
        if path.exists() and not os.access(path, os.W_OK):
            raise write_failure(path, "The file is read-only")
    except OSError as error:  # Such as a name that is too long, or a folder that is closed to us.
        raise write_failure(path, error) from error


def write_failure(path: Path, cause: OSError | str, replacing: bool = False) -> InputError:
    remedy = "Choose a place that you may write to and that has room."
    # This is how Windows refuses to replace a file that a program holds open.
    if replacing and isinstance(cause, PermissionError):
        remedy = "It is probably open in another program, such as Excel. Close it, and try again."
    reason = getattr(cause, "strerror", None) or cause
    return InputError(f"{path} could not be written: {reason}. {remedy} No file was changed.")
