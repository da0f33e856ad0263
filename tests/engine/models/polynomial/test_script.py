import numpy as np
import pytest

from engine.models.polynomial import FAMILY
from engine.study.schema import Fitting
from tests.engine.models.polynomial.plain import (
    HARD_TABLES,
    errors,
    folds,
    hard_table,
    learner,
)


def assert_script_agrees(data, point, **fitting):
    script, fit = FAMILY.script(data, Fitting(**fitting), 5, point), folds(len(data.y))[0]
    names = {
        "NUMERIC": [at for at, each in enumerate(data.features) if not each.is_category],
        "CATEGORY": [at for at, each in enumerate(data.features) if each.is_category],
    }
    exec("\n".join([*script.imports, script.code]), names)
    train, val = fit.rows("train"), fit.rows("val")
    model = names["make_model"](len(train)).fit(data.x[train], data.y[train])
    ours = errors(learner(data, 5, **fitting), [fit], [point], ["val"]).item()
    assert np.square(model.predict(data.x[val]) - data.y[val]).mean() == pytest.approx(ours, 5e-7)


@pytest.mark.parametrize("name", HARD_TABLES)
@pytest.mark.parametrize("penalty", [0.0, 0.01])
def test_scikit_learn_gives_the_same_validation_error(name, penalty):
    assert_script_agrees(hard_table(name)[0], (3.0, penalty))


@pytest.mark.parametrize(
    "fitting",
    [
        {"interactions": False},
        {"stop_at": 40},
        {"stop_at": 40, "learning_rate": 0.05},
        {"stop_at": 6, "batch_size": 32},
    ],
    ids=str,
)
def test_the_script_follows_the_settings(fitting):
    assert_script_agrees(hard_table("categories")[0], (3.0, 0.01), **fitting)
