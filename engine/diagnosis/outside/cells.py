"""Arrays and tensors that were written into a table's cells as text."""

import re

import numpy as np

from engine.tables.table import Column

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Such as [0.5], [0.1 0.9], np.float32(0.5) or tensor([0.5], grad_fn=<AddBackward0>).
_WRAPPED = re.compile(
    rf"(?:(?:tensor|array|np\.\w+)\(\[*|\[+)\s*({_NUMBER}(?:[,\s]+{_NUMBER})*)\s*\]*"
    r"(?:,\s*\w+=.*)?\)?"
)


def unwrapped(column: Column) -> tuple[Column, ...]:
    """A column of numbers for each place in the cells' arrays; the column itself if it has none."""
    known = ~np.isnan(column.values)
    if not len(column.levels) or not known.any():
        return (column,)
    present, which = np.unique(column.values[known], return_inverse=True)
    arrays = []
    for level in present:
        if not (found := _WRAPPED.fullmatch(column.spell(level))):
            return (column,)
        arrays.append([float(each) for each in found[1].replace(",", " ").split()])
    if len({len(each) for each in arrays}) > 1 or not np.isfinite(arrays).all():
        return (column,)
    values = np.full((len(arrays[0]), len(known)), np.nan)
    values[:, known] = np.array(arrays)[which].T
    return tuple(Column(column.name, "number", each) for each in values)
