"""Made-up problems whose truth is known, and from which fresh rows can be drawn."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

# Of a column with mean 0 and spread 1, and a random knob between -1 and 1.
SHAPES = {
    "line": lambda u, knob: u,
    "bowl": lambda u, knob: u**2 + knob * u,
    "cubic": lambda u, knob: u**3 - 2 * u + knob * u**2,
    "smooth": lambda u, knob: np.tanh(2 * u + knob) + np.exp(-np.square(u - knob)),
    "kinked": lambda u, knob: np.abs(u - knob / 2),
    "stepped": lambda u, knob: 1.0 * (u > knob - 0.3) - 1.5 * (u > knob + 0.6) + (u > -1.2),
    "periodic": lambda u, knob: np.sin((3 + knob) * u + 3 * knob),
}
DEGREES = {"line": 1, "bowl": 2, "cubic": 3}
# Each has mean 0 and variance 1.
COLUMNS = {
    "uniform": lambda random, size: random.uniform(-(3**0.5), 3**0.5, size),
    "normal": lambda random, size: random.normal(size=size),
    "skewed": lambda random, size: (random.beta(2, 5, size) - 2 / 7) / (10 / 392) ** 0.5,
}
NOISES = {
    "normal": lambda random, u: random.normal(size=len(u)),
    "laplace": lambda random, u: random.laplace(size=len(u)) / 2**0.5,
    "student": lambda random, u: random.standard_t(5, len(u)) * 0.6**0.5,
    "skewed": lambda random, u: random.standard_exponential(len(u)) - 1,
    "uneven": lambda random, u: random.normal(size=len(u)) * np.sqrt(0.5 + 0.5 * u**2),
}
SLOPE = 0.6  # A column whose knob lies nearer to 0 is idle.
SHIFTS = ("moved", "spread", "offset", "relation", "noisier", "none")


@dataclass(frozen=True)
class Problem:
    seed: int
    rows: int
    columns: int
    active: int  # The columns that bend; the others are straight or idle.
    shape: str
    spread: str
    tails: str
    noise: float  # Against the signal's standard deviation.
    scale: float
    classes: int = 0
    shift: str = ""
    strength: float = 0.0
    rotated: bool = False  # Every column is a mixture of those that the shape is drawn in.
    cluster: int = 1  # So many rows in a row share their first column and half of their noise.

    @property
    def names(self):
        return [f"x{at}" for at in range(self.columns)]

    @property
    def idle(self):
        """The columns that a regression target does not depend on."""
        return [
            at for at in range(self.active, self.columns) if abs(self._knobs[0, 2, at]) <= SLOPE
        ]

    @cached_property
    def _knobs(self):
        return np.random.default_rng([self.seed, 1]).uniform(-1, 1, (3, 3, self.columns))

    @cached_property
    def _rotation(self):
        mixed = np.random.default_rng([self.seed, 5]).normal(size=(self.columns, self.columns))
        return np.linalg.qr(mixed)[0] if self.rotated else np.eye(self.columns)

    def _raw(self, u, which):
        knobs, weights, slopes = self._knobs[which]
        bent = SHAPES[self.shape](u[:, : self.active], knobs[: self.active])
        straight = np.where(np.abs(slopes) > SLOPE, 0.4 * slopes, 0)[self.active :]
        weights = np.copysign(0.5 + np.abs(weights) / 2, weights)[: self.active]
        signal = bent @ weights + u[:, self.active :] @ straight
        if self.active > 1 and self.shape != "line":
            signal += 0.5 * slopes[0] * u[:, 0] * u[:, 1]
        return signal

    @cached_property
    def _moments(self):
        u = COLUMNS[self.spread](np.random.default_rng([self.seed, 2]), (5000, self.columns))
        return [(raw.mean(), raw.std()) for raw in (self._raw(u, which) for which in range(3))]

    def _signal(self, u, which, shift):
        mean, spread = self._moments[which]
        signal = (self._raw(u, which) - mean) / spread
        change = {"offset": 1.0, "relation": u[:, -1]}.get(shift, 0.0) * (-1) ** which
        return signal + self.strength * (0.3 + self.noise) * change

    def draw(self, rows, random, deployed=False):
        """Columns, targets, and the best possible predictions."""
        shift = self.shift if deployed else ""
        u = COLUMNS[self.spread](random, (rows, self.columns))
        leaders = np.arange(rows) // self.cluster * self.cluster
        u[:, 0] = u[leaders, 0]
        if shift == "moved":
            u[:, :2] += self.strength
        elif shift == "spread":
            u *= 1 + self.strength / 2
        noise = self.noise * (1 + self.strength / 2 if shift == "noisier" else 1)
        # Columns in units as unlike as years and grams.
        x = (u @ self._rotation + 5 * self._knobs[0, 1]) * 10 ** (2 * self._knobs[1, 1])
        if not self.classes:
            best = self._signal(u, 0, shift)
            errors = NOISES[self.tails](random, u[:, 0])
            if self.cluster > 1:
                errors = (errors + NOISES[self.tails](random, u[:, 0])[leaders]) / 2**0.5
            y = best + noise * errors
            return x, self.scale * (y + 3), self.scale * (best + 3)
        logits = np.stack([self._signal(u, at, shift) for at in range(self.classes)], axis=1)
        if self.classes == 2:
            logits[:, 1] = 0
        logits *= 1.5 / noise
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        y = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        return x, y.astype(float), odds / odds.sum(axis=1, keepdims=True)


def problem(seed, classes=False, shifted=False, most_rows=5000):
    random = np.random.default_rng([seed, 0])
    columns = int(random.choice([1, 1, 1, 2, 2, 3, 4, 6, 8, 10]))
    made = Problem(
        seed=seed,
        rows=round(100 * (most_rows / 100) ** random.random()),
        columns=columns,
        active=int(random.integers(1, min(columns, 3) + 1)),
        shape=str(random.choice(list(SHAPES))),
        spread=str(random.choice(list(COLUMNS))),
        tails=str(random.choice(["normal", "normal", *NOISES])),
        noise=float(0.2 * 6 ** random.random()),
        scale=float(10 ** random.uniform(-3, 4)),
        classes=int(random.choice([2, 2, 3])) if classes else 0,
    )
    if not shifted:
        return made
    return replace(made, shift=str(random.choice(SHIFTS)), strength=float(random.uniform(1, 2.5)))
