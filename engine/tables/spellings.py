"""Which spellings are one label: those that differ in case, and near twins such as “high.”."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

_MOST_LETTERS = 6  # More single letters in both cases are an alphabet, or musical keys.
_FEWEST_CODES = 10
_CODES_SEEN = 1000
_is_genotype = re.compile(r"(?:([a-z])[/|]?\1[ ;]?)+").fullmatch
_has_word = re.compile(r"[a-z]{3}|\s").search
_LETTER = r"[^\W\d_]"
# Signs, and marks between digits, carry meaning: A+, A-, <5, 1.5, 1-5, T-1.
_IDLE_MARKS = re.compile(
    rf"(?<={_LETTER})[-\s_.,'’]+(?={_LETTER})"
    rf"|(?<={_LETTER})[\s_]+(?=\d)|(?<=\d)[\s_]+(?={_LETTER})"
    r"|(?<=[^\w\s.,])\s+|\s+(?=[^\w\s.,])"
)
_QUOTED = re.compile(r"""^["'“‘](.+)["'”’]$""")
_ACCENTS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_SHORTEST_ACCENTED = 4  # In a shorter word, an accent more likely makes another word.


def cased_labels(labels: Sequence[str], alike: Iterable[str] | None = None) -> set[str]:
    """The labels whose case tells them from another: genotypes, the letters of an alphabet, and
    codes such as “x7Gq”. `alike` narrows the search, if the caller knows which labels collide."""
    groups: dict[str, set[str]] = defaultdict(set)
    for label in labels if alike is None else alike:
        groups[label.lower()].add(label)
    groups = {key: group for key, group in groups.items() if len(group) > 1}
    if not groups:
        return set()
    seen = list(islice(labels, 0, None, len(labels) // _CODES_SEEN + 1))
    coded = len(seen) >= _FEWEST_CODES and 3 * sum(map(_is_mixed_code, seen)) > len(seen)
    genes = 2 * sum(bool(_is_genotype(each.lower())) for each in seen) > len(seen)
    letters = sum(len(key) == 1 for key in groups)
    alphabet = letters > _MOST_LETTERS or len({each.lower() for each in seen}) == 1
    return {
        label
        for key, group in groups.items()
        if coded
        or (len(key) == 1 and alphabet)
        or (_is_genotype(key) and (genes or any(map(_is_mixed, group))))
        for label in group
    }


def _is_mixed(label: str) -> bool:
    return label not in (label.lower(), label.upper())


def _is_mixed_code(label: str) -> bool:
    return _is_mixed(label) and label != label.capitalize() and not _has_word(label)


def twin_keys(labels: Sequence[str]) -> list[str]:
    """For each label, what it shares with its near twins."""
    bare = [_bare(label) for label in labels]
    cased = cased_labels(list(dict.fromkeys(bare)))
    return [each if each in cased else each.lower() for each in bare]


def _bare(label: str) -> str:
    """The label without closing punctuation, quotes, accents and the marks between its words."""
    bare = label
    if not bare.isascii():
        # Full-width forms become plain ones. NFKC would also turn m² into m2, which is harmless.
        bare = unicodedata.normalize("NFKC", bare)
        if len(bare) >= _SHORTEST_ACCENTED:
            bare = _ACCENTS.sub("", unicodedata.normalize("NFD", bare))
    bare = _QUOTED.sub(r"\1", bare.rstrip(" .,;:!。、")).strip()
    return _IDLE_MARKS.sub("", bare) or label


def near_twins(labels: Sequence[str]) -> list[list[str]]:
    """The groups of labels that are near twins, each in the order given."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label, key in zip(labels, twin_keys(labels), strict=True):
        groups[key].append(label)
    return [group for group in groups.values() if len(group) > 1]
