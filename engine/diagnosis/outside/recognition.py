"""Telling, from its columns alone, that a table is about a model trained elsewhere."""

from engine.data.sets import set_named
from engine.diagnosis.outside.logs import is_log
from engine.diagnosis.outside.predicted import find_roles
from engine.runtime.errors import InputError
from engine.study.schema import Logged, Predicted, Source
from engine.tables.table import Table


def recognise(table: Table, source: Source | None = None) -> Predicted | Logged | None:
    """The value for `Study.outside`. A `Logged` without logs reads the study's own table."""
    if is_log(table):
        return Logged(() if source is None else (source,))
    try:
        roles = find_roles(table, Predicted())
    except InputError:
        return None
    sets = {set_named(level) for level in roles.sets.levels}
    # An ordinary table may well have a split, a target and a column called score.
    sure = roles.predicted or any(
        "prob" in each.name.lower() for each in roles.probabilities.values()
    )
    if not sure or "train" not in sets or not sets & {"val", "test"}:
        return None
    return Predicted(test_as_validation="val" not in sets)
