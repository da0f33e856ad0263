"""The ridge models that are asked for, and their fitted weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.data.sets import SetName
from engine.models.design.terms import Basis
from engine.models.family import Term
from engine.models.numerics import chunks
from engine.runtime.arrays import Floats, Index, Mask
from engine.runtime.jobs import BUSY, Job

CLOSED_FORM = np.inf


class RidgeGrid:
    """The models to fit: each a degree, a λ, and a number of descent steps or `CLOSED_FORM`."""

    def __init__(self, models: Sequence[tuple[float, float, float]]) -> None:
        self.models = models
        degrees, lambdas, self.steps = np.array(models, dtype=np.float64).reshape(-1, 3).T
        self.penalties: Floats = 2 * lambdas  # What λ‖w‖² adds to the Hessian's diagonal.
        distinct = sorted(set(degrees.tolist()))
        self.by_degree = {int(each): np.flatnonzero(degrees == each) for each in distinct}
        self.degree = max(self.by_degree, default=0)
        # For each model, the position of its degree in `by_degree`.
        self.degree_of = np.searchsorted(distinct, degrees)
        # For each degree, the model with the least λ and the most steps: rounding moves it most.
        order = np.lexsort((-self.steps, self.penalties, degrees))
        self.least_regularised: Index = order.take(np.searchsorted(degrees[order], distinct))

    def positions_of(self, other: RidgeGrid) -> Index | None:
        """The positions of the other grid's models among these; None unless all are here."""
        positions = {model: at for at, model in enumerate(self.models)}
        found = [positions.get(model) for model in other.models]
        return None if None in found else np.array(found)


@dataclass(frozen=True, eq=False)
class RidgeFits:
    """A grid's weights for some fits, which share a basis but have their own medians."""

    fits: Index
    grid: RidgeGrid
    basis: Basis
    medians: Floats  # (fits, numeric columns)
    weights: Floats  # (fits, models, 1 + terms): the intercept, then one for each raw term.
    rates: Floats  # (fits, models): the learning rate; NaN where there was no descent.
    # Each set's (fits, models) errors; NaN where Gram matrices cannot give them precisely.
    mse: Mapping[SetName, Floats] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + sum(each.nbytes for each in self.mse.values())

    def only_fits(self, keep: Mask) -> RidgeFits:
        if keep.all():
            return self
        return replace(
            self,
            fits=self.fits[keep],
            medians=self.medians[keep],
            weights=self.weights[keep],
            rates=self.rates[keep],
            mse={name: each[keep] for name, each in self.mse.items()},
        )

    def only_models(self, grid: RidgeGrid, positions: Index) -> RidgeFits:
        """The solutions for a smaller grid, whose models are at `positions` in this one."""
        return replace(
            self,
            grid=grid,
            basis=self.basis.basis_up_to(grid.degree),
            weights=self.weights[:, positions, : 1 + self.basis.width(grid.degree)],
            rates=self.rates[:, positions],
            mse={name: each[:, positions] for name, each in self.mse.items()},
        )

    def predict(self, position: int, x: Floats) -> Floats:
        """One fit's (models, rows) predictions. `x` should be no larger than one of `chunks`."""
        terms = np.empty((self.weights.shape[-1], len(x)))
        terms[0] = 1
        self.basis.raw_terms(x, terms[1:], self.basis.standardised(self.medians[position]))
        predicted = np.empty((len(self.grid.models), len(x)))
        with np.errstate(over="ignore", invalid="ignore"):
            # By degree, so that a term that overflows spoils only the models that have it.
            for degree, models in self.grid.by_degree.items():
                width = 1 + self.basis.width(degree)
                predicted[models] = self.weights[position, models, :width] @ terms[:width]
        return predicted

    def chunks(self, rows: int) -> list[slice]:
        return list(chunks(rows, self.weights.shape[-1] + len(self.grid.models)))


@dataclass(frozen=True, eq=False)
class RidgeModel:
    """One fitted ridge model, behind the `Model` protocol."""

    solved: RidgeFits

    @cached_property
    def terms(self) -> Sequence[Term]:
        weights = self.solved.weights[0, 0]
        return self.solved.basis.raw_equation(weights[1:], weights[0])

    def predict(self, x: Floats) -> Job[Floats]:
        predicted = np.empty(len(x))
        for part in self.solved.chunks(len(x)):
            yield BUSY
            predicted[part] = self.solved.predict(0, x[part])[0]
        return predicted
