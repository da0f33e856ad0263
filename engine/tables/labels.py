"""Encoding a column of text as categories or free text."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
import polars as pl

from engine.runtime.arrays import Floats
from engine.tables.patterns import MISSING_LABELS

_MANY_LEVELS = 10_000
_RARITY = 3  # A spelling this many times rarer than the usual one is merged into it.


class Levels(Sequence[str]):
    """Very many levels, which become Python strings only when they are read."""

    def __init__(self, levels: pl.Series) -> None:
        self._levels = levels

    def __len__(self) -> int:
        return len(self._levels)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> str | Sequence[str]:
        return Levels(self._levels[at]) if isinstance(at, slice) else self._levels[int(at)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._levels)


def read_labels(cells: pl.Series) -> tuple[Floats, Sequence[str]]:
    """Each cell's position in the sorted levels, and those levels."""
    if cells.approx_n_unique() <= _MANY_LEVELS:  # type: ignore[operator]
        distinct = cells.drop_nulls().unique()
        codes, levels = _factorise(_normalised(distinct))
        positions = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
        return np.append(codes, np.nan)[positions.to_numpy()], tuple(levels)
    codes, levels = _factorise(_normalised(cells))
    return codes, Levels(levels)


def merge_case_variants(codes: Floats, levels: Sequence[str]) -> tuple[Floats, Sequence[str]]:
    """Merges a rare “male” into “Male”. Short labels, such as Aa and AA, keep their case."""
    keys = [label.casefold() for label in levels]
    if len(set(keys)) == len(keys):
        return codes, levels
    known = ~np.isnan(codes)
    cells = codes[known].astype(np.intp)
    counts = np.bincount(cells)
    commonest = {keys[at]: at for at in np.argsort(counts, kind="stable")}
    usual = np.array([commonest[key] for key in keys])
    stray = (_RARITY * counts <= counts[usual]) & [len(key) > 2 or key == "no" for key in keys]
    kept, places = np.unique(np.where(stray, usual, np.arange(len(keys))), return_inverse=True)
    merged = codes.copy()
    merged[known] = places[cells]
    return merged, tuple(levels[at] for at in kept)


def _normalised(cells: pl.Series) -> pl.Series:
    """The cells with one spelling for labels that look the same, and null where missing."""
    if (cells.str.len_bytes() != cells.str.len_chars()).any():
        cells = cells.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    missing = cells.is_in(MISSING_LABELS)
    others = cells.filter(~missing)
    if len(others) > 2 and others.str.contains("^[A-Z]{2}$").all():
        missing &= cells != "NA"  # Namibia, or North America.
    if (others == "+").any():
        missing &= cells != "-"
    cells = cells.set(missing.fill_null(False), None)
    return cells.str.to_titlecase() if others.str.contains("(?i)^(true|false)$").all() else cells


def _factorise(cells: pl.Series) -> tuple[Floats, pl.Series]:
    order = cells.arg_sort(nulls_last=True).head(cells.count())
    ordered = cells.gather(order)
    starts = ordered.ne_missing(ordered.shift())
    codes = np.full(len(cells), np.nan)
    codes[order.to_numpy()] = np.cumsum(starts.to_numpy()) - 1
    return codes, ordered.filter(starts)
