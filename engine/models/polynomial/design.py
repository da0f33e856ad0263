"""What one fit learns from its training rows before any weight: fills, levels and scales.

Terms are ordered as levels first, then monomials by degree, so a lower degree is leading columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Index
from engine.dataset import Feature
from engine.jobs import BUSY, Job, finish
from engine.models.family import Term
from engine.models.polynomial.monomials import Monomials, monomials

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
        return cls.counted(features, _medians(x[:, numeric_columns(features)]), counts)

    @classmethod
    def counted(
        cls, features: Sequence[Feature], medians: Floats, counts: Sequence[Index]
    ) -> "Coding":
        """From the training rows' count of each level."""
        most = most_levels(features) if counts else None
        return cls(features, medians, tuple(_slots(each, most) for each in counts))

    @property
    def levels(self) -> int:
        return sum(int(slots.max()) + 1 for slots in self.slots)

    def filled(self, x: Floats) -> Floats:
        """(rows, numeric columns)."""
        numbers = x[:, numeric_columns(self.features)]
        return np.where(np.isnan(numbers), self.medians, numbers)

    def one_hot(self, x: Floats) -> Floats:
        """(rows, levels); all zero for a level that training did not see."""
        hot, start = np.zeros((self.levels, len(x))), 0
        for at, slots in zip(category_columns(self.features), self.slots, strict=True):
            slot = slots[level_codes(x[:, at], self.features[at])]
            seen = np.flatnonzero(slot >= 0)
            hot[start + slot[seen], seen] = 1
            start += slots.max() + 1
        return hot.T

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


def _medians(numbers: Floats) -> Floats:
    ordered = np.sort(numbers.T, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)
    each = np.arange(len(ordered))
    middle = ordered[each, (known - 1) // 2] / 2 + ordered[each, known // 2] / 2
    return np.where(known > 0, middle, 0.0)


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
    centre = numbers.mean(axis=-1)
    reach = np.ptp(numbers, axis=-1)
    # Dividing first keeps the squares of very large and very small values in range.
    unit = np.where(reach > 0, reach, np.inf)
    spread = np.sqrt(np.square((numbers - centre[..., None]) / unit[..., None]).mean(axis=-1))
    return centre, 1 / (unit * np.where(reach > 0, spread, 1))


@dataclass(frozen=True, eq=False)
class Design:
    """Fill, standardise, expand, one-hot, and standardise every term.

    Gains are inverse standard deviations. What is constant in training has a gain of 0.
    """

    coding: Coding
    monomials: Monomials
    centre: Floats
    gain: Floats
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
        expansion = monomials(len(centre), degree, interactions)
        width = coding.levels + expansion.count()
        bare = cls(coding, expansion, centre, gain, np.zeros(width), np.ones(width))
        mean, squares, seen = np.zeros(width), np.zeros(width), 0
        for part in chunks(len(x), width):
            yield BUSY
            terms = bare.raw_terms(x[part])
            rows, own_mean = terms.shape[1], terms.mean(axis=1)
            terms -= own_mean[:, None]
            step, share = own_mean - mean, rows / (seen + rows)
            squares += np.einsum("ij,ij->i", terms, terms) + step**2 * seen * share
            mean += step * share
            seen += rows
        term_gain = inverse_spread(np.sqrt(squares / seen), mean)
        return replace(bare, term_mean=mean, term_gain=term_gain)

    def width(self, degree: int | None = None) -> int:
        """How many leading terms a degree uses."""
        return self.coding.levels + self.monomials.count(degree)

    def up_to(self, degree: int) -> "Design":
        """The design of a lower degree."""
        width = self.width(degree)
        return replace(
            self,
            monomials=monomials(len(self.centre), degree, self.monomials.interactions),
            term_mean=self.term_mean[:width],
            term_gain=self.term_gain[:width],
        )

    def raw_terms(self, x: Floats) -> Floats:
        """(terms, rows), before the second standardisation."""
        levels = self.coding.levels
        terms = np.empty((self.width(), len(x)))
        if levels:
            terms[:levels] = self.coding.one_hot(x).T
        with np.errstate(over="ignore", invalid="ignore"):
            z = (self.coding.filled(x) - self.centre) * self.gain
            self.monomials.expand(z.T, terms[levels:])
        return terms

    def terms(self, x: Floats) -> Floats:
        """(rows, terms), standardised, in column-major order."""
        terms = self.raw_terms(x)
        with np.errstate(over="ignore", invalid="ignore"):
            terms -= self.term_mean[:, None]
            terms *= self.term_gain[:, None]
        return terms.T

    def equation(self, weights: Floats, intercept: float, of_class: str = "") -> list[Term]:
        """`terms(x) @ weights + intercept` in the columns' own units, intercept first."""
        levels, features = self.coding.levels, self.coding.features
        raw = weights * self.term_gain
        of_z = np.append(intercept - raw @ self.term_mean, raw[levels:])
        with np.errstate(over="ignore", invalid="ignore"):
            of_x = of_z @ self.monomials.shift(-self.centre * self.gain)
            of_x[1:] *= self.monomials.expand(self.gain)
        names = [features[at].name for at in numeric_columns(features)]
        powers = [
            tuple((names[column], power) for column, power in each)
            for each in ((), *self.monomials.powers)
        ] + [((name, 1),) for name in self.coding.level_names()]
        values = np.append(of_x, raw[:levels]).tolist()
        return [Term(each, value, of_class) for each, value in zip(powers, values, strict=True)]
