"""A whole figure on a canvas: title, legend, frame, labels and sentence."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from engine.present.figures.figure import Bars, Figure, Line, Marker, Span
from engine.runtime.arrays import Floats
from gui.plots.canvas import Canvas
from gui.plots.frame import LABEL_LINES, Frame, draw_axes, measure, name_lines, pitch
from gui.plots.layers import Layers, off_scale, span_rect
from gui.plots.legend import draw_legend, entries, legend_rows
from gui.plots.style import MOST_LINES, Style

MARGIN = 10
TALLEST = 840  # It must fit on a page of the report.


@dataclass(frozen=True)
class Room:
    """The room that a figure has, and how much of it goes to words."""

    width: float
    height: float
    sentence_lines: int = 0  # At most.
    keeps_lines: bool = False  # Unused lines stay empty, so that neighbours line up.
    corner: float = 0  # Kept free for buttons, to the right of the title.
    whole: bool = False  # Long names take more lines, where otherwise they are shortened.


def whole_room(style: Style, figure: Figure, width: int, height: int, captioned: bool) -> Room:
    """Room for every word of the figure, round a plot that is about this high."""
    across = width - 2 * MARGIN
    title = style.title.wrap(figure.title, across, MOST_LINES)
    sentence = style.plain.wrap(figure.sentence, across, MOST_LINES * captioned)
    legend = legend_rows(style.plain, entries(figure, True), across, whole=True)
    label = style.plain.name(figure.x.label + figure.x.suffix, 0.7 * across, LABEL_LINES)
    if figure.y.kind == "names":
        # Bars that lie down need only so much; a heat map or a matrix may need more.
        needed = round(pitch(style.plain, figure, across) * len(figure.y.names))
        needed += 7 * style.plain.height
        height = needed if figure.x.kind != "names" else max(height, needed)
    lines = len(sentence) + max(
        0, len(legend) + len(label) + name_lines(style.plain, figure, across) - 3
    )
    words = (len(title) - 1) * style.title.height + lines * (style.plain.height + 1)
    return Room(width, min(height + words, TALLEST), len(sentence), whole=True)


def draw(canvas: Canvas, style: Style, figure: Figure, given: Room) -> Frame:
    canvas.begin(style.colour("background"))
    room = _draw_title(canvas, style, figure.title, given)
    letters = style.plain
    lines = letters.sentences(figure.sentence, room.width(), given.sentence_lines)
    if kept := given.sentence_lines if given.keeps_lines else len(lines):
        room.setBottom(room.bottom() - kept * letters.height - 5)

    frame = measure(figure)
    listed = entries(figure, any(off_scale(layer, frame) for layer in figure.layers))
    rows = legend_rows(letters, listed, room.width(), given.whole)
    draw_legend(canvas, style, rows, room)
    room.setTop(room.top() + len(rows) * (letters.height + 1) + 6)
    flags = [each for each in figure.layers if isinstance(each, Marker) and each.y is None]
    if (figure.choices and figure.choices[0].y is None) or any(each.label for each in flags):
        room.setTop(room.top() + letters.height)
    inner = QRectF(room)
    texts = [text for each in figure.layers if isinstance(each, Bars) for text in each.texts]
    inner.setRight(room.right() - max((letters.width(text) + 8 for text in texts), default=2))
    frame = draw_axes(canvas, style, figure, frame, inner, given.whole)
    for at, line in enumerate(lines):
        top = frame.foot + 5 + at * letters.height
        canvas.text(line, room.left(), top, letters.font, style.colour("muted"))
    Layers(canvas, style, frame).draw(figure.layers)
    _draw_flags(canvas, style, flags, frame, room)
    _draw_span_names(canvas, style, figure, frame)
    canvas.end()
    return frame


def draw_message(canvas: Canvas, style: Style, title: str, message: str, given: Room) -> None:
    canvas.begin(style.colour("background"))
    room = _draw_title(canvas, style, title, given)
    letters = style.plain
    lines = letters.wrap(message, min(room.width(), 420), int(room.height() / letters.height))
    for at, line in enumerate(lines):
        left = room.center().x() - letters.width(line) / 2
        top = room.center().y() + (at - len(lines) / 2) * letters.height
        canvas.text(line, left, top, letters.font, style.colour("muted"))
    canvas.end()


def _draw_title(canvas: Canvas, style: Style, title: str, given: Room) -> QRectF:
    """Returns the room below it."""
    room = QRectF(0, 0, given.width, given.height).adjusted(MARGIN, 7, -MARGIN, -7)
    letters = style.title
    for line in letters.name(title, room.width() - given.corner, MOST_LINES if given.whole else 1):
        canvas.text(line, room.left(), room.top(), letters.font, style.colour("text"))
        room.setTop(room.top() + letters.height)
    room.setTop(room.top() + 4)
    return room


def _draw_flags(
    canvas: Canvas, style: Style, markers: list[Marker], frame: Frame, room: QRectF
) -> None:
    """Each label as near its line as its neighbours allow."""
    letters = style.plain
    markers = sorted((each for each in markers if each.label), key=lambda each: each.x)
    widths = [letters.width(each.label) + 8 for each in markers]
    while sum(widths) > room.width() + 8 and len(markers) > 1:
        weakest = min(range(len(markers)), key=lambda at: markers[at].strong)
        del markers[weakest], widths[weakest]
    lefts = [frame.x.pixel(each.x) - width / 2 for each, width in zip(markers, widths, strict=True)]
    for at in range(1, len(lefts)):
        if (overlap := lefts[at - 1] + widths[at - 1] - lefts[at]) > 0:
            lefts[at - 1] -= overlap / 2
            lefts[at] += overlap / 2
    edge = room.left() - 4
    for at, width in enumerate(widths):
        lefts[at] = min(max(lefts[at], edge), room.right() + 4 - sum(widths[at:]))
        edge = lefts[at] + width
    top = frame.rect.top() - letters.height - 4
    for marker, left in zip(markers, lefts, strict=True):
        words = letters.elide(marker.label, room.width())
        canvas.text(
            words, max(left + 4, room.left()), top, letters.font, style.colour(marker.colour)
        )


def _draw_span_names(canvas: Canvas, style: Style, figure: Figure, frame: Frame) -> None:
    """Each in the corner of its span where it crosses the fewest lines."""
    spans = [each for each in figure.layers if isinstance(each, Span) and each.label]
    if not spans:
        return
    letters = style.small
    xs, ys = _inked(figure, frame)
    taken: list[QRectF] = []
    for span in spans:
        within = span_rect(span, frame).adjusted(3, 5, -3, -2)
        width, height = letters.width(span.label), letters.height
        upright = width > within.width() + 4
        if upright:
            width, height = height, width
        slack = within.width() - width
        across = (0.5, 0, 1, 0.25, 0.75) if slack > 0 else (0.5,)
        downs = np.array([0, 1, 0.5, 0.25, 0.75]) * (within.height() - height)
        lefts, tops = within.left() + np.array(across) * slack, within.top() + downs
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
        top = spot.bottom() if upright else spot.top()
        canvas.text(span.label, left, top, letters.font, style.colour("muted"), upright)


def _inked(figure: Figure, frame: Frame) -> Floats:
    """Pixels that lines and markers pass through, as a row of x and a row of y."""
    parts = [np.empty((2, 0))]
    for layer in figure.layers:
        if isinstance(layer, Line) and len(layer.x):
            steps = np.linspace(0, len(layer.x) - 1, 200)
            known = np.arange(len(layer.x))
            # What runs off the scale has arrows along that edge.
            edges = frame.rect.top() + 4, frame.rect.bottom() - 4
            pixels = frame.x.pixels(layer.x), frame.y.pixels(layer.y).clip(*edges)
            parts.append(np.array([np.interp(steps, known, each) for each in pixels]))
        elif isinstance(layer, Marker):
            down = np.arange(frame.rect.top(), frame.rect.bottom(), 3)
            parts.append(np.array([np.full(len(down), frame.x.pixel(layer.x)), down]))
    return np.hstack(parts)
