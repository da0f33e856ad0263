"""A study on disk: versioned JSON that names its tables by relative path and fingerprint."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.runtime.errors import InputError
from engine.study.ledger import Reveals, merge_reveals
from engine.study.schema import Logged, Source, Study

SUFFIX = ".fitlens"
FORMAT = "fitlens-study"
FORMAT_VERSION = 1


class _FormatHeader(msgspec.Struct, frozen=True):
    format: str
    version: int


class SavedStudy(_FormatHeader, frozen=True):
    study: Study
    fingerprints: dict[str, str] = msgspec.field(default_factory=dict)  # By the table's role.
    reveals: Reveals = msgspec.field(default_factory=Reveals)


def is_study(path: str | Path) -> bool:
    return Path(path).suffix.lower() == SUFFIX


def with_paths(study: Study, move: Callable[[str], str]) -> Study:
    """The study with the path of each of its files passed through `move`."""

    def moved(source: Source) -> Source:
        return replace(source, path=move(source.path)) if source.path else source

    outside = study.outside
    if isinstance(outside, Logged):
        outside = replace(outside, logs=tuple(map(moved, outside.logs)))
    data, deploy = (source and moved(source) for source in (study.data, study.deploy))
    return replace(study, data=data, deploy=deploy, outside=outside)


def paths_of(study: Study) -> list[str]:
    logs = study.outside.logs if isinstance(study.outside, Logged) else ()
    return [source.path for source in (study.data, study.deploy, *logs) if source and source.path]


def study_bytes(path: Path, study: Study, fingerprints: dict[str, str], reveals: Reveals) -> bytes:
    """The content of a study file for this path, to which its tables' paths are relative."""
    folder = path.resolve().parent

    def relative(file: str) -> str:
        place = Path(file).resolve()
        with suppress(ValueError):  # On Windows no relative path leads to another drive.
            place = Path(os.path.relpath(place, folder))
        return place.as_posix()

    study = with_paths(study, relative)
    saved = SavedStudy(FORMAT, FORMAT_VERSION, study, fingerprints, reveals)
    return msgspec.json.format(msgspec.json.encode(saved), indent=1) + b"\n"


def open_study(path: str | Path) -> SavedStudy:
    """The study with absolute paths. Its count of reveals goes into the ledger."""
    path = Path(path)
    try:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        header = msgspec.json.decode(content, type=_FormatHeader)
        if header.format != FORMAT:
            raise ValueError(f"its format is “{header.format}”")
        if header.version > FORMAT_VERSION:
            raise InputError(
                f"{path.name} was saved by a newer Fitlens, in format version {header.version}; "
                f"this one reads up to version {FORMAT_VERSION}. Update Fitlens to open it."
            )
        saved = msgspec.json.decode(content, type=SavedStudy)
    except OSError as error:
        raise InputError(
            f"{path} could not be opened: {error.strerror}. Check its name and place."
        ) from error
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(
            f"{path.name} is damaged or is no Fitlens study ({error}). "
            "Open another copy of it, or open its table."
        ) from error
    merge_reveals(saved.reveals)
    folder = path.resolve().parent
    study = with_paths(saved.study, lambda file: os.path.normpath(folder / file))
    return replace(saved, study=study)


def source_name(source: Source | None) -> str:
    if source is None:
        return ""
    if source.path:
        return Path(source.path).name
    return "Pasted cells" if source.pasted else source.bundled or "Generated data"
