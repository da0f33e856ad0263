"""Columns that give the target away, alone or as a sum.

A column that merely predicts well is no leak. It takes an identity (a copy, other units, a plain
sum), or a near miss with a second sign: the target's own units, or its name.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.data.statistics import codes_of, correlation, explained, ranks, sample_rows
from engine.data.target import Target
from engine.diagnosis.checks.check import Suspect
from engine.diagnosis.checks.sums import EXACT, SPARE_ROWS, propose_sum, rounding
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job
from engine.runtime.reasons import Reason
from engine.tables.name_hints import derives_from
from engine.tables.table import Column

SAMPLE_ROWS = 1000
MOST_CHECKED = 50_000
MOST_SUMS = 4
FEWEST_FOR_DOUBT = 30  # Rows; fewer can line up by chance.
FEW_VALUES = 20
BAND_WIDTH, BAND_STEP = 8, 8  # Columns, and the most that one explains better than the next.
# Shares of the target's variance that are left unexplained.
ROUNDED, TINY, SMALL, ALIKE = 1e-5, 5e-4, 0.01, 0.5


def find_leaks(columns: Sequence[Column], target: Target, non_test: Index) -> Job[list[Suspect]]:
    rows = _balanced_sample(target, non_test, SAMPLE_ROWS)
    y = target.y[rows]
    if len(rows) <= SPARE_ROWS or not np.ptp(y):
        return []
    found: list[Suspect] = []
    if target.classes or len(np.unique(y)) <= min(FEW_VALUES, len(y) / 5):
        checked = _balanced_sample(target, non_test, MOST_CHECKED)
        for column in columns:
            # What a sample suggests is checked on many more rows.
            if _gives_class(column, target, rows):
                found += filter(None, [_gives_class(column, target, checked)])
            yield BUSY
    if target.classes:
        return found
    taken = {name for each in found for name in each.columns}
    numbers = [each for each in columns if each.kind in ("number", "date")]
    numbers = [each for each in numbers if each.name not in taken]
    x = np.array([each.values[rows] for each in numbers]).reshape(-1, len(rows)).T
    yield BUSY
    with np.errstate(all="ignore"):
        return found + list(_numeric_leaks([each.name for each in numbers], x, y, target.name))


def _balanced_sample(target: Target, rows: Index, most: int) -> Index:
    """A sample in which a rare class or a rare value is not swamped by the commonest one."""
    if len(rows) <= most:
        return rows
    values, counts = np.unique(target.y[sample_rows(rows, SAMPLE_ROWS)], return_counts=True)
    if counts.max() < counts.sum() / 2:
        return sample_rows(rows, most)
    common = target.y[rows] == values[counts.argmax()]
    return np.concatenate([sample_rows(rows[part], most // 2) for part in (common, ~common)])


def _gives_class(column: Column, target: Target, rows: Index) -> Suspect | None:
    values, classes = column.values[rows], codes_of(target.y[rows])
    levels, count = codes_of(values), int(classes.max()) + 1
    others = len(rows) - np.bincount(classes).max()
    if levels.max() + 1 == count == len(np.unique(levels * count + classes)):
        reason = Reason("relabelled", column=column.name, target=target.name)
        return Suspect((column.name,), reason, True) if others >= SPARE_ROWS + 3 else None
    if others < FEWEST_FOR_DOUBT / 2 or not target.classes:
        return None
    if column.kind == "number" and levels.max() >= max(count, FEW_VALUES):
        gaps = np.isnan(values)
        if _misses(gaps.astype(np.intp), classes) <= SMALL * others:
            how = Reason("by_missing")
        elif _is_cut_from(values[~gaps], codes_of(classes[~gaps].astype(float))):
            how = Reason("by_ranges")
        else:
            return None
    elif levels.max() < FEW_VALUES + count and _misses(levels, classes) <= 5 * SMALL * others:
        how = Reason("by_levels")
    else:
        return None
    reason = Reason("gives_class", column=column.name, how=how, target=target.name)
    return Suspect((column.name,), reason, False)


def _misses(levels: Index, classes: Index) -> float:
    """The errors of predicting each level's commonest class, plus a penalty for extra levels."""
    count = classes.max() + 1
    table = np.bincount(levels * count + classes, minlength=(levels.max() + 1) * count)
    wrong = len(classes) - table.reshape(-1, count).max(axis=1).sum()
    return float(wrong + max(0, int(levels.max() + 1 - count)) / 4)


