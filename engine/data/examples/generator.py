"""Tables drawn from a known function, and that truth for the plots to show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.data.dataset import Dataset
from engine.data.examples.functions import REACH, Function, function_named
from engine.runtime.arrays import Floats
from engine.runtime.formatting import number
from engine.study.schema import Columns, Recipe, Sampling, Source, Study
from engine.tables.build import table_of
from engine.tables.table import Table

TARGET = "y"
MARKER, DEPLOYED = "source", "deployment"
COLUMN_SPREAD = REACH / 3**0.5
SIGNAL_ROWS = 100_000
FEWEST_DEPLOYED = 40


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
        x = random.uniform(-REACH, REACH, (rows, len(self.columns)))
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
