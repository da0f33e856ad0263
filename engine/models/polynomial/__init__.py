"""Polynomial ridge regression, and logistic regression on the same terms."""

from engine.data.dataset import Dataset
from engine.models.family import Family, Learner
from engine.models.polynomial.axes import check_polynomial, polynomial_axes
from engine.models.polynomial.learner import RegressionLearner
from engine.models.polynomial.script import polynomial_script
from engine.study.schema import Fitting


def _learner(data: Dataset, fitting: Fitting, seed: int) -> Learner:
    if data.classes:
        from engine.models.polynomial.logistic import LogisticLearner

        return LogisticLearner(data, fitting, seed)
    return RegressionLearner(data, fitting, seed)


def _one_pass(data: Dataset, fitting: Fitting) -> bool:
    return not data.classes and not (fitting.stop_at and fitting.batch_size)


FAMILY = Family(
    name="polynomial",
    label="Polynomial",
    description="A weighted sum of the columns' powers and products; logistic for classes.",
    axes=polynomial_axes,
    learner=_learner,
    script=polynomial_script,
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
