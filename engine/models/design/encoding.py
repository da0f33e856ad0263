"""Rows of `Dataset.x` as plain numbers, by rules learned from one fit's training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.data.dataset import Feature
from engine.models.numerics import EPSILON
from engine.runtime.arrays import Floats, Index, Mask

MISSING_LEVEL = "(missing)"


def numeric_columns(features: Sequence[Feature]) -> list[int]:
    return [at for at, feature in enumerate(features) if not feature.is_category]


def category_columns(features: Sequence[Feature]) -> list[int]:
    return [at for at, feature in enumerate(features) if feature.is_category]


def _level_codes(values: Floats, feature: Feature) -> Index:
    """Each value's level as an integer. Missing is a level of its own, the last."""
    return np.fmin(values, len(feature.levels)).astype(np.intp)


def level_counts(features: Sequence[Feature], x: Floats, rows: Mask | slice) -> list[Index]:
    """For each category column, how many of these rows have each level."""
    return [
        np.bincount(_level_codes(x[:, at], feature)[rows], minlength=len(feature.levels) + 1)
        for at, feature in enumerate(features)
        if feature.is_category
    ]


def median_of(values: Floats) -> float:
    """The median of the values that are not missing; 0 if all are."""
    known = np.sort(values[~np.isnan(values)])
    return sorted_median(known, len(known)) if len(known) else 0.0


def sorted_median(ordered: Floats, count: int, skipped: int = 0) -> float:
    """The median of `count` values. `ordered` holds them sorted, without the `skipped` lowest."""
    return float(ordered[(count - 1) // 2 - skipped] / 2 + ordered[count // 2 - skipped] / 2)


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    """Median imputation and one-hot encoding. `x` is (rows, features), as in `Dataset.x`."""

    features: Sequence[Feature]
    medians: Floats  # One for each numeric column.
    counts: Sequence[Index]  # The `level_counts` of the training rows.

    @classmethod
    def learn(cls, features: Sequence[Feature], x: Floats) -> ColumnEncoder:
        medians = [median_of(x[:, at]) for at in numeric_columns(features)]
        return cls(features, np.array(medians), level_counts(features, x, slice(None)))

    @cached_property
    def numeric(self) -> Index:
        return np.array(numeric_columns(self.features), dtype=np.intp)

    @cached_property
    def level_terms(self) -> list[Index]:
        """For each category column, which of its one-hot terms each level sets; -1 if unseen."""
        return [np.where(each > 0, np.cumsum(each > 0) - 1, -1) for each in self.counts]

    @cached_property
    def level_slices(self) -> list[slice]:
        """Where each category column's terms lie among all the one-hot terms."""
        ends = np.cumsum([0, *(terms.max() + 1 for terms in self.level_terms)]).tolist()
        return [slice(start, stop) for start, stop in pairwise(ends)]

    @property
    def levels(self) -> int:
        return self.level_slices[-1].stop if self.counts else 0

    def filled(self, x: Floats) -> Floats:
        """The numeric columns, with the median in each missing cell."""
        numbers = x[:, self.numeric]
        np.copyto(numbers, self.medians, where=np.isnan(numbers))
        return numbers

    def one_hot(self, x: Floats, out: Floats | None = None) -> Floats:
        """The (rows, levels) indicators; all zero for a level that training did not see."""
        out = np.empty((self.levels, len(x))).T if out is None else out
        columns = category_columns(self.features)
        for at, terms, own in zip(columns, self.level_terms, self.level_slices, strict=True):
            term = terms[_level_codes(x[:, at], self.features[at])].astype(np.int16)
            out.T[own] = term == np.arange(own.stop - own.start, dtype=np.int16)[:, None]
        return out

    def level_names(self) -> list[str]:
        names = []
        for at, terms in zip(category_columns(self.features), self.level_terms, strict=True):
            feature = self.features[at]
            labels = (*feature.levels, MISSING_LEVEL)
            names += [f"{feature.name}={labels[at]}" for at in np.flatnonzero(terms >= 0)]
        return names


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; 1 for a constant column.

    They match `StandardScaler` to the last bit, because that decides ties between neighbours.
    """
    rows = len(values)
    means = values.sum(axis=0) / rows
    centred = values - means
    variances = (np.square(centred).sum(axis=0) - centred.sum(axis=0) ** 2 / rows) / rows
    rounding = rows * EPSILON * variances + (rows * EPSILON * means) ** 2
    return means, np.sqrt(np.where(variances > rounding, variances, 1.0))


@dataclass(frozen=True, eq=False)
class Encoding:
    """Numeric columns are imputed with the median and standardised. Categories are one-hot, and
    stay 0 or 1 so that a rare level does not dominate a distance."""

    encoder: ColumnEncoder
    means: Floats
    scales: Floats

    @classmethod
    def learn(cls, features: Sequence[Feature], x: Floats) -> Encoding:
        """`x` holds the training rows alone."""
        encoder = ColumnEncoder.learn(features, x)
        return cls(encoder, *moments(np.asfortranarray(encoder.filled(x))))

    def apply(self, x: Floats) -> Floats:
        """The encoded rows: the numeric columns, then the one-hot levels."""
        numbers = (self.encoder.filled(x) - self.means) / self.scales
        return np.ascontiguousarray(np.hstack([numbers, self.encoder.one_hot(x)]))
