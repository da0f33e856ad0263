"""The changes of preparation that are worth a trial."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.evaluation import Evaluation
from engine.analyses.residuals import Terms
from engine.data.dataset import Dataset
from engine.diagnosis.remedies import Proposal
from engine.runtime.reasons import Reason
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


def never_below_zero(data: Dataset, evaluation: Evaluation) -> Proposal | None:
    """For a target that is never negative, if the model predicts that it is."""
    if data.classes or np.nanmin(data.y) < 0:
        return None
    share = float(np.mean(evaluation.held_out["val"].predicted < 0))
    action = Reason("never_below_zero", share=share)
    return Proposal("floor", action, {"nonnegative": True}) if share else None
