"""What one fit learns from its training rows before any weight: fills, levels and scales.

Terms are ordered as levels first, then monomials by degree, so a lower degree is leading columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.data.dataset import Feature
from engine.models.family import Term
from engine.models.polynomial.monomials import Monomials, monomials
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, finish

LEVEL_LIMIT = 1000
MISSING_LEVEL, POOLED_LEVEL = "(missing)", "(other)"
# A term of standardised columns that varies less than this is a constant plus rounding.
LEAST_SPREAD = 1e-12
CHUNK_CELLS = 2**18


def numeric_columns(features: Sequence[Feature]) -> list[int]:
    return [at for at, feature in enumerate(features) if not feature.is_category]


def category_columns(features: Sequence[Feature]) -> list[int]:
    return [at for at, feature in enumerate(features) if feature.is_category]


def most_levels(features: Sequence[Feature]) -> int | None:
    """The most terms that one category column may have; None if all levels fit the limit."""
    counts = np.array([len(each.levels) + 1 for each in features if each.is_category])
    if counts.sum() <= LEVEL_LIMIT:
        return None
    caps = np.arange(2, LEVEL_LIMIT + 1)
    return int(caps[np.minimum(counts, caps[:, None]).sum(axis=1) <= LEVEL_LIMIT].max(initial=2))


def level_codes(values: Floats, feature: Feature) -> Index:
    """Missing is a level of its own, the last."""
    return np.fmin(values, len(feature.levels)).astype(np.intp)


def chunks(rows: int, width: int, least: int = 256) -> Iterator[slice]:
    """Runs of rows whose terms are small enough to hold."""
    step = max(least, CHUNK_CELLS // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def inverse_spread(spread: Floats, mean: Floats) -> Floats:
    """What standardises each term; 0 for a constant one."""
    return 1 / np.where(spread > LEAST_SPREAD * np.maximum(1, np.abs(mean)), spread, np.inf)


@dataclass(frozen=True, eq=False)
class Coding:
    """Median fill and one-hot levels. `x` is (rows, features), as in `Dataset.x`."""

    features: Sequence[Feature]
    medians: Floats  # Of the numeric columns; 0 for one with no value.
    # For each category column, each level's term within that column; -1 for an unseen level.
    slots: tuple[Index, ...]

    @classmethod
    def learn(cls, features: Sequence[Feature], x: Floats) -> "Coding":
        counts = [
            np.bincount(level_codes(x[:, at], features[at]), minlength=len(features[at].levels) + 1)
            for at in category_columns(features)
        ]
        medians = [median_of(x[:, at]) for at in numeric_columns(features)]
        return cls.counted(features, np.array(medians), counts)

    @classmethod
    def counted(
        cls, features: Sequence[Feature], medians: Floats, counts: Sequence[Index]
    ) -> "Coding":
        """From the training rows' count of each level."""
        most = most_levels(features) if counts else None
        return cls(features, medians, tuple(_slots(each, most) for each in counts))

    @cached_property
    def numeric(self) -> Index:
        return np.array(numeric_columns(self.features), dtype=np.intp)

    @cached_property
    def runs(self) -> list[slice]:
        """Each category column's terms."""
        ends = np.cumsum([0, *(slots.max() + 1 for slots in self.slots)]).tolist()
        return [slice(start, stop) for start, stop in pairwise(ends)]

    @property
    def levels(self) -> int:
        return self.runs[-1].stop if self.slots else 0

    def filled(self, x: Floats) -> Floats:
        """(rows, numeric columns)."""
        numbers = x[:, self.numeric]
        np.copyto(numbers, self.medians, where=np.isnan(numbers))
        return numbers

    def one_hot(self, x: Floats, out: Floats | None = None) -> Floats:
        """(rows, levels); all zero for a level that training did not see."""
        out = np.empty((self.levels, len(x))).T if out is None else out
        columns = category_columns(self.features)
        for at, slots, run in zip(columns, self.slots, self.runs, strict=True):
            slot = slots[level_codes(x[:, at], self.features[at])]
            out.T[run] = (
                slot.astype(np.int16) == np.arange(run.stop - run.start, dtype=np.int16)[:, None]
            )
        return out

    def level_names(self) -> list[str]:
        names = []
        for at, slots in zip(category_columns(self.features), self.slots, strict=True):
            feature = self.features[at]
            labels = (*feature.levels, MISSING_LEVEL)
            for slot in range(slots.max() + 1):
                members = np.flatnonzero(slots == slot)
                label = labels[members[0]] if len(members) == 1 else POOLED_LEVEL
                names.append(f"{feature.name}={label}")
        return names


def median_of(values: Floats) -> float:
    """Of the values that are not missing; 0 if there is none."""
    known = np.sort(values[~np.isnan(values)])
    return middle_of(known, len(known)) if len(known) else 0.0


