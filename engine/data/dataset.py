"""The numbers that models see."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.runtime.arrays import Floats
from engine.study.schema import Kind


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    kind: Kind = "number"
    levels: Sequence[str] = ()

    @property
    def is_category(self) -> bool:
        return self.kind in ("category", "text")


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each table row, deployment rows last.

    `x` is (rows, features), coded as in `Column`, with NaN for a missing cell. For classification
    `y` holds positions in `classes`. Until the reveal, test rows are NaN throughout, so nothing
    can learn from them.
    """

    x: Floats
    y: Floats
    features: tuple[Feature, ...]
    target: str = "y"
    classes: tuple[str, ...] = ()
