"""Expected squared error as bias², variance and noise."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.arrays import Floats
from engine.models.family import Axis


@dataclass(frozen=True, eq=False)
class Parts:
    """Along one axis. The three parts add up to the total; NaN where the fits failed."""

    bias2: Floats
    variance: Floats
    noise: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class Along:
    axis: Axis  # Its values include the selected point's.
    selected: int  # That point's position among them.
    parts: Parts
    truth: Parts | None  # For generated data.
    sentence: str


@dataclass(frozen=True, eq=False)
class Fan:
    """The refits' predictions as one column varies and the others stay typical."""

    values: Floats
    curves: Floats  # (refits, values)
    truth: Floats | None


@dataclass(frozen=True, eq=False)
class Dartboard:
    """In the target's units, with the truth at the origin. The centre lies the bias away, and
    each dart lies as far from the centre as its refit from the typical one."""

    darts: Floats  # (refits, 2)
    centre: tuple[float, float]
    noise: float  # The radius of the bull's-eye: the noise's standard deviation.
    sentence: str


@dataclass(frozen=True, eq=False)
class Decomposition:
    measure: str  # What is decomposed: "MSE" or "Brier score".
    along: tuple[Along, ...]  # One for each axis; complexity first.
    fans: Mapping[str, Fan]  # By column, at the selected point.
    fan_class: str  # For a classifier, the class whose probability the fans show.
    dartboard: Dartboard
    sentence: str
    note: str
