"""Functions of whole columns. The exported script holds their source, so they need only numpy."""

import numpy as np


def hour(seconds: np.ndarray) -> np.ndarray:
    return np.asarray(seconds // 3600 % 24)


def weekday(seconds: np.ndarray) -> np.ndarray:
    """0 is Monday."""
    return np.asarray((seconds // 86400 + 3) % 7)


def month(seconds: np.ndarray) -> np.ndarray:
    """0 is January."""
    moments = np.nan_to_num(seconds // 1).astype("int64").astype("datetime64[s]")
    return np.asarray(
        np.where(np.isnan(seconds), np.nan, moments.astype("datetime64[M]").astype("int64") % 12)
    )


def day_of_year(seconds: np.ndarray) -> np.ndarray:
    return np.asarray(seconds // 86400 % 365.2425)


def wave(values: np.ndarray, period: float, quarter_turns: float) -> np.ndarray:
    """The sine of a cycle, or after a quarter turn its cosine."""
    return np.asarray(np.sin(2 * np.pi * (values / period + quarter_turns / 4)).round(12))


def logarithm(values: np.ndarray, shift: float) -> np.ndarray:
    """A value that has none counts as missing."""
    return np.asarray(np.log(np.where(values + shift > 0, values + shift, np.nan)))


def product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        values = first * second
    return np.asarray(np.where(np.isfinite(values), values, np.nan))


def step(values: np.ndarray, threshold: float) -> np.ndarray:
    return np.where(np.isnan(values), np.nan, values > threshold)


def unseen_cycles(x: np.ndarray, spans: list[tuple[int, float, list[int]]]) -> list[int]:
    """Of each (date column, seconds, inputs), the inputs if these rows span no more seconds. They
    could not tell that cycle from a trend."""
    ranges = np.fmax.reduce(x, axis=0) - np.fmin.reduce(x, axis=0)
    return [at for date, seconds, inputs in spans if not ranges[date] > seconds for at in inputs]


def blanked(x: np.ndarray, columns: list[int]) -> np.ndarray:
    return np.asarray(np.where(np.isin(np.arange(x.shape[1]), columns), 0.0, x))
