"""The parts of the exported script that are the same for every model family."""

from engine.models.family import Script
from engine.study.schema import MetricName

HEADING = '''"""{model}. Written by Fitlens; it needs {needs}.

It validates the model on the same fits, where Fitlens measured {error:.6g} ({metric}),
and then fits the final model. The test rows are not in its files.
"""
'''

IMPORTS = ("import csv", "from pathlib import Path", "import numpy as np")

READING = '''
def coded(cell, levels):
    """A cell as a number, or as its place among the levels. NaN if it is empty or unknown."""
    if levels is None:
        return float(cell or "nan")
    # An apostrophe keeps a spreadsheet from running a label as a formula.
    label = cell if cell in levels else cell.removeprefix("'")
    return levels.index(label) if label in levels else np.nan


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def load():
    """The columns, the target, and the named lists of rows that make up the fits."""
    levels = [*COLUMNS.values(), CLASSES]
    table = np.array([list(map(coded, line, levels)) for line in read(DATA)], dtype=float)
    lists = {}
    for name, row in read(SPLIT):
        lists.setdefault(name, []).append(int(row))
    return table[:, :-1], table[:, -1].astype(int if CLASSES else float), lists
'''

LISTED_FITS = '''
def fits(lists):
    """Each fit's training and validation rows."""
    for name, rows in lists.items():
        if name.startswith("train"):
            yield rows, lists[name.replace("train", "val")]
'''

_LEFT_OUT = '''
def fits(lists):
    """Leave-one-out: each fit's training and validation rows."""
    parts = [rows for name, rows in lists.items() if name.startswith("out")]
    for out in parts:
        yield [row for part in parts if part is not out for row in part], {validation}
'''
LEFT_OUT_FITS = _LEFT_OUT.format(validation="out")
DEPLOYED_LEFT_OUT_FITS = _LEFT_OUT.format(validation='lists["val"]')

_FIT = "def fitted(x, y):\n    return {}.fit(x, y)"
FIT = Script((), _FIT.format("make_model(len(y))"))
FIT_ANY_CLASSES = Script(
    ("from sklearn.dummy import DummyClassifier",),
    _FIT.format("(make_model(len(y)) if len(set(y)) > 1 else DummyClassifier())"),
)
FIT_WITH_UNITS = Script(
    (),
    '''
def fitted(x, y, units):
    """Rows that share a unit (a group, copies, a block of time) stay together in inner folds."""
    return make_model(len(y)).fit(x, y, units)
''',
)
# The arguments of `fitted`, for some rows.
ROWS = "x[{0}], y[{0}]"
ROWS_WITH_UNITS = ROWS + ', np.take(lists["units"], {0})'

_PROBABILITIES = """\
    probabilities = np.zeros((len(val), len(CLASSES)))  # 0 for a class that training lacked.
    probabilities[:, model.classes_] = model.predict_proba(x[val])
"""
_ON_VALUES = "    return {}(y[val], model.predict(x[val]))"
_ON_CLASSES = _PROBABILITIES + "    return {}(y[val], probabilities.argmax(axis=1))"
_ON_PROBABILITIES = (
    _PROBABILITIES + "    return {}(y[val], probabilities, labels=range(len(CLASSES)))"
)
_ON_BALANCED_CLASSES = _PROBABILITIES + (
    "    shares = np.bincount(y[train], minlength=len(CLASSES)) / len(train)\n"
    "    decided = (probabilities / np.where(shares > 0, shares, np.inf)).argmax(axis=1)\n"
    '    return 1 - {}(y[val], decided, labels=np.unique(y[val]), average="macro")'
)
# The scikit-learn function for each metric, and the lines that call it.
_ERRORS: dict[MetricName, tuple[str, str]] = {
    "mse": ("mean_squared_error", _ON_VALUES),
    "mae": ("mean_absolute_error", _ON_VALUES),
    "error": ("zero_one_loss", _ON_CLASSES),
    "balanced_error": ("recall_score", _ON_BALANCED_CLASSES),
    "log_loss": ("log_loss", _ON_PROBABILITIES),
    "brier": ("brier_score_loss", _ON_PROBABILITIES),
}

MEAN = "error = np.mean(errors)"
BALANCED_MEAN = """\
# A left-out row holds one class, so the classes are balanced by weighting the fits.
holds = np.array([np.isin(range(len(CLASSES)), y[val]) for _, val in fits(lists)])
error = np.average(errors, weights=holds @ (1 / np.maximum(holds.sum(axis=0), 1)))"""

ENDING = """
x, y, lists = load()
errors = [validation_error(x, y, train, val) for train, val in fits(lists)]
{averaging}
print(f"Validation error ({metric}): {{error:.8g}}")

# The final model. Give it new rows as `coded` makes them, with the columns in the order of COLUMNS.
model = fitted({final})
"""


def error_script(metric: MetricName, rows: str = ROWS) -> Script:
    """Defines `validation_error`, for one fit."""
    function, lines = _ERRORS[metric]
    start = "def validation_error(x, y, train, val):\n"
    start += f"    model = fitted({rows.format('train')})\n"
    return Script((f"from sklearn.metrics import {function}",), start + lines.format(function))
