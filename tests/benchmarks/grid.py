"""The polynomial grid against scikit-learn and a hand-tuned script."""

import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from cvmatrix.cvmatrix import CVMatrix
from mlxtend.evaluate import bias_variance_decomp
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.analyses import learning
from engine.analyses.grid import Scorer
from engine.analyses.refits import refit, resample
from engine.analyses.subsets import nested_subsets
from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models.family import Errors
from engine.models.polynomial import FAMILY
from engine.models.polynomial.axes import LAMBDAS
from engine.runtime.jobs import finish
from engine.splits.plan import Fit, LeaveOneOut, Plan
from engine.study.schema import Fitting
from tests.benchmarks.timing import Row, peer_seconds, seconds

FOLDS = 5
SETS = ("train", "val")
PENALTIES = 2 * np.array(LAMBDAS)


def table(rows, columns):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    y = np.sin(x[:, 0]) + 0.3 * x[:, 0] ** 2 * x[:, -1] + 0.5 * random.normal(size=rows)
    return Dataset(x, y, tuple(Feature(f"x{at}") for at in range(columns)))


def untidy(data):
    """With 5% of the cells missing, and two more columns of 4 and 8 categories."""
    random = np.random.default_rng(1)
    x = np.column_stack([data.x, *(random.integers(n, size=len(data.y)) for n in (4, 8))])
    x[random.random(x.shape) < 0.05] = np.nan
    categories = [Feature(f"c{n}", "category", [*"abcdefgh"[:n]]) for n in (4, 8)]
    return replace(data, x=x, features=(*data.features, *categories))


def folds(rows, repeats=1):
    random, fits = np.random.default_rng(0), []
    for repeat in range(repeats):
        parts = tuple(map(np.sort, np.array_split(random.permutation(rows), FOLDS)))
        for at in range(FOLDS):
            fits.append(Fit({"train": parts[:at] + parts[at + 1 :], "val": (parts[at],)}, repeat))
    return fits


def our_grid(data, fits, degree):
    """(degrees, λ) validation errors, from a learner that has kept nothing."""
    points = list(product(map(float, range(1, degree + 1)), LAMBDAS))
    stream = FAMILY.learner(data, Fitting(), 0).errors(fits, points, SETS, METRICS["mse"])
    total = sum(each.values[..., 1].sum(axis=0) for each in stream if isinstance(each, Errors))
    return total.reshape(degree, -1) / len(fits)


def pipeline(degree, estimator):
    expansion = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), expansion, StandardScaler(), estimator)


def grid_search(data, fits, degree, lambdas):
    splits = [(fit.rows("train"), fit.rows("val")) for fit in fits]
    grid = {
        "polynomialfeatures__degree": range(1, degree + 1),
        "ridge__alpha": PENALTIES[:lambdas] * len(splits[0][0]),
    }
    search = GridSearchCV(
        pipeline(1, Ridge()),
        grid,
        scoring="neg_mean_squared_error",
        cv=splits,
        n_jobs=2,
        refit=False,
        return_train_score=True,
    )
    search.fit(data.x, data.y)


def _scores(gram, moment, rows, val_terms, val_y, widths):
    """One eigh for each degree gives every λ. The training error is a quadratic form."""
    train, val = [], []
    for width in widths:
        values, vectors = np.linalg.eigh(gram[:width, :width])
        along = (vectors.T @ moment[:width])[:, None]
        shrunk = along / (values[:, None] + rows * PENALTIES)
        train.append((shrunk * (values[:, None] * shrunk - 2 * along)).sum(axis=0) / rows)
        residuals = val_terms[:, :width] @ (vectors @ shrunk) - val_y[:, None]
        val.append(np.einsum("ij,ij->j", residuals, residuals) / len(val_y))
    return train, val


def _expanded(data, degree):
    """Once for all folds, so centred on every row: a small leak, which saves the script time."""
    expansion = PolynomialFeatures(degree, include_bias=False, order="F")
    terms = expansion.fit_transform((data.x - data.x.mean(axis=0)) / data.x.std(axis=0))
    widths = np.cumsum(np.bincount(expansion.powers_.sum(axis=1)))[1:]
    return np.ascontiguousarray(terms), widths


