"""The numbers that models see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.data.cycles import Cycle
from engine.runtime.arrays import Floats, Index, Mask
from engine.study.schema import Kind

# The column that is added where some deployment rows are trained on: 1 for those, 0 for the rest.
DEPLOYED = "(deployment row)"


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    kind: Kind = "number"
    levels: Sequence[str] = ()
    is_effect: bool = False  # It stands for a category's levels, and is never missing.

    @property
    def is_category(self) -> bool:
        return self.kind in ("category", "text")


@dataclass(frozen=True)
class Preparation:
    """What a learner does to a dataset before it fits. Columns are given by their positions."""

    cycles: tuple[tuple[int, Cycle], ...] = ()
    scarce_cycles: tuple[tuple[int, Cycle], ...] = ()  # Some fits' rows span too little of them.
    only_cycles: int | None = None  # A date that is not also read as a number.
    logs: tuple[tuple[int, float], ...] = ()  # Each with what is added before its logarithm.
    products: tuple[tuple[int, int], ...] = ()
    steps: tuple[tuple[int, float], ...] = ()
    log_shift: float | None = None  # The target's logarithm is fitted, after adding this.
    median: bool = False  # The median is to be predicted, which a logarithm leaves in place.
    nonnegative: bool = False
    absolute: bool = False  # Fitting minimises the absolute error.

    @property
    def rescales(self) -> bool:
        """Whether predictions differ from what the fitted model gives."""
        return self.log_shift is not None or self.nonnegative

    @property
    def corrects_mean(self) -> bool:
        return self.log_shift is not None and not self.median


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
    preparation: Preparation = Preparation()

    @property
    def amounts(self) -> dict[str, int]:
        """The positions, by name, of the table's own columns of numbers."""
        features = enumerate(self.features)
        return {f.name: at for at, f in features if f.kind == "number" and f.name != DEPLOYED}

    def only(self, rows: Index | Mask) -> Dataset:
        units = None if self.units is None else self.units[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], units=units)
