"""How a plot is declared: where it goes, what it reads, and how it makes its figure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature

from engine.analyses.best_model import BEST_FAMILY
from engine.pipeline.results import Results
from engine.present.figures.figure import Figure
from engine.runtime.errors import InputError

DIAGNOSIS = "diagnosis"  # This page is in reports only; the window has a panel for it.


@dataclass(frozen=True)
class PlotOutcome:
    """A plot's figures, or why there are none."""

    figures: tuple[Figure, ...] = ()
    pending: bool = False  # Work goes on, so any figures show partial results.
    message: str = ""


@dataclass(frozen=True)
class Plot:
    """The parameters of `make` name the parts of `Results` that it reads; one with a default may
    be missing. It returns a figure or several, or raises InputError to say why there is none."""

    key: str
    title: str  # This is shown until there is a figure with its own title.
    page: str
    place: tuple[int, int]  # This gives its row on the page, and its order within the row.
    make: Callable[..., Figure | tuple[Figure, ...]]
    applies: Callable[[Results], bool] = lambda results: True  # If not, it is left off its page.
    absent: str = ""  # This is shown if a part that the plot needs does not apply to the study.

    @cached_property
    def _needs(self) -> dict[str, bool]:
        """Maps each part that the plot reads to whether it is required."""
        parameters = signature(self.make).parameters
        return {name: each.default is each.empty for name, each in parameters.items()}

    def inputs(self, results: Results) -> tuple[object, ...]:
        """The values that the outcome depends on, so that callers can tell when it may change."""
        return tuple(
            (getattr(results, name), name in results.pending, results.failures.get(name))
            for name in self._needs
        )

    def outcome(self, results: Results) -> PlotOutcome:
        parts = {name: getattr(results, name) for name in self._needs}
        needed = [name for name, required in self._needs.items() if required]
        pending = any(name in results.pending for name in needed)
        for name in needed:
            if name in results.failures:
                return PlotOutcome(message=str(results.failures[name]))
            if parts[name] is None and name not in results.pending:
                return PlotOutcome(message=self.absent or "This plot does not apply here.")
        if any(parts[name] is None for name in needed):
            return PlotOutcome(pending=True)
        try:
            made = self.make(**parts)
        except InputError as error:
            return PlotOutcome(pending=pending, message="" if pending else str(error))
        return PlotOutcome(made if isinstance(made, tuple) else (made,), pending)


def trained_here(results: Results) -> bool:
    return results.study.outside is None


def is_blend(results: Results) -> bool:
    return trained_here(results) and results.study.model == BEST_FAMILY


def has_axis(at: int, results: Results) -> bool:
    if results.axes is None:
        return trained_here(results) and not is_blend(results)
    return at < len(results.axes)


def is_regression(results: Results) -> bool:
    return results.target is not None and not results.target.classes


def is_classification(results: Results) -> bool:
    return results.target is not None and bool(results.target.classes)