def by_cvmatrix(data, fits, degree):
    terms, widths = _expanded(data, degree)
    matrices = CVMatrix(
        center_X=True, center_Y=True, scale_X=True, scale_Y=False, ddof=0, copy=False
    )
    matrices.fit(terms, data.y)
    errors = []
    for fit in fits:
        val = fit.rows("val")
        (gram, moment), (mean, spread, y_mean, _) = matrices.training_XTX_XTY(val)
        held = (terms[val] - mean) / spread, data.y[val] - y_mean.item()
        errors.append(_scores(gram, moment[:, 0], fit.size("train"), *held, widths))
    return np.mean(errors, axis=0)[1]


def by_numpy(data, fits, degree):
    terms, widths = _expanded(data, degree)
    errors = []
    for fit in fits:
        train, val = fit.rows("train"), fit.rows("val")
        own, y = terms[train], data.y[train]
        mean = own.mean(axis=0)
        own -= mean
        gram = own.T @ own
        spread = np.sqrt(gram.diagonal() / len(train))
        gram /= np.outer(spread, spread)
        held = (terms[val] - mean) / spread, data.y[val] - y.mean()
        errors.append(_scores(gram, y @ own / spread, len(train), *held, widths))
    return np.mean(errors, axis=0)[1]


def grid_rows(rows, columns, degree, repeats, goals, share):
    """`share` is the (fits, λ) that GridSearchCV is timed on."""
    data, fits = table(rows, columns), folds(rows, repeats)
    work = f"Grid, {rows:,} × {columns}"
    ours = seconds(lambda: our_grid(data, fits, degree))
    searched = seconds(lambda: grid_search(data, fits[: share[0]], degree, share[1]), budget=4)
    searched *= len(fits) / share[0] * len(LAMBDAS) / share[1]
    note = f"scaled up from {share[0]} of {len(fits)} fits and {share[1]} of {len(LAMBDAS)} λ"
    yield Row(work, "GridSearchCV", ours, searched, goals[0], note=note)
    found, times = {}, {}
    for name, script in {"cvmatrix": by_cvmatrix, "numpy": by_numpy}.items():
        times[name] = peer_seconds(
            lambda name=name, script=script: found.update({name: script(data, fits, degree)}), 1
        )
        # Centring on every row changes only the penalty, so the least λ shows the same work.
        np.testing.assert_allclose(found[name][:3, -1], our_grid(data, fits, 3)[:, -1], rtol=1e-5)
    best = min(times, key=times.get)
    yield Row(work, "hand-tuned script", ours, times[best], goals[1], note=f"with {best}")


def untidy_row(rows, columns, degree, repeats=1):
    clean, fits = table(rows, columns), folds(rows, repeats)
    messy = untidy(clean)
    return Row(
        f"Grid with missing values and categories, {rows:,} × {columns}",
        "the same table, clean",
        seconds(lambda: our_grid(messy, fits, degree)),
        seconds(lambda: our_grid(clean, fits, degree)),
        2,
        at_most=True,
        note="5% of cells missing, and two more columns of 4 and 8 levels",
    )


def leave_one_out_row(rows, columns, degree):
    data = table(rows, columns)
    fits = LeaveOneOut(np.arange(rows), np.arange(rows + 1), "val", {})

    def per_degree():
        for each in range(1, degree + 1):
            ridge = RidgeCV(PENALTIES * (rows - 1), store_cv_results=True)
            pipeline(each, ridge).fit(data.x, data.y)

    return Row(
        f"Leave-one-out grid, {rows:,} × {columns}",
        "RidgeCV per degree",
        seconds(lambda: our_grid(data, fits, degree)),
        peer_seconds(per_degree, 1),
        2,
        note="RidgeCV scales once on all rows; each of our fits scales on its own",
    )


def _plan(rows, fits):
    every = np.arange(rows)
    return Plan({"train": every}, every, "kfold", (80, 20, 0), fits, fits, every)


