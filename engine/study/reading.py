"""How a file is read. What is left unset is worked out from the file."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Kind = Literal["number", "category", "date", "text"]


class Reading(Struct, frozen=True, forbid_unknown_fields=True):
    encoding: Annotated[
        str | None, Meta(title="Encoding", description="Text encoding, such as utf-8 or gb18030.")
    ] = None
    separator: Annotated[
        str | None,
        Meta(title="Separator", description="What parts the cells; a space means runs of spaces."),
    ] = None
    sheet: Annotated[str | None, Meta(title="Sheet", description="The workbook's sheet.")] = None
    header_row: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(title="Header row", description="The line that names the columns; 0 for none."),
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        Meta(title="Decimal mark", description="Settles numbers such as 1,234."),
    ] = None
    date_order: Annotated[
        Literal["day_first", "month_first"] | None,
        Meta(title="Date order", description="Settles dates such as 03/04/2024."),
    ] = None
    missing_codes: Annotated[
        tuple[str, ...],
        Meta(title="Missing-value codes", description="Values that mean missing, such as -200."),
    ] = ()
    column_codes: Annotated[
        tuple[tuple[str, str], ...],
        Meta(title="Codes by column", description="COLUMN=VALUE: missing in that column only."),
    ] = ()
    kinds: Annotated[
        tuple[tuple[str, Kind], ...],
        Meta(title="Column types", description="COLUMN=TYPE: number, category, date or text."),
    ] = ()


def name_key(name: str) -> str:
    """What two column names share when they differ only in case and spacing."""
    return " ".join(name.split()).casefold()
