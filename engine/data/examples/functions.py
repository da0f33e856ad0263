"""The true relations that the generator offers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError

REACH = 3.0  # Training rows are uniform from −REACH to REACH in every column.


@dataclass(frozen=True)
class Function:
    name: str
    label: str
    formula: str
    compute: Callable[..., Floats]  # Takes one array for each column.
    width: int = 1

    @property
    def columns(self) -> tuple[str, ...]:
        return ("x",) if self.width == 1 else tuple(f"x{at + 1}" for at in range(self.width))


FUNCTIONS: dict[str, Function] = {
    function.name: function
    for function in (
        Function("line", "Line", "2x + 1", lambda x: 2 * x + 1),
        Function("parabola", "Parabola", "x² − x", lambda x: x**2 - x),
        Function("cubic", "Cubic", "x³ − 6x", lambda x: x**3 - 6 * x),
        Function("wave", "Wave", "sin 2x", lambda x: np.sin(2 * x)),
        Function("bump", "Bump", "1 / (1 + 3x²)", lambda x: 1 / (1 + 3 * x**2)),
        Function("kink", "Kink", "|x − 1|", lambda x: np.abs(x - 1)),
        Function("steps", "Steps", "x / 2, rounded", lambda x: np.round(x / 2)),
        Function("saddle", "Saddle (2 columns)", "x1·x2 + x1", lambda a, b: a * b + a, 2),
        Function(
            "hills",
            "Hills (3 columns)",
            "2 sin x1 + 2 cos x2 + x3 / 2",
            lambda a, b, c: 2 * np.sin(a) + 2 * np.cos(b) + c / 2,
            3,
        ),
        Function(
            "sparse",
            "Few that matter (8 columns)",
            "2·x1 − x2 + x1·x3 / 2, and five columns that do nothing",
            lambda a, b, c, *_: 2 * a - b + a * c / 2,
            8,
        ),
    )
}


def function_named(name: str) -> Function:
    if name not in FUNCTIONS:
        raise InputError(
            f"The generator has no function “{name}”. Choose from {', '.join(FUNCTIONS)}."
        )
    return FUNCTIONS[name]
