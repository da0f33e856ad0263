"""Tables drawn from a known function, and the ground truth that the plots show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.data.dataset import Dataset
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.runtime.formatting import number
from engine.study.schema import Columns, Recipe, Sampling, Source, Study
from engine.tables.build import table_of
from engine.tables.table import Table

X_LIMIT = 3.0  # Training rows are uniform from −X_LIMIT to X_LIMIT in every column.
TARGET = "y"
MARKER, DEPLOYED = "source", "deployment"
COLUMN_SPREAD = X_LIMIT / 3**0.5
SIGNAL_ROWS = 100_000
FEWEST_DEPLOYED = 40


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


@dataclass(frozen=True, eq=False)
class Truth:
    function: Function
    noise_variance: float
    columns: tuple[str, ...]  # The function's columns, in the order of `Dataset.x`.

    def at(self, x: Floats) -> Floats:
        """The noiseless target, for rows coded as in `Dataset.x`."""
        inputs = (x[:, self.columns.index(name)] for name in self.function.columns)
        return self.function.compute(*inputs)

    def draw(
        self, rows: int, random: np.random.Generator, shift: float = 0.0
    ) -> tuple[Floats, Floats]:
        """Fresh x and y. `shift` moves the first column by that many standard deviations."""
        x = random.uniform(-X_LIMIT, X_LIMIT, (rows, len(self.columns)))
        x[:, self.columns.index(self.function.columns[0])] += shift * COLUMN_SPREAD
        return x, self.at(x) + self.noise_variance**0.5 * random.standard_normal(rows)


def truth_of(recipe: Recipe) -> Truth:
    function = function_named(recipe.function)
    _, signal = Truth(function, 0.0, function.columns).draw(SIGNAL_ROWS, np.random.default_rng(0))
    return Truth(function, recipe.noise**2 * float(signal.var()), function.columns)


def truth_behind(recipe: Recipe, data: Dataset) -> Truth | None:
    """None unless the dataset predicts the recipe's target from just the recipe's columns."""
    truth = truth_of(recipe)
    names = tuple(feature.name for feature in data.features)
    as_numbers = not data.classes and all(feature.kind == "number" for feature in data.features)
    if data.target != TARGET or sorted(names) != sorted(truth.columns) or not as_numbers:
        return None
    return Truth(truth.function, truth.noise_variance, names)


def generate(recipe: Recipe) -> Table:
    """A shift adds half as many deployment rows, and leaves the other rows as they were."""
    truth = truth_of(recipe)
    random = np.random.default_rng(recipe.draw)
    x, y = truth.draw(recipe.rows, random)
    marker: dict[str, ArrayLike] = {}
    if recipe.shift:
        deployed = max(FEWEST_DEPLOYED, recipe.rows // 2)
        moved_x, moved_y = truth.draw(deployed, random, recipe.shift)
        x, y = np.concatenate([x, moved_x]), np.concatenate([y, moved_y])
        marker[MARKER] = np.repeat(["training", DEPLOYED], [recipe.rows, deployed])
    note = (
        f"Generated: y = {truth.function.formula}, plus normal noise of variance "
        f"{number(truth.noise_variance)}."
    )
    columns = {**marker, **dict(zip(truth.columns, x.T, strict=True)), TARGET: y}
    return table_of(f"{truth.function.label}, generated", columns, [note])


def study_for(recipe: Recipe) -> Study:
    """Naming the columns keeps screening from taking a noiseless one for a leak."""
    return Study(
        data=Source(recipe=recipe),
        columns=Columns(TARGET, "regression", function_named(recipe.function).columns),
        sampling=Sampling(deploy_where=(MARKER, DEPLOYED) if recipe.shift else None),
    )
