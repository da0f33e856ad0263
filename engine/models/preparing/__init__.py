"""Carries out a dataset's `Preparation`, so that no family has to.

Everything else sees the table's own columns and the target's own units. A family sees plain inputs.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.data.dataset import Dataset, Preparation
from engine.models.family import Family, Learner, Point, Script
from engine.models.preparing.formulas import unseen_cycles
from engine.models.preparing.inputs import Inputs, inputs_of
from engine.models.preparing.learner import PreparedLearner
from engine.models.preparing.levels import columns_to_encode, encoded_features
from engine.models.preparing.per_fit import PerFitLearner
from engine.models.preparing.script import prepared_script
from engine.study.schema import Fitting


def prepared(family: Family) -> Family:
    """The family for datasets that are still to be prepared."""
    return replace(
        family,
        axes=lambda data, rows, fitting: family.axes(as_read(family, data), rows, fitting),
        learner=partial(_learner, family),
        script=partial(_script, family),
        check=lambda data, fitting, point: family.check(as_read(family, data), fitting, point),
    )


def as_read(family: Family, data: Dataset) -> Dataset:
    """The dataset in the shape that the family is given. Effects, which each fit learns, are 0."""
    inputs, _, inner = _stages(family, data)
    if not (encoded := columns_to_encode(inputs.features, family.reads)):
        return inner
    features, kept = encoded_features(inner, encoded), np.delete(inner.x, encoded, axis=1)
    x = np.pad(kept, ((0, 0), (0, len(features) - kept.shape[1])))
    return replace(inner, x=x, features=tuple(features))


def _stages(family: Family, data: Dataset) -> tuple[Inputs, Preparation, Dataset]:
    """The inputs, the change of scale that is made here, and the dataset after both."""
    inputs, asked = inputs_of(data, family.reads), data.preparation
    scale, left, y = asked, Preparation(absolute=asked.absolute), data.y
    if family.reads == "anything":
        # The blend takes logarithms member by member, and is never negative if its rows are not.
        scale, left = Preparation(), replace(left, log_shift=asked.log_shift)
    elif asked.log_shift is not None:
        # Only a revealed test row can lack a logarithm, and nothing is fitted to that.
        y = np.log(np.where(y + asked.log_shift <= 0, 1, y + asked.log_shift))
    if not inputs.derived and left == asked:
        return inputs, scale, data
    x = inputs.of(data.x)
    return inputs, scale, replace(data, x=x, y=y, features=inputs.features, preparation=left)


def _learner(family: Family, data: Dataset, fitting: Fitting, seed: int) -> Learner:
    inputs, scale, inner = _stages(family, data)
    if (encoded := columns_to_encode(inputs.features, family.reads)) or inputs.spans:
        learner = PerFitLearner(
            family,
            inner,
            fitting,
            seed,
            encoded,
            lambda at: unseen_cycles(data.x[at], inputs.spans),
        )
        return PreparedLearner(data, inputs, scale, learner)
    plain = family.learner(inner, fitting, seed)
    return plain if inner is data else PreparedLearner(data, inputs, scale, plain)


def _script(family: Family, data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    (inputs, scale, _), final = _stages(family, data), as_read(family, data)
    own = family.script(final, fitting, seed, point)
    encoded = columns_to_encode(inputs.features, family.reads)
    if not (inputs.derived or encoded or scale.rescales):
        return own
    return prepared_script(own, final, inputs, encoded, scale)
