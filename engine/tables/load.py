"""Reading a Table from a file or from pasted cells."""

import hashlib
import stat
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from threading import Event
from typing import BinaryIO

import msgspec

from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, Progress, pool, result_of
from engine.study.schema import Reading
from engine.tables.limits import check_file_size
from engine.tables.notes import Notes
from engine.tables.table import Table

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".log"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".arff"),
)


def read_file(path: str, reading: Reading) -> Job[Table]:
    """The table in a file. Its fingerprint is the SHA-256 of the file."""
    file = Path(path)
    name = file.name or path
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise InputError(f"{path} is {what}. Choose a file that holds a table.")
        check_file_size(name, status.st_size)
        return (yield from _read(name, lambda: file.open("rb"), reading))
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(
            f"{path} was not found. Check the name, or choose the file again."
        ) from error
    except PermissionError as error:
        raise InputError(
            f"{path} cannot be opened: permission denied. "
            "Close it in other programs, or copy it to a folder of your own."
        ) from error
    except OSError as error:
        raise InputError(
            f"{path} could not be read ({error.strerror or error}). "
            "Check the drive, or copy the file elsewhere."
        ) from error


def read_pasted(text: str, reading: Reading) -> Job[Table]:
    """The table in cells that were copied from a spreadsheet, or in any delimited text."""
    if not text.strip():
        raise InputError("There is nothing to paste. Copy the cells with their header first.")
    data = text.encode(errors="replace")
    reading = msgspec.structs.replace(reading, encoding="utf-8")
    return (yield from _read("Pasted cells", lambda: BytesIO(data), reading))


def _read(name: str, opened: Callable[[], BinaryIO], reading: Reading) -> Job[Table]:
    yield Progress(0.0, f"Reading {name}")
    # Imported here to open the first window without waiting for polars.
    from engine.tables.assemble import assemble
    from engine.tables.formats import open_source

    ended = Event()
    try:
        with opened() as file, pool(1) as thread:
            fingerprint = thread.submit(_fingerprint, opened, ended)
            notes = Notes()
            source = yield from open_source(name, file, reading, notes)
            table = yield from assemble(source, notes)
            return replace(table, fingerprint=(yield from result_of(fingerprint)))
    except MemoryError as error:
        raise InputError(
            f"{name} does not fit in memory. Close other programs, or open a sample of its rows."
        ) from error
    finally:
        ended.set()


def _fingerprint(opened: Callable[[], BinaryIO], ended: Event) -> str:
    digest = hashlib.sha256()
    with opened() as file:
        while not ended.is_set() and (block := file.read(2**20)):
            digest.update(block)
    return digest.hexdigest()
