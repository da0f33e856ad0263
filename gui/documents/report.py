"""The report as one offline web page, and as a paged PDF whose plots stay vectors."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PySide6.QtCore import QBuffer, QRectF, QSizeF, Qt
from PySide6.QtGui import QPageSize, QPainter, QTextDocument, QTextOption

from engine import RESOURCES
from engine.present.figures.figure import Figure
from engine.present.report.blocks import Block, Heading, Listing, Report, Text
from engine.runtime.jobs import BUSY, Job, Progress
from gui.plots.pictures import (
    DOTS_PER_INCH,
    WIDTH,
    Picture,
    application,
    contents,
    pdf_pages,
    searchable,
)
from gui.plots.style import plot_style
from gui.theme.colours import LIGHT

PLOT_HEIGHT, FONT_PIXELS = 340, 12
PDF_PLOT_HEIGHT, PDF_FONT_PIXELS = 262, 11
PAPER = QPageSize(QPageSize.PageSizeId.A4)
SIDE, TOP, BOTTOM = 68, 56, 64
PAPER_WIDTH = PAPER.sizePixels(DOTS_PER_INCH).width()
PAPER_HEIGHT = PAPER.sizePixels(DOTS_PER_INCH).height()
TEXT_WIDTH, TEXT_HEIGHT = PAPER_WIDTH - 2 * SIDE, PAPER_HEIGHT - TOP - BOTTOM


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(RESOURCES / "report")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.globals["theme"] = LIGHT
    return templates


def html_report(report: Report) -> Job[bytes]:
    drawings = {}
    for at, block in enumerate(report.blocks):
        if isinstance(block, Figure):
            yield Progress(at / len(report.blocks))
            picture = Picture(block, WIDTH, PLOT_HEIGHT, FONT_PIXELS, captioned=False)
            yield BUSY
            drawings[block] = b64encode(picture.svg()).decode()
    page = _templates().get_template("page.html")
    return page.render(report=report, drawings=drawings, width=WIDTH).encode(errors="replace")


@dataclass(frozen=True)
class _Fragment:
    """A part of the report that is kept on one page, unless it is longer than a page."""

    content: QTextDocument | Picture
    space_above: float
    keep_with_next: bool = False
    header: _Fragment | None = None  # This is repeated above it if it starts a page.

    @property
    def height(self) -> float:
        if isinstance(self.content, Picture):
            return self.content.size.height()
        return self.content.size().height()


def _typeset(macro: str, *arguments: object) -> QTextDocument:
    macros: Any = _templates().get_template("blocks.html").module
    document = QTextDocument()
    document.setDefaultFont(plot_style(LIGHT, PDF_FONT_PIXELS, hinted=False).plain.qfont)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    document.setDefaultTextOption(option)
    document.setDocumentMargin(0)
    document.setDefaultStyleSheet(_templates().get_template("report.css").render())
    document.setHtml(f"<body>{getattr(macros, macro)(*arguments)}</body>")
    document.setTextWidth(TEXT_WIDTH)
    if document.size().height() > TEXT_HEIGHT:
        document.setPageSize(QSizeF(TEXT_WIDTH, TEXT_HEIGHT))
    return document


def _fragments(block: Block) -> Iterator[_Fragment]:
    if isinstance(block, Figure):
        picture = Picture(block, TEXT_WIDTH, PDF_PLOT_HEIGHT, PDF_FONT_PIXELS, captioned=False)
        yield _Fragment(picture, 10, keep_with_next=True)
        yield _Fragment(_typeset("Caption", block), 0)
    elif isinstance(block, Listing):
        header = None
        if block.header:
            header = _Fragment(_typeset("Listing", block, [], True), 10, keep_with_next=True)
            yield header
        for at in range(len(block.rows)):
            document = _typeset("Listing", block, [at], False)
            yield _Fragment(document, 0 if at or header else 6, header=header)
    elif isinstance(block, Heading):
        yield _Fragment(_typeset("Heading", block), 22, keep_with_next=True)
    else:
        leads = isinstance(block, Text) and block.leads
        yield _Fragment(_typeset(type(block).__name__, block), 9, leads)


def _paginate(fragments: list[_Fragment]) -> list[list[tuple[_Fragment, float]]]:
    """The fragments on each page, each with the y of its top."""
    pages: list[list[tuple[_Fragment, float]]] = [[]]
    used = 0.0
    for at, fragment in enumerate(fragments):
        need, last = fragment.space_above + fragment.height, at
        while fragments[last].keep_with_next and last + 1 < len(fragments):
            last += 1
            need += fragments[last].space_above + fragments[last].height
        if need > TEXT_HEIGHT:  # The fragments are too tall to be kept together on any page.
            need = fragment.space_above + fragment.height
        if used and used + need > TEXT_HEIGHT:
            pages.append([])
            used = 0
            if fragment.header and fragment.header.height + need <= TEXT_HEIGHT:
                pages[-1].append((fragment.header, 0))
                used = fragment.header.height
        top = used + fragment.space_above if used else 0
        pages[-1].append((fragment, top))
        while top + fragment.height > TEXT_HEIGHT + 1:
            top -= TEXT_HEIGHT
            pages.append([(fragment, top)])
        used = top + fragment.height
    return pages


def pdf_report(report: Report) -> Job[bytes]:
    application()
    fragments = [_Fragment(_typeset("Title", report), 0)]
    for at, block in enumerate(report.blocks):
        yield Progress(at / len(report.blocks) / 2)
        fragments += _fragments(block)
    pages, buffer = _paginate(fragments), QBuffer()
    with pdf_pages(buffer, PAPER, report.title) as (writer, painter):
        for at, page in enumerate(pages):
            if at:
                writer.newPage()
            for fragment, top in page:
                _paint(painter, fragment, top)
                if isinstance(fragment.content, Picture):
                    yield Progress(0.5 + at / len(pages) / 2)
            _paint_footer(painter, report, f"{at + 1} of {len(pages)}")
    return searchable(contents(buffer))


def _paint(painter: QPainter, fragment: _Fragment, top: float) -> None:
    painter.save()
    painter.translate(SIDE, TOP + top)
    if isinstance(fragment.content, Picture):
        fragment.content.paint(painter)
    else:
        fragment.content.drawContents(painter, QRectF(0, -top, TEXT_WIDTH, TEXT_HEIGHT - 1))
    painter.restore()


def _paint_footer(painter: QPainter, report: Report, page: str) -> None:
    font = plot_style(LIGHT, PDF_FONT_PIXELS, hinted=False).small
    painter.setFont(font.qfont)
    painter.setPen(LIGHT.colour("muted"))
    line = QRectF(SIDE, PAPER_HEIGHT - BOTTOM + 20, TEXT_WIDTH, 2 * font.height)
    text = font.elide(f"{report.title} · {report.byline}", TEXT_WIDTH - 90, middle=True)
    painter.drawText(line, Qt.AlignmentFlag.AlignLeft, text)
    painter.drawText(line, Qt.AlignmentFlag.AlignRight, page)
