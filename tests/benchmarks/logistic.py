"""The logistic grid, beside GridSearchCV and LogisticRegressionCV on the same folds.

Each peer runs with its quicker solver, and only as tightly as it must to agree with our
validation log losses to four digits.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models.polynomial.axes import LOGISTIC_LAMBDAS
from engine.models.polynomial.logistic import LogisticLearner
from engine.runtime import workers
from engine.runtime.jobs import Progress, finish
from engine.splits.plan import Fit
from engine.study.schema import Fitting
from tests.benchmarks.timing import Row, seconds

# Rows, columns, classes, the highest degree, and shuffles of four folds.
WORKLOADS = ((400, 2, 3, 5, 2), (20_000, 8, 2, 3, 1), (8_000, 8, 5, 2, 1))
FOLDS = 4
# L-BFGS, the default, needs thousands of iterations at the small λ.
PEER = {"solver": "newton-cholesky", "tol": 1e-8, "max_iter": 1000}


def problem(rows, columns, classes, repeats):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    scores = np.tanh(x @ random.normal(size=(columns, 8)) / columns**0.5)
    scores = 2 * scores @ random.normal(size=(8, classes)) + random.gumbel(size=(rows, classes))
    features = tuple(Feature(f"x{at}") for at in range(columns))
    data = Dataset(x, 1.0 * scores.argmax(axis=1), features, "y", tuple("abcde"[:classes]))
    fits = []
    for _ in range(repeats):
        parts = tuple(np.split(random.permutation(rows), FOLDS))
        for at, part in enumerate(parts):
            fits.append(Fit({"train": parts[:at] + parts[at + 1 :], "val": (part,)}))
    return data, fits


def ours(data, fits, degrees):
    """(degrees, λ) validation errors. It scores the training rows too, as the window needs."""
    points = [(degree, penalty) for degree in degrees for penalty in LOGISTIC_LAMBDAS]
    errors = np.zeros(len(points))

    def job():
        learner = LogisticLearner(data, Fitting(), 0)
        for chunk in learner.errors(fits, points, ("train", "val"), METRICS["log_loss"]):
            if isinstance(chunk, Progress):
                yield chunk
            else:
                errors[chunk.points] += chunk.values[:, :, 1].sum(axis=0) / len(fits)

    finish(job())
    return errors.reshape(len(degrees), -1)


def terms(degree):
    expand = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), expand, StandardScaler())


def folds_and_strengths(fits):
    strengths = [2 * fits[0].size("train") * penalty for penalty in LOGISTIC_LAMBDAS]
    return [(fit.rows("train"), fit.rows("val")) for fit in fits], strengths


def grid_search(data, fits, degrees):
    folds, strengths = folds_and_strengths(fits)
    model = Pipeline([("a", terms(1)), ("b", LogisticRegression(**PEER))])
    grid = {"a__polynomialfeatures__degree": degrees, "b__alpha": strengths}
    search = GridSearchCV(
        model,
        grid,
        scoring="neg_log_loss",
        cv=folds,
        n_jobs=2,
        refit=False,
        return_train_score=True,
    )
    return -search.fit(data.x, data.y).cv_results_["mean_test_score"].reshape(len(degrees), -1)


def path_search(data, fits, degrees, jobs):
    """It scales the terms once for all folds, which is quicker and leaks a little."""
    folds, strengths = folds_and_strengths(fits)
    options = {"l1_ratios": (0,), "use_legacy_attributes": False, "refit": False, **PEER}
    for degree in degrees:
        search = LogisticRegressionCV(
            alphas=strengths, cv=folds, scoring="neg_log_loss", n_jobs=jobs, **options
        )
        search.fit(terms(degree).fit_transform(data.x), data.y)


def measure():
    workers.warm_up()
    for rows, columns, classes, top, repeats in WORKLOADS:
        data, fits = problem(rows, columns, classes, repeats)
        given = data, fits, list(range(1, top + 1))
        work = f"Logistic grid, {rows:,} × {columns}, {classes} classes"
        with warnings.catch_warnings(action="ignore"):
            # These first runs also start both pools.
            np.testing.assert_allclose(ours(*given), grid_search(*given), rtol=1e-4)
            own = seconds(partial(ours, *given))
            yield Row(work, "GridSearchCV", own, seconds(partial(grid_search, *given)), 10)
            path = min(seconds(partial(path_search, *given, jobs), 1) for jobs in (1, 2))
            yield Row(work, "LogisticRegressionCV per degree", own, path, 2)
