"""Model families. Each is a module of this package that defines `FAMILY`."""

from functools import cache
from importlib import import_module

from engine.models.family import Family
from engine.models.preparing import prepared
from engine.runtime.errors import InputError

FAMILY_NAMES = (
    "polynomial",
    "lasso",
    "network",
    "tree",
    "forest",
    "boosting",
    "neighbours",
    "kernel",
    "blend",
)


@cache
def family_named(name: str) -> Family:
    if name not in FAMILY_NAMES:
        raise InputError(f"There is no model “{name}”. Choose from {', '.join(FAMILY_NAMES)}.")
    return prepared(import_module(f"{__name__}.{name}").FAMILY)
