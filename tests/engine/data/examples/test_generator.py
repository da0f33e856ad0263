import numpy as np
import pytest

from engine.data.examples.bundled import BUNDLED, bundled_table
from engine.data.examples.generator import FUNCTIONS, generate, study_for
from engine.pipeline.scheduler import compute
from engine.runtime.errors import InputError
from engine.study.schema import Recipe
from engine.study.settings import changed


def truth_and_data(recipe, **settings):
    results = compute(changed(study_for(recipe), settings), parts=["truth", "table_checks"])
    assert results.table_checks == ()
    return results.truth, results.data.x[results.plan.final], results.data.y[results.plan.final]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_table_is_its_true_function_plus_the_noise_asked_for(function):
    truth, x, y = truth_and_data(Recipe(function, rows=5000, noise=0.5))
    fresh_x, fresh_y = truth.draw(5000, np.random.default_rng(1))
    for inputs, target in ((x, y), (fresh_x, fresh_y)):
        noise = target - truth.at(inputs)
        assert noise.var() == pytest.approx(truth.noise_variance, rel=0.08)
        assert noise.std() / truth.at(inputs).std() == pytest.approx(0.5, rel=0.08)


def test_the_truth_follows_the_order_of_the_columns():
    truth, x, y = truth_and_data(Recipe("saddle", noise=0), features=("x2", "x1"))
    assert y == pytest.approx(x[:, 0] * x[:, 1] + x[:, 1])
    assert truth.at(x) == pytest.approx(y)


@pytest.mark.parametrize("settings", [{"features": ("x1",)}, {"target": "x2", "features": None}])
def test_there_is_no_truth_for_another_question(settings):
    assert truth_and_data(Recipe("saddle"), **settings)[0] is None


def test_a_shift_adds_moved_deployment_rows_and_keeps_the_others():
    still = generate(Recipe("hills", rows=2000)).column("x1").values
    results = compute(study_for(Recipe("hills", rows=2000, shift=1.5)), parts=["shift"])
    x, deployed = results.table.column("x1").values, results.sample.deployed
    assert np.array_equal(x[~deployed], still)
    assert (x[deployed].mean() - still.mean()) / still.std() == pytest.approx(1.5, abs=0.15)
    assert results.shift.moved == ("x1",)


def test_a_draw_fixes_the_table():
    first, again, other = (generate(Recipe(draw=draw)).fingerprint for draw in (1, 1, 2))
    assert first == again != other


def test_an_unknown_name_is_refused_with_the_choices():
    with pytest.raises(InputError, match="cubic"):
        generate(Recipe("nonesuch"))
    with pytest.raises(InputError, match=next(iter(BUNDLED))):
        bundled_table("nonesuch")


def test_public_tables_keep_their_credit():
    assert "Efron" in bundled_table("diabetes").notes[0]
    assert "Wolberg" in bundled_table("breast_cancer").notes[0]