def learning_row(rows, columns, degree, repeats=1):
    data, plan = table(rows, columns), _plan(rows, folds(rows, repeats))

    def ours():
        scorer = Scorer(FAMILY.learner(data, Fitting(), 0), plan, METRICS["mse"], one_pass=True)
        subsets = finish(nested_subsets(data, plan, quick=True))
        return subsets, finish(
            learning.learning_curve(scorer, subsets, (float(degree), 0.01), "least_squares")
        )

    subsets, curve = ours()
    splits = [(fit.rows("train"), fit.rows("val")) for fit in subsets.fits[-1]]
    theirs = partial(
        learning_curve,
        pipeline(degree, Ridge(0.02 * rows)),
        data.x,
        data.y,
        train_sizes=curve.sizes,
        cv=splits,
        scoring="neg_mean_squared_error",
        n_jobs=2,
    )
    work = f"Learning curve, polynomial, {rows:,} × {columns}"
    note = f"degree {degree}, {len(curve.sizes)} sizes, {len(splits)} fits"
    return Row(work, "learning_curve(n_jobs=2)", seconds(ours), seconds(theirs), 20, note=note)


def decomposition_row(rows, columns, degree, timed_rounds):
    data, plan = table(rows, columns), _plan(rows, folds(rows))
    points = tuple(product(map(float, range(1, degree + 1)), [0.01]))

    def ours():
        resampling = finish(resample(data, plan, quick=True))
        finish(refit(FAMILY.learner(resampling.data, Fitting(), 0), resampling, points))
        return resampling

    resampling = ours()
    rounds, small = sum(len(fold) - 1 for fold in resampling.folds), resampling.data
    train, val = (resampling.folds[0][0].rows(name) for name in SETS)
    sets = small.x[train], small.y[train], small.x[val], small.y[val]

    def per_degree():
        for each in range(1, degree + 1):
            model = pipeline(each, Ridge(0.02 * len(train)))
            bias_variance_decomp(model, *sets, loss="mse", num_rounds=timed_rounds, random_seed=0)

    return Row(
        f"Decomposition, polynomial, {rows:,} × {columns}",
        "mlxtend per degree",
        seconds(ours),
        peer_seconds(per_degree, 1) * rounds / timed_rounds,
        20,
        note=f"degrees 1 to {degree}; scaled up from {timed_rounds} of {rounds} rounds",
    )


def scaling_rows():
    small, large = ((table(rows, 8), folds(rows)) for rows in (100_000, 1_000_000))
    times = [seconds(lambda each=each: our_grid(*each, 3)) for each in (large, small)]
    yield Row("Grid, 1,000,000 × 8", "100,000 × 8", *times, 11, at_most=True)
    data, fits = large
    tracemalloc.start()
    our_grid(data, fits, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = data.x.nbytes + data.y.nbytes
    yield Row(
        "Peak memory of the grid, 1,000,000 × 8",
        "the table as float64",
        (size + peak) / 1e6,
        size / 1e6,
        5,
        at_most=True,
        unit="MB",
        note="the table and what the solver allocates",
    )


def measure():
    grid_search(table(50, 1), folds(50), 1, 1)  # Starts its worker processes.
    yield from grid_rows(400, 1, 10, repeats=6, goals=(1000, 2), share=(30, 2))
    yield from grid_rows(20_000, 8, 4, repeats=1, goals=(100, 2), share=(5, 2))
    yield from grid_rows(1_000_000, 8, 3, repeats=1, goals=(500, 8), share=(2, 1))
    yield untidy_row(400, 1, 10, repeats=6)
    yield untidy_row(20_000, 8, 4)
    yield untidy_row(1_000_000, 8, 3)
    yield leave_one_out_row(400, 1, 10)
    yield leave_one_out_row(2000, 8, 3)
    yield learning_row(400, 1, 3, repeats=4)
    yield learning_row(20_000, 8, 3)
    yield decomposition_row(400, 1, 10, timed_rounds=10)
    yield decomposition_row(20_000, 8, 4, timed_rounds=3)
    yield from scaling_rows()
