"""A text file's bytes as blocks of UTF-8 that end at the end of a row."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job
from engine.tables.notes import Notes

BLOCK_BYTES = 4 * 2**20
_SAMPLE_BYTES = 2**16
_LONGEST_ROW = 64 * 2**20
_LONGEST_QUOTE = 2**18
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_NARROW = ["utf_8", "cp1252", "gb18030", "big5"]
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1e]")


@dataclass(frozen=True)
class TextSurvey:
    size: int
    line_ends: int  # Never too few.
    encoding: str


def survey(name: str, file: BinaryIO, encoding: str | None, notes: Notes) -> Job[TextSurvey]:
    """One quick pass, to count the lines and to see the bytes that tell the encoding."""
    file.seek(0)
    start = file.read(_SAMPLE_BYTES)
    # UTF-16 has a byte-order mark, or else zeros in every other byte.
    lopsided = abs(start[::2].count(0) - start[1::2].count(0))
    wide = start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or 4 * lopsided > len(start)
    if not wide and _is_binary(start.decode("latin-1")):
        raise binary_error(name)
    file.seek(0)
    size = line_ends = 0
    sample = start if wide else b""
    while block := file.read(BLOCK_BYTES // 4):
        codes = np.frombuffer(block, np.uint8)
        feeds = codes == 10
        line_ends += int(np.count_nonzero(feeds))
        if b"\r" in block:  # Those that no \n follows.
            step = 2 if wide else 1
            line_ends += int(np.count_nonzero((codes[:-step] == 13) > feeds[step:])) + 1
        if not wide and len(sample) < _SAMPLE_BYTES and codes.max() > 127:
            sample += _foreign_lines(block, size == 0, len(block) < BLOCK_BYTES // 4)
        size += len(block)
        yield BUSY
    if encoding:
        chosen = _known(encoding)
    else:
        chosen = _detected(name, sample, wide) if sample else "utf-8"
        if not chosen.startswith("utf"):
            notes.say(f"Read as {chosen} text. If letters look wrong, choose another encoding.")
    if wide and not encoding and _is_binary(start.decode(chosen, errors="replace")):
        raise binary_error(name)
    return TextSurvey(size, line_ends, chosen)


def _is_binary(text: str) -> bool:
    return len(_CONTROLS.findall(text)) > max(3, len(text) // 50)


def _foreign_lines(block: bytes, is_first: bool, is_last: bool) -> bytes:
    """Whole lines with bytes beyond ASCII."""
    lines = block.splitlines(keepends=True)[0 if is_first else 1 : None if is_last else -1]
    return b"".join([line for line in lines if not line.isascii()][:500])


def _detected(name: str, sample: bytes, wide: bool) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_WIDE if wide else _NARROW, threshold=10)
    # UTF-8 is never valid by accident, and Chinese never has its high bytes only one at a time.
    lone = len(re.findall(rb"[\x80-\xff]{2}", sample)) * 8 < len(
        re.findall(rb"[\x80-\xff]", sample)
    )
    favoured = ("utf_8", "cp1252") if lone else ("utf_8",)
    found = [each for each in favoured if any(each in m.could_be_from_charset for m in matches)]
    if found:
        return _known(found[0])
    if best := matches.best():
        return _known(best.encoding)
    if wide:
        raise binary_error(name)
    return "utf-8"


def _known(encoding: str) -> str:
    try:
        b"a".decode(encoding, errors="replace")
        return codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"“{encoding}” is not a known encoding. Try utf-8, utf-16, cp1252, gb18030 or big5."
        ) from error


def binary_error(name: str) -> InputError:
    return InputError(
        f"{name} holds binary data, not a table. "
        "Export the table as CSV, xlsx, xls, ods, Parquet or ARFF, and open that."
    )


def blocks(name: str, file: BinaryIO, encoding: str, size: int) -> Iterator[bytes]:
    """Blocks with \\n line ends. Only the last may lack one; bad bytes become U+FFFD."""
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    rest, first = b"", True
    while raw := _read_lines(file, size):
        if encoding != "utf-8" or decoder.getstate()[0] or np.frombuffer(raw, np.uint8).max() > 127:
            try:
                raw = decoder.decode(raw).encode(errors="replace")
            except UnicodeError as error:
                raise InputError(
                    f"{name} is not {encoding} text. Choose another encoding."
                ) from error
        block = rest + (raw.removeprefix(codecs.BOM_UTF8) if first else raw)
        first = False
        if b"\0" in block:  # Padding that fixed-width exports leave.
            block = block.replace(b"\0", b"")
        if b"\r" in block:  # The last may be half of \r\n.
            block = _line_feeds(block[:-1]) + b"\r" if block.endswith(b"\r") else _line_feeds(block)
        end = _row_end(block)
        if end:
            yield block[:end]
        rest = block[end:]
        if len(rest) > _LONGEST_ROW:
            raise InputError(f"{name} has a line of over 64 MB. Save it with a line for each row.")
    if rest := _line_feeds(rest + decoder.decode(b"", final=True).encode()).rstrip(b"\x1a"):
        yield rest


def _read_lines(file: BinaryIO, size: int) -> bytes:
    """On to a line's end where one is near, so that most blocks need no joining or cutting."""
    start = file.tell()
    file.seek(start + size)
    more = len(file.readline(_SAMPLE_BYTES))
    file.seek(start)
    return file.read(size + more)


def _line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _row_end(block: bytes) -> int:
    """The last line end outside quotes, unless a stray quote hides them all."""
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
