"""Every plot, and the pages that hold them."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module

from engine.pipeline.results import Results
from engine.present.figures import plots
from engine.present.figures.figure import Figure
from engine.present.figures.plot import DIAGNOSIS, Plot, has_axis, trained_here
from engine.runtime.errors import InputError


@dataclass(frozen=True)
class Page:
    key: str
    title: str
    applies: Callable[[Results], bool]
    follows_columns: bool = False  # Whether the user chooses columns for its plots.

    def plots(self, results: Results) -> list[Plot]:
        return plots_on(self.key, results) if self.applies(results) else []


PAGES = (
    Page("curves", "Curves", lambda results: True),
    Page("grid", "Heat map", partial(has_axis, 1)),
    Page("fit", "Fit", trained_here, follows_columns=True),
    Page("decomposition", "Bias & variance", trained_here, follows_columns=True),
    Page("shift", "Shift", lambda results: results.shift is not None),
    Page("compare", "Compare", trained_here),
)


@cache
def all_plots() -> tuple[Plot, ...]:
    modules = pkgutil.iter_modules(plots.__path__, f"{plots.__name__}.")
    found = (plot for module in modules for plot in import_module(module.name).PLOTS)
    return tuple(sorted(found, key=lambda plot: plot.place))


def plots_on(page: str, results: Results) -> list[Plot]:
    return [plot for plot in all_plots() if plot.page == page and plot.applies(results)]


def plots_of(results: Results) -> list[Plot]:
    """The plots that apply to these results, in reading order."""
    return plots_on(DIAGNOSIS, results) + [plot for page in PAGES for plot in page.plots(results)]


def figures_of(results: Results) -> list[Figure]:
    """The finished figures, in reading order."""
    outcomes = (plot.outcome(results) for plot in plots_of(results))
    return [figure for each in outcomes if not each.pending for figure in each.figures]


def figure_named(results: Results, key: str) -> Figure:
    """The figure with this key. A plot with several numbers them, as in `distribution-2`."""
    for plot in plots_of(results):
        if plot.key != key.partition("-")[0]:
            continue
        outcome = plot.outcome(results)
        if outcome.pending:
            raise InputError(f"“{plot.title}” is not finished. Wait for it, or press Resume.")
        if outcome.message:
            raise InputError(outcome.message)
        for figure in outcome.figures:
            if figure.key == key:
                return figure
    raise InputError(f"This study has no plot “{key}”. Choose one that is on show.")
