"""A whole table as the numbers that Fitlens's models see."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from engine.data.cycles import cycles_of
from engine.data.dataset import Dataset, Feature, Preparation
from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables.load import read_pasted


@lru_cache(1)
def whole_dataset(table):
    """Every column, typed as in a file of all rows, and with the default date parts."""
    columns = [each for each in _read(table, ()).columns if each.name != table.target]
    features = tuple(Feature(each.name, each.kind, each.levels) for each in columns)
    x = np.stack([each.values for each in columns], axis=1)
    rows, classes = np.arange(len(x)), tuple(map(str, range(table.classes)))
    cycles = tuple(
        (at, cycle) for at, each in enumerate(columns) for cycle in cycles_of(each, rows)
    )
    return Dataset(x, table.y, features, table.target, classes, preparation=Preparation(cycles))


def coded_like(data, table, sample):
    """All rows, with the columns and codes that `data` has for the rows `sample`. Levels that the
    sample lacks come after its own, so that a model of more rows can learn them."""
    whole = _read(table, tuple((each.name, each.kind) for each in data.features))
    features, columns = zip(*(_recoded(each, whole) for each in data.features), strict=True)
    x, unsealed = np.stack(columns, axis=1), ~np.isnan(data.y)
    if len(data.classes) != table.classes or not np.array_equal(
        np.c_[x, table.y][sample[unsealed]], np.c_[data.x, data.y][unsealed], equal_nan=True
    ):
        raise ValueError(f"{table.name} and its sample differ in their task or their codes.")
    units = None
    if data.units is not None:
        units = np.arange(len(x))
        units[sample] = sample[data.units]
    return replace(data, x=x, y=table.y, features=features, units=units)


def _read(table, kinds):
    return finish(read_pasted(table.frame.to_csv(index=False), Reading(kinds=kinds)))


def _recoded(feature, whole):
    column = whole.column(feature.name)
    if not feature.is_category:
        return feature, column.values
    levels = list(dict.fromkeys([*feature.levels, *column.levels]))
    codes = np.array([*map(levels.index, column.levels), np.nan])
    values = codes[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    return replace(feature, levels=levels), values
