"""The split as CSV: each row's set, and its part in each fit."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from engine.data.sets import SetName
from engine.export.spreadsheet_csv import csv_bytes
from engine.pipeline.results import Results
from engine.runtime.arrays import Index
from engine.runtime.errors import InputError


def split_bytes(results: Results) -> bytes:
    if (plan := results.plan) is None:
        raise InputError("A model trained elsewhere has no split to write.")
    rows = len(plan.units)
    fits = [] if plan.scheme == "loo" else plan.fits
    parts = [_labels(rows, {name: fit.rows(name) for name in plan.sets}) for fit in fits]
    header = ["row", "set", *(f"fit_{at + 1}" for at in range(len(fits)))]
    return csv_bytes(header, [np.arange(rows), _labels(rows, plan.members), *parts])


def _labels(rows: int, sets: Mapping[SetName, Index]) -> pl.Series:
    codes = np.full(rows, len(sets))
    for code, members in enumerate(sets.values()):
        codes[members] = code
    return pl.Series([*sets, None], dtype=pl.Enum(list(sets))).gather(codes)
