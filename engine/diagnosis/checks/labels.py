"""Labels that are near twins, such as “high.” and “high”, and classes that training lacks."""

from collections.abc import Iterator

import numpy as np

from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.arrays import Index
from engine.runtime.jobs import BUSY, Progress
from engine.runtime.reasons import Reason
from engine.tables.spellings import near_twins
from engine.tables.table import Column

MOST_LABELS = 20_000  # The commonest of a column.


def on_table(context: CheckContext) -> Iterator[Check | Progress]:
    table, plan, target = context.sample.table, context.plan, context.target
    matched = tuple(each.name for each in table.columns if each.twins_matched)
    if matched:
        reason, apart = Reason("twins_matched", columns=matched), {"match_labels": ()}
        yield Check("near_twins", matched, reason, Reason("keep_twins_apart"), apart, handled=True)
    rows = np.union1d(plan.final, plan.members["val"]) if plan.deployed else plan.final
    twins = {}
    for column in (table.column(target.name), *context.used):
        if column.kind == "category" and not column.twins_matched:
            if groups := near_twins(_labels_at(column, rows)):
                twins[column.name] = groups
            yield BUSY
    if new := _new_classes(context):
        reason = Reason("new_classes", labels=new)
        pairs = (
            each for each in twins.get(target.name, ()) if 0 < len({*each} - {*new}) < len(each)
        )
        if pair := next(pairs, None):
            del twins[target.name]  # One fault, one warning.
            reason = Reason("new_classes_with_twins", why=reason, labels=pair)
            changes = {"match_labels": (*matched, target.name)}
            yield Check("new_classes", (target.name,), reason, Reason("match_twins"), changes)
        else:
            yield Check("new_classes", (target.name,), reason)
    if columns := tuple(twins):
        reason = Reason("near_twins", columns=columns, labels=twins[columns[0]][0])
        changes = {"match_labels": (*matched, *columns)}
        yield Check("near_twins", columns, reason, Reason("match_twins"), changes)


def _labels_at(column: Column, rows: Index) -> list[str]:
    values = column.values[rows]
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return [column.spell(code) for code in codes[np.argsort(-counts, kind="stable")[:MOST_LABELS]]]


def _new_classes(context: CheckContext) -> tuple[str, ...]:
    """From the list of classes and the rows outside the deployment data, so no test row is read."""
    target, deployed = context.target, context.sample.deployed
    if deployed is None or not target.classes:
        return ()
    seen = set(np.unique(np.append(target.y[~deployed], target.y[context.plan.final])))
    return tuple(label for at, label in enumerate(target.classes) if at not in seen)
