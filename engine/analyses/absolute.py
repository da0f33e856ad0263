"""Whether fitting by absolute error beats least squares, where the absolute error is the metric."""

from dataclasses import replace
from itertools import product

import numpy as np

from engine import policy
from engine.analyses.best_model import first_look
from engine.analyses.comparison import on_first_repeat
from engine.analyses.evaluation import Evaluation, evaluate
from engine.analyses.grid import Scorer
from engine.analyses.losses import standard_error
from engine.models.family import Axis
from engine.runtime.jobs import Job

LAMBDAS = (0.1, 0.01, 1e-4)


def absolute_is_better(scorer: Scorer, axes: tuple[Axis, ...], squared: Evaluation) -> Job[bool]:
    """`scorer` is the absolute polynomial's, and `squared` the recommended least-squares one."""
    brief, name = first_look(on_first_repeat(scorer)), scorer.plan.like_training
    degrees = (each for each in axes[0].values if each in (1, squared.point[0]))
    points = list(product(degrees, LAMBDAS))
    if (best := (yield from brief.score(axes, points)).best(points, name)) is None:
        return False
    own, other = (yield from evaluate(brief, best, (name,))).losses[name], squared.losses[name]
    other = replace(own, loss=other.loss[np.searchsorted(other.rows, own.rows)])
    chance = 2 * standard_error(other.loss - own.loss, own, scorer.plan.units)
    return other.error - own.error > max(chance, policy.LEAST_SURE_GAIN * other.error)
