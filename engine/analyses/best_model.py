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
    sampled: bool


def first_look(scorer: Scorer) -> Scorer:
    """A scorer on just enough fits and rows for a verdict; on a small table, the scorer itself."""
    return _sampled(scorer, policy.FIRST_LOOK_HELD_OUT_ROWS, policy.FIRST_LOOK_SHARE)


def within_budget(scorer: Scorer) -> Scorer:
    """The scorer itself if its fits are affordable, and otherwise one on a sample of them."""
    whole = sum(fit.size("train") for fit in scorer.plan.fits)
    if whole <= max(policy.FEWEST_TRIAL_ROWS * len(scorer.plan.fits), _affordable_rows(scorer)):
        return scorer
    return _sampled(scorer, policy.SAMPLE_HELD_OUT_ROWS, 1)


def _affordable_rows(scorer: Scorer) -> int:
    data = scorer.learner.data
    width = len(data.features) * (len(data.classes) if len(data.classes) > 2 else 1)
    return min(policy.TRIAL_ROWS, policy.TRIAL_CELLS // width)


def _sampled(scorer: Scorer, held_out: int, share: float) -> Scorer:
    """On as many fits as give so many held-out rows, with this share of the affordable training
    rows. A fit that is small enough stays the same object, so the learner trains it only once."""
    plan = scorer.plan
    # Time-ordered folds differ from one another, so all of them are kept.
    needed = -(-held_out // plan.fits[0].size(plan.like_training))
    whole = list(plan.fits[:needed] if plan.times is None else plan.fits)
    training = max(policy.FEWEST_TRIAL_ROWS, int(share * _affordable_rows(scorer)) // len(whole))
    limits: dict[SetName, int] = dict.fromkeys(plan.sets, policy.SAMPLE_HELD_OUT_ROWS)
    limits["train"] = training
    shuffler = make_shuffler(scorer.learner.data, plan, 3)
    fits = [
        subsampled(fit, limits, shuffler) if fit.size("train") > training else fit for fit in whole
    ]
    if fits == list(plan.fits):
        return scorer
    return Scorer(scorer.learner, replace(plan, fits=fits, few_fits=fits), scorer.metric, False)


def best_model_of(
    evaluation: Evaluation, learning: Learning, anchor: Evaluation | None
) -> BestModel:
    """`anchor` is a model that is scored on all rows, if the blend had only a sample."""
    if anchor is None:
        return BestModel(evaluation, evaluation.losses, learning, False)
    held_out: list[SetName] = [name for name in evaluation.losses if name != "train"]
    losses = {name: _on_all_rows(evaluation.losses[name], anchor.losses[name]) for name in held_out}
    return BestModel(evaluation, losses, learning, True)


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
