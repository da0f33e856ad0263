"""The notes that tell the user how a table was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.runtime.arrays import Index
from engine.runtime.formatting import counted, listed

SHOWN_LINES = 5
MOST_NOTES = 40


@dataclass
class _Tally:
    count: int = 0
    first_lines: list[int] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    def sentence(self, sentence: str, noun: str) -> str:
        what = counted(self.count, noun) + (f" in {listed(self.columns)}" if self.columns else "")
        lines = self.first_lines
        shown = ", ".join([*map(str, lines[:SHOWN_LINES]), *["…"] * (len(lines) > SHOWN_LINES)])
        return f"{sentence.replace('{}', what, 1)} (line{'s' * (len(lines) > 1)} {shown})."


class Notes:
    """Collects remarks, so that each kind is said once however often it comes up."""

    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._tallies: dict[tuple[str, str], _Tally] = {}
        self._columns: dict[str, list[str]] = {}

    def add(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def lines(self, sentence: str, noun: str, lines: Sequence[int] | Index) -> None:
        """`sentence` has a {} for the count of `noun`, and is followed by the first lines."""
        if len(lines):
            tally = self._tallies.setdefault((sentence, noun), _Tally())
            tally.count += len(lines)
            first = {*tally.first_lines, *map(int, lines[: SHOWN_LINES + 1])}
            tally.first_lines = sorted(first)[: SHOWN_LINES + 1]

    def skipped(self, noun: str, lines: Sequence[int] | Index) -> None:
        self.lines("Skipped {}", noun, lines)

    def cells(self, sentence: str, noun: str, column: str, lines: Index) -> None:
        """As `lines`, and names the column too."""
        if len(lines):
            if len(self._tallies) >= MOST_NOTES and (sentence, noun) not in self._tallies:
                sentence = "Counted a further {} as missing"
            self.lines(sentence, noun, lines)
            self._tallies[sentence, noun].columns.append(column)

    def column(self, sentence: str, name: str) -> None:
        """`sentence` has a {} for the names of the columns that it is said of."""
        self._columns.setdefault(sentence, []).append(name)

    def merge(self, other: Notes) -> None:
        self._sentences += other._sentences
        self._tallies |= other._tallies
        self._columns |= other._columns

    def sentences(self) -> tuple[str, ...]:
        return (
            *self._sentences,
            *(tally.sentence(*key) for key, tally in self._tallies.items()),
            *(text.replace("{}", listed(names), 1) for text, names in self._columns.items()),
        )