def _is_cut_from(values: Floats, classes: Index) -> bool:
    """Whether the classes are bins of the column, which touch at the thresholds, or the column was
    made from the classes and barely varies within them. Well separated classes are neither."""
    if len(values) < 3 * FEWEST_FOR_DOUBT or not classes.any():
        return False
    if explained(values, classes) > 1 - SMALL:
        return True
    order = np.argsort(values)
    cuts = np.flatnonzero(np.diff(classes[order]))
    if len(cuts) != classes.max():
        return False
    # The rows around each cut must lie about as close together as rows do anywhere.
    ordered, reach = values[order], len(values) // 20
    around = ordered.take(cuts + reach, mode="clip") - ordered.take(cuts - reach, mode="clip")
    apart = ordered[cuts + 1] > ordered[cuts]
    return bool(apart.all() and (around < 0.2 * np.ptp(ordered[reach:-reach])).all())


def _numeric_leaks(names: list[str], x: Floats, y: Floats, target: str) -> Iterator[Suspect]:
    free = np.ones(len(names), dtype=bool)
    usual = _usual_rows(y)
    unexplained = _unexplained(x[usual], y[usual])
    for at in np.flatnonzero(unexplained < ROUNDED):
        # A table with only x and y = 2x + 1 is a teaching example, and no leak.
        if _same_but_for_units(x[:, at], y) and (len(names) > 1 or np.allclose(x[:, at], y)):
            free[at] = False
            reason = Reason("target_copy", column=names[at], target=target)
            yield Suspect((names[at],), reason, True)
    near_sums = []
    for _ in range(MOST_SUMS):
        left = np.flatnonzero(free)
        suspect = _sum_leak([names[at] for at in left], x[:, left], y, usual, target)
        if suspect is None:
            break
        free &= ~np.isin(names, suspect.columns)
        if suspect.certain:
            yield suspect
        else:
            near_sums.append(suspect)
    enough = len(names) > 1 and usual.sum() >= FEWEST_FOR_DOUBT
    x, y = x[usual], y[usual]
    # A table with a yearly mean may hold both its months and its seasons. One warning names all.
    doubted = free | np.isin(names, [name for each in near_sums for name in each.columns])
    alike = _averaging_to(x, y, enough & doubted & ~np.isnan(unexplained))
    if group := tuple(names[at] for at in np.flatnonzero(alike)):
        reason = Reason("near_mean", target=target, columns=group)
        yield Suspect(group, reason, False)
    yield from (each for each in near_sums if not set(each.columns) <= set(group))
    if enough:
        left = np.flatnonzero(free & ~alike)
        yield from _near_leaks([names[at] for at in left], x[:, left], y, unexplained[left], target)


def _usual_rows(y: Floats) -> Mask:
    """The rows without the target's commonest value and its extremes. A shared missing-value code,
    or an outlier, would make any two columns look correlated."""
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    low, high = np.quantile(y, [0.02, 0.98])
    usual: Mask = (codes != counts.argmax()) & (low <= y) & (y <= high)
    enough = len(values) > FEW_VALUES and usual.sum() >= FEWEST_FOR_DOUBT
    return usual if enough else np.ones(len(y), dtype=bool)


def _unexplained(x: Floats, y: Floats) -> Floats:
    """1 − r² for each column, over the rows that it has. NaN for a column with too few."""
    known = ~np.isnan(x)
    count = known.sum(axis=0)
    x = np.where(known, x - x.sum(axis=0, where=known) / count, 0)
    y = y - y.mean()
    spread = np.square(y) @ known - np.square(y @ known) / count
    left = 1 - np.square(y @ x) / (spread * np.square(x).sum(axis=0))
    return np.asarray(np.where((count > SPARE_ROWS) & (count >= len(y) / 4), left, np.nan))


