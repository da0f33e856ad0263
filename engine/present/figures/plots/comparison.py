"""Each model's validation error less the selected one's, row by row, beside guessing."""

from dataclasses import replace

import numpy as np

from engine.analyses.comparison import Comparison
from engine.analyses.intervals import Estimate
from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.present.figures.error_curves import error_label, in_sentence
from engine.present.figures.figure import Bars, Dots, Figure, Layer, Marker, Scale
from engine.present.figures.plot import Plot
from engine.present.sentences.models import STANDINGS, comparison_sentence, label_of, name_of
from engine.runtime.formatting import number, signed

TITLE = "Against the selected model"
COLOURS = {"better": "good", "level": "muted", "worse": "bad"}
FAR = 4  # A difference this many times the typical one runs off the scale.


def _figure(comparison: Comparison, metric: Metric, data: Dataset) -> Figure:
    entries = [each for each in (*comparison.entries, comparison.baseline) if each.status == "done"]
    found = [each.difference or Estimate(0) for each in entries]
    value, low, high = np.array([(each.value, each.least, each.most) for each in found], float).T
    layers: list[Layer] = []
    for standing, label in STANDINGS.items():
        if len(at := np.flatnonzero([each.standing == standing for each in entries])):
            colour, texts = COLOURS[standing], tuple(map(signed, value[at]))
            bars = Bars(label, colour, at.astype(float), value[at], across=True, texts=texts)
            layers.append(replace(bars, low=low[at], high=high[at], opacity=0.55))
    own = next(at for at, each in enumerate(entries) if each.selected)
    label = f"Selected, {number(entries[own].error)}"
    selected = Dots(label, "accent", np.zeros(1), np.full(1, own), "diamond", 11)
    layers += [Marker("", "accent", 0), selected]
    sizes = np.maximum(np.abs(low), np.abs(high))
    rivals = np.delete(sizes[:-1], own)
    near = sizes <= (FAR * np.median(rivals) if rivals.any() else np.inf)
    left, right = low.min(), high[near].max()
    spare = (right - left) * 0.12
    models = [each.model for each in entries]
    names = tuple((name_of if models.count(each.model) > 1 else label_of)(each) for each in entries)
    return Figure(
        "comparison",
        TITLE,
        comparison_sentence(comparison),
        Scale(
            f"Difference in validation {in_sentence(error_label(metric, data))}",
            limits=(min(left, -spare), right + spare * (not near.all() or right < spare)),
        ),
        Scale(kind="names", names=names),
        tuple(layers),
        band="95% interval",
    )


PLOTS = (Plot("comparison", TITLE, "compare", (0, 0), _figure),)
