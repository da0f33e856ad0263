import numpy as np
import pytest

from engine.data.dataset import Dataset, Feature
from engine.models import family_named
from engine.runtime.errors import InputError
from engine.runtime.jobs import finish
from engine.study.schema import Fitting
from tests.engine.models.plain_families import FIT, ROWS, assert_script_agrees, table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def test_the_lassos_equation_is_sparse_and_in_the_columns_own_units():
    random = np.random.default_rng(1)
    x = np.column_stack([random.normal(50, 10, 400), random.normal(size=400)])
    data = Dataset(x, 7 + 3 * x[:, 0], (Feature("useful"), Feature("idle")))
    model = finish(
        family_named("lasso").learner(data, Fitting(), 0).model(FIT.rows("train"), (2, 1e-5))
    )
    assert {term.powers: term.value for term in model.terms} == pytest.approx(
        {(): 7, (("useful", 1),): 3}, rel=1e-3
    )


def test_the_lasso_refuses_a_lambda_of_zero_with_a_remedy():
    with pytest.raises(InputError, match="polynomial"):
        family_named("lasso").axes(table(0), 100, Fitting(lambdas=(0.0, 1.0)))


@pytest.mark.parametrize("classes", [0, 2])
def test_the_lasso_is_exact_on_collinear_and_repeated_terms(classes):
    random = np.random.default_rng(2)
    a, flag = random.lognormal(size=ROWS), random.integers(2, size=ROWS)
    y = np.log(a) + flag + random.normal(0, 0.5, ROWS)
    x = np.column_stack([a, a + random.normal(0, 0.05, ROWS), flag])
    features = tuple(map(Feature, "abc"))
    data = Dataset(x, 1.0 * (y > 0.5) if classes else y, features, classes=tuple("AB"[:classes]))
    assert_script_agrees("lasso", data, [(3, 0.01), (4, 0.003)])


@pytest.mark.parametrize("classes", [0, 2])
def test_the_lasso_script_agrees_where_terms_are_alike_in_training_only(classes):
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=ROWS), random.integers(2, size=(ROWS, 3))])
    x[FIT.rows("train"), 2] = 1 - x[FIT.rows("train"), 1]
    y = x @ [1, 2, 0, 1] + x[:, 0] * x[:, 1] + random.normal(0, 0.5, ROWS)
    features = tuple(map(Feature, "abcd"))
    data = Dataset(x, 1.0 * (y > 1.5) if classes else y, features, classes=tuple("AB"[:classes]))
    assert_script_agrees("lasso", data, [(1, 0.01), (2, 0.003)])