def _same_but_for_units(values: Floats, y: Floats) -> bool:
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    centred = values - values.mean()
    slope = centred @ y / (centred @ centred)
    allowed = 1.5 * (rounding(y) + abs(slope) * rounding(values)) + EXACT * np.abs(y).max()
    return len(np.unique(y)) > 2 and np.abs(y - y.mean() - slope * centred).max() <= allowed


def _sum_leak(names: list[str], x: Floats, y: Floats, usual: Mask, target: str) -> Suspect | None:
    total = propose_sum(x, y) if len(names) > 1 else None
    if total is None:
        return None
    columns, weights = total
    misses = np.abs(x[:, columns] @ weights - y)
    known = ~np.isnan(misses)
    rounded = [rounding(x[known, at]) for at in columns]
    allowed = EXACT * np.abs(y).max()
    # Whole numbers add up exactly; a miss there is noise, and not rounding.
    if max(rounded) < 0.5 or abs(weights[0]) < 1:
        allowed += rounding(y) + np.abs(weights) @ rounded
    close = misses <= allowed
    if np.count_nonzero(close & usual) < max(1, 0.9 * np.count_nonzero(known & usual)):
        return None
    left = np.square(misses[close]).mean() / y.var()
    if left >= TINY:
        return None
    certain = bool(close[known].all() and left < ROUNDED)
    terms = {names[at]: float(weight) for at, weight in zip(columns, weights, strict=True)}
    reason = Reason("sum" if certain else "near_sum", target=target, terms=terms)
    return Suspect(tuple(terms), reason, certain)


def _relative_mse(x: Floats, y: Floats) -> Floats:
    """Each column's mean squared distance from the target, against the target's variance."""
    known = ~np.isnan(x)
    squares = np.square(x - y[:, None]).sum(axis=0, where=known)
    return np.asarray(squares / known.sum(axis=0) / y.var())


def _averaging_to(x: Floats, y: Floats, candidates: Mask) -> Mask:
    """The columns that are each like the target, if their mean all but equals it."""
    alike: Mask = candidates & (_relative_mse(x, y) < ALIKE)
    known = ~np.isnan(x[:, alike])
    mean = x[:, alike].sum(axis=1, where=known) / known.sum(axis=1)
    return alike & bool(alike.sum() > 2 and _relative_mse(mean[:, None], y)[0] < SMALL / 4)


def _near_leaks(
    names: list[str], x: Floats, y: Floats, unexplained: Floats, target: str
) -> Iterator[Suspect]:
    known, apart = ~np.isnan(x), _relative_mse(x, y)
    for at in np.flatnonzero(unexplained < 0.7):
        values, actual = x[known[:, at], at], y[known[:, at]]
        named = derives_from(names[at], target)
        unranked = 1 - correlation(ranks(values), ranks(actual)) ** 2
        close = min(unexplained[at], unranked) < (SMALL if named else ROUNDED)
        strong = close or unexplained[at] < TINY or _is_effect(x, y, int(at))
        if apart[at] < SMALL or (strong and (named or not _is_in_a_band(unexplained, int(at)))):
            reason = Reason("near_copy", column=names[at], target=target)
            yield Suspect((names[at],), reason, False)


def _is_in_a_band(unexplained: Floats, at: int) -> bool:
    """Whether the columns beside it follow the target less and less, by small steps, as those
    around a peak of a spectrum do. A leak stands out from its neighbours."""
    for side in (unexplained[at:], unexplained[at::-1]):
        steps = np.abs(np.diff(np.log(side)))
        gradual = np.logical_and.accumulate(steps < np.log(BAND_STEP))
        if gradual.sum() >= BAND_WIDTH and side[1:][gradual].max() > 10 * side[0]:
            return True
    return False


def _is_effect(x: Floats, y: Floats, at: int) -> bool:
    """Whether the column seems computed from the target: it explains nearly all of it, though other
    columns explain a part too. A true cause would leave their part unexplained."""
    if not _unexplained(x[:, [at]], y)[0] < SMALL:
        return False
    related = np.delete(_unexplained(x, y), at)
    return bool((related < 0.85 - 10 / len(y)).any())
