"""The members' weights, from their held-out predictions."""

import numpy as np

from engine.runtime.arrays import Floats

# How hard the weights are drawn towards equal, in rows' worth of loss. Members that tune
# themselves look a little better on held-out rows than they are, most of all for a rare class.
SHRINKAGE = 3.0
CLASS_SHRINKAGE = 12.0


def blend_weights(held_out: Floats, y: Floats) -> Floats:
    """The w ≥ 0 with Σw = 1 that minimises ‖y − Σ w · held_out‖² + λ‖w‖², from (members, rows,
    outputs) predictions. λ grows with the losses of the rows that dominate the error."""
    from scipy.optimize import nnls

    residuals, members = held_out - y, len(held_out)
    losses = min(np.square(residuals).sum(axis=2), key=np.sum) + 1e-30
    shrinkage = CLASS_SHRINKAGE if y.shape[1] > 1 else SHRINKAGE
    flat = residuals.reshape(members, -1)
    gram = flat @ flat.T + shrinkage * np.average(losses, weights=losses) * np.eye(members)
    root = np.linalg.cholesky(gram / losses.sum()).T
    # The last row asks for a sum of 1. Whatever sum results, the ratios are those of the optimum.
    weights = nnls(np.vstack([root, np.ones(members)]), np.append(np.zeros(members), 1))[0]
    return np.asarray(weights / weights.sum())
