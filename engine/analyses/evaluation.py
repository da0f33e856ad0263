"""One model looked at closely: its per-row losses, held-out predictions and familiar scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.grid import Scorer
from engine.analyses.losses import LossAccumulator, Losses, training_shares
from engine.analyses.scores import HeldOut, familiar_scores
from engine.data.sets import SetName
from engine.models.family import Point
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit

MOST_FITS_ROW_BY_ROW = 1000
SAMPLED_FITS = 50


@dataclass(frozen=True, eq=False)
class Evaluation:
    point: Point
    losses: Losses
    held_out: Mapping[SetName, HeldOut]  # The first repeat's fits, pooled.
    scores: Mapping[SetName, Mapping[str, float]]  # By label, such as RMSE or AUC.

    def error(self, name: SetName) -> float | None:
        return self.losses[name].error if name in self.losses else None


def evaluate(scorer: Scorer, point: Point, sets: tuple[SetName, ...]) -> Job[Evaluation]:
    yield Progress(text="Scoring the selected model")
    plan = scorer.plan
    # Every leave-one-out fit on every row would be quadratic. Those fits are nearly the same, so a
    # sample of them shows how losses spread over the rows, and the exact error sets their level.
    many = plan.scheme == "loo" and len(plan.fits) > MOST_FITS_ROW_BY_ROW
    sampled = tuple(name for name in sets if many and name != plan.like_training)
    whole = tuple(name for name in sets if name not in sampled)
    tally = LossAccumulator(scorer.learner.data, scorer.metric, plan)
    pooled: dict[SetName, list[HeldOut]] = {}
    if whole:
        pooled |= yield from _predict(scorer, plan.fits, point, whole, tally)
    if sampled:
        few = plan.fits[:: len(plan.fits) // SAMPLED_FITS]
        pooled |= yield from _predict(scorer, few, point, sampled, tally)
    losses = tally.losses()
    for name in sampled:
        exact = yield from _exact_error(scorer, point, name)
        if losses[name].error:
            losses[name] = replace(
                losses[name], loss=losses[name].loss * exact / losses[name].error
            )
    return Evaluation(
        point=point,
        losses=losses,
        held_out={name: repeats[0] for name, repeats in pooled.items()},
        scores={name: familiar_scores(repeats) for name, repeats in pooled.items()},
    )


def _predict(
    scorer: Scorer,
    fits: Sequence[Fit],
    point: Point,
    sets: tuple[SetName, ...],
    tally: LossAccumulator,
) -> Job[dict[SetName, list[HeldOut]]]:
    data = scorer.learner.data
    parts: dict[SetName, dict[int, dict[int, HeldOut]]] = defaultdict(lambda: defaultdict(dict))
    for chunk in scorer.learner.predictions(fits, [point], sets):
        if isinstance(chunk, Progress):
            yield chunk
            continue
        fit = fits[chunk.fit]
        for name in sets:
            predicted = chunk.values[name][0]
            if not np.isfinite(predicted).all():
                reason = chunk.failure or "Its predictions are not finite."
                raise InputError(
                    f"The selected model could not be fitted. {reason} Choose a simpler setting."
                )
            tally.add(fit, name, predicted)
            if name != "train":
                rows, shares = fit.rows(name), training_shares(data, fit)
                decided = None if shares is None else scorer.metric.decide(predicted, shares)
                parts[name][fit.repeat][chunk.fit] = HeldOut(rows, data.y[rows], predicted, decided)
        yield BUSY
    return {
        name: [
            HeldOut.pooled([part for _, part in sorted(by_fit.items())])
            for _, by_fit in sorted(by_repeat.items())
        ]
        for name, by_repeat in parts.items()
    }


def _exact_error(scorer: Scorer, point: Point, name: SetName) -> Job[float]:
    total = 0.0
    for chunk in scorer.learner.errors(scorer.plan.fits, [point], (name,), scorer.metric):
        if isinstance(chunk, Progress):
            yield chunk
        else:
            total += float(chunk.values.sum())
    return total / len(scorer.plan.fits)
