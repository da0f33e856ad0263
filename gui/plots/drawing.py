"""A whole figure on a canvas: title, legend, axes, layers and caption."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from engine.present.figures.figure import Bars, Figure, Line, Marker, Span
from engine.runtime.arrays import Floats
from gui.plots.canvas import Canvas
from gui.plots.frame import LABEL_LINES, Frame, autoscale, draw_axes, name_row_height, x_name_lines
from gui.plots.layers import LayerPainter, has_arrows, span_rect
from gui.plots.legend import draw_legend, legend_entries, legend_rows
from gui.plots.style import MOST_LINES, PlotStyle

MARGIN = 10
TALLEST = 840  # An exported figure must fit on a page of the report.


@dataclass(frozen=True)
class FigureLayout:
    """A figure's size in pixels, and how much of it may go to text."""

    width: float
    height: float
    caption_lines: int = 0  # The caption takes at most this many lines.
    pads_caption: bool = False  # Unused lines stay empty, so that neighbouring plots line up.
    buttons_width: float = 0  # This is kept free to the right of the title.
    full_text: bool = False  # Long labels are wrapped instead of elided.


def export_layout(
    style: PlotStyle, figure: Figure, width: int, height: int, captioned: bool
) -> FigureLayout:
    """A layout that is taller than `height` by as much as the figure's full text needs."""
    font, text_width = style.plain, width - 2 * MARGIN
    title = style.title.wrap(figure.title, text_width, MOST_LINES)
    caption = font.wrap(figure.sentence, text_width, MOST_LINES * captioned)
    legend = legend_rows(font, legend_entries(figure, True), text_width, full_text=True)
    label = font.wrap_label(figure.x.axis_label, 0.7 * text_width, LABEL_LINES)
    if figure.y.kind == "names":
        # Horizontal bars get just the height that their names need. A heat map gets at least that.
        needed = round(name_row_height(font, figure, text_width) * len(figure.y.names))
        needed += 7 * font.height
        height = needed if figure.x.kind != "names" else max(height, needed)
    extra_lines = max(0, len(legend) + len(label) + x_name_lines(font, figure, text_width) - 3)
    height += (len(title) - 1) * style.title.height
    height += (len(caption) + extra_lines) * (font.height + 1)
    return FigureLayout(width, min(height, TALLEST), len(caption), full_text=True)


def draw(canvas: Canvas, style: PlotStyle, figure: Figure, layout: FigureLayout) -> Frame:
    """Draw the figure, and return its frame, which maps values to pixels."""
    canvas.begin(style)
    font, area = style.plain, _draw_title(canvas, figure.title, layout)
    caption = font.wrap_sentences(figure.sentence, area.width(), layout.caption_lines)
    if reserved := layout.caption_lines if layout.pads_caption else len(caption):
        area.setBottom(area.bottom() - reserved * font.height - 5)

    frame = autoscale(figure)
    entries = legend_entries(figure, any(has_arrows(layer, frame) for layer in figure.layers))
    rows = legend_rows(font, entries, area.width(), layout.full_text)
    draw_legend(canvas, rows, area)
    area.setTop(area.top() + len(rows) * (font.height + 1) + 6)
    markers = [each for each in figure.layers_of(Marker) if each.y is None and each.label]
    if markers or (figure.choices and figure.choices[0].y is None):
        area.setTop(area.top() + font.height)
    texts = [text for bars in figure.layers_of(Bars) if not bars.inside for text in bars.texts]
    inner = area.adjusted(0, 0, -max((font.width(text) + 8 for text in texts), default=2), 0)
    frame = draw_axes(canvas, figure, frame, inner, layout.full_text)
    for at, line in enumerate(caption):
        canvas.text(line, area.left(), frame.labels_bottom + 5 + at * font.height, font, "muted")
    LayerPainter(canvas, frame).draw(figure)
    _draw_marker_labels(canvas, markers, frame, area)
    _draw_span_labels(canvas, figure, frame)
    canvas.end()
    return frame


def draw_message(
    canvas: Canvas, style: PlotStyle, title: str, message: str, layout: FigureLayout
) -> None:
    canvas.begin(style)
    font, area = style.plain, _draw_title(canvas, title, layout)
    lines = font.wrap(message, min(area.width(), 420), int(area.height() / font.height))
    for at, line in enumerate(lines):
        top = area.center().y() + (at - len(lines) / 2) * font.height
        canvas.text(line, area.center().x() - font.width(line) / 2, top, font, "muted")
    canvas.end()


