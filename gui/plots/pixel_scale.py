"""The mapping from data values to pixels along one axis of a plot, and its ticks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.present.figures.figure import Scale
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number

Ticks = list[tuple[float, str]]

FAR = 3.0  # Positions are clipped at this many axis lengths outside the frame.
_DATE_STEPS = (
    *(("s", step) for step in (1, 5, 15)),
    *(("m", step) for step in (1, 5, 15)),
    *(("h", step) for step in (1, 3, 6, 12)),
    *(("D", step) for step in (1, 2, 7, 14)),
    *(("M", step) for step in (1, 2, 3, 6)),
    *(("Y", step) for step in (1, 2, 5, 10, 20, 50, 100, 1000, 10_000)),
)


@dataclass(frozen=True)
class PixelScale:
    scale: Scale
    low: float  # `low` and `high` are the limits. On a log scale they are base-10 logarithms.
    high: float
    zero: float | None = None  # On a log scale that includes 0, this logarithm stands in for it.
    start: float = 0.0  # `start` and `stop` are the pixels of the two limits.
    stop: float = 1.0

    @classmethod
    def covering(cls, scale: Scale, values: Floats, margins: tuple[float, float]) -> PixelScale:
        """A scale that covers the values, padded below and above by `margins` of their range."""
        if scale.kind == "names":
            return cls(scale, -0.5, max(1, len(scale.names)) - 0.5)
        values = values[np.isfinite(values)] if scale.limits is None else np.array(scale.limits)
        holds_zero = scale.zero or bool((values == 0).any())
        if scale.kind == "log":
            values = np.log10(values[values > 0])
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        zero = None
        if scale.kind == "log" and holds_zero:
            low = zero = low - max(0.5, 0.13 * (high - low))
        if high - low <= 1e-13 * abs(high):
            half = 1.0 if scale.whole or scale.kind != "linear" else abs(high) / 10 or 1.0
            low, high = (low - half if low or scale.whole else low), high + half
        rests_on_zero = scale.kind == "linear" and low == 0 and margins[0] != margins[1]
        below, above = (fraction * (high - low) for fraction in margins)
        return cls(scale, low if rests_on_zero else low - below, high + above, zero)

    def fraction(self, values: ArrayLike) -> Floats:
        """Positions along the axis, from 0 at the low limit to 1 at the high one."""
        values = np.asarray(values, dtype=float)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if self.scale.kind == "log":
                at_zero = -np.inf if self.zero is None else self.zero
                values = np.where(values <= 0, at_zero, np.log10(values))
            fraction = (values - self.low) / (self.high - self.low)
        return np.asarray(np.minimum(np.maximum(fraction, -FAR), 1 + FAR))

    def pixels(self, values: ArrayLike) -> Floats:
        return self.start + self.fraction(values) * (self.stop - self.start)

    def pixel(self, value: float) -> float:
        return float(self.pixels(value))

    @cached_property
    def length(self) -> float:
        return abs(self.stop - self.start)

    def ticks(self, max_ticks: int) -> Ticks:
        max_ticks = max(2, max_ticks)
        if self.scale.kind == "hidden":
            return []
        if self.scale.kind == "names":
            return [(float(at), name) for at, name in enumerate(self.scale.names)]
        if self.scale.kind == "date":
            return _date_ticks(self.low, self.high, max_ticks)
        if self.scale.kind == "linear":
            return _linear_ticks(self.low, self.high, max_ticks, self.scale.whole)
        if self.zero is None:
            return _log_ticks(self.low, self.high, max_ticks, self.scale.whole)
        first = self.zero + 0.8 * max(0.5, 0.11 * (self.high - self.zero))
        return [(0.0, "0"), *_log_ticks(first, self.high, max_ticks - 1, self.scale.whole)]


def _labelled(values: list[float]) -> Ticks:
    """Labelled ticks. If one label has an exponent, other long ones do too, as in 5e5 and 1e6."""
    texts = [number(value) for value in values]
    if any("e" in text for text in texts):
        for at, value in enumerate(values):
            digits, exponent = f"{value:.3e}".split("e")
            short = f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}".replace("-", "−")
            texts[at] = short if abs(int(exponent)) > 3 else texts[at]
    return list(zip(values, texts, strict=True))


def _linear_ticks(low: float, high: float, max_ticks: int, whole: bool) -> Ticks:
    least = max((high - low) / max_ticks, 1 if whole else 1e-300)
    power = math.floor(math.log10(least))
    step = next(each * 10.0**power for each in (1, 2, 5, 10) if each * 10.0**power >= least)
    values = [at * step for at in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if len(values) < 2 and max_ticks < 6:
        return _linear_ticks(low, high, max_ticks + 1, whole)
    if max(abs(low), abs(high)) < 1000 * step or not -9 < power < 15:
        return _labelled(values)
    # Four significant digits would not tell these ticks apart, so they are written in full.
    pattern = f"{',' if high >= 1e4 else ''}.{max(0, -math.floor(math.log10(step)))}f"
    return [(value, format(value, pattern).replace("-", "−")) for value in values]


def _log_ticks(low: float, high: float, max_ticks: int, whole: bool) -> Ticks:
    if high - low < 0.8:
        return [tick for tick in _linear_ticks(10**low, 10**high, max_ticks, whole) if tick[0] > 0]
    powers = range(math.floor(low), min(math.ceil(high), 307) + 1)
    stride = math.ceil((high - low) / max_ticks)
    for mantissas in ((1, 2, 5), (1, 3), (1,)):
        values = [
            float(f"{mantissa}e{power}")
            for power in powers
            for mantissa in mantissas
            if low <= power + math.log10(mantissa) <= high and power % stride == 0
        ]
        if len(mantissas) * (high - low) <= max_ticks:
            break
    return _labelled([value for value in values if value >= 1 or not whole])


def _date_ticks(low: float, high: float, max_ticks: int) -> Ticks:
    for unit, step in _DATE_STEPS:
        first, last = (
            int(np.datetime64(round(end), "s").astype(f"M8[{unit}]").astype(np.int64))
            for end in (low, high)
        )
        if last - first <= step * max_ticks:
            break
    moments = np.arange(-(-(first + 1) // step) * step, last + 1, step).astype(f"M8[{unit}]")
    seconds = moments.astype("M8[s]").astype(np.int64)
    texts = np.datetime_as_string(moments.astype("M8[m]") if unit == "h" else moments)
    return [(float(at), text.replace("T", " ")) for at, text in zip(seconds, texts, strict=True)]
