"""The blend as a yardstick: how much of a table it is measured on, and the noise that it shows."""

from dataclasses import dataclass, replace

import numpy as np

from engine import policy
from engine.analyses.evaluation import Evaluation
from engine.analyses.grid import Scorer
from engine.analyses.intervals import Estimate, ResampledError
from engine.analyses.learning import Learning
from engine.analyses.losses import Losses, RowLosses
from engine.analyses.subsets import make_shuffler, subsampled
from engine.data.sets import SetName

BEST_FAMILY = "blend"


@dataclass(frozen=True, eq=False)
class BestModel:
    evaluation: Evaluation
    losses: Losses  # For all held-out rows, even if it was scored on a sample.
    learning: Learning
    sampled_rows: int  # In each fit, if it was trained on a sample; otherwise 0.


def within_budget(scorer: Scorer) -> Scorer:
    """The scorer itself if its fits are affordable, and otherwise one on a sample of them."""
    data, plan = scorer.learner.data, scorer.plan
    cost = len(data.features) * (len(data.classes) if len(data.classes) > 2 else 1)
    affordable = min(policy.TRIAL_ROWS, policy.TRIAL_CELLS // cost)
    rows = max(policy.FEWEST_TRIAL_ROWS * len(plan.fits), affordable)
    if sum(fit.size("train") for fit in plan.fits) <= rows:
        return scorer
    # Time-ordered folds differ from one another, so all of them are kept.
    needed = -(-policy.SAMPLE_HELD_OUT_ROWS // plan.fits[0].size(plan.like_training))
    whole = plan.fits[:needed] if plan.times is None else plan.fits
    training = max(policy.FEWEST_TRIAL_ROWS, affordable // 2 // len(whole))
    limits: dict[SetName, int] = dict.fromkeys(plan.sets, policy.SAMPLE_HELD_OUT_ROWS)
    shuffler = make_shuffler(data, plan, 3)
    fits = [subsampled(fit, limits | {"train": training}, shuffler) for fit in whole]
    return Scorer(scorer.learner, replace(plan, fits=fits, few_fits=fits), scorer.metric, False)


def best_model_of(
    evaluation: Evaluation, learning: Learning, anchor: Evaluation | None
) -> BestModel:
    """`anchor` is a model that is scored on all rows, if the blend had only a sample."""
    if anchor is None:
        return BestModel(evaluation, evaluation.losses, learning, 0)
    held_out: list[SetName] = [name for name in evaluation.losses if name != "train"]
    losses = {name: _on_all_rows(evaluation.losses[name], anchor.losses[name]) for name in held_out}
    return BestModel(evaluation, losses, learning, int(learning.sizes[-1]))


def _on_all_rows(sampled: RowLosses, anchor: RowLosses) -> RowLosses:
    """Losses on a sample of rows, extended to all rows by a control variate: the losses of the
    `anchor` model, which has them all, plus the paired difference on the sample. Otherwise the
    sampling error would pass for a gain."""
    if len(sampled.rows) >= len(anchor.rows) or not np.isin(sampled.rows, anchor.rows).all():
        return sampled
    at = np.searchsorted(anchor.rows, sampled.rows)
    there = float(anchor.loss[at] @ sampled.weight)
    # Scaled, so that a weak anchor's sampling error does not swamp a strong model's error.
    loss = anchor.loss * (sampled.error / there if there else 1.0)
    loss[at] += (sampled.loss - loss[at]) * sampled.weight / anchor.weight[at]
    return RowLosses(anchor.rows, loss, anchor.weight)


def noise_from(curve: Learning, blend: float, lowest: ResampledError) -> Estimate:
    """The Bayes error: the `blend`'s error forecast for ten times the rows, unless some model's
    error today, `lowest`, is below that. Its range joins the forecast's with the rows' luck."""
    ends = np.full(3, lowest.value)
    if curve.forecasts and curve.current > 0:
        ahead = curve.forecasts[-1]
        ends = np.minimum(
            ends, np.array([ahead.low, ahead.error, ahead.high]) * blend / curve.current
        )
    if not ends[0] > 0:
        return Estimate(float(ends[1]), 0.0, lowest.interval().most)
    luck = lowest.interval()
    ratios = [ends[[0, 2]] / ends[1], np.array([luck.least, luck.most]) / lowest.value]
    with np.errstate(divide="ignore"):
        below, above = np.hypot(*np.log(ratios))
    value = float(ends[1])
    return Estimate(value, value * float(np.exp(-below)), value * float(np.exp(above)))
