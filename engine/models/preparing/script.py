"""The preparation as source, around a family's own, for the exported script."""

import inspect
import textwrap
from typing import Any

from engine.data.dataset import Dataset, Preparation
from engine.models.design.encoding import category_columns, numeric_columns
from engine.models.family import Script
from engine.models.preparing.effects import LevelEffects
from engine.models.preparing.formulas import blanked, unseen_cycles
from engine.models.preparing.inputs import Inputs
from engine.models.preparing.scale import from_logarithm, mean_factor

WRAPPER = '''\
class Prepared:
    """The model with its preparation. All of that is learned from the training rows."""

    def __init__(self, rows):
        self.model = make_estimator(rows)

    def fit(self, x, y, units=None):
{fit}
        return self

{predict}

def make_model(rows):
    return Prepared(rows)
'''


def prepared_script(
    own: Script, inner: Dataset, inputs: Inputs, encoded: list[int], scale: Preparation
) -> Script:
    """`own` is the family's script for `inner`, the dataset that it is finally given."""
    sources = [inspect.getsource(each) for each in _needed(inputs, encoded, scale)]
    columns, fit = "prepare(x)" if inputs.derived else "x", []
    if inputs.derived:
        pairs = zip(inputs.formulas, inputs.features, strict=True)
        lines = "".join(f"        {each.source},  # {feature.name!r}\n" for each, feature in pairs)
        sources.append(f"def prepare(x):\n    columns = [\n{lines}    ]\n")
        sources[-1] += "    return np.stack(columns, axis=1)\n"
    if inputs.spans:
        fit.append(f"self.unseen = unseen_cycles(x, {inputs.spans})")
        columns = f"blanked({columns}, self.unseen)"
    target = "y" if scale.log_shift is None else f"np.log(y + {scale.log_shift!r})"
    trained = columns
    if encoded:
        arguments = f"{encoded}, {category_columns(inputs.features)}, {len(inner.classes)}"
        fit.append(f"self.effects = LevelEffects({arguments})")
        fit.append("units = np.arange(len(y)) if units is None else units")
        trained = f"self.effects.fit_transform({columns}, {target}, units)"
        columns = f"self.effects.transform({columns})"
    fit.append(f"self.model.fit({trained}, {target}{', units' * own.takes_units})")
    predicted = f"self.model.predict({columns})"
    if scale.log_shift is not None:
        shift = repr(scale.log_shift)
        factor = f"mean_factor({predicted}, y, {shift})" if scale.corrects_mean else "1.0"
        fit.append(f"self.factor = {factor}")
        predicted = f"from_logarithm({predicted}, self.factor, {shift})"
    elif scale.nonnegative:
        predicted = f"np.maximum({predicted}, 0)"
    predict = f"    def predict(self, x):\n        return {predicted}\n"
    if inner.classes:
        fit.append("self.classes_ = self.model.classes_")
        predict += "\n    def predict_proba(self, x):\n"
        predict += f"        return self.model.predict_proba({columns})\n"
    positions = (
        "# The model's own columns, once they are prepared.\n"
        f"NUMERIC = {numeric_columns(inner.features)}\n"
        f"CATEGORY = {category_columns(inner.features)}\n"
    )
    pieces = [
        *sources,
        positions,
        own.code.replace("def make_model(", "def make_estimator("),
        WRAPPER.format(fit=textwrap.indent("\n".join(fit), 8 * " "), predict=predict),
    ]
    takes_units = own.takes_units or bool(encoded)
    return Script((*own.imports, "import numpy as np"), "\n\n".join(pieces), takes_units)


def _needed(inputs: Inputs, encoded: list[int], scale: Preparation) -> list[Any]:
    needed: list[Any] = [function for each in inputs.formulas for function in each.functions]
    needed += [unseen_cycles, blanked] * bool(inputs.spans)
    needed += [LevelEffects] * bool(encoded) + [mean_factor] * scale.corrects_mean
    needed += [from_logarithm] * (scale.log_shift is not None)
    return list(dict.fromkeys(needed))
