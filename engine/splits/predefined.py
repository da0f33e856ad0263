"""Predefined splits, in which a column names each row's set."""

import numpy as np

from engine.data.sets import SET_LABELS, SetName, set_named
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.splits.plan import Sets, Split
from engine.tables.table import Column


def predefined_sets(column: Column, rows: Index) -> Sets:
    """The given rows, by set. A row with an empty cell is in no set."""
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


def predefined_shares(sets: Sets, asked: Split) -> Split:
    """The sets' shares in percent. Without a validation set, `asked` divides the training rows."""
    total = sum(map(len, sets.values()))
    val, test = (100 * len(sets[name]) / total for name in ("val", "test"))
    val = val or (100 - test) * asked[1] / (asked[0] + asked[1])
    return 100 - val - test, val, test


def count_split_groups(sets: Sets, groups: Index) -> int:
    """How many groups have rows in more than one set."""
    present = np.concatenate([np.unique(groups[rows]) for rows in sets.values()])
    return int(np.count_nonzero(np.unique(present, return_counts=True)[1] > 1))


def trains_on_future(sets: Sets, times: Floats) -> bool:
    held_out = np.concatenate([sets["val"], sets["test"]])
    return bool((times[held_out] < times[sets["train"]].max(initial=-np.inf)).any())
