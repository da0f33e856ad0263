"""Splits that follow time: a model is trained on the past and scored on what came next."""

import numpy as np
from msgspec.structs import replace

from engine.data.sample import Sample
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.splits.plan import Sets
from engine.splits.shuffler import Shuffler
from engine.study.schema import ROW_ORDER, Sampling
from engine.tables.table import Column

FEWEST_TIMES = 12
MOST_HELD_OUT_BLOCKS = 5


def time_column(sample: Sample, sampling: Sampling) -> Column | None:
    if sampling.time is None:
        return None if sampling.sets or sampling.group else _sorted_date_column(sample)
    if not sampling.time:
        return None
    if sampling.time == ROW_ORDER:
        return Column(ROW_ORDER, "number", np.arange(sample.table.rows, dtype=float))
    column = sample.column(sampling.time)
    if column.kind not in ("number", "date"):
        raise InputError(
            f"The time column “{column.name}” holds text, which has no order in time. "
            "Choose a column of dates or numbers."
        )
    return column


def clock_name(sample: Sample, sampling: Sampling) -> str:
    """The time column's name. Without one, that of the column that would be it by default, so that
    choosing to shuffle changes nothing but the split."""
    named = sampling.time if sampling.time not in ("", ROW_ORDER) else None
    column = time_column(sample, replace(sampling, time=named))
    return "" if column is None else column.name


def _sorted_date_column(sample: Sample) -> Column | None:
    """The first date column by which the main table's rows are sorted, up or down."""
    for column in sample.table.columns:
        if column.kind != "date" or column.name in dict(sample.unmatched):
            continue
        values = column.values if sample.deployed is None else column.values[~sample.deployed]
        steps = np.diff(values[~np.isnan(values)])
        forward, back = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        # A few late entries do not make a log any less of a time series.
        in_order = min(forward, back) <= 0.02 * max(forward, back)
        if in_order and forward + back >= FEWEST_TIMES and column.missing < len(values) / 10:
            return column
    return None


def time_blocks(times: Floats, rows: Index) -> Index:
    """Labels for blocks of consecutive times, long enough to be nearly independent."""
    labels = np.zeros(len(times), dtype=np.intp)
    earlier = np.searchsorted(np.sort(times[rows]), times[rows])
    labels[rows] = earlier // max(1, round(np.sqrt(len(rows)) / 2))
    return labels


def before_gap(shuffler: Shuffler, rows: Index, gap: int) -> Index:
    """The rows without the latest `gap` of them, and without any that share their times."""
    if not gap:
        return rows
    ordered, bounds = shuffler.order(rows)
    end = bounds[bounds <= len(rows) - gap].max(initial=0)
    if not end:
        raise InputError(
            f"A gap of {gap:,} rows leaves nothing of a period of {len(rows):,} rows. "
            "Use a smaller gap or fewer folds."
        )
    return np.sort(ordered[:end])


def forward_chaining(shuffler: Shuffler, periods: tuple[Index, ...], gap: int) -> list[Sets]:
    """The sets for validating on each period but the first, after training on the earlier ones."""
    folds: list[Sets] = []
    for at in range(1, len(periods)):
        past = before_gap(shuffler, np.concatenate(periods[:at]), gap)
        train, train_val = _hold_out_blocks(shuffler, past)
        folds.append({"train": train, "train_val": train_val, "val": periods[at]})
    return folds


def _hold_out_blocks(shuffler: Shuffler, past: Index) -> tuple[Index, Index]:
    """The training and training-validation rows: one block of time in five is held out."""
    times = len(shuffler.order(past)[1]) - 1
    count = max(2, min(times, 5 * min(MOST_HELD_OUT_BLOCKS, max(1, times // 10))))
    blocks = shuffler.split(past, [1] * count, "a fit's own period")
    # The held-out block is never the first or last of its five, so scoring it is no forecast.
    inner = (start + int(shuffler.random.integers(1, 4)) for start in range(0, count, 5))
    held = [min(at, count - 1) for at in inner]
    kept = [block for at, block in enumerate(blocks) if at not in held]
    return np.sort(np.concatenate(kept)), np.sort(np.concatenate([blocks[at] for at in held]))


def without_shared_groups(shuffler: Shuffler, sets: Sets) -> Sets:
    """The sets of a split by time, with each group that spans several kept in only one of them.

    That set is drawn in proportion to the group's rows in each. Its other rows are dropped.
    """
    if shuffler.times is None or (groups := shuffler.groups) is None:
        return sets
    counts = np.array([np.bincount(groups[rows], minlength=len(groups)) for rows in sets.values()])
    shared = np.flatnonzero(np.count_nonzero(counts, axis=0) > 1)
    cumulative = np.cumsum(counts[:, shared], axis=0) / counts[:, shared].sum(axis=0)
    draws = (shuffler.random.permutation(len(shared)) + 0.5) / max(1, len(shared))
    owner = counts.argmax(axis=0)
    owner[shared] = (cumulative < draws).sum(axis=0)
    kept = {name: rows[owner[groups[rows]] == at] for at, (name, rows) in enumerate(sets.items())}
    if any(len(sets[name]) and not len(rows) for name, rows in kept.items()):
        raise InputError(
            "There are too few groups to keep them apart and follow time as well. "
            "Use only one of the group column and the time column."
        )
    return kept
