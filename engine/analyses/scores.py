"""The familiar scores that are shown beside the error: RMSE, R², accuracy and AUC."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Index, Mask


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for rows that the model did not train on."""

    rows: Index
    actual: Floats
    predicted: Floats  # (rows, classes) probabilities for classification.
    decided: Index | None = None  # The class chosen for each row.

    @classmethod
    def pooled(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        decisions = [part.decided for part in parts if part.decided is not None]
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.actual for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(decisions) if decisions else None,
        )


def familiar_scores(repeats: Sequence[HeldOut]) -> dict[str, float]:
    """Each score of each repeat's pooled predictions, averaged over the repeats."""
    scores = [_scores(repeat) for repeat in repeats]
    return {label: float(np.mean([each[label] for each in scores])) for label in scores[0]}


def _scores(held: HeldOut) -> dict[str, float]:
    if held.decided is None:
        with np.errstate(over="ignore"):
            squared = float(np.square(held.predicted - held.actual).mean())
        spread = float(held.actual.var())
        return {"RMSE": squared**0.5, "R²": 1 - squared / spread if spread else np.nan}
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
