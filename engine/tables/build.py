"""Tables made in memory, for generated data."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from engine.tables.table import Column, Table, label_kind


def table_of(name: str, columns: Mapping[str, ArrayLike], notes: Sequence[str] = ()) -> Table:
    """Numbers, datetime64 and strings become number, date and category or text columns.
    NaN, NaT, None and the empty string are missing."""
    made = tuple(_column(title, values) for title, values in columns.items())
    digest = hashlib.sha256()
    for column in made:
        digest.update(repr((column.name, column.kind, list(column.levels))).encode())
        digest.update(column.values.tobytes())
    return Table(name, made, digest.hexdigest(), tuple(notes))


def _column(name: str, given: ArrayLike) -> Column:
    cells = np.asarray(given)
    if cells.dtype.kind in "iuf":
        return Column(name, "number", np.where(np.isfinite(cells), cells, np.nan).astype(float))
    if cells.dtype.kind == "M":
        return Column(name, "date", (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    words = np.array(["" if cell is None or cell != cell else str(cell) for cell in cells.tolist()])
    present = words != ""
    levels, codes = np.unique(words[present], return_inverse=True)
    values = np.full(len(words), np.nan)
    values[present] = codes
    names = tuple(levels.tolist())
    return Column(name, label_kind(values, names), values, names)
