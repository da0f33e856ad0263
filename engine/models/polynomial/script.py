"""The design and the regression as scikit-learn source, for the exported script."""

from engine.data.dataset import Dataset
from engine.models.family import Point, Script
from engine.models.polynomial.design import category_columns, most_levels, numeric_columns
from engine.models.polynomial.factored import LEAST_SINGULAR
from engine.models.polynomial.spectrum import DEFAULT_RATE
from engine.study.schema import Fitting


def design_script(data: Dataset, degree: int, interactions: bool) -> Script:
    """Defines `make_terms()`, the transformer that does what `Design` does."""
    imports = [
        "from sklearn.compose import make_column_transformer",
        "from sklearn.pipeline import make_pipeline",
        "from sklearn.preprocessing import StandardScaler",
    ]
    lines, parts = ["def make_terms():"], []
    if category_columns(data.features):
        most = most_levels(data.features)
        pooled = f", max_categories={most}" if most else ""
        imports.append("from sklearn.preprocessing import OneHotEncoder")
        lines.append(
            f'    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False{pooled})'
        )
        parts.append("(levels, CATEGORY)")
    if numeric := numeric_columns(data.features):
        imports.append("from sklearn.impute import SimpleImputer")
        steps = ['SimpleImputer(strategy="median", keep_empty_features=True),', "StandardScaler(),"]
        if degree > 1 and interactions:
            if len(numeric) > 1:
                imports.append("from sklearn.feature_selection import VarianceThreshold")
                steps.insert(1, "VarianceThreshold(),  # A constant column adds no terms.")
            imports.append("from sklearn.preprocessing import PolynomialFeatures")
            steps.append(f"PolynomialFeatures({degree}, include_bias=False),")
        elif degree > 1:
            imports += [
                "import numpy as np",
                "from sklearn.preprocessing import FunctionTransformer",
            ]
            powers = f"np.hstack([z**power for power in range(1, {degree + 1})])"
            steps.append(f"FunctionTransformer(lambda z: {powers}),")
        lines += ["    numbers = make_pipeline(", *(f"        {step}" for step in steps), "    )"]
        parts.append("(numbers, NUMERIC)")
    lines += [
        f"    columns = make_column_transformer({', '.join(parts)})",
        "    return make_pipeline(columns, StandardScaler())",
    ]
    return Script(tuple(imports), "\n".join(lines) + "\n")


def with_design(
    data: Dataset, fitting: Fitting, degree: float, estimator: str, needs: Script
) -> Script:
    """The design followed by `estimator`, an expression that may use `rows` and `needs`."""
    design = design_script(data, int(degree), fitting.interactions)
    model = f"def make_model(rows):\n    return make_pipeline(make_terms(), {estimator})\n"
    return Script(
        tuple(dict.fromkeys(design.imports + needs.imports)),
        "\n\n".join(filter(None, [design.code, needs.code, model])),
    )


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


def regression_script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    degree, penalty = point[0], float(point[1])
    if fitting.stop_at:
        estimator = (
            f"GradientDescent({penalty!r}, epochs={fitting.stop_at}, "
            f"batch_size={fitting.batch_size}, rate={fitting.learning_rate}, seed={seed})"
        )
        needs = Script(
            ("import numpy as np", "from sklearn.base import BaseEstimator, RegressorMixin"),
            DESCENT.format(default_rate=DEFAULT_RATE),
        )
    elif penalty:
        estimator = f'Ridge(alpha=2 * rows * {penalty!r}, solver="svd")'
        needs = Script(("from sklearn.linear_model import Ridge",), "")
    else:
        estimator = f"LinearRegression(tol=max({LEAST_SINGULAR}, rows * 2**-52))"
        needs = Script(("from sklearn.linear_model import LinearRegression",), "")
    return with_design(data, fitting, degree, estimator, needs)
