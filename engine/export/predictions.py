"""The final model's predictions for a new table, as CSV."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from engine.analyses.final import predict_rows
from engine.data.dataset import DEPLOYED, Feature
from engine.export.spreadsheet_csv import CsvColumn, csv_bytes
from engine.pipeline.inputs import deployment_source, load_table
from engine.pipeline.results import Results
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.runtime.formatting import listed
from engine.runtime.jobs import BUSY, Job
from engine.study.schema import Source
from engine.tables.matching import places_among
from engine.tables.table import Column, Table

NEW_LEVEL = "new level, taken as missing"
NO_LOGARITHM = "no logarithm, taken as missing"


def predict_file(results: Results, path: str) -> Job[bytes]:
    """Predict for a file, which is read with the main table's column types and missing codes."""
    source = Source(path=path)
    table = yield from load_table(
        deployment_source(replace(results.study, deploy=source)) or source
    )
    return (yield from predict_table(results, table))


def predict_table(results: Results, table: Table) -> Job[bytes]:
    """The table's own columns, then the prediction, and each class's probability."""
    data, final, metric, sample = results.data, results.final, results.metric, results.sample
    if not (data and final and metric and sample):
        raise InputError("There is no final model to predict with yet. Wait until it is fitted.")
    wanted = {at: each for at, each in enumerate(data.features) if each.name != DEPLOYED}
    if absent := [each.name for each in wanted.values() if table.find(each.name) is None]:
        raise InputError(
            f"{table.name} has no column {listed(absent)}, which the model predicts from. "
            "Add it there, or leave it out of the model."
        )
    # The 1 stays in the column that marks deployment rows, which new rows are.
    x, notes, logs = np.ones((table.rows, len(data.features))), {}, dict(data.preparation.logs)
    for at, feature in wanted.items():
        column = table.column(feature.name)
        x[:, at] = _coded(column, feature, table.name)
        if (rows := np.isnan(x[:, at]) & ~np.isnan(column.values)).any():
            notes[feature.name] = rows, NEW_LEVEL
        elif at in logs and (rows := x[:, at] + logs[at] <= 0).any():
            notes[feature.name] = rows, NO_LOGARITHM
        yield BUSY
    predicted = yield from predict_rows(final.model, x, np.arange(table.rows), "Predicting")
    added: dict[str, CsvColumn] = {}
    if data.classes:
        decided = metric.decide(predicted, final.shares).astype(np.float64)
        decided[np.isnan(predicted).any(axis=1)] = np.nan
        added[f"predicted {data.target}"] = _cells(Column("", "category", decided, data.classes))
        for label, probabilities in zip(data.classes, predicted.T, strict=True):
            added[f"probability of {label}"] = probabilities
    else:
        kind = sample.column(data.target).kind
        added[f"predicted {data.target}"] = _cells(Column("", kind, predicted))
    for name, (rows, note) in notes.items():
        added[f"note on {name}"] = pl.Series([None, note]).gather(rows.astype(np.intp))
    own = []
    for column in table.columns:
        own.append(_cells(column))
        yield BUSY
    header = [column.name for column in table.columns]
    header += [name if table.find(name) is None else f"{name} (new)" for name in added]
    return csv_bytes(header, [*own, *added.values()])


def _coded(column: Column, feature: Feature, file: str) -> Floats:
    """The column encoded as in `Dataset.x`. A level that the model does not know is missing."""
    if column.missing == len(column.values):
        return column.values
    if feature.is_category:
        return places_among(column, feature.levels)
    if column.kind != feature.kind:
        example = column.spell(column.values[~np.isnan(column.values)][0])
        raise InputError(
            f"The model takes “{feature.name}” as a {feature.kind}, but in {file} it is a "
            f"{column.kind} column, with cells such as “{example}”. Correct it there."
        )
    return column.values


def _cells(column: Column) -> pl.Series:
    values = pl.Series(column.values, nan_to_null=True)
    if column.kind == "date":
        moments = pl.from_epoch(values.round().cast(pl.Int64, strict=False))
        timed = (values % 86_400).round().sum() > 0
        return moments.dt.strftime("%Y-%m-%d %H:%M:%S" if timed else "%Y-%m-%d")
    if column.kind != "number":
        return pl.Series(column.levels, dtype=pl.String).gather(values.cast(pl.Int64))
    whole = ((values % 1 == 0) & (values.abs() < 2**63)).all()
    return values.cast(pl.Int64) if whole else values
