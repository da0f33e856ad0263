"""A figure's numbers: spelled for a reader, or in full as CSV."""

import csv
import io
from collections.abc import Iterator

import numpy as np

from engine.figures.figure import Bars, Cells, Dots, Fan, Figure, Layer, Line, Patches, Rule, Scale
from engine.wording import number

PATCH_STRIDE = 4

# The series, x, y, and the two edges of a band or a cell's value.
Row = tuple[str, float | None, float, float | None, float | None]


def spell(scale: Scale, value: float) -> str:
    if scale.kind == "names":
        return scale.names[min(max(round(value), 0), len(scale.names) - 1)]
    if scale.kind == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    return f"{value:,.0f}" if scale.whole else number(value)


def quantity(scale: Scale, otherwise: str) -> str:
    return scale.label.removesuffix(", log scale") or otherwise


def as_csv(figure: Figure) -> bytes:
    """One line for each point. With a byte-order mark, which Excel needs to read UTF-8."""
    cells = next((layer for layer in figure.layers if isinstance(layer, Cells)), None)
    layers = figure.layers if cells is None else (cells,)
    rows = [row for layer in layers for row in _rows(layer)]
    extra = [cells.label] if cells else []
    if figure.band:
        extra = [f"{figure.band}: low", f"{figure.band}: high"]
    out = io.StringIO()
    writer = csv.writer(out)
    header = ["series", quantity(figure.x, "x"), quantity(figure.y, "y"), *extra]
    writer.writerow(map(_inert, header))
    for name, x, y, *edges in rows:
        place = _exact(figure.x, x), _exact(figure.y, y)
        more = (_exact(Scale(), edge) for edge in edges[: len(extra)])
        writer.writerow([_inert(name), *place, *more])
    return out.getvalue().encode("utf-8-sig")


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
                yield f"{layer.label} {line + 1}", layer.x[at], value, None, None
        case Cells():
            for (row, column), value in np.ndenumerate(layer.values):
                yield "cell", column, row, value, None
        case Patches():
            xs, ys = layer.x[::PATCH_STRIDE], layer.y[::PATCH_STRIDE]
            for (row, column), chosen in np.ndenumerate(
                layer.chosen[::PATCH_STRIDE, ::PATCH_STRIDE]
            ):
                yield f"Predicted {layer.names[chosen]}", xs[column], ys[row], None, None
        case Rule() if layer.label:
            yield layer.label, None, layer.y, None, None


def _exact(scale: Scale, value: float | None) -> str:
    if value is None or not np.isfinite(value):
        return ""
    if scale.kind in ("names", "date"):
        return _inert(spell(scale, value))
    return repr(float(value)).removesuffix(".0")


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
