"""CSV for spreadsheets, in which users' text stays text."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A spreadsheet would run these as formulas. A plain signed number is harmless.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+\-]?(\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?$"

CsvColumn = Sequence[Any] | NDArray[Any] | pl.Series


def csv_bytes(header: Sequence[str], columns: Sequence[CsvColumn]) -> bytes:
    """Numbers keep their full precision; None and NaN are empty. Text beyond ASCII brings a
    byte-order mark, without which Excel garbles it."""
    names = _as_text(pl.Series(header, dtype=pl.String))
    rows = pl.DataFrame({str(at): _cells(column) for at, column in enumerate(columns)})
    stream = io.BytesIO()
    pl.DataFrame([names]).transpose().write_csv(stream, include_header=False)
    rows.write_csv(stream, include_header=False)
    content = stream.getvalue()
    return content if content.isascii() else b"\xef\xbb\xbf" + content


def _cells(column: CsvColumn) -> pl.Series:
    if isinstance(column, np.ndarray) and column.dtype == object:
        column = column.tolist()
    series = pl.Series(column, strict=False)
    if series.dtype.is_float():
        return series.fill_nan(None)
    return _as_text(series) if series.dtype == pl.String else series


def _as_text(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).replace("", None)
