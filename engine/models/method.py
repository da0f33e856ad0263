"""What a scikit-learn family supplies: how to train on one fit's rows, and its plain source.

`PooledLearner` sends a method to the worker processes. A family's module is imported when the
window opens, so it imports scikit-learn only inside the functions that train.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.models.design.encoding import Encoding
from engine.models.design.script import encoding_script
from engine.models.family import Axis, Point, Script, Term
from engine.runtime.arrays import Floats
from engine.study.schema import Fitting

# From encoded rows to one prediction for each point: (rows,), or (rows, classes seen in training).
# It must pickle, since a final model is kept between calls.
Predictor = Callable[[Floats], Iterable[Floats]]

LINE_LENGTH = 100


@dataclass(frozen=True, eq=False)
class Method(ABC):
    """In `train` and `stages`, `x` is encoded, and `y` is either a number, standardised if
    `scales_target`, or a position among the two or more classes that the training rows hold."""

    data: Dataset
    fitting: Fitting
    seed: int

    @abstractmethod
    def axes(self, rows: int) -> tuple[Axis, ...]:
        """The grid for fits with at least this many training rows."""

    @abstractmethod
    def train(self, x: Floats, y: Floats, points: Sequence[Point]) -> Predictor:
        """A predictor for these points, which all have the same `path`."""

    @abstractmethod
    def script(self, point: Point) -> Script: ...

    def path(self, point: Point, rows: int) -> Hashable:
        """A key for the point. Points with the same key share work and are trained together."""
        return point

    def encoder(self, x: Floats) -> Callable[[Floats], Floats]:
        return Encoding.learn(self.data.features, x).apply

    def terms(self, predictor: Any, centre: float, scale: float, seen: list[str]) -> list[Term]:
        """The equation of a predictor for one point, if the family has one."""
        return []

    @property
    def scales_target(self) -> bool:
        """Whether to standardise the target. Trees need that only if its spread is extreme."""
        known = self.data.y[~np.isnan(self.data.y)]
        return not max(1e-4, 1e-5 * abs(known.mean())) < known.std() < 1e15

    def estimator(self, stem: str, **options: object) -> Any:
        """For "tree.DecisionTree", a `DecisionTreeRegressor` or a `DecisionTreeClassifier`."""
        module, name = self._for_task(stem).split(".")
        return getattr(import_module(f"sklearn.{module}"), name)(**options)

    def estimator_script(self, stem: str, **options: object) -> Script:
        """The whole model around `estimator(stem, **options)`. Options may be source text."""
        return self.pipeline_script(step_source(self._for_task(stem), **options))

    def pipeline_script(self, *steps: Script, columns: Script | None = None) -> Script:
        """The source of a pipeline: the columns' encoding, then these steps. `columns` defines the
        function that makes the encoding."""
        columns = columns or encoding_script(self.data.features)
        make_columns = columns.code.partition(":")[0].removeprefix("def ")
        imports = ["from sklearn.pipeline import make_pipeline", *columns.imports]
        lines = ["def make_model(rows):", "    model = make_pipeline(", f"        {make_columns},"]
        for step in steps:
            imports += step.imports
            lines += [f"        {line}" for line in f"{step.code},".splitlines()]
        model = "model"
        if not self.data.classes and self.scales_target:
            imports += [
                "from sklearn.compose import TransformedTargetRegressor",
                "from sklearn.preprocessing import StandardScaler",
            ]
            model = "TransformedTargetRegressor(model, transformer=StandardScaler())"
        lines += ["    )", f"    return {model}\n"]
        return Script(tuple(dict.fromkeys(imports)), "\n".join([columns.code, "", *lines]))

    def _for_task(self, stem: str) -> str:
        return stem + ("Classifier" if self.data.classes else "Regressor")


class IterativeMethod(Method):
    """A method that trains in iterations, and can be stopped after any of them."""

    @abstractmethod
    def stages(
        self, x: Floats, y: Floats, point: Point, steps: Sequence[int], query: Floats
    ) -> Iterator[Floats]:
        """Predictions for `query` after each of these rising numbers of iterations."""

    @property
    def epochs(self) -> int:
        return self.fitting.epochs or 100

    @property
    def iterations(self) -> int:
        """How many iterations the fitted model gets: all of them, unless it is stopped early."""
        return self.fitting.stop_at or self.epochs

    @property
    def learning_rate(self) -> float | None:
        return None


class Word(str):
    """An option's value that is a string, where any other string is source text."""

    def __format__(self, format_spec: str) -> str:
        return f'"{self!s}"'


def step_source(path: str, **options: object) -> Script:
    """One call of a scikit-learn class, such as "linear_model.Ridge", with its import."""
    module, name = path.split(".")
    arguments = [f"{option}={value}" for option, value in options.items()]
    code = f"{name}({', '.join(arguments)})"
    if len(code) > LINE_LENGTH - 10:
        code = "\n".join([f"{name}(", *(f"    {each}," for each in arguments), ")"])
    return Script((f"from sklearn.{module} import {name}",), code)


def predictor_of(estimators: Iterable[Any]) -> Predictor:
    """The predictor of these fitted estimators, one for each point."""
    return partial(_predict_each, list(estimators))


def _predict_each(estimators: Sequence[Any], x: Floats) -> list[Floats]:
    return [getattr(each, "predict_proba", each.predict)(x) for each in estimators]


def count_axis(
    name: str, label: str, counts: Sequence[int], start: int, most: int, low: int, high: int
) -> Axis:
    """A whole-numbered log axis of the `counts` up to `most`. The smallest is always kept."""
    values = tuple(float(count) for count in counts if count <= max(most, min(counts)))
    nearest = min(values, key=lambda value: abs(value - start))
    return Axis(name, label, values, nearest, low, max(high, *values), log=True, whole=True)
