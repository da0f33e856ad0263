"""The members' weights, from their held-out predictions."""

import numpy as np

from engine.runtime.arrays import Floats

RESAMPLES = 40
STEPS = 12


def blend_weights(held_out: Floats, y: Floats, random: np.random.Generator) -> Floats:
    """Weights that add to 1, from (members, rows, outputs) predictions. Members are picked
    greedily, with replacement, to lower the squared error. That is averaged over Bayesian
    bootstraps of the rows, so a lead that may be chance earns only part of the weight."""
    residuals, draws = held_out - y, np.arange(RESAMPLES)
    products = np.einsum("aro,bro->rab", residuals, residuals)
    grams = np.tensordot(random.standard_exponential((RESAMPLES, len(y))), products, 1)
    picks = np.zeros((RESAMPLES, len(held_out)))
    for _ in range(STEPS):
        growth = 2 * np.einsum("dab,db->da", grams, picks) + np.einsum("daa->da", grams)
        picks[draws, growth.argmin(axis=1)] += 1
    return np.asarray(picks.mean(axis=0) / STEPS)
