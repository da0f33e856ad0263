"""Each family as plain scikit-learn, and a table to try them on."""

import time
from functools import cache

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.models import family_named
from engine.runtime.jobs import Progress
from engine.splits.plan import Fit
from engine.study.schema import Fitting

SEED, ROWS, SETS = 7, 160, ("train", "val")
FITTING = Fitting(epochs=6)
POINTS = {
    "lasso": [(2, 0.01), (2, 0.1), (1, 0.003)],
    "network": [(8, 0.001), (3, 0.0)],
    "tree": [(3, 5), (20, 5), (12, 5), (6, 1)],
    "forest": [(3, 5), (20, 5), (12, 5), (6, 1)],
    "boosting": [(4, 10.0), (8, 0.0)],
    "neighbours": [(5,), (1,), (20,)],
    "kernel": [(1.0, 1e-4), (1.0, 0.01), (0.5, 1e-3)],
}
FIT = Fit({"train": (np.arange(70), np.arange(110, ROWS)), "val": (np.arange(70, 110),)})
RESAMPLED = Fit({**FIT.blocks, "train": (np.random.default_rng(0).choice(70, 90),)})

every_family = pytest.mark.parametrize("name", POINTS)
every_task = pytest.mark.parametrize("classes", [0, 2, 3])


@cache
def table(classes):
    """Numbers with gaps and ties, and a category with gaps and a level that training lacks."""
    random = np.random.default_rng(classes)
    a, b = random.normal(size=ROWS), random.integers(2000, 2006, ROWS)
    level = random.integers(3, size=ROWS)
    y = np.sin(2 * a) + 0.3 * (b - 2002) + level + random.normal(0, 0.5, ROWS)
    x = np.column_stack([a, level, b])
    x[random.random(x.shape) < 0.1] = np.nan
    x[75, 1] = 3
    features = (Feature("a"), Feature("kind", "category", tuple("pqrs")), Feature("year"))
    if classes:
        y = 1.0 * np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1]))
    return Dataset(x, y, features, classes=tuple("ABC"[:classes]))


def plain_columns(*expansion):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), *expansion)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer([("numbers", numbers, [0, 2]), ("levels", levels, [1])])


def plain_model(name, classes, point, rows):
    """Written from the manual's description of each family."""
    first, second = int(point[0]), point[-1]
    steps = [plain_columns()]
    if name == "lasso":
        steps = [plain_columns(PolynomialFeatures(first, include_bias=False)), StandardScaler()]
        logistic = LogisticRegression(
            alpha=rows * second, l1_ratio=1, solver="newton-cd-gram", tol=1e-10
        ).set_params(random_state=0)
        last = OneVsRestClassifier(logistic) if classes else Lasso(second, tol=1e-13)
    elif name == "network":
        batch = int(np.ceil(rows / 4))
        last = (MLPClassifier if classes else MLPRegressor)(
            hidden_layer_sizes=first, alpha=2 * batch * second, batch_size=batch, max_iter=6
        ).set_params(learning_rate_init=0.01, random_state=SEED)
    elif name == "tree":
        last = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(
            max_depth=first, min_samples_leaf=second, random_state=SEED
        )
    elif name == "forest":
        last = (RandomForestClassifier if classes else RandomForestRegressor)(
            6, max_depth=first, min_samples_leaf=second, random_state=SEED
        )
    elif name == "boosting":
        last = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
            max_iter=6, max_leaf_nodes=first, l2_regularization=second, min_samples_leaf=rows // 20
        )
    elif name == "neighbours":
        last = (KNeighborsClassifier if classes else KNeighborsRegressor)(first)
    elif classes:
        steps.append(Nystroem(gamma=1 / (6 * point[0] ** 2), n_components=rows))
        last = LogisticRegression(alpha=2 * rows * second, solver="newton-cholesky", tol=1e-12)
    else:
        last = KernelRidge(2 * rows * second, kernel="rbf", gamma=1 / (6 * point[0] ** 2))
    model = make_pipeline(*steps, last)
    if not classes and name in ("lasso", "network", "kernel"):
        return TransformedTargetRegressor(model, transformer=StandardScaler())
    return model


def scripted_model(name, data, point, rows, fitting=FITTING):
    script = family_named(name).script(data, fitting, SEED, point)
    names = {
        "NUMERIC": [at for at, each in enumerate(data.features) if not each.is_category],
        "CATEGORY": [at for at, each in enumerate(data.features) if each.is_category],
    }
    exec("\n".join([*script.imports, script.code]), names)
    return names["make_model"](rows)


def plain_errors(model, data, fit):
    model.fit(data.x[fit.rows("train")], data.y[fit.rows("train")])
    score = metrics.brier_score_loss if data.classes else metrics.mean_squared_error
    predict = model.predict_proba if data.classes else model.predict
    return [score(data.y[rows], predict(data.x[rows])) for rows in map(fit.rows, SETS)]


def metric_of(data):
    return METRICS["brier" if data.classes else "mse"]


def results(stream):
    items = []
    for item in stream:
        if not isinstance(item, Progress):
            items.append(item)
        elif item.waiting:
            time.sleep(0.002)
    return items


def our_errors(name, data, fits, points, fitting=FITTING):
    learner = family_named(name).learner(data, fitting, SEED)
    errors = np.zeros((len(fits), len(points), len(SETS)))
    for part in results(learner.errors(fits, points, SETS, metric_of(data))):
        assert part.failure == ""
        errors[np.ix_(part.fits, part.points)] += part.values  # An answer given twice would show.
    return errors


def assert_script_agrees(name, data, points, fit=FIT, fitting=FITTING):
    models = [scripted_model(name, data, point, fit.size("train"), fitting) for point in points]
    np.testing.assert_allclose(
        our_errors(name, data, [fit], points, fitting)[0],
        [plain_errors(model, data, fit) for model in models],
        rtol=1e-6,
    )
