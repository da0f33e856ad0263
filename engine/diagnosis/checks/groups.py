"""A column that looks like a subject, whose rows lie on both sides of the split."""

from collections.abc import Iterator

import numpy as np

from engine.data.statistics import codes_of, correlation, explained, is_whole, level_means, ranks
from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.context import CheckContext
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Progress
from engine.tables.name_hints import says_cluster, says_quantity, says_subject
from engine.tables.table import Column

FEWEST_NAMED = 5  # Groups, in a column that is named like a subject.
FEWEST_UNNAMED = 12
FEWEST_ROWS_EACH = 1.5
MOST_WITNESSES = 20
# Shares of variance that lie between the groups.
SOME, MUCH, MOST = 0.1, 0.3, 0.6


def on_table(evidence: CheckContext) -> Iterator[Check | Progress]:
    plan = evidence.plan
    # Forecasting for subjects that are already known is what a split by time is for.
    if plan.grouped or plan.times is not None:
        return
    y = _scores(evidence)
    suspects = []
    for column in (*evidence.used, *evidence.unused("text", "left out", "identifier")):
        parts = (evidence.rows[:100], evidence.rows)  # The first rows rule out most columns.
        if column.kind != "date" and all(is_whole(column.values[part]) for part in parts):
            codes = codes_of(column.values[evidence.rows])
            if _looks_like_subject(column, codes, y, evidence) and _straddles(column, evidence):
                suspects.append((says_subject(column.name), int(codes.max()) + 1, column.name))
            yield BUSY
    if not suspects:
        return
    _, count, name = max(suspects)
    message = (
        f"“{name}” looks like a subject: {count:,} values with several rows each, on both sides "
        "of the split. A model can score well by recognising them, and then fail on new ones."
    )
    changes: dict[str, object] = {"group": name}
    rest = tuple(each for each in evidence.selection.used if each != name)
    if rest and (evidence.named or evidence.own_validation):
        changes["features"] = rest
    if evidence.own_validation:
        changes["sets"] = None
    yield Check("groups", (name,), message, "Keep each group in one set", changes)


def _scores(evidence: CheckContext) -> Floats:
    """The target as a number: its rank, or whether it is the commonest class."""
    if not evidence.target.classes:
        return ranks(evidence.y)
    return np.asarray(evidence.y == np.bincount(evidence.y.astype(np.intp)).argmax(), dtype=float)


def _looks_like_subject(column: Column, codes: Index, y: Floats, evidence: CheckContext) -> bool:
    count = codes.max() + 1
    distinct_rows = len(np.unique(evidence.plan.units[evidence.rows])) if count > 1 else 0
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
    if column.kind == "number" and (says_quantity(column.name) or _is_smooth(y, codes)):
        return False
    return _has_witness(column, codes, evidence)


def _is_smooth(values: Floats, codes: Index) -> bool:
    """Neighbouring values of a quantity have like means; neighbouring ids do not."""
    means, sizes = level_means(values, codes), np.bincount(codes)
    weights = np.minimum(sizes[1:], sizes[:-1])
    steps = np.average(np.square(np.diff(means)), weights=weights)
    return bool(steps < 1.2 * np.average(np.square(means - values.mean()), weights=sizes))


def _has_witness(column: Column, codes: Index, evidence: CheckContext) -> bool:
    """Whether the rows of a level come in one run, or other columns describe the level too."""
    if np.count_nonzero(np.diff(codes)) == codes.max() >= 2 * FEWEST_UNNAMED:
        return True
    others = [each for each in evidence.used if each is not column][:MOST_WITNESSES]
    ranked = (ranks(each.values[evidence.rows]) for each in others)
    witnesses = [values for values in ranked if explained(values, codes) > MOST]
    # Weight rises with horsepower, and nothing rises with an id.
    if column.kind == "number" and any(_rises_with(values, codes) for values in witnesses):
        return False
    return len(witnesses) >= max(1, min(2, len(others) / 2))


def _rises_with(values: Floats, codes: Index) -> bool:
    return correlation(values, codes.astype(float)) ** 2 > MOST * explained(values, codes)


def _straddles(column: Column, evidence: CheckContext) -> bool:
    fit, held_out = evidence.plan.few_fits[0], evidence.plan.like_training
    seen = np.isin(column.values[fit.rows(held_out)], column.values[fit.rows("train")])
    return bool(seen.mean() > SOME)
