"""The steps that compare the selected model with the pinned ones."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as with_fields

from engine.analyses.comparison import (
    ComparedModel,
    Comparison,
    coordinate_search,
    paired_difference,
    pin_of,
    ranked,
)
from engine.models import FAMILY_NAMES, family_named
from engine.pipeline.core import Core
from engine.pipeline.store import KeyedTask, Pending
from engine.runtime.errors import InputError
from engine.study.schema import Pin
from engine.study.settings import Changes


def comparison(core: Core) -> Comparison:
    """While pins are pending, `Pending.so_far` holds the comparison as it stands."""
    guess, own = core.baseline["val"], core.evaluation.losses["val"]
    baseline = ComparedModel(
        core.metric.name,
        error=guess.error,
        difference=core.run(paired_difference, guess, own, core.draws),
    )
    entries, tasks = _entries(core)
    if tasks:
        raise Pending(*tasks, so_far=ranked(entries, baseline))
    return ranked(entries, baseline)


def finished_pins(core: Core) -> Iterator[Core]:
    """The steps for the pinned models that are fitted so far. It waits for none."""
    for pin in core.study.pins:
        with suppress(Pending, InputError):
            other = _steps_for(core, pin)
            if other.evaluation:
                yield other


def selecting(other: Core) -> Changes:
    study = other.study
    return {"model": study.model, "point": study.point, "fitting": study.fitting}


def _entries(core: Core) -> tuple[list[ComparedModel], list[KeyedTask]]:
    """The entries, and the tasks they wait for. Pins that resolve to one model share an entry."""
    entries = {_resolved(core): replace(compared(core), selected=True)}
    members: dict[Pin, list[Pin]] = {}
    tasks: list[KeyedTask] = []
    # The quick ones first, so that the table starts to fill at once.
    for pin in sorted(core.study.pins, key=lambda pin: _is_slow(pin.model)):
        key = pin
        try:
            other = _steps_for(core, pin)
            key = _resolved(other)
            if key not in entries:
                entries[key] = _rival(core, other)
        except Pending as pending:
            tasks += pending.tasks
            entries[key] = ComparedModel(pin, status="pending")
        except InputError as error:
            entries[key] = ComparedModel(pin, status="failed", problem=str(error))
        members.setdefault(key, []).append(pin)
    for key, pins in members.items():
        kept = tuple(pin for pin in core.study.pins if pin not in pins)
        entries[key] = replace(entries[key], unpin={"pins": kept})
    return list(entries.values()), tasks


def _is_slow(model: str) -> bool:
    family = family_named(model) if model in FAMILY_NAMES else None
    return bool(family and family.iterations and not family.solved_outright)


def _steps_for(core: Core, pin: Pin) -> Core:
    """The steps for a pin. A slow family with no point gets a coordinate search, not a grid."""
    study = with_fields(core.study, model=pin.model, point=pin.point, fitting=pin.fitting)
    other = Core(study, core.store)
    if pin.point or pin.model == core.study.model or not _is_slow(pin.model):
        return other
    best = core.run(coordinate_search, other.scorer, other.axes)
    found = pin_of(other.family, other.axes, best, pin.fitting)
    return Core(with_fields(study, point=found.point), core.store)


def _resolved(core: Core) -> Pin:
    """The model that a study selects, whichever grid it was chosen from."""
    fitting = with_fields(core.fitting, max_degree=None, lambdas=None)
    return pin_of(core.family, core.axes, core.point, fitting)


def compared(core: Core) -> ComparedModel:
    return ComparedModel(
        _resolved(core),
        core.axes,
        error=core.evaluation.error("val"),
        train_error=core.evaluation.error("train"),
    )


def _rival(core: Core, other: Core) -> ComparedModel:
    theirs, own = other.evaluation.losses["val"], core.evaluation.losses["val"]
    difference = core.run(paired_difference, theirs, own, core.draws)
    return replace(compared(other), difference=difference, select=selecting(other))
