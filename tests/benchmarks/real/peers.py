"""CatBoost and LightGBM with their default settings, on every column, with native categories."""

from importlib.metadata import version

import pandas as pd

from tests.benchmarks.real.cache import cached

PEERS = ("catboost", "lightgbm")


def peer_predictions(peer, table, rows):
    """For each of the table's scored rows, after training on `rows`."""

    def work():
        x = _columns(table)
        model = _model(peer, table.classes, x).fit(x.iloc[rows], table.y[rows])
        return (model.predict_proba if table.classes else model.predict)(x.iloc[table.scored])

    key = version(peer), list(table.frame), table.y, len(table.scored), rows.tolist()
    return cached(f"{table.name}-{peer}", key, work)


def _model(peer, classes, x):
    # Imported late, as a run with a warm cache needs neither.
    if peer == "lightgbm":
        from lightgbm import LGBMClassifier, LGBMRegressor

        return (LGBMClassifier if classes else LGBMRegressor)(n_jobs=1, verbose=-1)
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostClassifier if classes else CatBoostRegressor)(
        cat_features=list(x.select_dtypes("category")),
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )


def _columns(table):
    """Numbered, since LightGBM refuses some characters in names."""
    columns = table.frame.drop(columns=table.target).items()
    return pd.DataFrame({f"x{at}": _typed(values) for at, (_, values) in enumerate(columns)})


def _typed(values):
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float)
    labels = values.fillna("(missing)").astype(str)
    if labels.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        return (pd.to_datetime(labels) - pd.Timestamp(0)).dt.days
    return labels.astype("category")
