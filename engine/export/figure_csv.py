"""A figure's numbers in full, as CSV."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.present.figures.figure import (
    Bars,
    ClassRegions,
    Dots,
    Fan,
    Figure,
    HeatMap,
    HLine,
    Layer,
    Line,
    Scale,
    format_value,
)
from engine.runtime.arrays import Floats

# A row holds the series' name, x and y, and then either a band's two edges or a cell's value.
Row = tuple[str, float | None, float, float | None, float | None]


def as_csv(figure: Figure) -> bytes:
    """The CSV file's content, with one line for each point."""
    # Imported late, since polars is slow to load.
    from engine.export.spreadsheet_csv import csv_bytes

    cells = next(iter(figure.layers_of(HeatMap)), None)
    layers = figure.layers if cells is None else (cells,)
    names, *columns = zip(*(row for layer in layers for row in _rows(layer)), strict=True)
    extra = [cells.label] if cells else []
    if figure.band:
        extra = [f"{figure.band}: low", f"{figure.band}: high"]
    unnamed = "name" if figure.y.names else "y"
    header = ["series", figure.x.label or "x", figure.y.label or unnamed, *extra]
    scales = [figure.x, figure.y, *(Scale() for _ in extra)]
    return csv_bytes(header, [names, *map(_exact, scales, columns, strict=False)])


def _rows(layer: Layer) -> Iterator[Row]:
    match layer:
        case Line(guide=False) | Bars():
            x, y = (layer.x, layer.y) if isinstance(layer, Line) else (layer.at, layer.value)
            if isinstance(layer, Bars) and layer.across:
                x, y = y, x
            for at in range(len(x)):
                low, high = (None if edge is None else edge[at] for edge in (layer.low, layer.high))
                yield layer.label, x[at], y[at], low, high
        case Dots():
            yield from ((layer.label, *xy, None, None) for xy in zip(layer.x, layer.y, strict=True))
        case Fan():
            for (line, at), value in np.ndenumerate(layer.y):
                yield f"{layer.label} {line + 1}", float(layer.x[at]), value, None, None
        case HeatMap():
            for (row, column), value in np.ndenumerate(layer.values):
                yield "cell", column, row, value, None
        case ClassRegions():
            xs, ys = layer.x.tolist(), layer.y.tolist()
            for (row, column), chosen in np.ndenumerate(layer.chosen):
                yield f"Predicted {layer.names[chosen]}", xs[column], ys[row], None, None
        case HLine() if layer.label:
            yield layer.label, None, layer.y, None, None


def _exact(scale: Scale, values: Sequence[float | None]) -> Floats | list[str | None]:
    numbers = np.array(values, dtype=float)
    if scale.kind not in ("names", "date"):
        return numbers
    return [format_value(scale, value) if np.isfinite(value) else None for value in numbers]
