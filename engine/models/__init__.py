"""Model families. Each is a module of this package that defines `FAMILY`."""

from importlib import import_module

from engine.models.family import Family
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


def family_named(name: str) -> Family:
    if name not in FAMILY_NAMES:
        raise InputError(f"There is no model “{name}”. Choose from {', '.join(FAMILY_NAMES)}.")
    family: Family = import_module(f"{__name__}.{name}").FAMILY
    return family
