"""The closed form and full-batch gradient descent, along the eigenvectors of the terms.

With A the covariance of the standardised terms and b their covariance with the target, the
gradient of L(w) is (A + 2λ)w − b. Descent starts at w = 0, and each eigenvector moves by itself.
"""

import numpy as np

from engine.runtime.arrays import Floats

# Of 1 / curvature. Descent is stable up to 2; at 1, a single term is solved in the first step.
DEFAULT_RATE = 0.25


def learning_rates(largest: Floats | float, penalties: Floats, rate: float | None) -> Floats:
    """`largest` is the greatest curvature of the squared error; the intercept's is 1."""
    stable = DEFAULT_RATE / (np.maximum(largest, 1) + penalties)
    return stable if rate is None else np.full_like(stable, rate)


def responses(
    eigenvalues: Floats, penalties: Floats, steps: Floats, rate: float | None
) -> tuple[Floats, Floats]:
    """Each model's w / b along each eigenvector, and its learning rate.

    (..., terms) eigenvalues give (..., models, terms) and (..., models).
    """
    curvature = np.maximum(eigenvalues[..., None, :] + penalties[:, None], 1e-300)
    rates = learning_rates(eigenvalues.max(axis=-1, keepdims=True, initial=0), penalties, rate)
    if np.isinf(steps).all():
        return 1 / curvature, rates
    stride, count = rates[..., None] * curvature, steps[:, None]
    with np.errstate(all="ignore"):
        share = np.where(
            stride < 0.5, -np.expm1(count * np.log1p(-stride)), 1 - (1 - stride) ** count
        )
        return np.where(np.isinf(count), 1, share) / curvature, rates
