"""Encoding a column of text as categories or free text."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
import polars as pl

from engine.runtime.arrays import Floats
from engine.tables.patterns import MISSING_LABELS
from engine.tables.spellings import cased_labels, twin_keys

_MANY_LEVELS = 10_000


class Levels(Sequence[str]):
    """Very many levels, which become Python strings only when they are read."""

    def __init__(self, levels: pl.Series) -> None:
        self.series = levels

    def __len__(self) -> int:
        return len(self.series)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> str | Sequence[str]:
        return Levels(self.series[at]) if isinstance(at, slice) else self.series[int(at)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)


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
    """Reads “male” and “Male” as the commoner of the two, unless case has a meaning."""
    series = _series(levels)
    keys = series.str.to_lowercase()
    if not (alike := keys.is_duplicated()).any():
        return codes, levels
    if cased := cased_labels(levels, series.filter(alike)):
        keys = series.zip_with(series.is_in(cased), keys)
    return _merged(codes, series, keys)


def merge_near_twins(codes: Floats, levels: Sequence[str]) -> tuple[Floats, Sequence[str]]:
    return _merged(codes, _series(levels), pl.Series(twin_keys(levels), dtype=pl.String))


def _series(levels: Sequence[str]) -> pl.Series:
    return levels.series if isinstance(levels, Levels) else pl.Series(levels, dtype=pl.String)


def _merged(codes: Floats, levels: pl.Series, keys: pl.Series) -> tuple[Floats, Sequence[str]]:
    """The levels that share a key become the commonest of them."""
    known = ~np.isnan(codes)
    cells = codes[known].astype(np.intp)
    groups = _factorise(keys)[0].astype(np.intp)
    order = np.argsort(-np.bincount(cells, minlength=len(levels)), kind="stable")
    commonest = order[np.unique(groups[order], return_index=True)[1]]
    kept, places = np.unique(commonest[groups], return_inverse=True)
    merged = codes.copy()
    merged[known] = places[cells]
    left = levels.gather(kept)
    return merged, tuple(left) if len(left) <= _MANY_LEVELS else Levels(left)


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
