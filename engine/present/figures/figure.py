"""A plot as plain data: scales, layers and words. All text is plain, never markup."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import number
from engine.study.settings import Changes

# What the theme turns into a colour and a line style: a set's name, a part of the error such as
# "bias", a role such as "muted", or the position of a class.
Ink = str | int
Symbol = Literal[
    "circle", "square", "diamond", "cross", "plus", "star", "up", "down", "left", "right"
]


@dataclass(frozen=True)
class Scale:
    label: str = ""
    # A log scale may hold 0. On a scale of names, 0 is the first name: leftmost, or topmost.
    kind: Literal["linear", "log", "date", "names", "hidden"] = "linear"
    limits: tuple[float, float] | None = None  # Default: all that is drawn.
    zero: bool = False  # For a log scale with limits: whether 0 has a place below them.
    whole: bool = False
    names: tuple[str, ...] = ()
    suffix: str = ""  # Follows the label on the axis, but not in tooltips or exported numbers.


@dataclass(frozen=True, eq=False)
class Line:
    """NaN leaves a gap. Like every layer, it is in the legend if it has a label."""

    label: str
    ink: Ink
    x: Floats
    y: Floats
    low: Floats | None = None
    high: Floats | None = None
    dots: bool = False  # Its points are measurements: mark each, even off the scale.
    style: Literal["own", "solid", "dashed", "dotted"] = "own"
    width: float = 2.0
    guide: bool = False  # Only helps the eye, so it has no numbers and sets no limits.
    listed: bool = True  # Otherwise only hovering names it.


@dataclass(frozen=True, eq=False)
class Fan:
    label: str
    ink: Ink
    x: Floats
    y: Floats  # (lines, len(x))


@dataclass(frozen=True, eq=False)
class Dots:
    label: str
    ink: Ink
    x: Floats
    y: Floats
    symbol: Symbol = "circle"
    size: float | None = None  # Default: a cloud, smaller and fainter the more there are.


@dataclass(frozen=True, eq=False)
class Bars:
    label: str
    ink: Ink
    at: Floats
    value: Floats
    thickness: Floats | float = 0.6
    start: float = 0.0  # The value and the whiskers are measured from here.
    across: bool = False  # Lying down, with `at` on the y scale.
    low: Floats | None = None
    high: Floats | None = None
    texts: tuple[str, ...] = ()  # Beside the frame, for bars that lie down.
    opacity: float = 0.9


@dataclass(frozen=True, eq=False)
class HeatCells:
    """A heat map on two scales of names. Arrays are (y, x), with NaN for an empty cell."""

    label: str
    ink: Ink
    values: Floats
    depth: Floats  # From 0, blank, to 1, full ink.
    ends: tuple[str, str]  # What depths 0 and 1 stand for.
    whole: bool = False  # The values are counts, so no digit is rounded away.


@dataclass(frozen=True, eq=False)
class Patches:
    """The class chosen at each place of a fine, even grid."""

    x: Floats
    y: Floats
    chosen: Index  # (y, x)
    names: tuple[str, ...]


@dataclass(frozen=True)
class Rule:
    """A level across the whole plot."""

    label: str
    ink: Ink
    y: float


@dataclass(frozen=True)
class Marker:
    """An upright line with its label above the frame or, given `y`, a box round that cell."""

    label: str
    ink: Ink
    x: float
    y: float | None = None
    strong: bool = False  # The selected point, which can be moved to any of the `choices`.


@dataclass(frozen=True)
class Span:
    """A named stretch of the x scale. None is the frame's edge."""

    label: str
    ink: Ink
    start: float | None
    stop: float | None


@dataclass(frozen=True)
class Failures:
    """Places on the x scale where nothing could be fitted, with the reasons."""

    reasons: tuple[tuple[float, str], ...]


Layer = Line | Fan | Dots | Bars | HeatCells | Patches | Rule | Marker | Span | Failures


@dataclass(frozen=True)
class SettingSpot:
    """A place in a plot that stands for some settings."""

    changes: Changes
    x: float
    y: float | None = None


@dataclass(frozen=True, eq=False)
class Figure:
    key: str
    title: str
    sentence: str  # What it shows for this data.
    x: Scale
    y: Scale
    layers: tuple[Layer, ...]
    band: str = ""  # What the bands or whiskers are.
    sampled: str = ""  # Said wherever only some of the rows are drawn.
    square: bool = False
    choices: tuple[SettingSpot, ...] = ()
    action: tuple[str, Changes] | None = None  # A button's words, and what it asks for.


def spell(scale: Scale, value: float) -> str:
    if scale.kind == "names":
        return scale.names[min(max(round(value), 0), len(scale.names) - 1)]
    if scale.kind == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    return f"{value:,.0f}" if scale.whole else number(value)
