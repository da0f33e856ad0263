"""Finding one column's labels among another's."""

from collections.abc import Sequence

import numpy as np

from engine.runtime.arrays import Floats
from engine.study.schema import name_key
from engine.tables.table import Column

_TRUTHS = {"true": "1", "false": "0"}


def label_key(label: str) -> str:
    """What two labels share when they differ only in spelling, as 01, 1.0 and True do from 1."""
    key = name_key(label)
    try:
        return repr(float(_TRUTHS.get(key, key)))
    except ValueError:
        return key


def labels_of(column: Column) -> list[str]:
    """The labels that occur in the column, in order."""
    return [column.spell(each) for each in np.unique(column.values[~np.isnan(column.values)])]


def places_among(column: Column, labels: Sequence[str]) -> Floats:
    """Each cell's position in `labels`; NaN if it is missing or not among them."""
    exact = {label: at for at, label in enumerate(labels)}
    loose = {label_key(label): at for label, at in reversed(exact.items())}
    distinct, which = np.unique(column.values, return_inverse=True)
    spelled = (None if np.isnan(each) else column.spell(each) for each in distinct)
    places = [
        np.nan if s is None else exact.get(s, loose.get(label_key(s), np.nan)) for s in spelled
    ]
    return np.array(places, dtype=np.float64)[which]
