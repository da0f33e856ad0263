"""Polynomial ridge regression, and logistic regression on the same terms."""

from engine.data.dataset import Dataset
from engine.models.family import Axis, Family, Learner, Point, Script
from engine.models.polynomial.axes import check_point, degree_axis, lambda_axis
from engine.models.polynomial.learner import RegressionLearner
from engine.models.polynomial.logistic_axes import check_logistic, logistic_axes
from engine.models.polynomial.script import regression_script
from engine.study.schema import Fitting


def _axes(data: Dataset, rows: int, fitting: Fitting) -> tuple[Axis, ...]:
    if data.classes:
        return logistic_axes(data, rows, fitting)
    return degree_axis(data, fitting), lambda_axis(fitting)


def _check(data: Dataset, fitting: Fitting, point: Point) -> None:
    (check_logistic if data.classes else check_point)(data, fitting, point)


def _learner(data: Dataset, fitting: Fitting, seed: int) -> Learner:
    if data.classes:
        from engine.models.polynomial.logistic import LogisticLearner

        return LogisticLearner(data, fitting, seed)
    return RegressionLearner(data, fitting, seed)


def _script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    if data.classes:
        from engine.models.polynomial.logistic import logistic_script

        return logistic_script(data, fitting, seed, point)
    return regression_script(data, fitting, seed, point)


def _one_pass(data: Dataset, fitting: Fitting) -> bool:
    return not data.classes and not (fitting.stop_at and fitting.batch_size)


FAMILY = Family(
    name="polynomial",
    label="Polynomial",
    description="A weighted sum of the columns' powers and products; logistic for classes.",
    axes=_axes,
    learner=_learner,
    script=_script,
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
    check=_check,
)
