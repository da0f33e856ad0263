"""What other tools call the columns of their predictions and training logs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.data.sets import SetName, set_named
from engine.tables.table import Column, Table

ACTUAL = (
    *("actual", "ytrue", "true", "truth", "groundtruth", "gt", "observed", "obs", "measured"),
    *("target", "label", "y", "class", "真实", "实际"),
)
PREDICTED = (
    *("predicted", "prediction", "pred", "predict", "yhat", "fitted", "estimate", "estimated"),
    *("forecast", "预测"),
)
PROBABILITY = (
    *("probability", "probabilities", "proba", "prob", "probs", "p", "score", "output"),
    *("logit", "logits"),
)
_FILLER = ("y", "value", "label", "class", "of", "model")
SCORE = (
    r"accuracy|auc|auroc|\bf1|precision|recall|\br2|iou\b|dice|\bmap(?!e)|\bap\b|kappa|mcc|top\d"
)
_NUMBERED = re.compile(r"^(validation|valid)_(\d)(?=[\W_])")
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


def predicted_by(table: Table, predicted: Column) -> Column | None:
    """The column `price`, for `price_pred` or `predicted price`."""
    rest = [word for word in words(predicted.name) if word not in (*PREDICTED, "hat")]
    others = (column for column in table.columns if column is not predicted)
    return next((column for column in others if rest and words(column.name) == rest), None)


def set_column(table: Table) -> Column | None:
    """The column whose values name sets, or else one with the name for it."""
    for column in table.columns:
        few = 0 < len(column.levels) <= 12
        if few and all(set_named(level) for level in column.levels):
            return column
    return column_called(table, ("set", "split", "subset", "partition", "dataset"), set())


def probability_columns(table: Table, taken: set[str], classes: Sequence[str]) -> dict[str, Column]:
    """Keyed by class: “cat” for `prob_cat`, `P(cat)` or `cat`, and “” for plain `probability`."""
    found: dict[str, Column] = {}
    marks = (*PROBABILITY, *PREDICTED)
    for column in table.columns:
        if column.name in taken or column.kind != "number":
            continue
        parts = words(re.sub(r"(?i)^(p|prob|proba|logit)(?=\d)", r"\1 ", column.name))
        if set(parts) & set(marks):
            rest = [part for part in parts if part not in (*marks, "of", "class")]
            found.setdefault(" ".join(rest), column)
    bare = {" ".join(words(name)): table.find(name) for name in classes}
    numbers = {key: each for key, each in bare.items() if each and each.kind == "number"}
    return found or (numbers if len(numbers) == len(classes) else {})


@dataclass(frozen=True, eq=False)
class LogColumn:
    """One column of a training log."""

    column: Column
    set: SetName
    measure: str  # Such as "loss" or "accuracy".


def log_columns(table: Table) -> list[LogColumn]:
    """The numeric columns. One whose name has no set is a training metric, as in Keras."""
    found, unmarked = [], []
    for column in table.columns:
        if column.kind != "number" or np.isnan(column.values).all():
            continue
        parts = words(_NUMBERED.sub(r"\1", _first_as_training(column.name, table)))
        sets = ["val" if part == "eval" else set_named(part) for part in parts]
        rest = " ".join(part for part, name in zip(parts, sets, strict=True) if name is None)
        found.append(LogColumn(column, next(filter(None, sets), "train"), measure_named(rest)))
        if not any(sets):
            unmarked.append(found[-1])
    # In fastai and YOLO, training columns are marked, and an unmarked score is on validation rows.
    if any(each.set == "train" and each not in unmarked for each in found):
        marked = {each.measure for each in found if each not in unmarked}
        lone = [m for m in unmarked if m.measure not in marked and re.search(SCORE, m.measure)]
        found = [replace(each, set="val") if each in lone else each for each in found]
    # Lightning logs some measures twice, and the whole epoch's is the one to use.
    return sorted(found, key=lambda each: "step" in words(each.column.name))


def _first_as_training(name: str, table: Table) -> str:
    """XGBoost and LightGBM number their evaluation sets. Of two, the first is the training set."""
    numbered = _NUMBERED.match(name)
    if numbered and numbered[2] == "0" and table.find(name.replace("0", "1", 1)):
        return f"train {name[numbered.end() :]}"
    return name


def measure_named(name: str) -> str:
    spaced = " ".join(words(name))
    plain = [part for part in _SYNONYMS.get(spaced, spaced).split() if part not in _LOG_FILLER]
    return " ".join(_SYNONYMS.get(part, part) for part in plain)
