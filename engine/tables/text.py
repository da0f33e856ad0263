"""Reading a text file as blocks of UTF-8, each of which ends at the end of a row."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job
from engine.tables.encoding import CHOOSE_ENCODING, SAMPLE_BYTES, SCORED_BYTES, choose_encoding
from engine.tables.notes import Notes

BLOCK_BYTES = 4 * 2**20
_LONGEST_ROW = 64 * 2**20
_LONGEST_QUOTE = 2**18


@dataclass(frozen=True, eq=False)
class TextFile:
    name: str
    file: BinaryIO
    encoding: str
    size: int
    most_lines: int  # An upper bound.

    def blocks(self, size: int) -> Iterator[tuple[int, bytes]]:
        """Each block's first line number and text. Lines end in \\n, which the last may lack."""
        rest, line = b"", 1
        try:
            for decoded in self._decoded(size):
                block = rest + decoded
                if b"\0" in block:  # Fixed-width exports pad their cells with zero bytes.
                    block = block.replace(b"\0", b"")
                if b"\r" in block:
                    # A final \r is kept as it is, because it may be the first half of \r\n.
                    ending = b"\r" if block.endswith(b"\r") else b""
                    block = _line_feeds(block.removesuffix(ending)) + ending
                if end := _row_end(block):
                    yield line, block[:end]
                    line += int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == 10))
                rest = block[end:]
                if len(rest) > _LONGEST_ROW:
                    raise InputError(
                        f"{self.name} has a line of over 64 MB. Save it with a line for each row."
                    )
        except UnicodeError as error:
            place = ""
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(error.encoding, errors="replace")
                line += _line_feeds(rest + before.encode()).count(b"\n")
                place = f": line {line} has the invalid byte 0x{error.object[error.start]:02X}"
            raise InputError(
                f"{self.name} cannot be read as {self.encoding} text{place}. "
                f"Correct the file in a text editor and save it as UTF-8, or {CHOOSE_ENCODING}."
            ) from error
        if rest := _line_feeds(rest).rstrip(b"\x1a"):  # DOS programs end a file with this byte.
            yield line, rest

    def _decoded(self, size: int) -> Iterator[bytes]:
        """The file as UTF-8 without a byte-order mark. Raises UnicodeError at an invalid byte."""
        self.file.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        prefix = codecs.BOM_UTF8
        while raw := _read_lines(self.file, size):
            # ASCII is UTF-8 already, unless it interrupts a character from the previous block.
            if self.encoding != "utf-8" or decoder.getstate()[0] or not raw.isascii():
                raw = decoder.decode(raw).encode()
            yield raw.removeprefix(prefix)
            prefix = b""
        yield decoder.decode(b"", final=True).encode()


def open_text(name: str, file: BinaryIO, encoding: str | None, notes: Notes) -> Job[TextFile]:
    """The file, after one quick pass that counts its lines and finds where its ASCII ends."""
    file.seek(0)
    size, lines, first_non_ascii = 0, 1, None
    while block := file.read(BLOCK_BYTES // 4):
        codes = np.frombuffer(block, np.uint8)
        if first_non_ascii is None and not block.isascii():
            first_non_ascii = size + int(np.argmax(codes > 127))
        lines += int(np.count_nonzero(codes == 10))
        if b"\r" in block:
            # A \r ends a line too, unless \n follows. In UTF-16, a zero byte lies between the two.
            codes = np.frombuffer(block.replace(b"\0", b""), np.uint8)
            lines += int(np.count_nonzero((codes[:-1] == 13) & (codes[1:] != 10))) + 1
        size += len(block)
        yield BUSY
    encoding = choose_encoding(name, _sample(file, first_non_ascii or 0), encoding, notes)
    return TextFile(name, file, encoding, size, lines)


def _sample(file: BinaryIO, offset: int) -> bytes:
    """Whole characters from shortly before `offset`, whatever their encoding."""
    file.seek(offset - offset % (SCORED_BYTES // 2))
    sample = file.read(SAMPLE_BYTES)
    if len(sample) < SAMPLE_BYTES:
        return sample
    # No character of UTF-8, GB18030 or Big5 has a byte below 0x30 in it, so a cut after one is
    # safe. The padding completes a character of UTF-16 or UTF-32.
    sample = sample.rstrip(bytes(range(0x30, 0x100))) or sample
    return sample + bytes(-len(sample) % 4)


def _read_lines(file: BinaryIO, size: int) -> bytes:
    """`size` bytes and the rest of their last line, so that most blocks need no joining."""
    start = file.tell()
    file.seek(start + size)
    more = len(file.readline(SAMPLE_BYTES))
    file.seek(start)
    return file.read(size + more)


def _line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _row_end(block: bytes) -> int:
    """The position after the last line end outside quotes. A stray quote is ignored."""
    last = end = block.rfind(b"\n") + 1
    if b'"' in block:
        quotes = np.count_nonzero(np.frombuffer(block, np.uint8, end) == 34)
        while quotes % 2 and last - end < _LONGEST_QUOTE:
            start = block.rfind(b"\n", 0, end - 1) + 1
            quotes -= block.count(b'"', start, end)
            end = start
        if quotes % 2:
            return last
    return end
