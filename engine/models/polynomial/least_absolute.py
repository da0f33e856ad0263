"""Least absolute deviations with a ridge penalty. The exported script holds this source."""

import numpy as np


def least_absolute(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each λ, the weights that minimise mean|y − xw − b| + λ‖w‖², followed by b.

    `x` is centred and `y` standardised. The method is ADMM, whose steps share one factorisation.
    """
    squares, axes = np.linalg.eigh(x.T @ x / len(x))
    kept = squares > 1e-12 * squares.max(initial=0)
    squares, axes = squares[kept], axes[:, kept]
    basis, penalties = x @ axes, penalties[:, None]
    misses = np.tile(y - np.median(y), (len(penalties), 1))
    duals = np.zeros_like(misses)
    threshold = np.full_like(penalties, max(np.median(np.abs(misses[0])), 1e-4))
    for iteration in range(1, 201):
        goal = y - misses + duals
        weights = goal @ basis / len(x) / (squares + 2 * penalties * threshold)
        intercepts = goal.mean(axis=1, keepdims=True)
        residuals = y - weights @ basis.T - intercepts
        misses = residuals + duals
        duals = np.clip(misses, -threshold, threshold)
        misses -= duals
        if iteration in (10, 25, 50):
            # It converges fastest with a threshold near the size of the usual residual.
            usual = np.maximum(np.median(np.abs(residuals), axis=1, keepdims=True), threshold / 30)
            duals, threshold = duals * usual / threshold, usual
    return np.hstack([weights @ axes.T, intercepts])
