"""Which members a blend gets, and on which scale of the target."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.models.blend.boosting import fit_boosting
from engine.models.blend.columns import Table
from engine.models.blend.gaussian import fit_gaussian_process
from engine.models.blend.leafwise import fit_leafwise, suits_leafwise
from engine.models.blend.network import fit_network
from engine.models.blend.splines import fit_splines
from engine.models.blend.target import fit_on_log, suits_log
from engine.models.blend.task import Fitted, Task
from engine.models.blend.trees import fit_trees
from engine.runtime.arrays import Floats


def fit_members(task: Task, target: NDArray[Any], log: bool) -> list[tuple[str, Fitted]]:
    """Each member that can be fitted, by name; a constant if none can. For a skewed target the
    splines, which are cheap, are fitted to its log too, and choose the Gaussian process's scale."""
    members: list[tuple[str, Fitted]] = []

    def add(name: str, fit: Callable[[Task], Fitted]) -> float:
        """Returns the member's held-out squared error, or infinity if it failed."""
        try:
            with np.errstate(all="ignore"):
                fitted = fit_on_log(fit, target, task) if log else fit(task)
        except Exception:  # The other members stand in for it.
            return np.inf
        if not np.isfinite(fitted.held_out).all():
            return np.inf
        members.append((name, fitted))
        return float(np.square(fitted.held_out - task.y[task.scored]).sum())

    if task.is_learnable:
        process: Callable[[Task], Fitted] = fit_gaussian_process
        plain = add("splines", fit_splines)
        skewed = not (task.classify or log) and suits_log(target)
        if skewed and add("splines", partial(fit_on_log, fit_splines, target)) < plain:
            process = partial(fit_on_log, fit_gaussian_process, target)
        add("gaussian_process", process)
        add("trees", fit_trees)
        add("boosting", fit_boosting)
        if suits_leafwise(task):
            add("boosting", fit_leafwise)
        add("network", fit_network)
    constant = partial(_repeated, task.y.mean(axis=0))
    return members or [("mean", Fitted(constant(task.table)[task.scored], constant))]


def _repeated(value: Floats, table: Table) -> Floats:
    return np.tile(value, (len(table), 1))
