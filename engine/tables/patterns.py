"""How numbers and missing cells are spelled. The patterns suit both `re` and polars."""

import re
from typing import Literal

DecimalMark = Literal["point", "comma"]

# Missing in any column.
MISSING_LABELS = (
    *("NA", "na", "N/A", "n/a", "N/a", "#N/A", "#NA", "N.A.", "n.a.", "<NA>", "NaT", "\\N"),
    *("NaN", "nan", "NAN", "NULL", "null", "Null", "(null)", "?", "-", "--", "–", "—", "."),
)
# Missing among numbers and dates, in any case; among labels, "None" is an answer.
MISSING_VALUE = (
    r"(?i)^(?:[-–—−?.*_/…:]+|#?n\.?/?[ad]\.?|<na>|-?nan|nat|\(?null\)?|none|nil|missing|unknown"
    r"|\(?blank\)?|\\n|k\.? ?a\.?|not available|no data|无|無|缺失|空|[$€£¥] *-)$"
)
ERROR = (
    r"^(?:#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|GETTING_DATA|FIELD!"
    r"|BLOCKED!|CONNECT!|BUSY!|UNKNOWN!|PYTHON!|WERT!|BEZUG!|ZAHL!|NV|VALEUR!|¡[A-Z/0]+!|##+)"
    r"|Err:[0-9]{3})$"
)
NON_FINITE = rf"{ERROR}|(?i:^[-+−]?(?:inf|infinity|∞)$)"

# Typographic and full-width characters, and what they stand for in a number or a date.
ASCII_EQUIVALENTS = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
    "’": "'",
    "￥": "¥",
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%()/:$"},
}
_TO_ASCII = str.maketrans(ASCII_EQUIVALENTS)

EXPONENT = r"(?:[eE][-+]?[0-9]+|[dD][-+][0-9]+)"
_SPACED = r"[1-9][0-9]{0,2}(?:[ '][0-9]{3})+"
DIGITS: dict[DecimalMark, str] = {
    "point": (
        rf"(?:(?:[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}|{_SPACED}|[0-9]+)"
        r"(?:\.[0-9]*)?|\.[0-9]+)"
    ),
    "comma": rf"(?:(?:[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+|{_SPACED}|[0-9]+)(?:,[0-9]+)?|,[0-9]+)",
}
CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|Rs\.?|kr\.?)"
SIGN = rf"(?:{CURRENCY}|[%‰])"
UNIT = r"(?:[A-Za-z°µμ℃℉㎡Ωł一-龥][A-Za-z°µμłč²³/.一-龥]{0,9})"


def number_pattern(digits: str, after: str = SIGN) -> str:
    """A whole cell: these digits with their sign or brackets, currency and what comes after."""
    signed = rf"[-+]? ?(?:{CURRENCY} ?)?[-+]?{digits}{EXPONENT}? ?{after}?"
    bracketed = rf"(?:{CURRENCY} ?)?\((?:{CURRENCY} ?)?{digits} ?{after}?\) ?{SIGN}?"
    return rf"^(?:{signed}|{bracketed}|{digits}-)$"


# What a library's float parser reads as it stands.
FLOAT: dict[DecimalMark, str] = {
    "point": r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$",
    "comma": r"^[-+]?(?:[0-9]+,?[0-9]*|,[0-9]+)(?:[eE][-+]?[0-9]+)?$",
}
# Zero-padded, or too long for a float to tell apart.
CODE = r"^(?:0[0-9]{2,}|[0-9]{17,})$"

is_float = {mark: re.compile(pattern).match for mark, pattern in FLOAT.items()}
is_number = {mark: re.compile(number_pattern(digits)).match for mark, digits in DIGITS.items()}
is_code = re.compile(CODE).match
is_missing = re.compile(MISSING_VALUE).match
is_non_finite = re.compile(NON_FINITE).match


def to_ascii(cell: str) -> str:
    """The cell with typographic and full-width signs and digits replaced by ASCII ones."""
    return cell if cell.isascii() else cell.translate(_TO_ASCII)


def is_any_number(cell: str) -> bool:
    return bool(is_number["point"](cell) or is_number["comma"](cell))
