"""A classifier's output, in whichever form it was saved, as probabilities of the true classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.data.metrics import Metric
from engine.data.target import MOST_CLASSES
from engine.diagnosis.outside.names import words
from engine.models.numerics import softmax
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import listed
from engine.runtime.reasons import Reason
from engine.tables.matching import label_key, labels_of, places_among
from engine.tables.table import Column

ROUNDING = 0.05  # How far a row's probabilities may be from adding up to 1.


@dataclass(frozen=True, eq=False)
class Classified:
    """Arrays are (rows, classes), and NaN in a row without a prediction."""

    classes: tuple[str, ...]
    y: Floats
    labels: Floats | None  # One-hot, if predicted labels were given.
    probabilities: Floats | None  # Of each class, if any were given.
    notes: tuple[Reason, ...]

    @property
    def given(self) -> Floats:
        """The labels and the probabilities side by side, to find the rows that lack either."""
        return np.hstack([each for each in (self.labels, self.probabilities) if each is not None])

    def for_metric(self, metric: Metric) -> tuple[Floats, tuple[Reason, ...]]:
        """What the metric scores, and notes on how it was read."""
        if self.labels is not None and metric.name in ("error", "balanced_error"):
            return self.labels, ()
        if self.probabilities is None:
            raise InputError(
                f"{metric.label} needs probabilities, and the table has only labels. Add a column "
                f"for each class, such as “probability of {self.classes[0]}”, or use error rate."
            )
        return self.probabilities, self.notes


def is_probability(column: Column) -> bool:
    return column.kind == "number" and not ((column.values < 0) | (column.values > 1)).any()


def are_logits(column: Column, codes: Floats) -> bool:
    """By its name, or by values further from the two class codes than a regression would give."""
    values = column.values[~np.isnan(column.values)]
    far = np.abs(values - codes.mean()) > np.ptp(codes)
    beyond = far.sum() > 0.1 * len(values) and values.min() < 0
    return "logit" in column.name.casefold() or bool(beyond)


def classify(
    actual: Column, predicted: Column | None, outputs: Mapping[str, Column], train: Index
) -> Classified:
    names = labels_of(actual)
    if predicted is not None and predicted.kind == "number" and _is_score(predicted, names):
        rest = [word for word in words(predicted.name) if word in map(_key, names)]
        outputs, predicted = {"".join(rest): predicted, **outputs}, None
    outputs, logit_note = _as_probabilities(outputs, len(names), predicted is not None)
    given = [] if predicted is None else labels_of(predicted)
    known = {label_key(name) for name in names}
    unknown = [label for label in given if label_key(label) not in known]
    if predicted is not None and (len(unknown) == len(given) or len(given) > MOST_CLASSES):
        raise InputError(
            f"“{predicted.name}” holds {listed(unknown, 3) or 'nothing'}, but the classes in "
            f"“{actual.name}” are {listed(names)}. Give the same labels, or probabilities."
        )
    classes = (*names, *unknown)
    y = places_among(actual, classes)
    labels = None
    if predicted is not None:
        places = places_among(predicted, classes)[:, None]
        labels = (places == np.arange(len(classes))) + 0 * places
    proba, note = _match_classes(outputs, classes, y, labels, train)
    if labels is None and proba is None:
        raise InputError(
            f"The probabilities do not match the classes {listed(classes)}. Give a column for "
            f"each, such as “probability of {classes[0]}”, with numbers that add up to 1."
        )
    if proba is not None and proba.shape[1] > len(classes):
        classes = (*classes, "(other)")
        labels = None if labels is None else np.pad(labels, ((0, 0), (0, 1)))
    return Classified(classes, y, labels, proba, tuple(filter(None, (logit_note, note))))


def _is_score(column: Column, names: Sequence[str]) -> bool:
    """Whether the numbers are probabilities or logits, and not labels."""
    return bool(np.nansum(column.values % 1)) and not {*labels_of(column)} <= {*names}


def _as_probabilities(
    columns: Mapping[str, Column], classes: int, labelled: bool
) -> tuple[dict[str, Column], Reason | None]:
    """Logits go through the softmax, or a lone one through the sigmoid. If labels are given too,
    only columns with “logit” in their names count as logits."""
    usable = {name: each for name, each in columns.items() if is_probability(each)}
    named = all("logit" in each.name.casefold() for each in columns.values())
    negative = any((each.values < 0).any() for each in columns.values())
    if not columns or (not named and (usable or labelled or not negative)):
        return usable, None
    from scipy.special import expit  # Late: the window opens without SciPy.

    logits = np.array([each.values for each in columns.values()])
    if len(columns) >= classes:
        proba = softmax(logits, axis=0)
    elif classes == 2 and are_logits(next(iter(columns.values())), np.array([0.0, 1.0])):
        proba = expit(logits)
    else:
        return {}, None
    names = list(dict.fromkeys(each.name for each in columns.values()))
    note = Reason("read_as_logits", columns=names)
    pairs = zip(columns.items(), proba, strict=True)
    return {name: replace(each, values=values) for (name, each), values in pairs}, note


def _key(label: str) -> str:
    return " ".join(words(label))


def _match_classes(
    columns: Mapping[str, Column],
    classes: Sequence[str],
    y: Floats,
    labels: Floats | None,
    train: Index,
) -> tuple[Floats | None, Reason | None]:
    """(rows, classes) probabilities, if the columns match the classes, and how they were read."""
    keys = [_key(label) for label in classes]
    for names in (keys, [str(at) for at in range(len(classes))]):
        if len(set(names)) == len(names) and all(name in columns for name in names):
            proba, note = np.column_stack([columns[name].values for name in names]), None
            if names != keys:
                order = _column_order(proba[train], y[train])
                note = Reason("class_order", classes=[classes[at] for at in np.argsort(order)])
                proba = proba[:, order]
            return _summing_to_one(proba, len(columns) > len(names)), note
    if len(classes) != 2 or not columns:
        return None, None
    name = next((key for key in keys if key in columns), next(iter(columns)))
    score = columns[name].values
    if name not in keys and labels is not None and _is_confidence(score, labels):
        both = labels * score[:, None] + (1 - labels) * (1 - score[:, None])
        return both, Reason("read_as_confidence", column=columns[name].name)
    which = keys.index(name) if name in keys else _positive_class(score[train], y[train], classes)
    both = np.column_stack([1 - score, score] if which else [score, 1 - score])
    return both, Reason("read_as_probability", column=columns[name].name, label=classes[which])


def _column_order(proba: Floats, y: Floats) -> Index:
    """Each class's column, where those are only numbered. They are in sorted order by custom,
    unless the training rows clearly show another."""
    from scipy.optimize import linear_sum_assignment

    count, known = proba.shape[1], ~np.isnan(proba.sum(axis=1) + y)
    cells = y[known].astype(np.intp) * count + proba[known].argmax(axis=1)
    hits = np.bincount(cells, minlength=count**2).reshape(count, count)
    rows, order = linear_sum_assignment(hits, maximize=True)
    clear = hits[rows, order].sum() - hits.trace() > 4 * np.sqrt(hits.sum())
    return np.asarray(order if clear else rows)


def _is_confidence(score: Floats, labels: Floats) -> bool:
    """Whether it is the predicted class's probability: never below a half, for either class."""
    return bool(not (score < 0.5).any() and np.nansum(labels, axis=0).all())


def _summing_to_one(proba: Floats, more_classes: bool) -> Floats | None:
    """None unless each row adds up to 1. With `more_classes`, any shortfall is another class."""
    totals = proba.sum(axis=1, keepdims=True)
    if (totals > 1 + ROUNDING).any():
        return None
    if (totals < 1 - ROUNDING).any():
        return np.hstack([proba, np.maximum(1 - totals, 0)]) if more_classes else None
    return proba


def _positive_class(score: Floats, y: Floats, classes: Sequence[str]) -> int:
    """The class of a lone probability: 1 by custom, or else the one that training shows."""
    if classes[1] == "1":
        return 1
    known = ~np.isnan(score + y)
    return int(not known.any() or (score[known] - score[known].mean()) @ y[known] >= 0)
