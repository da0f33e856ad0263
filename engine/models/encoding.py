"""Rows of `Dataset.x` as plain numbers, by rules learned from one fit's training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Feature
from engine.models.family import Script
from engine.models.polynomial.design import Coding, category_columns, most_levels, numeric_columns
from engine.runtime.arrays import Floats

EPSILON = float(np.finfo(np.float64).eps)


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; 1 for a constant column.

    They agree with `StandardScaler` to the last bit, on which ties between neighbours turn.
    """
    rows = len(values)
    means = values.sum(axis=0) / rows
    centred = values - means
    variances = (np.square(centred).sum(axis=0) - centred.sum(axis=0) ** 2 / rows) / rows
    rounding = rows * EPSILON * variances + (rows * EPSILON * means) ** 2
    return means, np.sqrt(np.where(variances > rounding, variances, 1.0))


@dataclass(frozen=True, eq=False)
class Encoding:
    """Numbers get the median for a gap and are standardised. Categories are one-hot, and stay 0
    or 1 so that a rare level does not dominate a distance."""

    coding: Coding
    means: Floats
    scales: Floats

    @classmethod
    def learn(cls, features: Sequence[Feature], x: Floats) -> "Encoding":
        """`x` holds the training rows alone."""
        coding = Coding.learn(features, x)
        return cls(coding, *moments(np.asfortranarray(coding.filled(x))))

    def apply(self, x: Floats) -> Floats:
        """The numbers, then the levels."""
        numbers = (self.coding.filled(x) - self.means) / self.scales
        return np.ascontiguousarray(np.hstack([numbers, self.coding.one_hot(x)]))


def encoding_script(features: Sequence[Feature]) -> Script:
    """Defines `make_columns()`, the transformer that does what `Encoding` does."""
    imports = ["from sklearn.compose import make_column_transformer"]
    lines, parts = ["def make_columns():"], []
    if numeric_columns(features):
        imports += [
            "from sklearn.impute import SimpleImputer",
            "from sklearn.pipeline import make_pipeline",
            "from sklearn.preprocessing import StandardScaler",
        ]
        lines.append('fill = SimpleImputer(strategy="median", keep_empty_features=True)')
        lines.append("numbers = make_pipeline(fill, StandardScaler())")
        parts.append("(numbers, NUMERIC)")
    if category_columns(features):
        most = most_levels(features)
        options = f", max_categories={most}" if most else ""
        imports.append("from sklearn.preprocessing import OneHotEncoder")
        lines.append(f'hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False{options})')
        parts.append("(hot, CATEGORY)")
    lines.append(f"return make_column_transformer({', '.join(parts)})")
    return Script(tuple(imports), "\n    ".join(lines) + "\n")
