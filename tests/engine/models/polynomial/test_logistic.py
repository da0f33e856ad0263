"""The logistic polynomial, against scikit-learn run plainly on the same fits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models import family_named
from engine.models.polynomial import logistic_hessian
from engine.models.polynomial.logistic import LogisticLearner
from engine.runtime import workers
from engine.runtime.errors import InputError
from engine.runtime.jobs import Progress, finish
from engine.splits.plan import Fit
from engine.study.schema import Fitting

FIT = Fit({"train": (np.arange(60), np.arange(100, 160)), "val": (np.arange(60, 100),)})
SETS = ("train", "val")
LOG_LOSS = METRICS["log_loss"]


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")


def dataset(classes, columns=3, noise=1.0, rows=160, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    scores = 2 * x @ random.normal(size=(columns, classes)) + noise * random.gumbel(
        size=(rows, classes)
    )
    features = tuple(Feature(f"x{at}") for at in range(columns))
    return Dataset(x, 1.0 * scores.argmax(axis=1), features, "y", tuple("abcdefg"[:classes]))


def plain(data, point, rows=None):
    rows = FIT.rows("train") if rows is None else rows
    logistic = LogisticRegression(
        alpha=2 * len(rows) * point[1],
        solver="newton-cholesky",
        tol=1e-13,
        max_iter=500,
    )
    terms = PolynomialFeatures(int(point[0]), include_bias=False)
    model = make_pipeline(StandardScaler(), terms, StandardScaler(), logistic)
    return model.fit(data.x[rows], data.y[rows])


def answers(stream):
    return [chunk for chunk in stream if not isinstance(chunk, Progress)]


def predicted(learner, points, fit=FIT):
    found = {}
    for chunk in answers(learner.predictions([fit], points, ("val",))):
        found |= dict(zip(chunk.points.tolist(), chunk.values["val"], strict=True))
    return [found[at] for at in range(len(points))]


def assert_matches_scikit_learn(data, points, within=1e-6):
    for point, ours in zip(
        points, predicted(LogisticLearner(data, Fitting(), 0), points), strict=True
    ):
        theirs = plain(data, point).predict_proba(data.x[FIT.rows("val")])
        np.testing.assert_allclose(ours, theirs, atol=within)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_probabilities_match_scikit_learn(classes):
    points = [(1, 1e-3), (2, 10.0), (3, 1e-5), (2, 0.01), (1, 1e-6), (3, 0.1)]
    assert_matches_scikit_learn(dataset(classes), points)


@pytest.mark.parametrize("awkward", ["years", "outlier", "repeated", "wide", "separable"])
def test_awkward_columns_match_scikit_learn(awkward):
    data = dataset(3, 8 if awkward == "wide" else 3, noise=float(awkward != "separable"))
    if awkward == "years":
        data.x[:, 0] = 2000 + 5 * data.x[:, 0]
    elif awkward == "outlier":
        data.x[3, 0] = 999
    elif awkward == "repeated":
        data.x[:, 1] = data.x[:, 0]
    assert_matches_scikit_learn(data, [(3, 0.01), (3, 1e-6)])


@pytest.mark.parametrize("cells", [1, 10**9])
def test_many_classes_reach_the_same_optimum_without_the_whole_hessian(monkeypatch, cells):
    monkeypatch.setattr(logistic_hessian, "MOST_COUPLED_WEIGHTS", 0)
    monkeypatch.setattr(logistic_hessian, "MOST_BLOCK_CELLS", cells)
    assert_matches_scikit_learn(dataset(5), [(2, 0.01), (2, 1e-4)], within=1e-5)


def test_many_rows_reach_the_same_optimum():
    data = dataset(3, rows=12_000)
    rows = np.arange(len(data.y))
    model = finish(LogisticLearner(data, Fitting(), 0).model(rows, (2, 1e-5)))
    theirs = plain(data, (2, 1e-5), rows).predict_proba(data.x)
    np.testing.assert_allclose(finish(model.predict(data.x)), theirs, atol=1e-6)


def test_no_penalty_gives_maximum_likelihood():
    assert_matches_scikit_learn(dataset(2, noise=3), [(2, 0.0)])


@pytest.mark.parametrize("classes", [2, 4])
def test_separable_classes_without_a_penalty_end_with_no_training_error(classes):
    learner = LogisticLearner(dataset(classes, noise=0), Fitting(), 0)
    for chunk in answers(learner.errors([FIT], [(1, 0.0), (4, 0.0)], SETS, LOG_LOSS)):
        assert not chunk.failure
        assert chunk.values[0, 0, 0] < 1e-3
        assert np.isfinite(chunk.values).all()


@pytest.mark.parametrize("kept", [[0, 2, 3], [1, 3], [2]])
def test_a_class_that_training_lacks_has_probability_zero(kept):
    data = dataset(4)
    rows = np.flatnonzero(np.isin(data.y, kept))
    fit = Fit({**FIT.blocks, "train": (rows,)})
    (ours,) = predicted(LogisticLearner(data, Fitting(), 0), [(1, 0.01)], fit)
    expected = np.zeros_like(ours)
    expected[:, kept] = 1
    if len(kept) > 1:
        expected[:, kept] = plain(data, (1, 0.01), rows).predict_proba(data.x[fit.rows("val")])
    np.testing.assert_allclose(ours, expected, atol=1e-7)


def test_errors_are_those_of_the_predictions():
    data = dataset(3)
    (chunk,) = answers(
        LogisticLearner(data, Fitting(), 0).errors([FIT], [(2, 0.01)], SETS, LOG_LOSS)
    )
    model = plain(data, (2, 0.01))
    rows = [FIT.rows(name) for name in SETS]
    expected = [log_loss(data.y[each], model.predict_proba(data.x[each])) for each in rows]
    np.testing.assert_allclose(chunk.values[0, 0], expected, rtol=1e-7)


def test_predictions_after_the_grid_fit_nothing(monkeypatch):
    data, points = dataset(3), [(1, 0.1), (1, 0.01), (2, 0.1), (2, 0.01)]
    learner = LogisticLearner(data, Fitting(), 0)
    answers(learner.errors([FIT], points, SETS, LOG_LOSS))
    monkeypatch.delattr(workers, "run")
    (ours,) = predicted(learner, [(2, 0.01)])
    theirs = plain(data, (2, 0.01)).predict_proba(data.x[FIT.rows("val")])
    np.testing.assert_allclose(ours, theirs, atol=1e-7)


@pytest.mark.parametrize("classes", [2, 3])
def test_descent_converges_to_the_optimum(classes):
    learner = LogisticLearner(dataset(classes), Fitting(epochs=1500), 0)
    (history,) = answers(learner.history([FIT], (2, 0.02), SETS, LOG_LOSS))
    (solved,) = answers(learner.errors([FIT], [(2, 0.02)], SETS, LOG_LOSS))
    np.testing.assert_allclose(history.values[-1], solved.values[0, 0], rtol=1e-6)
    assert history.values[0, 0] > 1.3 * history.values[-1, 0]


@pytest.mark.parametrize("batch_size", [None, 32])
def test_stopping_at_a_step_gives_the_model_of_that_step(batch_size):
    data, fitting = dataset(3), Fitting(epochs=20, batch_size=batch_size)
    (history,) = answers(
        LogisticLearner(data, fitting, 5).history([FIT], (2, 0.01), SETS, LOG_LOSS)
    )
    stopped = LogisticLearner(data, Fitting(batch_size=batch_size, stop_at=7), 5)
    (chunk,) = answers(stopped.errors([FIT], [(2, 0.01)], SETS, LOG_LOSS))
    np.testing.assert_allclose(chunk.values[0, 0], history.values[history.steps == 7][0])


def test_a_rate_that_diverges_is_reported():
    learner = LogisticLearner(dataset(2), Fitting(learning_rate=1e4, stop_at=200), 0)
    with pytest.raises(InputError, match="learning rate"):
        finish(learner.model(FIT.rows("train"), (1, 1.0)))


def test_the_default_grid_shrinks_as_the_work_grows():
    family, data = family_named("polynomial"), dataset(2, columns=4)
    tops = [family.axes(data, rows, Fitting())[0].values[-1] for rows in (100, 100_000)]
    many = family.axes(replace(data, classes=tuple("abcdefg")), 100, Fitting())[0].values[-1]
    assert tops[0] > max(tops[1], many)
    assert min(tops[1], many) >= 2
