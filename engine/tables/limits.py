"""Limits on the size of a table."""

from engine.runtime.errors import InputError

MOST_ROWS = 10_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 1_100_000_000  # Room for the largest text file, at two bytes a cell.
MOST_FILE_BYTES = 2 * 2**30
MOST_UNPACKED_BYTES = 2**30


def check_shape(name: str, rows: int, columns: int = 1) -> None:
    for count, most, noun in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{name} has more than the limit of {most:,} {noun}. "
                f"Save a part of it with fewer {noun}, and open that."
            )


def check_file_size(name: str, size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"{name} is {size / 2**30:.1f} GB, over the limit of {MOST_FILE_BYTES / 2**30:g} GB. "
            "Save a sample of its rows, or save it as Parquet, which is smaller."
        )


def check_unpacked_size(name: str, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to {size / 2**30:.1f} GB, over the limit of "
            f"{MOST_UNPACKED_BYTES / 2**30:g} GB for workbooks. Save the sheet as CSV."
        )
