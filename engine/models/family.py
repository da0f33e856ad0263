"""The protocol between model families and everything else.

Analyses decide which fits to make. A family only evaluates them.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from engine.data.dataset import Dataset, Preparation
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Fit
from engine.study.schema import Fitting

# One value for each of the family's axes, in their order.
Point = tuple[float, ...]

# How a family reads its columns, which decides the form that dates and many labels take for it.
Reads = Literal["terms", "splits", "distances", "anything"]

# Results as they become ready, with `Progress` in between. Closing a stream cancels its work.
type Stream[T] = Generator[T | Progress]


@dataclass(frozen=True)
class Axis:
    """A control of a family: its complexity first, then its regularisation if it has one."""

    name: str  # As in `--set NAME=VALUE` and the JSON result.
    label: str
    values: tuple[float, ...]  # From the simplest model to the most complex.
    start: float  # One of `values`.
    low: float  # Bounds for a typed value.
    high: float
    log: bool = False  # A log axis may still hold 0.
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Errors:
    """Errors of some fits at some points, by their positions in the request."""

    fits: Index
    points: Index
    values: Floats  # (fits, points, sets); NaN where a fit failed.
    failure: str = ""  # The reason, if any fit failed.


@dataclass(frozen=True, eq=False)
class Predictions:
    """One fit's predictions at some points, for rows in the order of `Fit.rows`."""

    fit: int
    points: Index
    values: Mapping[SetName, Floats]  # (points, rows), or (points, rows, classes); NaN if failed.
    failure: str = ""


@dataclass(frozen=True, eq=False)
class History:
    """One fit's errors as it trains. All fits of a request report the same steps, and the errors
    at a step are those of the model that `Fitting.stop_at` gives for that step."""

    fit: int
    steps: Index
    values: Floats  # (steps, sets); not finite once training has diverged.
    learning_rate: float | None = None
    failure: str = ""


@dataclass(frozen=True)
class Term:
    """One term of an equation, in the columns' own units. No powers means the intercept.
    A category's level is a column named `column=level`."""

    powers: tuple[tuple[str, int], ...]
    value: float
    of_class: str = ""  # The class whose log-odds this adds to.
    # The coefficient in powers of (column − centre), a form in which fewer digits cancel.
    centred: float = 0.0
    centres: tuple[float, ...] = ()  # One for each of `powers`; none for a level.


class Model(Protocol):
    @property
    def terms(self) -> Sequence[Term]:
        """Empty for a model that has no equation."""

    def predict(self, x: Floats) -> Job[Floats]:
        """Predictions for rows that are laid out as in `Dataset.x`."""


class Learner(Protocol):
    """A family bound to a dataset. It may keep sums and solutions between calls.

    The streams answer each fit and point exactly once, in any order, and yield `Progress` in
    between often enough to be cancelled. Several streams may be open at once, on one thread.
    """

    @property
    def data(self) -> Dataset: ...

    def errors(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName], metric: Metric
    ) -> Stream[Errors]: ...

    def predictions(
        self, fits: Sequence[Fit], points: Sequence[Point], sets: Sequence[SetName]
    ) -> Stream[Predictions]: ...

    def history(
        self, fits: Sequence[Fit], point: Point, sets: Sequence[SetName], metric: Metric
    ) -> Stream[History]:
        """Only for a family with iterations. It runs to `Fitting.epochs`, whatever `stop_at`."""

    def model(self, rows: Index, point: Point) -> Job[Model]: ...


@dataclass(frozen=True)
class Script:
    """How to build a model, in plain scikit-learn if it can be, as source for the exported script.

    `code` defines `make_model(rows)`, which returns an unfitted estimator for that many training
    rows. It may use the script's `NUMERIC` and `CATEGORY`: column positions in `Dataset.x`.
    """

    imports: tuple[str, ...]
    code: str
    takes_units: bool = False  # Whether the estimator's `fit` takes `Dataset.units` after y.


@dataclass(frozen=True)
class Family:
    name: str
    label: str
    description: str  # One plain sentence.
    # The grid for fits with at least this many training rows. Raises InputError past a limit.
    axes: Callable[[Dataset, int, Fitting], tuple[Axis, ...]]
    learner: Callable[[Dataset, Fitting, int], Learner]  # The last argument is the seed.
    script: Callable[[Dataset, Fitting, int, Point], Script]
    reads: Reads = "distances"
    fits_absolute: bool = False  # Whether it heeds `Preparation.absolute`.
    settings: tuple[str, ...] = ()  # The fields of `Fitting` that it reads.
    iterations: str = ""  # What its iterations are called; empty if it has none.
    # Whether it is solved exactly unless stopped early, so that the learning rate, epochs and
    # batch size shape only its iteration curve.
    solved_outright: bool = False
    against_rest: bool = False  # Each class's equation is its log-odds against all the others.
    # Whether the whole grid costs little more than one point of it.
    one_pass: Callable[[Dataset, Fitting], bool] = lambda data, fitting: False
    # Raises InputError for a point past a limit, with the count and a remedy.
    check: Callable[[Dataset, Fitting, Point], None] = lambda data, fitting, point: None

    def shows_iterations(self, preparation: Preparation) -> bool:
        """Training reports its errors on the scale that it fits, which must be the target's own."""
        by_other_means = self.solved_outright and preparation.absolute
        return bool(self.iterations) and not (preparation.rescales or by_other_means)
