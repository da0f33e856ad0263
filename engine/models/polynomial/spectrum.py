"""Ridge and full-batch gradient descent in closed form, along the eigenvectors of the terms.

With A the covariance of the standardised terms and b their covariance with the target, the gradient
is (A + 2λ)w − b. Along an eigenvector of A + 2λ with eigenvalue c, ridge has w = b / c, and t steps
from w = 0 at the rate η reach w = (1 − (1 − ηc)ᵗ) · b / c.
"""

import numpy as np

from engine.runtime.arrays import Floats

# The default rate, in units of 1 / the largest c. Descent is stable up to 2, but at 1 a single term
# would be solved in the first step.
DEFAULT_RATE = 0.25


def learning_rates(largest: Floats | float, penalties: Floats, rate: float | None) -> Floats:
    """`rate`, or a stable default. `largest` is A's top eigenvalue; the intercept's is 1."""
    stable = DEFAULT_RATE / (np.maximum(largest, 1) + penalties)
    return np.asarray(stable if rate is None else np.full_like(stable, rate))


def filter_factors(
    eigenvalues: Floats, penalties: Floats, steps: Floats, rate: float | None
) -> tuple[Floats, Floats]:
    """Each model's w / b along each eigenvector, and its learning rate.

    (..., terms) eigenvalues give (..., models, terms) and (..., models).
    """
    curvature = np.maximum(eigenvalues[..., None, :] + penalties[:, None], 1e-300)
    rates = learning_rates(eigenvalues.max(axis=-1, keepdims=True, initial=0), penalties, rate)
    if np.isinf(steps).all():
        return 1 / curvature, rates
    scaled, count = rates[..., None] * curvature, steps[:, None]
    with np.errstate(all="ignore"):
        reached = np.where(
            scaled < 0.5, -np.expm1(count * np.log1p(-scaled)), 1 - (1 - scaled) ** count
        )
        return np.where(np.isinf(count), 1, reached) / curvature, rates
