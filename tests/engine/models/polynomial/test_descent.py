import numpy as np
import pytest

from engine.data.metrics import METRICS
from engine.models.polynomial.learner import MOST_STEPS, recorded_steps
from tests.engine.models.polynomial.plain import (
    SETS,
    errors,
    folds,
    hard_table,
    learner,
    plain_errors,
    plain_terms,
    results,
)

pytestmark = pytest.mark.filterwarnings("error")
TABLES = ["one column", "categories", "more terms than rows"]
POINT = (3.0, 0.01)


def histories(data, fits, point=POINT, metric="mse", **fitting):
    found = results(learner(data, **fitting).history(fits, point, SETS, METRICS[metric]))
    assert sorted(each.fit for each in found) == list(range(len(fits)))
    assert all(np.array_equal(each.steps, found[0].steps) for each in found)
    return sorted(found, key=lambda each: each.fit)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("batch_size", [None, 10_000])
def test_full_batch_history_is_the_plain_loop(name, batch_size):
    data, _ = hard_table(name)
    fits = folds(len(data.y))
    history = histories(data, fits, metric="mae", epochs=300, batch_size=batch_size)[1]
    train = fits[1].rows("train")
    terms = plain_terms(data, train, 3)
    weights, intercept, plain = np.zeros(terms.shape[1]), data.y[train].mean(), []
    for _ in range(300):
        residuals = terms[train] @ weights + intercept - data.y[train]
        gradient = residuals @ terms[train] / len(train) + 2 * POINT[1] * weights
        weights = weights - history.learning_rate * gradient
        intercept -= history.learning_rate * residuals.mean()
        losses = np.abs(terms @ weights + intercept - data.y)
        plain.append([losses[fits[1].rows(each)].mean() for each in SETS])
    np.testing.assert_allclose(history.values, np.array(plain)[history.steps - 1], rtol=1e-8)


@pytest.mark.parametrize("name", [*TABLES, "a value of 999", "unix times"])
def test_default_descent_converges_to_the_closed_form(name):
    data, _ = hard_table(name)
    fits = folds(len(data.y))
    closed = plain_errors(data, fits, [POINT])[:, 0]
    np.testing.assert_allclose([each.values[-1] for each in histories(data, fits)], closed, 0.02)
    longest = histories(data, fits, epochs=1_000_000)
    np.testing.assert_allclose([each.values[-1] for each in longest], closed, 1e-8)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("batch_size", [None, 16])
def test_stopping_at_a_step_gives_the_history_there(name, batch_size):
    data, _ = hard_table(name)
    fits = folds(len(data.y), 2)
    found = histories(data, fits, epochs=12, batch_size=batch_size, stop_at=3)
    stopped = learner(data, stop_at=7, batch_size=batch_size)
    ours = errors(stopped, fits, [(1.0, 0.5), POINT, (4.0, 0.0)])[:, 1]
    np.testing.assert_allclose(ours, [each.values[6] for each in found], rtol=1e-9)


@pytest.mark.parametrize("name", ["skewed columns", "a value of 999", "categories"])
@pytest.mark.parametrize("batch_size", [1, 32])
def test_the_default_rate_is_stable_for_small_batches(name, batch_size):
    data, _ = hard_table(name)
    fits = folds(300, 2)
    for fit, history in zip(
        fits, histories(data, fits, batch_size=batch_size, epochs=9), strict=True
    ):
        assert history.values[-1, 0] < history.values[0, 0] < data.y[fit.rows("train")].var()


@pytest.mark.parametrize("batch_size", [None, 50])
def test_too_high_a_rate_diverges_quietly(batch_size):
    data, _ = hard_table("many columns")
    fits, settings = folds(300, 2), {"learning_rate": 50.0, "batch_size": batch_size}
    for history in histories(data, fits, **settings):
        assert np.isfinite(history.values[0]).all() and not (history.values[-1] < 1e100).any()
    stream = learner(data, stop_at=900, **settings).errors(fits, [POINT], SETS, METRICS["mse"])
    for chunk in results(stream):
        assert np.isnan(chunk.values).all() and "diverged" in chunk.failure


@pytest.mark.parametrize("epochs", [1, 200, 201, 5000, 1_000_000])
def test_recorded_steps_rise_from_the_first_to_the_last(epochs):
    steps = recorded_steps(epochs)
    assert (steps[0], steps[-1], len(steps)) == (1, epochs, min(epochs, MOST_STEPS))
    assert (np.diff(steps) > 0).all()
