"""Finding one column's labels among another's."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.runtime.arrays import Floats
from engine.study.schema import name_key
from engine.tables.spellings import cased_labels, twin_keys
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


def respellings(labels: Iterable[str], usual: Sequence[str], twins: bool) -> dict[str, str]:
    """The usual spelling of each label that has one and lacks it. `twins` adds near twins."""
    known = set(usual)
    if not (new := [label for label in labels if label not in known]):
        return {}
    both = [*usual, *new]
    cased = cased_labels(both)
    tries = [[label if label in cased else label_key(label) for label in both]]
    if twins:
        tries.append(twin_keys(both))
    found: dict[str, str] = {}
    for keys in reversed(tries):  # The stricter match wins, and then the earlier label.
        spelled = dict(reversed(list(zip(keys, usual, strict=False))))
        pairs = zip(new, keys[len(usual) :], strict=True)
        found |= {label: spelled[key] for label, key in pairs if key in spelled}
    return found


def places_among(column: Column, labels: Sequence[str]) -> Floats:
    """Each cell's position in `labels`; NaN if it is missing or not among them."""
    position = {label: at for at, label in enumerate(labels)}
    distinct, which = np.unique(column.values, return_inverse=True)
    spelled = [column.spell(each) for each in distinct[~np.isnan(distinct)]]
    usual = respellings(spelled, labels, column.twins_matched)
    places = [position.get(usual.get(each, each), np.nan) for each in spelled]
    return np.array([*places, np.nan])[which]
