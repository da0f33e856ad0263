"""Telling a file's format by its content, since suffixes are often wrong."""

import re
from typing import BinaryIO

from engine.runtime.errors import InputError
from engine.runtime.jobs import Job
from engine.study.schema import Reading
from engine.tables.arff import looks_like_arff, open_arff
from engine.tables.delimited import open_delimited
from engine.tables.notes import Notes
from engine.tables.parquet import open_parquet
from engine.tables.source import CellSource
from engine.tables.workbook import open_workbook

_EXPORT = "Export the table as CSV or xlsx, and open that."
_NOT_TABLES = (
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
        "is compressed. Unpack it first.",
    ),
    (rb"%PDF-", f"is a PDF document, not a table. {_EXPORT}"),
    (rb"SQLite format", f"is a database, not a table. {_EXPORT}"),
    (
        rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml|table|head|meta)",
        "is a web page or XML, not a table. Open it in a spreadsheet and save it as xlsx or CSV.",
    ),
    (rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', f"is JSON, not a table. {_EXPORT}"),
)


def open_source(name: str, file: BinaryIO, reading: Reading, notes: Notes) -> Job[CellSource]:
    start = file.read(2**16)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return (yield from open_workbook(name, file, reading, notes))
    if re.match(rb"PAR1[^ -~\t\r\n]", start):
        return (yield from open_parquet(name, file, reading, notes))
    if looks_like_arff(start):
        return (yield from open_arff(name, file, reading, notes))
    for signature, message in _NOT_TABLES:
        if re.match(signature, start):
            raise InputError(f"{name} {message}")
    return (yield from open_delimited(name, file, reading, notes))
