"""What a report is made of. All text is plain, never markup."""

from dataclasses import dataclass

from engine.present.figures.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    tone: str = ""  # Or "muted" or "warning".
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
    tone: str  # "good", "warning" or "bad".


@dataclass(frozen=True)
class Listing:
    header: tuple[str, ...]  # May be empty.
    rows: tuple[tuple[str, ...], ...]
    widths: tuple[int, ...]  # In percent.
    numeric: tuple[int, ...] = ()  # The columns that are set to the right.
    marked: tuple[int, ...] = ()  # The rows that stand out.


Block = Heading | Text | Code | VerdictBox | Listing | Figure


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    byline: str
    blocks: tuple[Block, ...]
