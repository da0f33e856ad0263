"""What is asked of the solver, and the weights that it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.data.sets import SetName
from engine.models.design.terms import Basis, Design
from engine.models.family import Term
from engine.models.numerics import chunks
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

CLOSED_FORM = np.inf


@dataclass(frozen=True, eq=False)
class Wanted:
    """Models to find, each a degree, a λ and a number of descent steps (or `CLOSED_FORM`)."""

    models: Sequence[tuple[float, float, float]]

    @cached_property
    def _table(self) -> Floats:
        return np.array(self.models, dtype=np.float64).reshape(-1, 3).T

    @cached_property
    def penalties(self) -> Floats:
        """What the penalty adds to the curvature of the loss: 2λ."""
        return np.asarray(2 * self._table[1])

    @property
    def steps(self) -> Floats:
        return np.asarray(self._table[2])

    @cached_property
    def by_degree(self) -> dict[int, Index]:
        degrees = self._table[0]
        return {int(each): np.flatnonzero(degrees == each) for each in sorted({*degrees.tolist()})}

    @cached_property
    def freest(self) -> Index:
        """For each degree, the model with the least λ and the most steps."""
        order = np.lexsort((-self.steps, self.penalties, self._table[0]))
        return order.take(np.searchsorted(self._table[0][order], list(self.by_degree)))

    @cached_property
    def degree_places(self) -> Index:
        """Each model's place among the degrees."""
        return np.asarray(np.searchsorted(list(self.by_degree), self._table[0]))

    @property
    def degree(self) -> int:
        return max(self.by_degree)

    @cached_property
    def _places(self) -> dict[tuple[float, float, float], int]:
        return {model: at for at, model in enumerate(self.models)}

    def places_of(self, other: "Wanted") -> Index | None:
        """Where the other's models are among these; None unless all are."""
        if all(model in self._places for model in other.models):
            return np.array([self._places[model] for model in other.models])
        return None


@dataclass(frozen=True, eq=False)
class Solved:
    """The wanted models of some fits that share a basis, apart from their medians."""

    fits: Index
    wanted: Wanted
    basis: Basis
    medians: Floats  # (fits, numeric columns)
    weights: Floats  # (fits, models, 1 + terms): the intercept, then one for each raw term.
    rates: Floats  # (fits, models): the learning rate; NaN where there was no descent.
    # (fits, models) mean squared errors, where sums gave them precisely enough, and else NaN.
    squares: Mapping[SetName, Floats] = field(default_factory=dict)

    @classmethod
    def of_design(
        cls, fit: int, wanted: Wanted, design: Design, weights: Floats, rates: Floats
    ) -> "Solved":
        """From (models, 1 + terms) weights of the standardised terms."""
        with np.errstate(over="ignore", invalid="ignore"):
            raw = weights * np.append(1.0, design.term_gain)
            raw[:, 0] -= raw[:, 1:] @ design.term_mean
        medians = design.encoder.medians[None]
        return cls(np.array([fit]), wanted, design, medians, raw[None], rates[None])

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + sum(each.nbytes for each in self.squares.values())

    def only_fits(self, places: Index) -> "Solved":
        return replace(
            self,
            fits=self.fits[places],
            medians=self.medians[places],
            weights=self.weights[places],
            rates=self.rates[places],
            squares={name: each[places] for name, each in self.squares.items()},
        )

    def only_models(self, wanted: Wanted, places: Index) -> "Solved":
        """`wanted` lies at `places` among this one's models."""
        return replace(
            self,
            wanted=wanted,
            basis=self.basis.basis_up_to(wanted.degree),
            weights=self.weights[:, places, : 1 + self.basis.width(wanted.degree)],
            rates=self.rates[:, places],
            squares={name: each[:, places] for name, each in self.squares.items()},
        )

    def predict(self, place: int, x: Floats) -> Floats:
        """(models, rows) for the fit at `place`, for as few rows as `chunks` gives."""
        terms = np.empty((self.weights.shape[-1], len(x)))
        terms[0] = 1
        self.basis.raw_terms(x, terms[1:], self.basis.standardised(self.medians[place]))
        predicted = np.empty((len(self.wanted.models), len(x)))
        with np.errstate(over="ignore", invalid="ignore"):
            # By degree, so that a term that overflows spoils only the models that have it.
            for degree, models in self.wanted.by_degree.items():
                width = 1 + self.basis.width(degree)
                predicted[models] = self.weights[place, models, :width] @ terms[:width]
        return predicted

    def chunks(self, rows: int) -> list[slice]:
        return list(chunks(rows, self.weights.shape[-1] + len(self.wanted.models)))


@dataclass(frozen=True, eq=False)
class Polynomial:
    """One fitted model."""

    solved: Solved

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
