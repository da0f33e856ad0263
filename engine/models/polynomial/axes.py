"""The polynomial's grid of degree and λ, and the further limits on a classifier's size."""

from dataclasses import replace

from engine.data.dataset import Dataset
from engine.models.design.axes import check_point, degree_axis, lambda_axis, term_counts
from engine.models.family import Axis, Point
from engine.runtime.errors import InputError
from engine.study.schema import Fitting

# Half decades where the curve bends, and whole ones at the ends.
LAMBDAS = (
    *(1000.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01),
    *(3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7, 1e-8),
)
# Every logistic model is found by iteration, so that grid is smaller.
LOGISTIC_LAMBDAS = (10.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6)
# Separable classes have no optimum at λ = 0, so a classifier's λ is raised to this.
LEAST_LOGISTIC_LAMBDA = 1e-10
# A classifier's default degrees stay within this many weights, and this much rows · weights².
DEFAULT_WEIGHTS, DEFAULT_WORK = 300, 1e9
MOST_WORK_UNASKED = 5e10  # Past this, the default grid holds only degree 1.
MOST_CELLS = 250_000_000  # A fit holds all of its training rows' terms.


def polynomial_axes(data: Dataset, rows: int, fitting: Fitting) -> tuple[Axis, ...]:
    if not data.classes:
        return degree_axis(data, fitting), lambda_axis(fitting, LAMBDAS)
    equations = len(data.classes) - 1
    weights = min(DEFAULT_WEIGHTS, (DEFAULT_WORK / rows) ** 0.5)
    degrees = degree_axis(data, fitting, int(weights / equations))
    terms = term_counts(data, fitting)[2]
    costly = rows * terms**2 * equations > MOST_WORK_UNASKED or len(data.y) * terms > MOST_CELLS
    if costly and fitting.max_degree is None:
        degrees = replace(degrees, values=(1.0,), start=1.0)
    check_polynomial(data, fitting, (degrees.values[-1], 0))
    return degrees, lambda_axis(fitting, LOGISTIC_LAMBDAS)


def check_polynomial(data: Dataset, fitting: Fitting, point: Point) -> None:
    check_point(data, fitting, point)
    if not data.classes:
        return
    counts, rows = term_counts(data, fitting), len(data.y)
    terms = counts[int(point[0])]
    if terms > max(counts[1], MOST_CELLS // rows):
        raise InputError(
            f"Degree {point[0]:g} needs {terms:,} terms, and a classifier on {rows:,} rows takes "
            f"at most {MOST_CELLS // rows:,}. Choose a lower degree or use fewer columns."
        )
