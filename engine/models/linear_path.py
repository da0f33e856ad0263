"""Fitted linear models on the polynomial's terms."""

from dataclasses import dataclass

import numpy as np

from engine.models.design.terms import Design
from engine.models.numerics import chunks, softmax
from engine.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class LinearPath:
    """The linear models of one degree, at each λ. Calling it predicts."""

    design: Design
    weights: Floats  # (points, terms, equations)
    intercepts: Floats  # (points, equations)
    classifies: bool

    def __call__(self, x: Floats) -> Floats:
        from scipy.special import log_expit

        parts = chunks(len(x), self.design.width())
        sums = np.concatenate([self.design.terms(x[part]) @ self.weights for part in parts], axis=1)
        sums += self.intercepts[:, None]
        if not self.classifies:
            return sums[..., 0]
        if sums.shape[-1] == 1:
            sums = np.concatenate([-sums, sums], axis=-1)
        # Each class has its own sigmoid, and this scales them to add up to 1.
        return softmax(log_expit(sums))
