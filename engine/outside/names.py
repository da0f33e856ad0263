"""What other tools call the columns of their predictions and training logs."""

import re
from dataclasses import dataclass

import numpy as np

from engine.splits.own import set_named
from engine.splits.plan import SetName
from engine.tables.table import Column, Table

ACTUAL = (
    *("actual", "ytrue", "true", "truth", "groundtruth", "gt", "observed", "obs", "measured"),
    *("target", "label", "y", "class", "真实", "实际"),
)
PREDICTED = (
    *("predicted", "prediction", "pred", "predict", "yhat", "fitted", "estimate", "estimated"),
    *("forecast", "预测"),
)
PROBABILITY = ("probability", "probabilities", "proba", "prob", "p", "score", "output")
_FILLER = ("y", "value", "label", "class", "of", "model")
_SYNONYMS = {
    "acc": "accuracy",
    "mean absolute error": "mae",
    "mean squared error": "mse",
    "root mean squared error": "rmse",
}
_LOG_FILLER = ("metrics", "metric", "epoch", "step", "mean", "avg")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def _spellings(name: str) -> set[str]:
    """The name run together, with and without words that add nothing, or a plural's s."""
    parts = words(name)
    whole = {"".join(parts), "".join(part for part in parts if part not in _FILLER)}
    return whole | {each.removesuffix("s").removesuffix("值") for each in whole}


def column_called(table: Table, usual: tuple[str, ...], taken: set[str]) -> Column | None:
    """By a usual name, the likeliest first; else the one column such as `actual_price`."""
    free = [column for column in table.columns if column.name not in taken]
    for name in usual:
        if found := next((column for column in free if name in _spellings(column.name)), None):
            return found
    telling = {name for name in usual[:4] if len(name) > 1}
    partly = [column for column in free if telling & set(words(column.name))]
    return partly[0] if len(partly) == 1 else None


def set_column(table: Table) -> Column | None:
    """The column whose values name sets, or else one with the name for it."""
    for column in table.columns:
        few = 0 < len(column.levels) <= 12
        if few and all(set_named(level) for level in column.levels):
            return column
    return column_called(table, ("set", "split", "subset", "partition", "dataset"), set())


def probability_columns(table: Table, taken: set[str]) -> dict[str, Column]:
    """By the rest of their names: `prob_cat` and `P(cat)` are of “cat”, `probability` of “”."""
    found: dict[str, Column] = {}
    marks = (*PROBABILITY, *PREDICTED)
    for column in table.columns:
        if column.name in taken or column.kind != "number":
            continue
        parts = words(re.sub(r"(?i)^(p|prob|proba)(?=\d)", r"\1 ", column.name))
        if set(parts) & set(marks):
            rest = [part for part in parts if part not in (*marks, "of", "class")]
            found.setdefault(" ".join(rest), column)
    return found


@dataclass(frozen=True, eq=False)
class Logging:
    """One column of a training log."""

    column: Column
    set: SetName
    measure: str  # Such as "loss" or "accuracy".


def loggings(table: Table) -> list[Logging]:
    """The columns of numbers. One that names no set is training's, as Keras has it."""
    found = []
    for column in table.columns:
        if column.kind != "number" or np.isnan(column.values).all():
            continue
        parts = words(column.name)
        sets = ["val" if part == "eval" else set_named(part) for part in parts]
        rest = " ".join(part for part, name in zip(parts, sets, strict=True) if name is None)
        found.append(Logging(column, next(filter(None, sets), "train"), measure_named(rest)))
    # Lightning logs some measures twice, and the whole epoch's is the one to use.
    return sorted(found, key=lambda each: "step" in words(each.column.name))


def measure_named(name: str) -> str:
    spaced = " ".join(words(name))
    plain = [part for part in _SYNONYMS.get(spaced, spaced).split() if part not in _LOG_FILLER]
    return " ".join(_SYNONYMS.get(part, part) for part in plain)
