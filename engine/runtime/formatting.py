"""Numbers and lists as people read them, and numbers as people type them."""

import math
from collections.abc import Iterable


def number(value: float | None) -> str:
    """Four significant digits."""
    if value is None or not math.isfinite(value):
        return "–"
    if 1e4 <= abs(value) < 1e6:
        return f"{float(f'{value:.4g}'):,.0f}".replace("-", "−")
    digits, _, exponent = f"{value + 0.0:.4g}".partition("e")
    return (f"{digits}e{int(exponent)}" if exponent else digits).replace("-", "−")


def signed(value: float | None) -> str:
    return ("+" if value and value > 0 else "") + number(value)


def percent(share: float) -> str:
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{share:.1%}" if 0 < abs(share) < 0.01 else f"{share:,.0%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """Quoted names in a sentence: “a”, “b” and 3 more."""
    quoted = [f"“{name}”" for name in names]
    if len(quoted) > most:
        quoted = [*quoted[:most], f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def typed_amount(text: str) -> float | str:
    """A number, or a share in per cent."""
    value = typed_number(text.removesuffix("%"))
    return text if isinstance(value, str) else value / 100 if text.endswith("%") else value


def typed_number(text: str) -> float | str:
    """The number, or the text unchanged if it is none, so that the setting can reject it."""
    try:
        value = float(text)
    except ValueError:
        return text
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
