"""The changes of preparation that are worth a trial."""

from collections.abc import Iterator

import numpy as np

from engine import policy
from engine.analyses.evaluation import Evaluation
from engine.analyses.losses import RowLosses, standard_error
from engine.analyses.residuals import Terms
from engine.data.dataset import Dataset
from engine.diagnosis.remedies import Proposal
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.schema import Preparing, Study
from engine.study.settings import SETTINGS, Changes

# What the blend does for itself.
SHAPING = ("transform", "nonnegative", "log_columns", "products", "steps")


def unshaped(study: Study) -> Changes:
    """The changes that take off the logarithms and the added terms."""
    settings = (SETTINGS[name] for name in SHAPING)
    return {each.name: each.default for each in settings if each.of(study) != each.default}


def logarithms(now: Preparing, of_target: bool, columns: tuple[str, ...]) -> Iterator[Proposal]:
    """A power law needs both at once, and gains from neither alone."""
    target, named = {"transform": "log"}, {"log_columns": (*now.log_columns, *columns)}
    if now.transform == "log":
        yield Proposal("logarithm", Reason("no_log_target"), {"transform": "none"})
    elif of_target:
        yield Proposal("logarithm", Reason("log_target"), target)
        if columns:
            yield Proposal("logarithm", Reason("log_both", columns=columns), target | named)
    if columns:
        yield Proposal("logarithm", Reason("log_columns", columns=columns), named)


def added_terms(now: Preparing, found: Terms) -> Iterator[Proposal]:
    had = {frozenset(pair) for pair in now.products}
    products = tuple(pair for pair in found.products if frozenset(pair) not in had)
    steps = tuple(step for step in found.steps if step not in now.steps)
    changes: dict[str, object] = {"products": now.products + products} if products else {}
    changes |= {"steps": now.steps + steps} if steps else {}
    if changes:
        yield Proposal("terms", Reason("add_terms", terms=Terms(products, steps)), changes)


def negative_share(data: Dataset, evaluation: Evaluation) -> float:
    """Of the predictions for a target that is never negative; 0 for any other target."""
    if data.classes or np.nanmin(data.y) < 0:
        return 0.0
    return float(np.mean(evaluation.held_out["val"].predicted < 0))


def is_broad(before: Evaluation, after: Evaluation) -> bool:
    """A classifier that is seldom wrong can lose a quarter of its error on one or two rows."""
    old, new = before.losses["val"].loss, after.losses["val"].loss
    changed = np.count_nonzero(old != new) if len(old) == len(new) else len(new)
    return bool(changed >= policy.FEWEST_CHANGED_ROWS)


def closer_share(before: Evaluation, after: Evaluation, plan: Plan) -> float:
    """The share of the absolute error that goes, if that is material and beyond chance; else 0.

    A skewed target's squared error rests on its few largest rows, and can miss a large gain.
    """
    held = [each.held_out["val"] for each in (before, after)]
    rows, *places = np.intersect1d(held[0].rows, held[1].rows, return_indices=True)
    old, new = (np.abs(h.actual - h.predicted)[at] for h, at in zip(held, places, strict=True))
    like = RowLosses(rows, old, np.full(len(rows), 1 / len(rows)))
    gain, chance = float(np.mean(old - new)), 2 * standard_error(old - new, like, plan.units)
    return gain / like.error if gain > max(chance, policy.MATERIAL_SHARE * like.error) else 0.0
