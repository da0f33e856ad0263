"""The degree and λ axes, and the limit on terms."""

from collections.abc import Sequence

import numpy as np

from engine.data.dataset import Dataset
from engine.models.design.encoding import ColumnEncoder, level_counts, numeric_columns
from engine.models.design.monomials import Monomials
from engine.models.family import Axis, Point
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.study.schema import Fitting

TERM_LIMIT = 2000  # Degree 1 is always allowed.
HIGHEST_DEGREE = 30
DEFAULT_DEGREE, DEFAULT_TERMS = 10, 500


def term_counts(data: Dataset, fitting: Fitting) -> list[int]:
    """The most terms that a fit can have at each degree, from degree 0 to the highest."""
    counts = level_counts(data.features, data.x, ~np.isnan(data.y))
    levels = ColumnEncoder(data.features, np.empty(0), counts).levels
    monomials = Monomials(len(numeric_columns(data.features)), HIGHEST_DEGREE, fitting.interactions)
    return [levels + monomials.count(degree) for degree in range(HIGHEST_DEGREE + 1)]


def _highest_degree(counts: list[int], terms: int) -> int:
    """The highest degree with at most `terms` terms; 1 if no column is numeric."""
    if counts[1] == counts[0]:
        return 1
    return max([1, *(degree for degree, count in enumerate(counts) if count <= terms)])


def _check_degree(counts: list[int], degree: float, fitting: Fitting) -> None:
    if degree != int(degree) or not 1 <= degree <= HIGHEST_DEGREE:
        raise InputError(
            f"The degree cannot be {degree:g}. Give a whole number from 1 to {HIGHEST_DEGREE}."
        )
    if counts[int(degree)] > max(TERM_LIMIT, counts[1]):
        apart = ", turn interactions off" if fitting.interactions else ""
        raise InputError(
            f"Degree {degree:g} needs {counted(counts[int(degree)], 'term')}, and the limit is "
            f"{TERM_LIMIT:,}. Choose degree {_highest_degree(counts, TERM_LIMIT)} at most{apart} "
            "or use fewer columns."
        )


def check_point(data: Dataset, fitting: Fitting, point: Point) -> None:
    _check_degree(term_counts(data, fitting), point[0], fitting)


def degree_axis(data: Dataset, fitting: Fitting, terms: int = DEFAULT_TERMS) -> Axis:
    """By default up to degree 10 or `terms` terms, and to degree 2 where the limit allows."""
    counts = term_counts(data, fitting)
    allowed = _highest_degree(counts, TERM_LIMIT)
    top = fitting.max_degree or min(max(_highest_degree(counts, terms), 2), DEFAULT_DEGREE, allowed)
    _check_degree(counts, top, fitting)
    values = tuple(float(degree) for degree in range(1, top + 1))
    return Axis("degree", "Degree", values, float(min(2, top)), 1, max(top, allowed), whole=True)


def lambda_axis(fitting: Fitting, default: Sequence[float]) -> Axis:
    """The λ of the settings, or else `default`, from the largest down. It starts nearest 0.001."""
    values = tuple(sorted({float(each) for each in fitting.lambdas or default}, reverse=True))
    start = min(values, key=lambda each: abs(np.log10(each + 1e-300) + 3))
    return Axis("lambda", "λ", values, start, 0, 1e300, log=True)
