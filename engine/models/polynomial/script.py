"""The design and the regression as scikit-learn source, for the exported script."""

from engine.dataset import Dataset
from engine.models.family import Point, Script
from engine.models.polynomial.design import category_columns, most_levels, numeric_columns
from engine.study import Fitting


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


def regression_script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    degree, penalty = point
    if penalty:
        estimator = f'Ridge(alpha=2 * rows * {penalty!r}, solver="svd")'
        needs = Script(("from sklearn.linear_model import Ridge",), "")
    else:
        estimator = "LinearRegression(tol=1e-13)"
        needs = Script(("from sklearn.linear_model import LinearRegression",), "")
    return with_design(data, fitting, degree, estimator, needs)
