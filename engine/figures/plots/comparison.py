"""Each model's validation error less the selected one's, row by row, beside guessing."""

import numpy as np

from engine.analyses.comparison import Comparison
from engine.dataset import Dataset
from engine.figures.errors import in_sentence
from engine.figures.figure import Bars, Figure, Layer, Marker, Scale
from engine.figures.plot import Plot
from engine.metrics import Metric
from engine.wording import number, signed

TITLE = "Against the selected model"
STANDINGS = {
    "better": ("Clearly better", "good"),
    "level": ("About the same", "muted"),
    "worse": ("Clearly worse", "bad"),
}
FAR = 4  # A difference this many times the typical one runs off the scale.


def _figure(comparison: Comparison, metric: Metric, data: Dataset) -> Figure:
    entries = [each for each in (*comparison.entries, comparison.baseline) if each.difference]
    found = [each.difference for each in entries if each.difference]
    value, low, high = np.array([(each.value, each.least, each.most) for each in found]).T
    layers: list[Layer] = []
    for standing, (label, ink) in STANDINGS.items():
        if len(at := np.flatnonzero([each.standing == standing for each in entries])):
            layers.append(
                Bars(
                    label,
                    ink,
                    at.astype(float),
                    value[at],
                    across=True,
                    low=low[at],
                    high=high[at],
                    texts=tuple(map(signed, value[at])),
                    opacity=0.55,
                )
            )
    selected = next(each for each in comparison.entries if each.selected)
    layers.append(Marker(f"Selected: {selected.label}, {number(selected.error)}", "accent", 0))
    sizes = np.maximum(np.abs(low), np.abs(high))
    near = sizes <= FAR * np.median(sizes[:-1] if len(sizes) > 1 else sizes)
    left, right = min(0, low.min()), max(0, high[near].max())
    spare = (right - left) * 0.12
    labels = [each.label for each in entries]
    names = tuple(
        each.name if labels.count(each.label) > 1 or each.label == selected.label else each.label
        for each in entries
    )
    return Figure(
        "comparison",
        TITLE,
        comparison.sentence,
        Scale(
            f"Difference in validation {in_sentence(metric.axis_label(data.target))}",
            limits=(min(left, -spare), right + spare * (not near.all() or right < spare)),
        ),
        Scale(kind="names", names=names),
        tuple(layers),
        band="95% interval",
    )


PLOTS = (Plot("comparison", TITLE, "compare", (0, 0), _figure),)
