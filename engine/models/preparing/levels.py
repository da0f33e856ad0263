"""Which category columns are target-encoded, and what the results are called."""

from collections.abc import Sequence

import numpy as np

from engine.data.dataset import Dataset, Feature
from engine.models.design.encoding import MISSING_LEVEL, category_columns
from engine.models.family import Reads
from engine.models.preparing.effects import LevelEffects

LEVEL_LIMIT = 1000  # On the one-hot terms of all category columns together.
MANY_LEVELS = 50


def columns_to_encode(features: Sequence[Feature], reads: Reads) -> list[int]:
    """A sum of terms does best with a term for each level, as long as it can afford them. Trees and
    distances do badly with many, and the blend encodes them itself."""
    sizes = {at: len(features[at].levels) + 1 for at in category_columns(features)}
    if reads == "anything" or (reads == "terms" and sum(sizes.values()) <= LEVEL_LIMIT):
        return []
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    totals = zip(smallest_first, np.cumsum([sizes[at] for at in smallest_first]), strict=True)
    return sorted(at for at, total in totals if total > LEVEL_LIMIT or sizes[at] > MANY_LEVELS)


def effects_for(data: Dataset, encoded: list[int]) -> LevelEffects:
    return LevelEffects(encoded, category_columns(data.features), len(data.classes))


def encoded_features(
    data: Dataset, encoded: list[int], labels: Sequence[str] = ()
) -> list[Feature]:
    """`labels` are the classes that have effects of their own, once those are known."""
    width = effects_for(data, encoded).width
    suffixes = [f", {label}" for label in labels or range(width)] if width > 1 else [""]
    names = (f"effect({data.features[at].name}{end})" for at in encoded for end in suffixes)
    kept = [each for at, each in enumerate(data.features) if at not in encoded]
    return [*kept, *(Feature(name, is_effect=True) for name in names)]


def effects_by_name(data: Dataset, encoder: LevelEffects) -> dict[str, dict[str, float]]:
    """For each input that the fitted encoder makes, its value at each level."""
    labels = [data.classes[at] for at in encoder.outputs] if data.classes else ()
    features = encoded_features(data, encoder.encoded, labels)
    names, effects = (each.name for each in features if each.is_effect), {}
    for at in encoder.encoded:
        place, levels = encoder.categories.index(at), data.features[at].levels
        codes = encoder.levels[place].astype(int).tolist()
        seen = [MISSING_LEVEL if code < 0 else levels[code] for code in codes]
        for values in encoder.effects[place]:
            effects[next(names)] = dict(zip(seen, values[:-1].tolist(), strict=True))
    return effects
