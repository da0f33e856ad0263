"""A plot as plain data: two scales, some layers and text. No text is read as markup."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import number
from engine.study.settings import Changes

# The theme turns this into a colour and a line style. It is a set's name, a part of the error such
# as "bias", a role such as "muted", or the index of a class.
ColourKey = str | int
Symbol = Literal[
    "circle", "square", "diamond", "cross", "plus", "star", "up", "down", "left", "right"
]


@dataclass(frozen=True)
class Scale:
    label: str = ""
    # A "names" scale is categorical. Its first name, at position 0, is leftmost or topmost.
    kind: Literal["linear", "log", "date", "names", "hidden"] = "linear"
    limits: tuple[float, float] | None = None  # By default, the scale covers all that is drawn.
    zero: bool = False  # A log scale with limits also gets a position for 0, below them.
    whole: bool = False  # The values are integers.
    names: tuple[str, ...] = ()
    suffix: str = ""  # This follows the label on the axis, but not in tooltips or CSV files.

    @property
    def axis_label(self) -> str:
        return self.label + self.suffix


@dataclass(frozen=True, eq=False)
class LabelledLayer:
    label: str  # An empty label keeps the layer out of the legend.
    colour: ColourKey


@dataclass(frozen=True, eq=False)
class XYLayer(LabelledLayer):
    x: Floats
    y: Floats  # NaN leaves a gap.


@dataclass(frozen=True, eq=False)
class Line(XYLayer):
    low: Floats | None = None  # `low` and `high` are the edges of a shaded band.
    high: Floats | None = None
    dots: bool = False  # Each point gets a marker, or an arrow if it is off the scale.
    style: Literal["own", "solid", "dashed", "dotted"] = "own"  # "own" follows the colour key.
    width: float = 2.0
    guide: bool = False  # A reference line is left out of limits, tooltips and exported numbers.
    listed: bool = True  # If False, the label shows in tooltips but not in the legend.


class Fan(XYLayer):
    """A faint line for each refitted model. `y` has the shape (lines, len(x))."""


@dataclass(frozen=True, eq=False)
class Dots(XYLayer):
    symbol: Symbol = "circle"
    size: float | None = None  # By default, dots get smaller and fainter as their number grows.


@dataclass(frozen=True, eq=False)
class Bars(LabelledLayer):
    at: Floats
    value: Floats
    thickness: Floats | float = 0.6
    start: float = 0.0  # The value and the error bars are measured from here.
    across: bool = False  # The bars are horizontal, with `at` on the y scale.
    low: Floats | None = None
    high: Floats | None = None
    texts: tuple[str, ...] = ()  # These are written to the right of the frame, for horizontal bars.
    opacity: float = 0.9
    inside: bool = False  # Each text is written on its bar instead, if it fits there.


@dataclass(frozen=True, eq=False)
class HeatMap(LabelledLayer):
    """A heat map on two scales of names. Arrays are (y, x), with NaN for an empty cell."""

    values: Floats
    intensity: Floats  # Each cell's colour runs from blank at 0 to full at 1.
    ends: tuple[str, str]  # The legend labels intensities 0 and 1 with these.
    whole: bool = False  # The values are counts, so no digit is rounded away.

    def text(self, row: int, column: int) -> str:
        return format_value(Scale(whole=self.whole), self.values[row, column])


@dataclass(frozen=True, eq=False)
class ClassRegions:
    """A classifier's decision regions: the predicted class at each point of an even grid."""

    x: Floats
    y: Floats
    chosen: Index  # Its shape is (len(y), len(x)).
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class HLine(LabelledLayer):
    y: float


@dataclass(frozen=True, eq=False)
class Marker(LabelledLayer):
    """A vertical line labelled above the frame or, given `y`, a box round a heat map's cell."""

    x: float
    y: float | None = None
    strong: bool = False  # It marks the selected point, and can be moved to `Figure.choices`.


@dataclass(frozen=True, eq=False)
class Span(LabelledLayer):
    """A shaded, labelled range of the x scale. None stands for the frame's edge."""

    start: float | None
    stop: float | None


@dataclass(frozen=True)
class Failures:
    """The x values at which fitting failed, each with the reason."""

    reasons: tuple[tuple[float, str], ...]


Layer = Line | Fan | Dots | Bars | HeatMap | ClassRegions | HLine | Marker | Span | Failures


@dataclass(frozen=True)
class SelectablePoint:
    """A position that the user can select in a plot, and the settings that it applies."""

    changes: Changes
    x: float
    y: float | None = None


@dataclass(frozen=True, eq=False)
class Figure:
    key: str
    title: str
    sentence: str  # The caption says what the plot shows for this data.
    x: Scale
    y: Scale
    layers: tuple[Layer, ...]
    band: str = ""  # The legend describes the bands or error bars with this.
    sampled: str = ""  # The legend adds this note if only some of the rows are drawn.
    square: bool = False
    choices: tuple[SelectablePoint, ...] = ()
    action: tuple[str, Changes] | None = None  # A button's text, and the settings that it applies.

    def layers_of[LayerType: Layer](self, kind: type[LayerType]) -> list[LayerType]:
        return [layer for layer in self.layers if isinstance(layer, kind)]


def format_value(scale: Scale, value: float) -> str:
    if scale.kind == "names":
        return scale.names[min(max(round(value), 0), len(scale.names) - 1)]
    if scale.kind == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    return f"{value:,.0f}" if scale.whole else number(value)
