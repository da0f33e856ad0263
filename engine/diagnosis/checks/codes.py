"""Numbers such as −200 or 999 that stand for a missing value. They are only pointed out."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.arrays import Floats
from engine.runtime.jobs import BUSY, Progress
from engine.runtime.reasons import Reason

_NINES = re.compile(r"-9|-?(9{2,}[78]?(\.9+)?|8{3,}|7{3,})|-999\.25|-?3276[78]|65535")
_ROUND = re.compile(r"-1|-?[1-9]0{2,}")
FEWEST_REPEATS = 3
FEWEST_OTHERS = 10  # Distinct values, to tell what is usual for the column.


def on_table(context: CheckContext) -> Iterator[Check | Progress]:
    plan = context.plan
    rows = np.union1d(plan.final, plan.members["val"]) if plan.deployed else plan.final
    target = () if context.target.classes else context.unused("target")
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column in (*context.used, *target):
        if column.kind == "number":
            values = column.values[rows]
            values = values[~np.isnan(values)]
            for end in (values.min(), values.max()) if len(values) else ():
                if _is_code(end, column.spell(end), values):
                    found[column.spell(end)][column.name] = int((values == end).sum())
            yield BUSY
    if not found:
        return
    pairs = [(name, code) for code, counts in found.items() for name in counts]
    columns = tuple(dict.fromkeys(name for name, _ in pairs))
    reason, remedy = Reason("missing_codes", codes=dict(found)), Reason("read_all_as_missing")
    if len(found) == 1:
        ((code, counts),) = found.items()
        reason = Reason("missing_code", value=code, columns=columns, cells=sum(counts.values()))
        remedy = Reason("read_as_missing", value=code)
    yield Check("outliers", columns, reason, remedy, {"column_codes": (*context.codes, *pairs)})


def _is_code(end: float, spelled: str, values: Floats) -> bool:
    """Whether `end`, the least or the greatest of the values, looks like a missing-value code."""
    nines = _NINES.fullmatch(spelled)
    if not nines and not _ROUND.fullmatch(spelled):
        return False
    repeats = np.count_nonzero(values == end)
    others, counts = np.unique(values[values != end], return_counts=True)
    if len(others) < 2:
        return False
    nearest = 0 if end < others[0] else -1
    gap, span = abs(others[nearest] - end), np.ptp(others)
    varied = len(others) >= FEWEST_OTHERS
    if nines and gap > span * (1 if varied and repeats >= FEWEST_REPEATS else 3):
        return True
    if not varied or repeats < FEWEST_REPEATS:
        return False
    # Far more rows at one value than the edge of a distribution holds, and a clear step to it.
    edge = others[:FEWEST_OTHERS] if nearest == 0 else others[-FEWEST_OTHERS:]
    piled_up = repeats >= 5 * counts[nearest] + FEWEST_REPEATS
    if end < 0 <= others[0]:
        return bool(gap > np.ptp(edge) or piled_up)
    return bool(gap > span or (nines and piled_up and gap > np.ptp(edge)))
