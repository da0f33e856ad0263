"""The definition, written plainly and apart from the solver, and tables to hold it to."""

from itertools import combinations_with_replacement, product

import numpy as np

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models.polynomial import FAMILY
from engine.runtime.jobs import Progress
from engine.splits.plan import Fit
from engine.study.schema import Fitting

SETS = ("train", "val")


def dataset(x, y, categories=()):
    x = np.array(x, dtype=float).reshape(len(y), -1)
    features = tuple(
        Feature(f"x{at}", "category", [f"l{n}" for n in range(int(np.nanmax(x[:, at])) + 1)])
        if at in categories
        else Feature(f"x{at}")
        for at in range(x.shape[1])
    )
    return Dataset(x, np.array(y, dtype=float), features)


def folds(rows, count=4, repeats=1, seed=0):
    random, fits = np.random.default_rng(seed), []
    for repeat in range(repeats):
        parts = tuple(np.array_split(random.permutation(rows), count))
        for at in range(count):
            fits.append(Fit({"train": parts[:at] + parts[at + 1 :], "val": (parts[at],)}, repeat))
    return fits


def grid(degrees, lambdas):
    return list(product(map(float, degrees), lambdas))


def standardised(values, train):
    values = values[:, np.ptp(values[train], axis=0) > 1e-12]
    values = (values - values[train].mean(axis=0)) / values[train].std(axis=0)
    # A nearly constant term's mean has rounding that scaling has just magnified.
    return values - values[train].mean(axis=0)


def plain_terms(data, train, degree, interactions=True):
    """For every row of the table."""
    numbers, terms = [np.zeros(len(data.y))], [np.zeros(len(data.y))]
    for column, feature in zip(data.x.T, data.features, strict=True):
        if feature.is_category:
            codes = np.nan_to_num(column, nan=-1)
            terms += [codes == level for level in np.unique(codes[train])]
        elif not np.isnan(column[train]).all():
            numbers.append(np.where(np.isnan(column), np.nanmedian(column[train]), column))
    z = standardised(np.column_stack(numbers), train)
    for power in range(1, degree + 1):
        for factors in combinations_with_replacement(range(z.shape[1]), power):
            if interactions or len(set(factors)) == 1:
                terms.append(z[:, factors].prod(axis=1))
    return standardised(np.column_stack(terms), train)


def plain_predictions(data, train, points, interactions=True):
    """(points, rows of the table), by one SVD for each degree."""
    found, mean = {}, data.y[train].mean()
    for degree in {degree for degree, _ in points}:
        terms = plain_terms(data, train, int(degree), interactions)
        left, singular, right = np.linalg.svd(terms[train], full_matrices=False)
        along = left.T @ (data.y[train] - mean)
        for penalty in {penalty for own, penalty in points if own == degree}:
            kept = singular > 1e-13 * singular.max(initial=0)
            shrunk = singular[kept] / (singular[kept] ** 2 + 2 * len(train) * penalty)
            found[degree, penalty] = terms @ ((shrunk * along[kept]) @ right[kept]) + mean
    return np.array([found[point] for point in points])


def plain_errors(data, fits, points, sets=SETS, power=2, interactions=True):
    errors = []
    for fit in fits:
        predicted = plain_predictions(data, fit.rows("train"), points, interactions)
        losses = np.abs(predicted - data.y) ** power
        errors.append(np.stack([losses[:, fit.rows(name)].mean(axis=1) for name in sets], axis=1))
    return np.array(errors)


def learner(data, seed=0, **fitting):
    return FAMILY.learner(data, Fitting(**fitting), seed)


def results(stream):
    return [item for item in stream if not isinstance(item, Progress)]


def errors(learner, fits, points, sets=SETS, metric="mse"):
    """(fits, points, sets), each answered exactly once."""
    values = np.empty((len(fits), len(points), len(sets)))
    answers = np.zeros(values.shape[:2])
    for chunk in results(learner.errors(fits, points, sets, METRICS[metric])):
        values[np.ix_(chunk.fits, chunk.points)] = chunk.values
        answers[np.ix_(chunk.fits, chunk.points)] += 1
    assert (answers == 1).all()
    return values


def assert_agree(ours, plain, data, rtol=1e-6):
    """Errors that are the rounding of y itself are all alike."""
    assert np.isfinite(ours).all()
    np.testing.assert_allclose(ours, plain, rtol=rtol, atol=1e-20 * np.nanvar(data.y))


def _curve(random, x, noise=0.3):
    z = (x - np.median(x, axis=0)) / x.std(axis=0)
    return np.sin(2 * z[:, 0]) + 0.5 * z[:, -1] * z[:, 0] + noise * random.normal(size=len(x))


def hard_table(name, seed=0, rows=300):
    """A dataset, and the highest degree to fit it at."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    y, degree, categories = _curve(random, x), 4, ()
    match name:
        case "one column":
            x, degree = x[:, :1], 10
        case "many columns":
            x, degree = np.hstack([x, random.uniform(size=(rows, 3))]), 3
        case "years":
            x, degree = np.round(1995 + 10 * x[:, :1]), 10
        case "unix times":
            x = 1.7e9 + 1e5 * x
        case "a value of 999":
            x[7, 0] = 999
        case "a target of 999":
            y[7] = 999
        case "skewed":
            x, degree = np.exp(1.2 * x[:, :1]), 8
        case "skewed columns":
            x = np.exp(1.5 * x)
        case "nearly noiseless":
            y = 3 + x[:, 0] ** 3 - x[:, 1] * x[:, 2] + 1e-6 * random.normal(size=rows)
        case "far target":
            y += 1e6
        case "repeated columns":
            x[:, 2] = 2 * x[:, 0] + 1
        case "nearly repeated columns":
            x[:, 2], degree = x[:, 0] + 0.01 * x[:, 2], 3
        case "few values":
            x[:, 1], x[:, 2] = x[:, 1] > 0, np.digitize(x[:, 2], [-0.5, 0.5])
        case "more terms than rows":
            x, y = np.hstack([x, random.normal(size=(rows, 2))])[:60], y[:60]
        case "constant and empty columns":
            x[:, 1], x[:, 2] = 0.1, np.nan
        case "constant but for one row":
            x[:, 1] = 0.1 + (np.arange(rows) == 3)
        case "gaps":
            x = np.hstack([x, np.exp(random.normal(size=(rows, 2)))])
            x[random.random(x.shape) < 0.12], degree = np.nan, 3
        case "categories" | "categories alone":
            levels = np.column_stack(
                [np.digitize(x[:, 0], [-1, 0, 1]), random.integers(3, size=rows), np.zeros(rows)]
            ).astype(float)
            levels[5, 0], levels[9:14, 1] = 4, np.nan
            x = np.hstack([levels, x, random.normal(size=(rows, 2))])
            x[20:40, 4], categories, degree = np.nan, (0, 1, 2), 3
            x = x[:, :3] if name == "categories alone" else x
        case _:
            raise ValueError(name)
    return dataset(x, y, categories), degree


HARD_TABLES = (
    "one column",
    "many columns",
    "years",
    "unix times",
    "a value of 999",
    "a target of 999",
    "skewed",
    "skewed columns",
    "nearly noiseless",
    "far target",
    "repeated columns",
    "nearly repeated columns",
    "few values",
    "more terms than rows",
    "constant and empty columns",
    "constant but for one row",
    "gaps",
    "categories",
    "categories alone",
)
