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
from gui.plots.style import style_for
from gui.theme.colours import LIGHT

PLOT_HEIGHT, LETTERS = 340, 12
PRINTED_PLOT_HEIGHT, PRINTED_LETTERS = 262, 11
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
            picture = Picture(block, WIDTH, PLOT_HEIGHT, LETTERS, captioned=False)
            yield BUSY
            drawings[block] = b64encode(picture.svg()).decode()
    page = _templates().get_template("page.html")
    return page.render(report=report, drawings=drawings, width=WIDTH).encode(errors="replace")


@dataclass(frozen=True)
class _Piece:
    """A stretch of the report that is not parted, unless it is longer than a page."""

    content: QTextDocument | Picture
    above: float  # The space before it.
    with_next: bool = False
    header: "_Piece | None" = None  # Repeated above it, if it starts a page.

    @property
    def height(self) -> float:
        if isinstance(self.content, Picture):
            return self.content.size.height()
        return self.content.size().height()


def _typeset(macro: str, *arguments: object) -> QTextDocument:
    macros: Any = _templates().get_template("blocks.html").module
    document = QTextDocument()
    document.setDefaultFont(style_for(LIGHT, PRINTED_LETTERS, hinted=False).plain.font)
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


def _pieces(block: Block) -> Iterator[_Piece]:
    if isinstance(block, Figure):
        picture = Picture(block, TEXT_WIDTH, PRINTED_PLOT_HEIGHT, PRINTED_LETTERS, captioned=False)
        yield _Piece(picture, 10, with_next=True)
        yield _Piece(_typeset("Caption", block), 0)
    elif isinstance(block, Listing):
        yield from _rows(block)
    elif isinstance(block, Heading):
        yield _Piece(_typeset("Heading", block), 22, with_next=True)
    else:
        leads = isinstance(block, Text) and block.leads
        yield _Piece(_typeset(type(block).__name__, block), 9, leads)


def _rows(listing: Listing) -> Iterator[_Piece]:
    header = None
    if listing.header:
        header = _Piece(_typeset("Listing", listing, [], True), 10, with_next=True)
        yield header
    for at in range(len(listing.rows)):
        document = _typeset("Listing", listing, [at], False)
        yield _Piece(document, 0 if at or header else 6, header=header)


def _paged(pieces: list[_Piece]) -> list[list[tuple[_Piece, float]]]:
    """Each page's pieces, with their tops."""
    pages: list[list[tuple[_Piece, float]]] = [[]]
    used = 0.0
    for at, piece in enumerate(pieces):
        need, last = piece.above + piece.height, at
        while pieces[last].with_next and last + 1 < len(pieces):
            last += 1
            need += pieces[last].above + pieces[last].height
        if need > TEXT_HEIGHT:  # They cannot share a page anyway.
            need = piece.above + piece.height
        if used and used + need > TEXT_HEIGHT:
            pages.append([])
            used = 0
            if piece.header and piece.header.height + need <= TEXT_HEIGHT:
                pages[-1].append((piece.header, 0))
                used = piece.header.height
        top = used + piece.above if used else 0
        pages[-1].append((piece, top))
        while top + piece.height > TEXT_HEIGHT + 1:
            top -= TEXT_HEIGHT
            pages.append([(piece, top)])
        used = top + piece.height
    return pages


def pdf_report(report: Report) -> Job[bytes]:
    application()
    pieces = [_Piece(_typeset("Title", report), 0)]
    for at, block in enumerate(report.blocks):
        yield Progress(at / len(report.blocks) / 2)
        pieces += _pieces(block)
    pages, buffer = _paged(pieces), QBuffer()
    with pdf_pages(buffer, PAPER, report.title) as (writer, painter):
        for at, page in enumerate(pages):
            if at:
                writer.newPage()
            for piece, top in page:
                _paint(painter, piece, top)
                if isinstance(piece.content, Picture):
                    yield Progress(0.5 + at / len(pages) / 2)
            _paint_footer(painter, report, f"{at + 1} of {len(pages)}")
    return searchable(contents(buffer))


def _paint(painter: QPainter, piece: _Piece, top: float) -> None:
    painter.save()
    painter.translate(SIDE, TOP + top)
    if isinstance(piece.content, Picture):
        piece.content.paint(painter)
    else:
        piece.content.drawContents(painter, QRectF(0, -top, TEXT_WIDTH, TEXT_HEIGHT - 1))
    painter.restore()


def _paint_footer(painter: QPainter, report: Report, page: str) -> None:
    letters = style_for(LIGHT, PRINTED_LETTERS, hinted=False).small
    painter.setFont(letters.font)
    painter.setPen(LIGHT.colour("muted"))
    line = QRectF(SIDE, PAPER_HEIGHT - BOTTOM + 20, TEXT_WIDTH, 2 * letters.height)
    words = letters.elide(f"{report.title} · {report.byline}", TEXT_WIDTH - 90, middle=True)
    painter.drawText(line, Qt.AlignmentFlag.AlignLeft, words)
    painter.drawText(line, Qt.AlignmentFlag.AlignRight, page)
