"""The checks in words: what each found, and the words on its button."""

from collections.abc import Callable, Mapping, Sequence

from engine.data.sets import SET_LABELS
from engine.runtime.formatting import listed, percent

MOST_ROWS_NAMED = 5
TEMPLATES = {
    # Identifiers and leaks.
    "row_number": "“{column}” numbers the rows",
    "row_id": "“{column}” is an id for each row",
    "identifier": "{looks}, so it says nothing about a new one.",
    "identifier_with_a_trend": "{looks}, yet the target follows it. If it is a row number and no "
    "measurement, the model is learning the order of the file.",
    "relabelled": "“{column}” is the target “{target}” under other labels.",
    "gives_class": "“{column}” {how} the target “{target}”.",
    "by_missing": "is missing for one class only, and so gives away",
    "by_ranges": "falls into ranges that alone decide",
    "by_levels": "all but decides",
    "target_copy": "“{column}” is the target “{target}” again, at most in other units.",
    "near_copy": "“{column}” alone all but equals the target “{target}”, in some scale.",
    "sum": "The target “{target}” is {terms:sum}.",
    "near_sum": "The target “{target}” is nearly {terms:sum}.",
    "near_mean": "The target “{target}” is very nearly the mean of {columns:listed}.",
    "left_out": "{why} {columns:plural,It is,These columns are} left out.",
    "leak_in_use": "{why} Unless {columns:plural,it is,they are} known before the target is, the "
    "errors shown are far too low.",
    "likewise": "{first} The same holds for {others:listed}.",
    "use_anyway": "Use {columns:plural,it,them} anyway",
    "leave_out": "Leave {columns:plural,it,them} out",
    # Labels.
    "near_twins": "Some labels of {columns:listed} are nearly the same, such as {labels:listed}. "
    "They count as different ones.",
    "twins_matched": "In {columns:listed}, labels that differ only in punctuation, spacing or "
    "accents count as one.",
    "new_classes": "Only the deployment data has the {labels:plural,class,classes} "
    "{labels:listed}. No model can answer a class that it was not trained on.",
    "new_classes_with_twins": "{why} {labels:listed} may be one class, spelled differently.",
    "match_twins": "Match these labels",
    "keep_twins_apart": "Keep them apart",
    # Rows that are not independent.
    "interpolated": "At least {share:percent} of the rows lie on the line between two others",
    "interpolated_in": "In the {labels:plural,class,classes} {labels:listed}, at least "
    "{share:percent} of the rows lie on the line between two others",
    "blended_rows": "{why}, as after oversampling by SMOTE. Held-out rows are then blends of "
    "training rows, and the errors shown are far too low. Use the table as it was before.",
    "copies_kept_together": "The table holds {count:counted,copy,copies} of other rows. Copies "
    "stay in one set with their originals, so no model is scored on a row that it trained on.",
    "copies_leak": "In the first fit, {count:counted,held-out row} also occur among the training "
    "rows. A model that memorises them looks better than it is.",
    "let_copies_part": "Let copies part",
    "keep_copies_together": "Keep copies together",
    "subject": "“{column}” looks like a subject: {count:grouped} values with several rows each, "
    "on both sides of the split. A model can score well by recognising them, and then fail on new "
    "ones.",
    "keep_groups_together": "Keep each group in one set",
    "split_by_time": "The rows are in the order of “{column}”, so they are split by time: each "
    "model learns from the past and is scored on what came next.",
    "shuffled_dates": "“{column}” holds dates, but the rows are shuffled. If the model is to "
    "predict later rows, it is trained on the future here, and its errors look too low.",
    "autocorrelated": "Each row's error resembles that of the row before it (correlation "
    "{correlation:.2f}), as in a time series or among neighbouring places. A shuffled split lets "
    "a model lean on a row's neighbours, so its errors may look too low.",
    "shuffle": "Shuffle instead",
    "use_time": "Split by time",
    "use_row_order": "Split in row order",
    # Shift, imbalance and odd values.
    "shift": "{shift} More training rows like those are the best remedy.",
    "try_without": "Try without {columns:plural,it,them}",
    "unequal": "The classes are unequal: “{commonest}” has {most:percent} of the rows and "
    "“{rarest}” {least:few}.",
    "balanced": "{unequal} So the error is the balanced error, in which every class counts the "
    "same.",
    "unbalanced": "{unequal} With this metric, a model that never answers “{unequal.rarest}” can "
    "look good.",
    "use_error_rate": "Use the error rate",
    "use_balanced_error": "Use the balanced error",
    "missing_code": "{value:minus} looks like a code for a missing value: it stands apart from the "
    "other values of {columns:listed}, in {cells:counted,cell} outside the test set. It is being "
    "read as a number.",
    "missing_codes": "Some values look like codes for a missing value, as they stand apart from "
    "the rest of their columns: {codes:codes}. They are being read as numbers.",
    "read_all_as_missing": "Read them as missing",
    "read_as_missing": "Read {value:minus} as missing",
    "outliers": "{share:percent} of the held-out error comes from just {count:counted,row} "
    "({rows:plural,row,rows} {rows:row_numbers}). Look for mistakes there. The mean absolute error "
    "gives such rows less say.",
    "use_mae": "Use the mean absolute error",
    # Small sets.
    "small_set": "The {set:set|lower} error rests on only {size}, so it is largely luck, and so is "
    "a setting that is chosen by it.",
    "rows": "{count:counted,row}",
    "groups": "{count:counted,group}",
    "positives": "{count:counted,row} outside the class “{label}”",
    "small_test": "The test set has only {count:counted,row}, too few to judge by.",
    "only_more_rows": "{why} Only more rows would help.",
    "resplit": "Let Fitlens split the rows",
    "resplit_without_test": "Let Fitlens split the rows, with no test set",
    "use_folds": "Use K-fold",
    "drop_test_set": "Validate on the test rows too",
    "use_folds_without_test": "Use K-fold, on the test rows too",
}


def _sum(weights: Mapping[str, float]) -> str:
    if abs(min(weights.values())) < 1:
        return "the mean of " + ", ".join(f"“{name}”" for name in weights)
    first, *rest = sorted(weights, key=lambda name: -weights[name])
    others = (f" {'+' if weights[name] > 0 else '−'} “{name}”" for name in rest)
    return f"{'− ' * (weights[first] < 0)}“{first}”{''.join(others)}"


def _row_numbers(rows: Sequence[int]) -> str:
    named = ", ".join(str(row + 1) for row in rows[:MOST_ROWS_NAMED])
    return named + ", …" * (len(rows) > MOST_ROWS_NAMED)


SPELLINGS: dict[str, Callable[..., str]] = {
    "sum": _sum,
    "row_numbers": _row_numbers,
    "few": lambda share: percent(share) if share >= 0.001 else "under 0.1%",
    "minus": lambda code: code.replace("-", "−"),
    "codes": lambda codes: "; ".join(
        f"{code.replace('-', '−')} in {listed(names)}" for code, names in codes.items()
    ),
    "set": SET_LABELS.__getitem__,
}
