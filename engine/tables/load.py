"""Where a file or pasted cells become a Table."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from engine.jobs import BUSY, Job
from engine.tables.build import table_of
from engine.tables.reading import Reading
from engine.tables.table import Table

SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".dat", ".xlsx", ".xls", ".ods", ".parquet", ".arff")


def read_file(path: str, reading: Reading) -> Job[Table]:
    yield BUSY
    return _plain(Path(path).name, Path(path).read_bytes(), reading)


def read_pasted(text: str, reading: Reading) -> Job[Table]:
    yield BUSY
    return _plain("Pasted cells", text.encode(), reading)


def _plain(name: str, data: bytes, reading: Reading) -> Table:
    separator = reading.separator or max(",;\t", key=lambda mark: data[:999].count(mark.encode()))
    frame = pl.read_csv(
        data,
        separator=separator,
        null_values=["NA"],
        infer_schema_length=None,
        try_parse_dates=True,
    )
    return replace(table_of(name, {s.name: s.to_numpy() for s in frame}), reading=reading)
