"""The columns that a family reads: the table's own, and those that the preparation derives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.cycles import LEAST_SECONDS, Cycle
from engine.data.dataset import Dataset, Feature
from engine.models.family import Reads
from engine.models.preparing import formulas
from engine.runtime.arrays import Floats

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
Function = Callable[..., Floats]
# Each cycle as levels, and as a number with its period.
LEVELS: dict[Cycle, tuple[Function, tuple[str, ...]]] = {
    "hour": (formulas.hour, tuple(map(str, range(24)))),
    "weekday": (formulas.weekday, WEEKDAYS),
    "season": (formulas.month, MONTHS),
}
NUMBERS: dict[Cycle, tuple[Function, float]] = {
    "hour": (formulas.hour, 24),
    "weekday": (formulas.weekday, 7),
    "season": (formulas.day_of_year, 365.2425),
}


@dataclass(frozen=True)
class Formula:
    """A function of other formulas and of constants, or else the column at a position."""

    function: Function | int
    operands: tuple[Formula, ...] = ()
    constants: tuple[float, ...] = ()

    def of(self, x: Floats) -> Floats:
        if isinstance(self.function, int):
            return x[:, self.function]
        return self.function(*(each.of(x) for each in self.operands), *self.constants)

    @property
    def source(self) -> str:
        if isinstance(self.function, int):
            return f"x[:, {self.function}]"
        arguments = (*(each.source for each in self.operands), *map(repr, self.constants))
        return f"{self.function.__name__}({', '.join(arguments)})"

    @property
    def functions(self) -> list[Function]:
        own = [] if isinstance(self.function, int) else [self.function]
        return own + [function for each in self.operands for function in each.functions]


@dataclass(frozen=True, eq=False)
class Inputs:
    features: tuple[Feature, ...]
    formulas: tuple[Formula, ...]
    derived: bool  # Otherwise they are the dataset's own columns.
    spans: list[tuple[int, float, list[int]]]  # As `formulas.unseen_cycles` takes them.

    def of(self, x: Floats) -> Floats:
        return np.stack([each.of(x) for each in self.formulas], axis=1) if self.derived else x


def inputs_of(data: Dataset, reads: Reads) -> Inputs:
    steps, own = data.preparation, [(each, Formula(at)) for at, each in enumerate(data.features)]
    entered = list(own)
    for at, shift in steps.logs:
        name = f"log({'1 + ' * bool(shift)}{own[at][0].name})"
        entered[at] = Feature(name), Formula(formulas.logarithm, (Formula(at),), (shift,))
    found = [each for at, each in enumerate(entered) if at != steps.only_cycles]
    spans = []
    for at, cycle in steps.cycles:
        first_input = len(found)
        found += _cycle_inputs(data.features[at].name, Formula(at), cycle, reads)
        # The blend's learner serves all fits at once, and so keeps every cycle.
        if (at, cycle) in steps.scarce_cycles and reads != "anything":
            spans.append((at, LEAST_SECONDS[cycle], list(range(first_input, len(found)))))
    for pair in steps.products:
        (first, second), factors = zip(*(entered[at] for at in pair), strict=True)
        name = f"{first.name}²" if first is second else f"{first.name}·{second.name}"
        found.append((Feature(name), Formula(formulas.product, factors)))
    for at, threshold in steps.steps:
        name = f"{data.features[at].name} > {threshold:.15g}"
        found.append((Feature(name), Formula(formulas.step, (Formula(at),), (threshold,))))
    features, made = zip(*found, strict=True)
    return Inputs(features, made, found != own, spans)


def _cycle_inputs(
    name: str, date: Formula, cycle: Cycle, reads: Reads
) -> Iterator[tuple[Feature, Formula]]:
    """Levels let a sum of terms take any shape, a number lets a tree cut out a stretch, and waves
    put midnight next to 23:00."""
    if reads in ("terms", "anything"):
        function, levels = LEVELS[cycle]
        label = f"{function.__name__}({name})"
        yield Feature(label, "category", levels), Formula(function, (date,))
    function, period = NUMBERS[cycle]
    number, label = Formula(function, (date,)), f"{function.__name__}({name})"
    if reads in ("splits", "anything"):
        yield Feature(label), number
    if reads == "distances":
        for turns, wave in enumerate(("sin", "cos")):
            yield Feature(f"{wave} {label}"), Formula(formulas.wave, (number,), (period, turns))