def middle_of(ordered: Floats, count: int, skipped: int = 0) -> float:
    """The median of `count` values, given in order from the one after the `skipped` lowest."""
    return float(ordered[(count - 1) // 2 - skipped] / 2 + ordered[count // 2 - skipped] / 2)


def _slots(counts: Index, most: int | None) -> Index:
    seen = counts > 0
    if most is None or np.count_nonzero(seen) < most:
        return np.where(seen, np.cumsum(seen) - 1, -1)
    # The rarest levels share the last term, with ties broken as in scikit-learn.
    kept = np.zeros_like(seen)
    kept[np.argsort(counts, kind="stable")[1 - most :]] = True
    return np.where(kept, np.cumsum(kept) - 1, np.where(seen, most - 1, -1))


def centre_and_gain(numbers: Floats) -> tuple[Floats, Floats]:
    """What standardises each row of (columns, rows); the gain of a constant column is 0."""
    low, high = numbers.min(axis=1), numbers.max(axis=1)
    centre, varies = np.clip(numbers.mean(axis=1), low, high), high > low
    # Dividing first keeps the squares of very large and very small values in range.
    unit = np.where(varies, high - low, np.inf)
    scaled = numbers - centre[:, None]
    scaled /= unit[:, None]
    spread = np.sqrt(np.einsum("ij,ij->i", scaled, scaled) / numbers.shape[1])
    return centre, 1 / (unit * np.where(varies, spread, 1))


@dataclass(frozen=True, eq=False)
class Basis:
    """The raw terms: levels, then monomials of z = (x − centre) · gain."""

    coding: Coding
    monomials: Monomials
    centre: Floats
    gain: Floats

    def width(self, degree: int | None = None) -> int:
        """How many leading terms a degree uses."""
        return self.coding.levels + self.monomials.count(degree)

    def basis_up_to(self, degree: int) -> "Basis":
        lower = monomials(len(self.centre), degree, self.monomials.interactions)
        return Basis(self.coding, lower, self.centre, self.gain)

    def standardised(self, numbers: Floats) -> Floats:
        """(..., numeric columns) to z."""
        return (numbers - self.centre) * self.gain

    def raw_terms(self, x: Floats, out: Floats | None = None, gap: Floats | None = None) -> Floats:
        """(terms, rows). `gap` is each column's z for a missing cell, by default its median's."""
        levels = self.coding.levels
        out = np.empty((self.width(), len(x))) if out is None else out
        if levels:
            self.coding.one_hot(x, out[:levels].T)
            x = x[:, self.coding.numeric]
        z = out[levels : levels + len(self.centre)]
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(x.T, self.centre[:, None], out=z)
            z *= self.gain[:, None]
            if (missing := np.isnan(z)).any():
                gap = self.standardised(self.coding.medians) if gap is None else gap
                np.copyto(z, gap[:, None], where=missing)
            self.monomials.expand(z, out[levels:])
        return out

    def raw_equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`weights @ raw_terms(x) + intercept` in the columns' own units, intercept first."""
        levels, features = self.coding.levels, self.coding.features
        with np.errstate(over="ignore", invalid="ignore"):
            shift = self.monomials.shift(-self.centre * self.gain)
            of_x = np.append(intercept, weights[levels:]) @ shift
            gains = self.monomials.expand(self.gain)
            of_x[1:] *= gains
            centred = [float(intercept), *(weights[levels:] * gains), *weights[:levels]]
        names = [features[at].name for at in numeric_columns(features)]
        powers = [
            tuple((names[column], power) for column, power in each)
            for each in ((), *self.monomials.powers)
        ] + [((name, 1),) for name in self.coding.level_names()]
        values = np.append(of_x, weights[:levels]).tolist()
        centres = [
            tuple(float(self.centre[column]) for column, _ in each)
            for each in ((), *self.monomials.powers, *[()] * levels)
        ]
        return [
            Term(each, value, of_class, float(about), centre)
            for each, value, about, centre in zip(powers, values, centred, centres, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Design(Basis):
    """Fill, standardise, expand, one-hot, and standardise every term.

    Gains are inverse standard deviations. What is constant in training has a gain of 0.
    """

    term_mean: Floats
    term_gain: Floats

    @classmethod
    def learn(
        cls, features: Sequence[Feature], x: Floats, degree: int, interactions: bool
    ) -> "Design":
        return finish(cls.learning(features, x, degree, interactions))

    @classmethod
    def learning(
        cls, features: Sequence[Feature], x: Floats, degree: int, interactions: bool
    ) -> Job["Design"]:
        """`learn` as a job, for many rows."""
        coding = Coding.learn(features, x)
        yield BUSY
        centre, gain = centre_and_gain(np.ascontiguousarray(coding.filled(x).T))
        basis = Basis(coding, monomials(len(centre), degree, interactions), centre, gain)
        mean, squares, seen = np.zeros(basis.width()), np.zeros(basis.width()), 0
        for part in chunks(len(x), basis.width()):
            yield BUSY
            terms = basis.raw_terms(x[part])
            rows, own_mean = terms.shape[1], terms.mean(axis=1)
            terms -= own_mean[:, None]
            step, share = own_mean - mean, rows / (seen + rows)
            squares += np.einsum("ij,ij->i", terms, terms) + step**2 * seen * share
            mean += step * share
            seen += rows
        term_gain = inverse_spread(np.sqrt(squares / seen), mean)
        return cls(coding, basis.monomials, centre, gain, mean, term_gain)

    def terms(self, x: Floats) -> Floats:
        """(rows, terms), standardised, in column-major order."""
        terms = self.raw_terms(x)
        with np.errstate(over="ignore", invalid="ignore"):
            terms -= self.term_mean[:, None]
            terms *= self.term_gain[:, None]
        return terms.T

    def equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`terms(x) @ weights + intercept` in the columns' own units, intercept first."""
        raw = weights * self.term_gain
        return self.raw_equation(raw, intercept - float(raw @ self.term_mean), of_class)
