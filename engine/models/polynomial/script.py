"""The polynomial as scikit-learn source, for the exported script."""

from engine.data.dataset import Dataset
from engine.models.design.script import design_script
from engine.models.family import Point, Script
from engine.models.polynomial.axes import LEAST_LOGISTIC_LAMBDA
from engine.models.polynomial.qr import LEAST_SINGULAR
from engine.models.polynomial.spectrum import DEFAULT_RATE
from engine.study.schema import Fitting

DESCENT = '''\
class GradientDescent(RegressorMixin, BaseEstimator):
    """Descends half the mean squared error plus penalty * |w|**2, from guessing the mean."""

    def __init__(self, penalty, epochs, batch_size, rate, seed):
        self.penalty, self.epochs, self.batch_size = penalty, epochs, batch_size
        self.rate, self.seed = rate, seed

    def fit(self, x, y):
        rows = len(y)
        size = min(self.batch_size or rows, rows)
        curvature = max(np.linalg.norm(x, 2) ** 2 / rows, 1)
        curvature += (1 - size / rows) * (1 + (x**2).sum(axis=1).max()) / size
        rate = self.rate or {default_rate} / (curvature + 2 * self.penalty)
        random = np.random.default_rng(self.seed)
        self.coef_, self.intercept_ = np.zeros(x.shape[1]), y.mean()
        for _ in range(self.epochs):
            for batch in np.split(random.permutation(rows), range(size, rows, size)):
                residual = (self.predict(x[batch]) - y[batch]) / size
                self.coef_ -= rate * (residual @ x[batch] + 2 * self.penalty * self.coef_)
                self.intercept_ -= rate * residual.sum()
        return self

    def predict(self, x):
        return x @ self.coef_ + self.intercept_
'''


def polynomial_script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    design = design_script(data.features, int(point[0]), fitting.interactions)
    estimator, needs = (_classifier if data.classes else _regressor)(point[1], fitting, seed)
    model = f"def make_model(rows):\n    return make_pipeline(make_terms(), {estimator})\n"
    return Script(
        tuple(dict.fromkeys(design.imports + needs.imports)),
        "\n\n".join(filter(None, [design.code, needs.code, model])),
    )


def _regressor(penalty: float, fitting: Fitting, seed: int) -> tuple[str, Script]:
    """An expression for the estimator, and the imports and definitions that it needs."""
    if fitting.stop_at:
        estimator = (
            f"GradientDescent({float(penalty)!r}, epochs={fitting.stop_at}, "
            f"batch_size={fitting.batch_size}, rate={fitting.learning_rate}, seed={seed})"
        )
        imports = ("import numpy as np", "from sklearn.base import BaseEstimator, RegressorMixin")
        return estimator, Script(imports, DESCENT.format(default_rate=DEFAULT_RATE))
    if penalty:
        estimator = f'Ridge(alpha=2 * rows * {float(penalty)!r}, solver="svd")'
        return estimator, Script(("from sklearn.linear_model import Ridge",), "")
    estimator = f"LinearRegression(tol=max({LEAST_SINGULAR}, rows * 2**-52))"
    return estimator, Script(("from sklearn.linear_model import LinearRegression",), "")


def _classifier(penalty: float, fitting: Fitting, seed: int) -> tuple[str, Script]:
    if fitting.stop_at:
        return "Descent()", _logistic_descent(penalty, fitting, seed)
    code = (
        "def make_logistic(rows):\n"
        f"    penalty = {max(penalty, LEAST_LOGISTIC_LAMBDA)!r}\n"
        "    return LogisticRegression(\n"
        '        alpha=2 * rows * penalty, solver="newton-cholesky", tol=1e-14, max_iter=1000\n'
        "    )\n"
    )
    imports = ("from sklearn.linear_model import LogisticRegression",)
    return "make_logistic(rows)", Script(imports, code)


def _logistic_descent(penalty: float, fitting: Fitting, seed: int) -> Script:
    """Source for `Descent`, which repeats `logistic_solver.descend` up to `Fitting.stop_at`."""
    rate = "1 / (np.linalg.norm(x, 2) ** 2 / len(x) / (4 if binary else 2) + 2 * penalty)"
    batches = "[slice(None)]"
    if size := fitting.batch_size:
        batches = f"np.split(random.permutation(len(x)), range({size}, len(x), {size}))"
    shuffler = f"\n        random = np.random.default_rng({seed})" if size else ""
    code = f'''class Descent(ClassifierMixin, BaseEstimator):
    """Logistic regression by gradient descent, stopped early."""

    def fit(self, x, y):
        penalty = {penalty!r}
        self.classes_, labels = np.unique(y, return_inverse=True)
        truth, binary = np.eye(len(self.classes_))[labels], len(self.classes_) == 2
        x = np.column_stack([np.ones(len(x)), x])
        rate = {fitting.learning_rate or rate}
        self.weights_ = np.zeros((x.shape[1], truth.shape[1]))
        self.weights_[0] = np.log(truth.mean(axis=0)){shuffler}
        for _ in range({fitting.stop_at}):
            for batch in {batches}:
                misses = softmax(x[batch] @ self.weights_, axis=1) - truth[batch]
                gradient = x[batch].T @ misses / len(misses)
                gradient[1:] += 2 * penalty * self.weights_[1:]
                if binary:  # Two classes have one equation.
                    gradient[:, 0] = 0
                self.weights_ -= rate * gradient
        return self

    def predict_proba(self, x):
        return softmax(x @ self.weights_[1:] + self.weights_[0], axis=1)

    def predict(self, x):
        return self.classes_[self.predict_proba(x).argmax(axis=1)]
'''
    imports = (
        "import numpy as np",
        "from scipy.special import softmax",
        "from sklearn.base import BaseEstimator, ClassifierMixin",
    )
    return Script(imports, code)
