"""Tables that need no file: two that scikit-learn ships, and three that are simulated."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from engine.runtime.errors import InputError
from engine.tables.build import table_of
from engine.tables.table import Table


def _shipped(loader: str, title: str, target: str, credit: str, **options: bool) -> Table:
    from sklearn import datasets

    bunch = getattr(datasets, loader)(**options)
    columns = dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True))
    y = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    return table_of(title, {**columns, target: y}, [f"{credit} Shipped with scikit-learn."])


def _daily_sales(slope: float, bend: float) -> Table:
    """Sales follow the weather and the price, on a level that climbs."""
    random = np.random.default_rng(0)
    day = np.arange(730)
    temperature = 14 - 5 * np.cos(2 * np.pi * day / 365) + random.normal(0, 5, len(day))
    price = random.uniform(2, 4, len(day))
    level = 200 + slope * day + bend * day**2
    sales = level + 6 * temperature - 40 * price + random.normal(0, 15, len(day))
    columns: dict[str, ArrayLike] = {
        "date": np.datetime64("2022-01-01") + day.astype("timedelta64[D]"),
        "temperature": temperature.round(1),
        "price": price.round(2),
        "sales": sales.round(),
    }
    return table_of("Daily sales, simulated", columns, ["Simulated: no real shop's sales."])


def _patient_visits() -> Table:
    """Each patient has a level of their own, and their build gives away who they are."""
    random = np.random.default_rng(0)
    patients, visits = 40, 20
    who = np.repeat(np.arange(patients), visits)
    age = random.integers(30, 80, patients)[who]
    height = random.normal(170, 9, patients)[who]
    weight = random.normal(78, 12, patients)[who] + random.normal(0, 0.5, len(who))
    dose = random.uniform(0, 20, len(who))
    own_level = random.normal(0, 10, patients)[who]
    pressure = 120 + 0.5 * age - 1.2 * dose + own_level + random.normal(0, 3, len(who))
    columns: dict[str, ArrayLike] = {
        "patient": [f"P{number + 1:02}" for number in who],
        "age": age,
        "height": height.round(),
        "weight": weight.round(1),
        "dose": dose.round(1),
        "blood pressure": pressure.round(),
    }
    return table_of("Patient visits, simulated", columns, ["Simulated: no real patients."])


def _many_signals() -> Table:
    """Of so many columns of noise, some will suit any small validation set."""
    random = np.random.default_rng(0)
    signals = random.normal(size=(200, 500)).round(2)
    outcome = signals[0] - signals[1] + random.normal(size=signals.shape[1])
    columns: dict[str, ArrayLike] = {f"s{at + 1}": each for at, each in enumerate(signals)}
    note = "Simulated: the outcome is s1 − s2, plus normal noise of variance 1."
    return table_of("Many signals, simulated", {**columns, "outcome": outcome.round(2)}, [note])


BUNDLED: dict[str, Callable[[], Table]] = {
    "diabetes": partial(
        _shipped,
        "load_diabetes",
        "Diabetes",
        "progression",
        "From Efron, Hastie, Johnstone and Tibshirani (2004), Least Angle Regression, "
        "Annals of Statistics.",
        scaled=False,
    ),
    "breast_cancer": partial(
        _shipped,
        "load_breast_cancer",
        "Breast cancer, Wisconsin",
        "diagnosis",
        "From Wolberg, Street and Mangasarian (1995), Breast Cancer Wisconsin (Diagnostic), "
        "UCI Machine Learning Repository.",
    ),
    "steady_sales": partial(_daily_sales, 0.3, 0),
    "daily_sales": partial(_daily_sales, 0.2, 0.0002),  # No example, but saved studies name it.
    "patient_visits": _patient_visits,
    "many_signals": _many_signals,
}


def bundled_table(name: str) -> Table:
    if name not in BUNDLED:
        raise InputError(f"Fitlens has no table “{name}”. Choose from {', '.join(BUNDLED)}.")
    return BUNDLED[name]()
