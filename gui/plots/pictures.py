"""A figure as PNG, SVG or PDF, drawn as on screen but on white and with its full text."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from unicodedata import normalize
from weakref import finalize

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter, QRawFont
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from engine import VERSION
from engine.present.figures.figure import Figure
from gui.plots.canvas import Canvas
from gui.plots.drawing import draw, export_layout
from gui.plots.style import plot_style
from gui.theme.colours import LIGHT

DOTS_PER_INCH = 96  # This sets the printed size of the pixels in which a figure is laid out.
PRINT_DENSITY = 300 / DOTS_PER_INCH
CLIPBOARD_DENSITY = 2
WIDTH, HEIGHT, FONT_PIXELS = 704, 400, 13
FALLBACK_FONTS = "Verdana, Helvetica, Arial, sans-serif"


@cache
def application() -> object:
    """The QApplication, which drawing needs even without a window. Only Linux uses the offscreen
    platform: other systems need no display, and that platform would not find their fonts."""
    offscreen = ["-platform", "offscreen"] if sys.platform == "linux" else []
    return QApplication.instance() or QApplication(["fitlens", *offscreen])


class Picture:
    """A figure laid out for export. It is taller than `height` if its text needs more lines."""

    def __init__(
        self,
        figure: Figure,
        width: int = WIDTH,
        height: int = HEIGHT,
        font_pixels: int = FONT_PIXELS,
        captioned: bool = True,
    ) -> None:
        application()
        self.figure = figure
        style = plot_style(LIGHT, font_pixels, hinted=False)
        layout = export_layout(style, figure, width, height, captioned)
        self.size = QSize(round(layout.width), round(layout.height))
        self._canvas = Canvas(for_file=True)
        finalize(self, self._canvas.discard)
        draw(self._canvas, style, figure, layout)

    def paint(self, painter: QPainter, left: float = 0, top: float = 0) -> None:
        source = QRectF(QPointF(), QSizeF(self.size))
        self._canvas.render(painter, source.translated(left, top), source)

    def image(self, density: float) -> QImage:
        image = QImage(self.size * density, QImage.Format.Format_RGB32)
        image.fill(LIGHT.colour("background"))
        with QPainter(image) as painter:
            painter.scale(density, density)
            self.paint(painter)
        per_metre = round(density * DOTS_PER_INCH / 0.0254)
        image.setDotsPerMeterX(per_metre)
        image.setDotsPerMeterY(per_metre)
        return image

    def svg(self) -> bytes:
        buffer = QBuffer()
        generator = QSvgGenerator(
            QSvgGenerator.SvgVersion.Svg11
        )  # The default version cannot clip.
        generator.setOutputDevice(buffer)
        generator.setResolution(DOTS_PER_INCH)
        generator.setSize(self.size)
        generator.setViewBox(QRectF(QPointF(), QSizeF(self.size)))
        generator.setTitle(self.figure.title)
        generator.setDescription(self.figure.sentence)
        with QPainter(generator) as painter:
            painter.fillRect(generator.viewBoxF(), LIGHT.colour("background"))
            self.paint(painter)
        return _clean_svg(contents(buffer).decode()).encode()

    def pdf(self) -> bytes:
        buffer = QBuffer()
        points = QSizeF(self.size) * 72 / DOTS_PER_INCH
        page = QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
        with pdf_pages(buffer, page, self.figure.title) as (_, painter):
            self.paint(painter)
        return searchable(contents(buffer))


def _clean_svg(svg: str) -> str:
    """The SVG without the empty groups that Qt writes, and with fallbacks for its one font."""
    svg = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", svg)  # XML forbids these.
    for _ in range(2):
        svg = re.sub(r"<g [^>]*>\s*</g>\s*", "", svg)
    # The name that Qt goes by may be an alias, such as "Sans Serif", which CSS does not know.
    own = escape(QRawFont.fromFont(QGuiApplication.font()).familyName())
    svg = re.sub(r"<[^>]*>", lambda tag: re.sub(r'font-family="[^"]*"', "", tag[0]), svg)
    return svg.replace("<svg ", f"""<svg font-family="'{own}', {FALLBACK_FONTS}" """, 1)


def png_bytes(image: QImage) -> bytes:
    """The image as a PNG file. This needs no widget, so any thread may call it."""
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return contents(buffer)


def contents(buffer: QBuffer) -> bytes:
    return bytes(buffer.data().data())


@contextmanager
def pdf_pages(
    buffer: QBuffer, page: QPageSize, title: str
) -> Iterator[tuple[QPdfWriter, QPainter]]:
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(DOTS_PER_INCH)
    writer.setPageSize(page)
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator(f"Fitlens {VERSION}")
    with QPainter(writer) as painter:
        yield writer, painter


def searchable(pdf: bytes) -> bytes:
    """The PDF with its Chinese text made searchable. Where a character shares its glyph with a
    radical, Qt maps the glyph to the radical. Both codes are equally long, so no offset moves."""

    def character(radical: re.Match[bytes]) -> bytes:
        return b"<%04X>" % ord(normalize("NFKC", chr(int(radical[1], 16))))

    def mapping(ranges: re.Match[bytes]) -> bytes:
        return re.sub(rb"<(2F[0-9A-D][0-9A-F])>", character, ranges[0])

    return re.sub(rb"beginbfrange[^e]*endbfrange", mapping, pdf)


def copy_figure(figure: Figure) -> None:
    QGuiApplication.clipboard().setImage(Picture(figure).image(CLIPBOARD_DENSITY))
