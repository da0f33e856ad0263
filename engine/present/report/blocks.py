"""What a report is made of. All text is plain, never markup."""

from dataclasses import dataclass

from engine.diagnosis.result import Tone
from engine.present.figures.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    tone: str = ""  # It may also be "muted" or "warning".
    leads: bool = False  # It introduces the next block, so a page must not end between them.


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class VerdictBox:
    headline: str
    term: str
    sentence: str
    confidence: str
    tone: Tone
    standing: str = ""  # The error in plain words.


@dataclass(frozen=True)
class Listing:
    header: tuple[str, ...]  # An empty header gives a table without a header row.
    rows: tuple[tuple[str, ...], ...]
    widths: tuple[int, ...]  # These are percentages of the page's width.
    numeric: tuple[int, ...] = ()  # These columns are aligned right.
    marked: tuple[int, ...] = ()  # These rows are highlighted.


Block = Heading | Text | Code | VerdictBox | Listing | Figure


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    byline: str
    blocks: tuple[Block, ...]
