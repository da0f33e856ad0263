"""Expected squared error as bias², variance and noise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.grid import line
from engine.analyses.refits import Resampling, Scatter
from engine.data.examples.generator import Truth
from engine.models.family import Axis, Point
from engine.runtime.arrays import Floats
from engine.runtime.reasons import Reason

# Bias² plus noise is an upper bound on the noise, but it is measured well enough for that only
# where the refits' variance is below this share of it.
STEADY = 0.25


@dataclass(frozen=True, eq=False)
class Components:
    """Along one axis. The three parts add up to the total; NaN where the fits failed."""

    bias2: Floats
    variance: Floats
    noise: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class AxisComponents:
    axis: Axis  # Its values include the selected point's.
    selected: int  # That point's position among them.
    parts: Components
    truth: Components | None  # For generated data.


@dataclass(frozen=True, eq=False)
class RefitCurves:
    """The refits' predictions as one column varies and the others stay typical."""

    values: Floats
    curves: Floats  # (refits, values)
    truth: Floats | None


@dataclass(frozen=True, eq=False)
class Dartboard:
    """In the target's units, with the truth at the origin. The centre is the mean model, at a
    distance equal to the bias. Each dart is a refit, at its distance from the mean model."""

    darts: Floats  # (refits, 2)
    centre: tuple[float, float]
    noise: float  # The radius of the bull's-eye: the noise's standard deviation.

    def with_parts(self, bias2: float, variance: float, noise: float) -> Dartboard:
        """The same pattern of darts, moved and scaled so that the squares of its distances are
        these parts."""
        return _dartboard(self.darts - self.centre, bias2, variance, noise)


@dataclass(frozen=True, eq=False)
class Decomposition:
    measure: str  # What is decomposed: "MSE" or "Brier score".
    along: tuple[AxisComponents, ...]  # One for each axis, if there is any; complexity first.
    fans: Mapping[str, RefitCurves]  # By column, at the selected point.
    fan_class: str  # For a classifier, the class whose probability the fans show.
    dartboard: Dartboard
    notes: tuple[Reason, ...]


def decompose(
    resampling: Resampling,
    scatters: tuple[Scatter, ...],
    truth: Truth | None,
    fresh: tuple[Scatter, ...],
    axes: tuple[Axis, ...],
    point: Point,
    bayes: float | None,
) -> Decomposition:
    """`scatters` has the refits along each axis through the point, or at the point alone if there
    are no axes. For generated data, `fresh` has those on fresh samples. `bayes` is the Bayes error
    under squared loss."""
    estimates = [_estimated_parts(each, bayes) for each in scatters]
    truths = [_true_parts(each, truth.noise_variance) for each in fresh] if truth else []
    along = []
    for at, axis in enumerate(axes):
        values = tuple(each[at] for each in line(axes, at, point))
        true = truths[at] if truths else None
        axis = replace(axis, values=values)
        along.append(AxisComponents(axis, values.index(point[at]), estimates[at], true))
    data, at = resampling.data, along[0].selected if along else 0
    shown, parts = (fresh or scatters)[0], (truths or estimates)[0]
    return Decomposition(
        measure="Brier score" if data.classes else "MSE",
        along=tuple(along),
        fans=_fans(resampling, shown.probed[at], truth),
        fan_class=data.classes[resampling.fan_class] if data.classes else "",
        dartboard=_dartboard(shown.darts[at], parts.bias2[at], parts.variance[at], parts.noise[at]),
        notes=resampling.notes + (Reason("fresh_draws"),) * bool(truth),
    )


def _estimated_parts(scatter: Scatter, bayes: float | None) -> Components:
    total, systematic = scatter.total, scatter.systematic
    # The total is noisy and may come out low, so the refits' spread sets a floor on the variance.
    least_variance = np.minimum(scatter.spread, total) / 2
    steady = systematic[scatter.spread <= STEADY * systematic]
    bounds = [*steady, *(total - least_variance if not len(steady) else ()), bayes]
    noise = min((each for each in bounds if each is not None and np.isfinite(each)), default=np.nan)
    bias2 = np.maximum(np.minimum(systematic, total - least_variance) - noise, 0)
    variance = np.maximum(total - noise - bias2, least_variance)
    return _parts(bias2, variance, noise)


def _true_parts(scatter: Scatter, noise: float) -> Components:
    bias2 = np.clip(scatter.systematic, 0, scatter.total)
    return _parts(bias2, scatter.total - bias2, noise)


def _parts(bias2: Floats, variance: Floats, noise: float) -> Components:
    return Components(bias2, variance, np.full(len(bias2), noise), bias2 + variance + noise)


def _fans(resampling: Resampling, probed: Floats, truth: Truth | None) -> dict[str, RefitCurves]:
    true = truth.at(resampling.probes) if truth else None
    fans, start = {}, 0
    for name, values in resampling.sweeps.items():
        run = slice(start, start + len(values))
        fans[name] = RefitCurves(values, probed[:, run], None if true is None else true[run])
        start = run.stop
    return fans


def _dartboard(darts: Floats, bias2: float, variance: float, noise: float) -> Dartboard:
    darts = darts[np.isfinite(darts).all(axis=1)]
    if scatter := float(np.square(darts).sum()):
        darts = darts * (variance * len(darts) / scatter) ** 0.5
    offset = float(bias2 / 2) ** 0.5
    return Dartboard(darts + offset, (offset, offset), float(noise) ** 0.5)
