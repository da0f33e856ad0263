"""A study's preparation settings, checked against its columns."""

from dataclasses import replace

import numpy as np

from engine.data.cycles import LEAST_SECONDS, Cycle, cycles_of
from engine.data.dataset import Dataset, Preparation
from engine.data.sample import Sample
from engine.data.sets import Partition
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.runtime.formatting import number
from engine.study.schema import Preparing


def plan_preparation(
    sample: Sample, data: Dataset, sets: Partition, settings: Preparing, named: bool
) -> Preparation:
    """`data` is sealed. Terms of columns that are not in use are passed over. Whatever is fitted
    to the rows is left to `models.preparing`, which does it in each fit."""
    places = {feature.name: at for at, feature in enumerate(data.features)}

    def place(name: str) -> int | None:
        column = sample.table.column(name)
        if column.name in places and column.kind not in ("number", "date"):
            raise InputError(
                f"“{column.name}” holds labels, so it has no logarithm, product or step. "
                "Remove that term, or read the column as numbers."
            )
        return places.get(column.name)

    dates = (each.name for each in data.features if each.kind == "date" and settings.date_parts)
    cycles = {name: cycles_of(sample.column(name), sets.final) for name in dates}
    trend = (named or len(places) == 1) if settings.trend is None else settings.trend
    logs = sorted({at for name in settings.log_columns if (at := place(name)) is not None})
    pairs = ((place(first), place(second)) for first, second in settings.products)
    products = {(min(a, b), max(a, b)) for a, b in pairs if a is not None and b is not None}
    steps = {(at, cut) for name, cut in settings.steps if (at := place(name)) is not None}
    if data.classes and (settings.transform == "log" or settings.nonnegative):
        raise InputError(
            f"The target “{data.target}” is a class, so it has no logarithm and no sign. "
            "Turn that setting off, or choose regression."
        )
    used = tuple((places[name], cycle) for name in cycles for cycle in cycles[name])
    return Preparation(
        cycles=used,
        scarce_cycles=tuple(each for each in used if _is_scarce(data, sets, *each)),
        only_cycles=places[sets.clock] if cycles.get(sets.clock) and not trend else None,
        logs=tuple((at, log_shift(data.features[at].name, data.x[:, at])) for at in logs),
        products=tuple(sorted(products)),
        steps=tuple(sorted(steps)),
        log_shift=log_shift(data.target, data.y) if settings.transform == "log" else None,
        nonnegative=settings.nonnegative,
    )


def _is_scarce(data: Dataset, sets: Partition, date: int, cycle: Cycle) -> bool:
    seconds = data.x[sets.first_training_rows, date]
    return not np.fmax.reduce(seconds) - np.fmin.reduce(seconds) > LEAST_SECONDS[cycle]


def log_shift(name: str, values: Floats) -> float:
    """What is added before the logarithm: 1 if there are zeros, and otherwise nothing."""
    least = np.nanmin(values, initial=np.inf)
    if least < 0:
        raise InputError(
            f"“{name}” goes down to {number(float(least))}, and a negative number has no "
            "logarithm. Do without it, or declare that value a missing-value code."
        )
    return float(least == 0)


def with_preparation(data: Dataset, preparation: Preparation) -> Dataset:
    return data if preparation == data.preparation else replace(data, preparation=preparation)
