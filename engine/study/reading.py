"""What reading a table makes of a column: its kind, and a name that is matched loosely."""

from typing import Literal

Kind = Literal["number", "category", "date", "text"]


def name_key(name: str) -> str:
    """A key for comparing column names that ignores case and spacing."""
    return " ".join(name.split()).casefold()
