"""A column that looks like a subject, whose rows lie on both sides of the split."""

from collections.abc import Iterator

import numpy as np

from engine.data.statistics import codes_of, correlation, explained, is_whole, ranks
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Progress
from engine.runtime.reasons import Reason
from engine.tables.name_hints import says_cluster, says_kind, says_quantity, says_subject
from engine.tables.table import Column

FEWEST_NAMED = 5  # Groups, in a column that is named like a subject.
FEWEST_UNNAMED = 12
FEWEST_ROWS_EACH = 1.5
MANY_GROUPS, EVEN = 25, 0.75
MOST_OTHER_COLUMNS = 20
# Shares of variance that lie between the groups.
SOME, MUCH, MOST = 0.1, 0.3, 0.6


def on_table(context: CheckContext) -> Iterator[Check | Progress]:
    plan = context.plan
    # Forecasting for subjects that are already known is what a split by time is for.
    if plan.grouped or plan.times is not None:
        return
    y = _numeric_target(context)
    suspects = []
    for column in (*context.used, *context.unused("text", "left out", "identifier")):
        parts = (context.rows[:100], context.rows)  # The first rows rule out most columns.
        if column.kind != "date" and all(is_whole(column.values[part]) for part in parts):
            codes = codes_of(column.values[context.rows])
            if _looks_like_subject(column, codes, y, context) and _spans_the_split(column, context):
                suspects.append((says_subject(column.name), int(codes.max()) + 1, column.name))
            yield BUSY
    if not suspects:
        return
    _, count, name = max(suspects)
    reason = Reason("subject", column=name, count=count)
    changes: dict[str, object] = {"group": name}
    rest = tuple(each for each in context.selection.used if each != name)
    if rest and (context.named or context.own_validation):
        changes["features"] = rest
    if context.own_validation:
        changes["sets"] = None
    yield Check("groups", (name,), reason, Reason("keep_groups_together"), changes)


def _numeric_target(context: CheckContext) -> Floats:
    """The target as a number: its rank, or whether it is the commonest class."""
    if not context.target.classes:
        return ranks(context.y)
    return np.asarray(context.y == np.bincount(context.y.astype(np.intp)).argmax(), dtype=float)


def _looks_like_subject(column: Column, codes: Index, y: Floats, context: CheckContext) -> bool:
    count = codes.max() + 1
    distinct_rows = len(np.unique(context.plan.units[context.rows])) if count > 1 else 0
    if count < FEWEST_NAMED or distinct_rows < FEWEST_ROWS_EACH * count:
        return False
    if says_subject(column.name):
        return True
    between = explained(y, codes)
    # With few rows in each group, chance alone gives this much.
    beyond_chance = between - 4 * np.sqrt(2 * count / (len(y) * (len(y) - count)))
    if says_cluster(column.name):
        return bool(count >= 2 * FEWEST_NAMED and between > SOME and beyond_chance > 0)
    if count < FEWEST_UNNAMED or between < MUCH or beyond_chance < SOME:
        return False
    if _holds_kinds(column, codes):
        return False
    if column.kind == "number" and (says_quantity(column.name) or _is_smooth(y, codes)):
        return False
    return _is_corroborated(column, codes, context)


def _holds_kinds(column: Column, codes: Index) -> bool:
    """Whether a few values hold most rows, as types and districts do, which new rows will share.
    Subjects are measured about equally often, or else are many."""
    sizes = np.bincount(codes)
    # The number of equal groups in which two rows would share a group as often.
    effective = len(codes) * (len(codes) - 1) / (sizes @ (sizes - 1))
    return bool(
        effective < EVEN * len(sizes) and (effective < MANY_GROUPS or says_kind(column.name))
    )


def _is_smooth(values: Floats, codes: Index) -> bool:
    """Adjacent values of a quantity have similar mean targets; adjacent ids do not."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, values) / sizes
    weights = np.minimum(sizes[1:], sizes[:-1])
    steps = np.average(np.square(np.diff(means)), weights=weights)
    return bool(steps < 1.2 * np.average(np.square(means - values.mean()), weights=sizes))


def _is_corroborated(column: Column, codes: Index, context: CheckContext) -> bool:
    """Whether the rows of a level come in one run, or other columns describe the level too."""
    if np.count_nonzero(np.diff(codes)) == codes.max() >= 2 * FEWEST_UNNAMED:
        return True
    others = [each for each in context.used if each is not column][:MOST_OTHER_COLUMNS]
    ranked = (ranks(each.values[context.rows]) for each in others)
    group_level = [values for values in ranked if explained(values, codes) > MOST]
    # Other columns rise with a quantity, as weight does with horsepower, but not with an id.
    if column.kind == "number" and any(_rises_with(values, codes) for values in group_level):
        return False
    return len(group_level) >= max(1, min(2, len(others) / 2))


def _rises_with(values: Floats, codes: Index) -> bool:
    return correlation(values, codes.astype(float)) ** 2 > MOST * explained(values, codes)


def _spans_the_split(column: Column, context: CheckContext) -> bool:
    fit, held_out = context.plan.few_fits[0], context.plan.like_training
    seen = np.isin(column.values[fit.rows(held_out)], column.values[fit.rows("train")])
    return bool(seen.mean() > SOME)
