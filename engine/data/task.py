"""Whether a target is an amount or a class. Small whole numbers can be either."""

from collections.abc import Iterator

import numpy as np

from engine.data.identifiers import labels_rows
from engine.data.statistics import between_levels, codes_of, correlation, ranks, sample_rows
from engine.runtime.arrays import Floats, Index
from engine.study.schema import Task
from engine.tables.name_hints import says_amount, says_class
from engine.tables.table import Column, Table

MOST_CODED_CLASSES = 30
FEWEST_ROWS_EACH = 5
MOST_ROWS, MOST_COLUMNS, MOST_LEVELS = 5000, 100, 8
# The share of the differences between the codes that is a steady rise or fall along them.
WELL_ORDERED, ORDERED, UNORDERED = 0.82, 0.7, 0.35
THIN = 0.05  # Of the commonest value's rows.


def inferred_task(table: Table, column: Column) -> Task:
    if column.kind != "number":
        return "regression" if column.kind == "date" else "classification"
    known = column.values[~np.isnan(column.values)]
    if len(np.unique(known[:1000])) > MOST_CODED_CLASSES:
        return "regression"
    values = np.unique(known)
    if len(values) == 2:
        return "classification"
    span = values[-1] - values[0] + 1
    like_codes = (values % 1 == 0).all() and -1 <= values[0] <= 1 and span <= 1.5 * len(values)
    if not like_codes or len(values) > min(MOST_CODED_CLASSES, len(known) / FEWEST_ROWS_EACH):
        return "regression"
    histogram = np.bincount((known - values[0]).astype(np.intp))
    return "regression" if _is_amount(table, column, histogram) else "classification"


def _is_amount(table: Table, column: Column, histogram: Index) -> bool:
    if says_class(column.name):
        return False
    if column.unit or says_amount(column.name):
        return True
    if np.count_nonzero(histogram) < 4:  # Three classes often lie in order by chance.
        return False
    rows = sample_rows(np.flatnonzero(~np.isnan(column.values)), MOST_ROWS)
    y = column.values[rows]
    others = list(_other_values(table, column, rows))
    orders = [_order(y, others)]
    if y.min() == 0 and histogram.argmax() == 0 and len(histogram) > 5:
        # Extra zeros often have a cause of their own, which puts them out of line.
        orders.append(_order(y[y > 0], [each[y > 0] for each in others]))
    order = max((each for each in orders if each is not None), default=None)
    common = histogram >= FEWEST_ROWS_EACH
    if (common[:-2] & common[2:] & (histogram[1:-1] == 0)).any():  # A scale seldom skips a step.
        return order is not None and order >= WELL_ORDERED
    if order is not None and order >= ORDERED:
        return True
    if _is_unimodal(histogram):
        # Classes that were numbered by size fall away too, but their means lie in no order.
        thin_tail = histogram[-1] < max(FEWEST_ROWS_EACH, THIN * histogram.max())
        return bool(order is None or order >= UNORDERED or thin_tail)
    piled_at_an_end = _is_unimodal(histogram[1:]) or _is_unimodal(histogram[:-1])
    return piled_at_an_end and (orders[-1] is None or (order or 0) >= UNORDERED)


def _other_values(table: Table, target: Column, rows: Index) -> Iterator[Floats]:
    """The other columns as ranks, and a category as a flag for each of its commonest labels."""
    y = codes_of(target.values[rows])
    for column in [each for each in table.columns if each is not target][:MOST_COLUMNS]:
        values = column.values[rows]
        # A row number follows any target that the table is sorted by.
        if column.kind == "number" and not labels_rows(table, column, rows):
            yield ranks(values)
        elif column.kind == "category":
            codes = codes_of(values)
            # The target in words says nothing about its order.
            if len(np.unique(codes * (y.max() + 1) + y)) > max(codes.max(), y.max()) + 1:
                for level in np.argsort(-np.bincount(codes))[:MOST_LEVELS]:
                    yield (codes == level).astype(float)


def _order(y: Floats, others: list[Floats]) -> float | None:
    """How much of what tells the values of `y` apart is a trend along them; None if nothing does.
    0 is what classes in no order give. Both parts are chi-squares, less what noise gives."""
    codes = codes_of(y)
    free, scales = int(codes.max()), (y, ranks(y))
    trend = total = 0.0
    for values in others:
        between = between_levels(values, codes) / values.var() if np.ptp(values) else 0
        if between > free + 5 * np.sqrt(2 * free):
            trend += len(y) * max(correlation(values, each) ** 2 for each in scales) - 1
            total += between - free
    if not total:
        return None
    chance = max(_chance_order(each, codes) for each in scales)
    return (trend / total - chance) / (1 - chance) if chance < 0.9 else None


def _chance_order(scale: Floats, codes: Index) -> float:
    """The trend's share for classes in no order. It is large if two of them hold most rows."""
    sizes = np.bincount(codes)
    sums = np.bincount(codes, scale - scale.mean())
    return float(
        sums @ sums / (len(scale) * scale.var()) / (len(codes) - sizes @ sizes / len(codes))
    )


def _is_unimodal(histogram: Index) -> bool:
    """Ratings and counts fall away from their mode, up to sampling noise; class codes do not."""
    peak = int(histogram.argmax())
    for side in (histogram[peak:], histogram[peak::-1]):
        lowest_so_far = np.minimum.accumulate(side)
        if (side - lowest_so_far > 2.5 * np.sqrt(side + lowest_so_far)).any():
            return False
    return bool(histogram.max() > 3 * histogram.min())
