"""Splits that follow time: a model is trained on the past and scored on what came next."""

import numpy as np

from engine.data.sample import Sample
from engine.data.sets import SetName
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.splits.dealing import Shuffler
from engine.splits.plan import Fit
from engine.tables.table import Column

FEWEST_TIMES = 12
MOST_RUNS = 5  # Of five blocks each, one of them held out.


def ordering_date(sample: Sample) -> Column | None:
    """The first date column by which the main table's rows are sorted, either way."""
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


def stretches(times: Floats, rows: Index) -> Index:
    """Labels for runs of neighbouring times, long enough to be nearly independent."""
    labels = np.zeros(len(times), dtype=np.intp)
    earlier = np.searchsorted(np.sort(times[rows]), times[rows])
    labels[rows] = earlier // max(1, round(np.sqrt(len(rows)) / 2))
    return labels


def before_gap(dealer: Shuffler, rows: Index, gap: int) -> Index:
    """The rows without the latest `gap`, nor any that share a time with those."""
    if not gap:
        return rows
    lined_up, bounds = dealer.line_up(rows)
    end = bounds[bounds <= len(rows) - gap].max(initial=0)
    if not end:
        raise InputError(
            f"A gap of {gap:,} rows leaves nothing of a period of {len(rows):,} rows. "
            "Use a smaller gap or fewer folds."
        )
    return np.sort(lined_up[:end])


def forward_fits(dealer: Shuffler, periods: tuple[Index, ...], gap: int) -> list[Fit]:
    """One fit for each period but the first, trained on all that came before it."""
    fits = []
    for next_period in range(1, len(periods)):
        past = before_gap(dealer, np.concatenate(periods[:next_period]), gap)
        train, train_val = _hold_out_blocks(dealer, past)
        fits.append(
            Fit({"train": (train,), "train_val": (train_val,), "val": (periods[next_period],)})
        )
    return fits


def _hold_out_blocks(dealer: Shuffler, past: Index) -> tuple[Index, Index]:
    times = len(dealer.line_up(past)[1]) - 1
    count = max(2, min(times, 5 * min(MOST_RUNS, max(1, times // 10))))
    blocks = dealer.deal(past, [1] * count, "a fit's own period")
    # Inner blocks only, so that scoring them is no forecast.
    inner = (start + int(dealer.random.integers(1, 4)) for start in range(0, count, 5))
    held = [min(at, count - 1) for at in inner]
    kept = [block for at, block in enumerate(blocks) if at not in held]
    return np.sort(np.concatenate(kept)), np.sort(np.concatenate([blocks[at] for at in held]))


def without_shared_groups(
    sets: dict[SetName, Index], groups: Index, random: np.random.Generator
) -> dict[SetName, Index]:
    """Give each group that spans several sets to one of them, and drop its other rows."""
    counts = np.array([np.bincount(groups[rows], minlength=len(groups)) for rows in sets.values()])
    shared = np.flatnonzero(np.count_nonzero(counts, axis=0) > 1)
    reached = np.cumsum(counts[:, shared], axis=0) / counts[:, shared].sum(axis=0)
    draws = (random.permutation(len(shared)) + 0.5) / max(1, len(shared))
    owner = counts.argmax(axis=0)
    owner[shared] = (reached < draws).sum(axis=0)
    kept = {name: rows[owner[groups[rows]] == at] for at, (name, rows) in enumerate(sets.items())}
    if any(len(sets[name]) and not len(rows) for name, rows in kept.items()):
        raise InputError(
            "There are too few groups to keep them apart and follow time as well. "
            "Use only one of the group column and the time column."
        )
    return kept
