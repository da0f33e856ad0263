"""The numbers that models see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.runtime.arrays import Floats, Index, Mask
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
    # Where rows are not independent, a label that each shares with its group, its copies or its
    # block of time. A model that holds out some of its training rows keeps these together.
    units: Index | None = None

    def only(self, rows: Index | Mask) -> "Dataset":
        units = None if self.units is None else self.units[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], units=units)
