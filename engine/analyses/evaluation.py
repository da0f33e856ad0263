"""One model looked at closely: its per-row losses, held-out predictions and familiar scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.grid import Scorer
from engine.analyses.losses import LossAccumulator, Losses, training_shares
from engine.data.sets import SetName
from engine.models.family import Point
from engine.models.streams import collect
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit

MOST_UNSAMPLED_FITS = 1000
SAMPLED_FITS = 50


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for rows that the model did not train on."""

    rows: Index
    actual: Floats
    predicted: Floats  # (rows, classes) probabilities for classification.
    decided: Index | None = None  # The class chosen for each row.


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
    # Scoring every leave-one-out fit on every row would take quadratic time. The fits are nearly
    # the same, so a sample of them gives the per-row losses, which are scaled to the exact error.
    many = plan.scheme == "loo" and len(plan.fits) > MOST_UNSAMPLED_FITS
    sampled = tuple(name for name in sets if many and name != plan.like_training)
    whole = tuple(name for name in sets if name not in sampled)
    data, metric = scorer.learner.data, scorer.metric
    accumulator = LossAccumulator(data, metric, plan)
    # By set, repeat and fit.
    parts: dict[SetName, dict[int, dict[int, HeldOut]]] = defaultdict(lambda: defaultdict(dict))

    def predict(fits: Sequence[Fit], names: tuple[SetName, ...]) -> Job[None]:
        for chunk in scorer.learner.predictions(fits, [point], names):
            if isinstance(chunk, Progress):
                yield chunk
                continue
            fit = fits[chunk.fit]
            for name in names:
                predicted = _finite(chunk.values[name][0], chunk.failure)
                accumulator.add(fit, name, predicted)
                if name != "train":
                    rows, shares = fit.rows(name), training_shares(data, fit)
                    decided = None if shares is None else metric.decide(predicted, shares)
                    held = HeldOut(rows, data.y[rows], predicted, decided)
                    parts[name][fit.repeat][chunk.fit] = held
            yield BUSY

    if whole:
        yield from predict(plan.fits, whole)
    if sampled:
        yield from predict(plan.fits[:: len(plan.fits) // SAMPLED_FITS], sampled)
    losses = accumulator.losses()
    for name in sampled:
        chunks = yield from collect(scorer.learner.errors(plan.fits, [point], (name,), metric))
        exact = sum(chunk.values.sum() for chunk in chunks) / len(plan.fits)
        if (rough := losses[name]).error:
            losses[name] = replace(rough, loss=rough.loss * exact / rough.error)
    pooled = {
        name: [_pooled(by_repeat[repeat]) for repeat in sorted(by_repeat)]
        for name, by_repeat in parts.items()
    }
    held_out = {name: repeats[0] for name, repeats in pooled.items()}
    scores = {name: familiar_scores(repeats) for name, repeats in pooled.items()}
    return Evaluation(point, losses, held_out, scores)


def _finite(predicted: Floats, failure: str) -> Floats:
    if np.isfinite(predicted).all():
        return predicted
    reason = failure or "Its predictions are not finite."
    raise InputError(f"The selected model could not be fitted. {reason} Choose a simpler setting.")


def _pooled(by_fit: Mapping[int, HeldOut]) -> HeldOut:
    parts = [by_fit[at] for at in sorted(by_fit)]
    decisions = [part.decided for part in parts if part.decided is not None]
    return HeldOut(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.actual for part in parts]),
        np.concatenate([part.predicted for part in parts]),
        np.concatenate(decisions) if decisions else None,
    )


def familiar_scores(repeats: Sequence[HeldOut]) -> dict[str, float]:
    """Each score of each repeat's pooled predictions, averaged over the repeats."""
    scores = [_scores(repeat) for repeat in repeats]
    means = {label: float(np.mean([each[label] for each in scores])) for label in scores[0]}
    # The root comes last, as in the budget's "typically off by".
    return {"RMSE": means.pop("MSE") ** 0.5, **means} if "MSE" in means else means


def _scores(held: HeldOut) -> dict[str, float]:
    if held.decided is None:
        with np.errstate(over="ignore"):
            squared = float(np.square(held.predicted - held.actual).mean())
        spread = float(held.actual.var())
        return {"MSE": squared, "R²": 1 - squared / spread if spread else np.nan}
    present = np.unique(held.actual).astype(np.intp)
    areas = [area_under_roc(held.actual == at, held.predicted[:, at]) for at in present]
    return {"Accuracy": float(np.mean(held.decided == held.actual)), "AUC": float(np.mean(areas))}


def area_under_roc(positive: Mask, score: Floats) -> float:
    """The chance that a positive row outscores a negative one, with ties as half."""
    negatives, positives = np.sort(score[~positive]), np.sort(score[positive])
    if not len(negatives) or not len(positives):
        return np.nan
    below = np.searchsorted(negatives, positives, "left")
    not_above = np.searchsorted(negatives, positives, "right")
    return float((below + not_above).mean() / (2 * len(negatives)))
