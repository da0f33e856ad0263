"""Polynomial ridge regression, and logistic regression on the same terms."""

from engine.data.dataset import Dataset
from engine.models.family import Axis, Family, Learner, Point, Script
from engine.models.polynomial.absolute import AbsolutePolynomial
from engine.models.polynomial.axes import check_polynomial, polynomial_axes
from engine.models.polynomial.learner import RegressionLearner
from engine.models.polynomial.script import polynomial_script
from engine.models.pooled import PooledLearner
from engine.study.schema import Fitting


def _axes(data: Dataset, rows: int, fitting: Fitting) -> tuple[Axis, ...]:
    if data.preparation.absolute:
        return AbsolutePolynomial(data, fitting, 0).axes(rows)
    return polynomial_axes(data, rows, fitting)


def _script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    if data.preparation.absolute:
        return AbsolutePolynomial(data, fitting, seed).script(point)
    return polynomial_script(data, fitting, seed, point)


def _learner(data: Dataset, fitting: Fitting, seed: int) -> Learner:
    if data.preparation.absolute:
        return PooledLearner(AbsolutePolynomial(data, fitting, seed))
    if data.classes:
        from engine.models.polynomial.logistic import LogisticLearner

        return LogisticLearner(data, fitting, seed)
    return RegressionLearner(data, fitting, seed)


def _one_pass(data: Dataset, fitting: Fitting) -> bool:
    return not (
        data.classes or data.preparation.absolute or (fitting.stop_at and fitting.batch_size)
    )


FAMILY = Family(
    name="polynomial",
    label="Polynomial",
    description="A weighted sum of the columns' powers and products; logistic for classes.",
    axes=_axes,
    learner=_learner,
    script=_script,
    reads="terms",
    fits_absolute=True,
    settings=(
        "max_degree",
        "lambdas",
        "interactions",
        "learning_rate",
        "epochs",
        "batch_size",
        "stop_at",
    ),
    iterations="Descent steps",
    solved_outright=True,
    one_pass=_one_pass,
    check=check_polynomial,
)
