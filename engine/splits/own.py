"""A column in which the user has named each row's set."""

import numpy as np

from engine.data.sets import SET_LABELS, SetName, set_named
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.tables.table import Column


def own_sets(column: Column, rows: Index) -> dict[SetName, Index]:
    """Those of these rows that lie in each set. A row with an empty cell lies in none."""
    values = column.values[rows]
    codes: dict[SetName, list[float]] = {name: [] for name in SET_LABELS}
    for code in np.unique(values[~np.isnan(values)]):
        name = set_named(column.spell(code))
        if name is None:
            raise InputError(
                f"The split column “{column.name}” holds “{column.spell(code)}”, which names no "
                "set. Use train, validation, test or training-validation."
            )
        codes[name].append(code)
    return {name: rows[np.isin(values, found)] for name, found in codes.items()}


def own_shares(
    sets: dict[SetName, Index], asked: tuple[float, float, float]
) -> tuple[float, float, float]:
    """In percent. Training rows that are yet to be divided are divided as `asked`."""
    total = sum(map(len, sets.values()))
    val, test = (100 * len(sets[name]) / total for name in ("val", "test"))
    val = val or (100 - test) * asked[1] / (asked[0] + asked[1])
    return 100 - val - test, val, test


def parted_by(sets: dict[SetName, Index], labels: Index) -> int:
    """How many labels lie in several sets."""
    present = np.concatenate([np.unique(labels[rows]) for rows in sets.values()])
    return int(np.count_nonzero(np.unique(present, return_counts=True)[1] > 1))


def looks_ahead(sets: dict[SetName, Index], times: Floats) -> bool:
    held_out = np.concatenate([sets["val"], sets["test"]])
    return bool((times[held_out] < times[sets["train"]].max(initial=-np.inf)).any())
