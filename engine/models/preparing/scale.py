"""From the scale that a model is fitted on to the target's own. The script holds this source."""

import numpy as np


def mean_factor(logs: np.ndarray, y: np.ndarray, shift: float) -> np.ndarray:
    """The exponential of a mean logarithm falls short of the mean. This factor makes the training
    rows' predictions, whose `logs` are given, add up to their targets."""
    with np.errstate(over="ignore", divide="ignore"):
        return np.asarray((y + shift).sum() / np.exp(logs).sum(axis=-1, keepdims=True))


def from_logarithm(logs: np.ndarray, factor: np.ndarray | float, shift: float) -> np.ndarray:
    """A wild prediction stops at 1e75, so that its squared error is still a number."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.clip(factor * np.exp(logs) - shift, 0, 1e75))
