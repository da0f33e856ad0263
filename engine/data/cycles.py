"""The cycles in a column of dates: the hour, the weekday and the season."""

from typing import Literal

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.tables.name_hints import says_birth
from engine.tables.table import Column

Cycle = Literal["hour", "weekday", "season"]

DAY = 86_400
DAYS: dict[Cycle, int] = {"hour": 1, "weekday": 7, "season": 365}
# A cycle that is seen only once cannot be told from a trend.
LEAST_SECONDS = {cycle: 1.25 * days * DAY for cycle, days in DAYS.items()}


def cycles_of(column: Column, rows: Index) -> tuple[Cycle, ...]:
    """The cycles that these rows pass through more than once. The target plays no part in it."""
    if column.kind != "date" or says_birth(column.name):
        return ()
    seconds: Floats = column.values[rows]
    seconds = seconds[~np.isnan(seconds)]
    if len(seconds) < 2:
        return ()
    days = np.unique(seconds // DAY).astype(np.int64)
    months = np.unique(days.astype("datetime64[D]").astype("datetime64[M]")).astype(np.int64)
    hours = np.unique(seconds // 3600)
    varies: dict[Cycle, bool] = {
        # Daily values in universal time move by an hour with daylight saving.
        "hour": len(np.unique(hours % 24)) > (1 if len(hours) > len(days) else 2),
        # In monthly values the weekday is an accident of the calendar.
        "weekday": len(days) > len(months) and len(set(days % 7)) > 1,
        "season": len(set(months % 12)) > 1,
    }
    span = np.ptp(seconds)
    return tuple(each for each in varies if varies[each] and span > LEAST_SECONDS[each])
