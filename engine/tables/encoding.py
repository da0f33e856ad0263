"""Which encoding a text file is read in."""

import codecs
import re

from engine.runtime.errors import InputError
from engine.tables.notes import Notes

SAMPLE_BYTES = 2**16
# charset-normalizer scores this many bytes. More would dilute a few letters among the numbers.
SCORED_BYTES = 256
CHOOSE_ENCODING = "choose its encoding, such as gb18030 (on the command line, --encoding)"

_CANDIDATES = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030", "big5"]
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1e]")
_EXPORT = "Export the table as CSV, xlsx, xls, ods, Parquet or ARFF, and open that."


def choose_encoding(name: str, sample: bytes, given: str | None, notes: Notes) -> str:
    """Python's name for the encoding that the user gave, or else for the sample's."""
    encoding = _codec_name(given or ("utf-8" if _is_utf8(sample) else _detect(name, sample)))
    if _is_binary(sample.decode(encoding, errors="replace")):
        remedy = f" If it is text but not {encoding}, {CHOOSE_ENCODING}." if given else ""
        raise InputError(f"{name} holds binary data, not a table. {_EXPORT}{remedy}")
    if not given and not encoding.startswith("utf"):
        notes.add(f"Read as {encoding} text. If letters look wrong, choose another encoding.")
    return encoding


def _is_utf8(sample: bytes) -> bool:
    """Whether the sample is UTF-8 text, intact or with a few bad bytes that decoding will refuse.

    charset-normalizer cannot be asked: one bad byte makes it name a legacy encoding, and so can
    a rare symbol in valid UTF-8. Each word counts once, since a legacy label may be valid UTF-8
    by chance and fill a column.
    """
    words = set(re.findall(rb"[\x80-\xff]+", sample))
    valid_bytes = sum(len(word.decode(errors="ignore").encode()) for word in words)
    errors = sum(word.decode(errors="replace").count("\ufffd") for word in words)
    return (not errors or valid_bytes > errors) and not _is_binary(sample.decode(errors="replace"))


def _detect(name: str, sample: bytes) -> str:
    """The encoding that charset-normalizer ranks first. A tie is for the user to settle."""
    # Imported here because UTF-8 files do not need it.
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, steps=1, chunk_size=SCORED_BYTES, cp_isolation=_CANDIDATES)
    if (best := matches.best()) is None:
        raise InputError(
            f"{name} holds binary data, or text in an encoding that was not recognised. "
            f"{_EXPORT} If it is text, {CHOOSE_ENCODING}."
        )
    tied = [
        each for each in matches if (each.chaos, each.coherence) == (best.chaos, best.coherence)
    ]
    # “°C” is a valid Chinese character too, but Chinese text has bytes beyond ASCII in pairs.
    western = not re.search(rb"[\x80-\xff]{2}", sample)
    tied = [each for each in tied if (each.encoding == "cp1252") == western] or tied
    if len(tied) > 1:
        readings = (f"“{_first_non_ascii_word(str(each))}” in {each.encoding}" for each in tied)
        raise InputError(
            f"{name} is not UTF-8, and has too few letters to tell its encoding: it reads "
            f"{' or '.join(readings)}. Save it as UTF-8, or {CHOOSE_ENCODING}."
        )
    return tied[0].encoding


def _first_non_ascii_word(text: str) -> str:
    return next((word[:30] for word in re.split(r"[,;|\s]", text) if not word.isascii()), "")


def _is_binary(text: str) -> bool:
    return len(_CONTROLS.findall(text)) > max(3, len(text) // 50)


def _codec_name(encoding: str) -> str:
    try:
        b"a".decode(encoding, errors="replace")  # Refuses codecs such as hex, which give no text.
        return codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"“{encoding}” is not a known encoding. Try utf-8, utf-16, cp1252, gb18030 or big5."
        ) from error
