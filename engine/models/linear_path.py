"""Linear models on the polynomial's terms that are trained in the workers."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.models.design.terms import Design
from engine.models.family import Point
from engine.models.method import Method
from engine.models.numerics import chunks, softmax
from engine.runtime.arrays import Floats
from engine.runtime.jobs import finish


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


class LinearMethod(Method):
    """Its axes are the degree and λ, and all λ of one degree are trained together."""

    scales_target = True

    def path(self, point: Point, rows: int) -> Hashable:
        return point[0]

    def encoder(self, x: Floats) -> Callable[[Floats], Floats]:
        return np.asarray  # The design encodes the rows itself.

    def design(self, x: Floats, points: Sequence[Point]) -> Design:
        degree = int(points[0][0])
        return finish(Design.learn(self.data.features, x, degree, self.fitting.interactions))
