"""Reading Weka's ARFF format, dense and sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from msgspec.structs import replace

from engine.runtime.errors import InputError
from engine.runtime.jobs import Job
from engine.study.schema import Kind, Reading
from engine.tables import text
from engine.tables.limits import check_shape
from engine.tables.notes import Notes
from engine.tables.source import CHUNK_CELLS, CellSource, Chunk, Layout, Row, text_chunk

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(?:,|$)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,{{}}]+")
looks_like_arff = re.compile(rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s").match


def open_arff(name: str, file: BinaryIO, reading: Reading, notes: Notes) -> Job[Arff]:
    found = yield from text.open_text(name, file, reading.encoding, notes)
    return Arff(name, replace(reading, encoding=found.encoding), found.most_lines, found)


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], cell[1:-1])
    return cell


@dataclass(eq=False)
class Arff(CellSource):
    file: text.TextFile
    zeros: list[str] = field(default_factory=list)  # The values that a sparse row omits.

    def _lines(self) -> Iterator[tuple[int, str]]:
        for first, block in self.file.blocks(text.BLOCK_BYTES // 8):
            for number, line in enumerate(map(str.strip, block.decode().split("\n")), first):
                if line and line[0] != "%":
                    yield number, line

    def layout(self, notes: Notes) -> Layout:
        names: list[str] = []
        declared: dict[int, Kind] = {}
        for number, line in self._lines():
            if line.lower().startswith("@data") and names:
                check_shape(self.name, 0, len(names))
                floats = frozenset(at for at, kind in declared.items() if kind == "number")
                return Layout(
                    names,
                    number + 1,
                    floats=floats,
                    mark="point",
                    declared=declared,
                    structured=True,
                )
            if attribute := _ATTRIBUTE.match(line):
                at, kind = len(names), attribute[2].lower()
                names.append(_unquoted(attribute[1]))
                self.zeros.append("0")
                if kind.startswith("{"):
                    declared[at] = "category"
                    self.zeros[at] = _unquoted(next(iter(_WORD.findall(attribute[2])), ""))
                elif kind.startswith(("numeric", "real", "integer")):
                    declared[at] = "number"
                elif kind.startswith("date"):
                    declared[at] = "date"
                elif kind.startswith("relational"):
                    raise InputError(
                        f"{self.name} nests tables in line {number}. Flatten it to one row a case."
                    )
        raise InputError(f"{self.name} is cut off: it has no @data line. Copy or export it again.")

    def chunks(self, layout: Layout, notes: Notes) -> Iterator[Chunk]:
        rows: list[Row] = []
        for number, line in self._lines():
            if number < layout.first_line:
                continue
            cells = self._sparse(line) if line[0] == "{" else _dense(line, layout.width)
            if cells is None or len(cells) < layout.width:
                notes.skipped("cut-off or malformed row", [number])
                continue
            rows.append(Row(number, cells))
            if len(rows) * layout.width >= CHUNK_CELLS:
                yield text_chunk(rows, layout.width, notes)
                rows = []
        yield text_chunk(rows, layout.width, notes)

    def _sparse(self, line: str) -> list[str] | None:
        words, cells = _WORD.findall(line[: line.rfind("}")]), self.zeros.copy()
        try:
            for at, cell in zip(words[::2], words[1::2], strict=True):
                cells[int(at)] = _unquoted(cell)
        except ValueError, IndexError:
            return None
        return cells if "}" in line else None


def _dense(line: str, width: int) -> list[str]:
    if "," not in line and width > 1:
        return list(map(_unquoted, _WORD.findall(line)))
    if "'" in line or '"' in line:
        return list(map(_unquoted, _CELL.findall(line)))[:-1]
    return line.partition(" %")[0].split(",")
