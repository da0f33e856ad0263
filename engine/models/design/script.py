"""The encoding and the polynomial terms as scikit-learn source, for the exported script."""

from collections.abc import Sequence

from engine.data.dataset import Feature
from engine.models.design.encoding import category_columns, numeric_columns
from engine.models.family import Script

IMPUTER = 'SimpleImputer(strategy="median", keep_empty_features=True)'
COLUMNS_IMPORT = "from sklearn.compose import make_column_transformer"
SCALER_IMPORTS = (
    "from sklearn.pipeline import make_pipeline",
    "from sklearn.preprocessing import StandardScaler",
)
ONE_HOT = 'OneHotEncoder(handle_unknown="ignore", sparse_output=False)'


def encoding_script(features: Sequence[Feature]) -> Script:
    """Source that defines `make_columns()`, the transformer that does what `Encoding` does."""
    imports, lines, parts = [COLUMNS_IMPORT], ["def make_columns():"], []
    if numeric_columns(features):
        imports += ["from sklearn.impute import SimpleImputer", *SCALER_IMPORTS]
        lines += [f"fill = {IMPUTER}", "numbers = make_pipeline(fill, StandardScaler())"]
        parts.append("(numbers, NUMERIC)")
    if category_columns(features):
        imports.append("from sklearn.preprocessing import OneHotEncoder")
        lines.append(f"hot = {ONE_HOT}")
        parts.append("(hot, CATEGORY)")
    lines.append(f"return make_column_transformer({', '.join(parts)})")
    return Script(tuple(imports), "\n    ".join(lines) + "\n")


def design_script(features: Sequence[Feature], degree: int, interactions: bool) -> Script:
    """Source that defines `make_terms()`, the transformer that does what `Design` does."""
    imports, lines, parts = [COLUMNS_IMPORT, *SCALER_IMPORTS], ["def make_terms():"], []
    if category_columns(features):
        imports.append("from sklearn.preprocessing import OneHotEncoder")
        lines.append(f"levels = {ONE_HOT}")
        parts.append("(levels, CATEGORY)")
    if numeric := numeric_columns(features):
        imports.append("from sklearn.impute import SimpleImputer")
        steps = [f"{IMPUTER},", "StandardScaler(),"]
        if degree > 1 and interactions:
            if len(numeric) > 1:
                imports.append("from sklearn.feature_selection import VarianceThreshold")
                steps.insert(1, "VarianceThreshold(),  # A constant column adds no terms.")
            imports.append("from sklearn.preprocessing import PolynomialFeatures")
            steps.append(f"PolynomialFeatures({degree}, include_bias=False),")
        elif degree > 1:
            imports.append("import numpy as np")
            imports.append("from sklearn.preprocessing import FunctionTransformer")
            powers = f"np.hstack([z**power for power in range(1, {degree + 1})])"
            steps.append(f"FunctionTransformer(lambda z: {powers}),")
        lines += ["numbers = make_pipeline(", *(f"    {step}" for step in steps), ")"]
        parts.append("(numbers, NUMERIC)")
    lines.append(f"columns = make_column_transformer({', '.join(parts)})")
    lines.append("return make_pipeline(columns, StandardScaler())")
    return Script(tuple(imports), "\n    ".join(lines) + "\n")