def _draw_title(canvas: Canvas, title: str, layout: FigureLayout) -> QRectF:
    """Draw the title, and return the area below it."""
    area = QRectF(0, 0, layout.width, layout.height).adjusted(MARGIN, 7, -MARGIN, -7)
    font, max_lines = canvas.style.title, MOST_LINES if layout.full_text else 1
    for line in font.wrap_label(title, area.width() - layout.buttons_width, max_lines):
        canvas.text(line, area.left(), area.top(), font, "text")
        area.setTop(area.top() + font.height)
    return area.adjusted(0, 4, 0, 0)


def _draw_marker_labels(canvas: Canvas, markers: list[Marker], frame: Frame, area: QRectF) -> None:
    """Put each label above its line, pushed aside or left out where labels would overlap."""
    font, markers = canvas.style.plain, sorted(markers, key=lambda each: each.x)
    widths = [font.width(each.label) + 8 for each in markers]
    while sum(widths) > area.width() + 8 and len(markers) > 1:
        weakest = min(range(len(markers)), key=lambda at: markers[at].strong)
        del markers[weakest], widths[weakest]
    lefts = [frame.x.pixel(each.x) - width / 2 for each, width in zip(markers, widths, strict=True)]
    for at in range(1, len(lefts)):
        if (overlap := lefts[at - 1] + widths[at - 1] - lefts[at]) > 0:
            lefts[at - 1] -= overlap / 2
            lefts[at] += overlap / 2
    edge = area.left() - 4
    for at, width in enumerate(widths):
        lefts[at] = min(max(lefts[at], edge), area.right() + 4 - sum(widths[at:]))
        edge = lefts[at] + width
    top = frame.rect.top() - font.height - 4
    for marker, left in zip(markers, lefts, strict=True):
        text = font.elide(marker.label, area.width())
        canvas.text(text, max(left + 4, area.left()), top, font, marker.colour)


def _draw_span_labels(canvas: Canvas, figure: Figure, frame: Frame) -> None:
    """Put each label at the place in its span where it crosses the fewest lines."""
    spans = [span for span in figure.layers_of(Span) if span.label]
    if not spans:
        return
    font = canvas.style.small
    xs, ys = _occupied_pixels(figure, frame)
    taken: list[QRectF] = []
    for span in spans:
        within = span_rect(span, frame).adjusted(3, 5, -3, -2)
        width, height = font.width(span.label), font.height
        vertical = width > within.width() + 4
        if vertical:
            width, height = height, width
        slack = within.width() - width
        x_shares = (0.5, 0, 1, 0.25, 0.75) if slack > 0 else (0.5,)
        y_offsets = np.array([0, 1, 0.5, 0.25, 0.75]) * (within.height() - height)
        lefts, tops = within.left() + np.array(x_shares) * slack, within.top() + y_offsets
        near_x = np.abs(xs - lefts[:, None] - width / 2) < width / 2 + 2
        near_y = np.abs(ys - tops[:, None] - height / 2) < height / 2 + 2
        crossings = near_y.astype(np.float32) @ near_x.T
        places = (divmod(at, len(lefts)) for at in np.argsort(crossings.ravel(), kind="stable"))
        spots = (QRectF(lefts[column], tops[row], width, height) for row, column in places)
        spot = next((each for each in spots if not any(map(each.intersects, taken))), None)
        if spot is None:
            continue
        taken.append(spot)
        left = min(max(spot.left(), frame.rect.left() + 1), frame.rect.right() - width)
        top = spot.bottom() if vertical else spot.top()
        canvas.text(span.label, left, top, font, "muted", vertical)


def _occupied_pixels(figure: Figure, frame: Frame) -> Floats:
    """Pixels that lines and markers pass through, as a row of x and a row of y."""
    parts = [np.empty((2, 0))]
    for layer in figure.layers:
        if isinstance(layer, Line) and len(layer.x):
            steps = np.linspace(0, len(layer.x) - 1, 200)
            known = np.arange(len(layer.x))
            # A line that leaves the frame has arrows along its edge, which count as well.
            edges = frame.rect.top() + 4, frame.rect.bottom() - 4
            pixels = frame.x.pixels(layer.x), frame.y.pixels(layer.y).clip(*edges)
            parts.append(np.array([np.interp(steps, known, each) for each in pixels]))
        elif isinstance(layer, Marker):
            down = np.arange(frame.rect.top(), frame.rect.bottom(), 3)
            parts.append(np.array([np.full(len(down), frame.x.pixel(layer.x)), down]))
    return np.hstack(parts)
