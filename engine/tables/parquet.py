"""Parquet files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import polars as pl

from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, in_thread
from engine.study.schema import Kind, Reading
from engine.tables.layout import empty_error
from engine.tables.limits import check_shape
from engine.tables.notes import Notes
from engine.tables.source import CellSource, Chunk, Layout

_CHUNK_CELLS = 1_000_000


def open_parquet(name: str, file: BinaryIO, reading: Reading, notes: Notes) -> Job[Parquet]:
    def read() -> pl.DataFrame:
        file.seek(0)
        scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
        check_shape(name, scan.select(pl.len()).collect().item(), len(schema))
        flat = []
        for at, (title, dtype) in enumerate(schema.items()):
            if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
                notes.column("Skipped {}, whose cells are lists, records or raw bytes.", title)
            else:
                flat.append(at)
        if not flat:
            raise empty_error(name)
        return scan.select(pl.nth(flat)).collect()

    try:
        frame = yield from in_thread(read)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"{name} is a Parquet file that is cut off or damaged. Copy or export it again."
        ) from error
    return Parquet(name, reading, frame.height, frame)


@dataclass(eq=False)
class Parquet(CellSource):
    frame: pl.DataFrame

    def layout(self, notes: Notes) -> Layout:
        declared: dict[int, Kind] = {}
        floats = set()
        for at, cells in enumerate(self.frame):
            if cells.dtype in (pl.Categorical, pl.Enum):
                declared[at] = "category"
            elif cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e16).any():
                continue  # These are ids, which rounding to floats would merge.
            elif cells.dtype.is_numeric() or cells.dtype == pl.Duration:
                floats.add(at)
                if cells.dtype == pl.Duration:
                    notes.column("Read the durations in {} as hours.", cells.name)
        return Layout(
            self.frame.columns,
            floats=frozenset(floats),
            mark="point",
            declared=declared,
            structured=True,
        )

    def chunks(self, layout: Layout, notes: Notes) -> Iterator[Chunk]:
        step = _CHUNK_CELLS // layout.width
        for start in range(0, self.frame.height, step):
            part = self.frame.slice(start, step)
            columns = [
                _as_float_or_text(cells, at in layout.floats).alias(str(at))
                for at, cells in enumerate(part)
            ]
            yield pl.DataFrame(columns), start + 1 + np.arange(part.height)


def _as_float_or_text(cells: pl.Series, as_number: bool) -> pl.Series:
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 3.6e9
    if as_number:
        return cells.cast(pl.Float64)
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text
