"""Writing files so that a failure leaves what was there untouched."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from engine.runtime.errors import InputError


def state_folder() -> Path:
    """Where the ledger, recent files and recovery copies live."""
    folder = Path(os.environ.get("FITLENS_STATE") or user_state_path("fitlens", appauthor=False))
    with suppress(OSError):  # Whatever writes there reports it.
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_atomically(path: str | Path, content: bytes) -> None:
    write_all({Path(path): content})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file beside its place first, and only then move them all in."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            check_writable(path)
            place = path.resolve()  # Through any link.
            draft = place.with_name(f".fitlens-{secrets.token_hex(6)}.part")
            drafts[draft] = place
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if place.exists():
                shutil.copymode(place, draft)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise write_failure(path, error.strerror or str(error)) from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise write_failure(path, f"There is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise write_failure(path, "It is a folder or a device")
    if path.exists() and not os.access(path, os.W_OK):
        raise write_failure(path, "The file is read-only")


def write_failure(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} could not be written: {cause}. Choose a place that you may write to "
        "and that has room. No file was changed."
    )
