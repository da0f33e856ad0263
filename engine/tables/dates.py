"""Parsing a column of text as dates or as times of day."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine.runtime.arrays import Floats

Order = Literal["day_first", "month_first"]

DAY = 86_400
_MOST_FORMATS = 12
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:1[5-9]|2[0-2])\d\d"
_SMALL = r"[0-3]?\d"
# <a> and <b> are the day and the month, in the order that the column shows.
_DAYS = [
    (re.compile(pattern, re.IGNORECASE), template)
    for year, code in ((_YEAR, "%Y"), (r"\d\d", "%y"))
    for pattern, template in (
        (rf"{_YEAR}([-/.]){_SMALL}\1{_SMALL}", r"%Y\1%m\1%d"),
        (rf"{_SMALL}([-/]){_SMALL}\1{year}", rf"<a>\1<b>\1{code}"),
        (rf"\d\d\.\d\d\.{year}", f"<a>.<b>.{code}"),
        (rf"{_SMALL}\.( ?){_SMALL}\.\1{_YEAR}", r"<a>.\1<b>.\1%Y"),
        (rf"{_SMALL}(\.? |[-/]?){_MONTH}([.,]? |[-/]?){year}", rf"%d\1%B\2{code}"),
        (rf"{_MONTH}(\.? |[-/]){_SMALL}(,? |[-/,]){year}", rf"%B\1%d\2{code}"),
        (rf"{_YEAR}([-/ ]){_MONTH}\1{_SMALL}", r"%Y\1%B\1%d"),
        (rf"{_YEAR}年{_SMALL}月{_SMALL}日", "%Y年%m月%d日"),
        (rf"{_YEAR}年{_SMALL}月", "%Y年%m月"),
        (rf"{_YEAR}([-/M])(?:0[1-9]|1[0-2])", r"%Y\1%m"),
        (rf"[01]?\d([-/]){_YEAR}", r"%m\1%Y"),
        (rf"{_MONTH}([-/ ]){year}", rf"%B\1{code}"),
        (rf"{_YEAR}([-/ ]){_MONTH}", r"%Y\1%B"),
    )
]
_CLOCK = re.compile(
    r"(?P<gap>T|,? +)\d?\d(?P<colon>[:.])\d\d(?P<seconds>(?P=colon)\d\d(?:\.\d+)?)?"
    r"(?P<half> ?[ap]m)?(?:(?P<space> ?)(?P<zone>Z|[-+]\d\d(?::?\d\d)?))?$",
    re.IGNORECASE,
)
# These rewrite weekdays, ordinals, zone names and quarters into forms that strptime knows.
_REWRITES = [
    (r"(?i)^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[.,]? +", ""),
    (r"([0-9])(?:st|nd|rd|th)\b", "${1}"),
    (r"(?i)\bsept\b", "Sep"),
    (r" (?:UTC|GMT)$", ""),
    (r"^([A-Za-z]{3}) +([0-9]+) ([0-9:]{8})(?: UTC| GMT)? ([0-9]{4})$", "${1} ${2} ${4} ${3}"),
    # Without a day, polars reads a month of two digits only.
    (r"^([0-9]{4})年([1-9])月$", "${1}年0${2}月"),
    (r"^([1-9][-/][0-9]{4})$", "0${1}"),
    (r"^Q([1-4])[-/ ]([0-9]{4})$", "${2}Q${1}"),
    *((rf"^([0-9]{{4}})[-/ ]?Q{n + 1}$", f"${{1}}-{3 * n + 1:02}") for n in range(4)),
]
_IN_PYTHON = [(re.compile(old), re.sub(r"\$\{(\d)\}", r"\\g<\1>", new)) for old, new in _REWRITES]
_TIME = (
    r"^(?P<h>[0-9]{1,3})(?::(?P<m>[0-5][0-9])(?::(?P<s>[0-5][0-9](?:\.[0-9]+)?))?"
    r"|\.(?P<dm>[0-5][0-9])\.(?P<ds>[0-5][0-9])) ?(?P<half>[aApP][mM])?$"
)
is_time = re.compile(_TIME).match
_has_digits = re.compile(r"\d\d").search


@dataclass(frozen=True, eq=False)
class Dates:
    values: Floats
    order: Order | None = None  # Set only if the format lets day and month change places.
    ambiguous: str | None = None  # A cell that reads either way, when no other cell settles it.


def is_date(cell: str) -> bool:
    if len(cell) > 50 or not _has_digits(cell):
        return False
    for old, new in _IN_PYTHON:
        cell = old.sub(new, cell)
    return _format(cell) is not None


def _format(cell: str) -> str | None:
    """The cell's strptime format, or None if it is not a date."""
    day, clock = cell, ""
    if time := _CLOCK.search(cell):
        day = cell[: time.start()]
        clock = f"{time['gap']}{'%I' if time['half'] else '%H'}{time['colon']}%M"
        if time["seconds"]:
            clock += f"{time['colon']}%S" + ("%.f" if len(time["seconds"]) > 3 else "")
        if time["half"]:
            clock += time["half"][:-2] + "%p"
        if time["zone"]:
            clock += f"{time['space']}%#z"
    for pattern, template in _DAYS:
        if found := pattern.fullmatch(day):
            return found.expand(template) + clock
    return None


def sample_cells(cells: pl.Series, count: int) -> list[str]:
    """About `count` of the filled cells, evenly spaced along the column."""
    filled = cells.drop_nulls()
    return filled.gather_every(max(1, len(filled) // count)).to_list()


def read_dates(cells: pl.Series, order: Order | None) -> Dates:
    """Seconds since 1970, in UTC where a zone is given. `order` settles ambiguous dates."""
    day_first, month_first = np.full((2, len(cells)), np.nan)
    rows = np.flatnonzero(cells.is_not_null().to_numpy())
    tried: set[str | None] = {None}
    example, rewritten = None, False
    while len(rows) and len(tried) <= _MOST_FORMATS:
        left = cells.gather(rows)
        formats = ((cell, _format(cell)) for cell in sample_cells(left, 200))
        cell, form = next((pair for pair in formats if pair[1] not in tried), ("", None))
        if form is None:
            if rewritten:
                break
            for old, new in _REWRITES:
                left = left.str.replace(old, new)
            cells, rewritten, tried = cells.clone().scatter(rows, left), True, {None}
            continue
        tried.add(form)
        day_first[rows] = _parsed(left, form.replace("<a>", "%d").replace("<b>", "%m"))
        if "<a>" in form:
            month_first[rows] = _parsed(left, form.replace("<a>", "%m").replace("<b>", "%d"))
            example = example or cell
        else:
            month_first[rows] = day_first[rows]
        rows = rows[np.isnan(day_first[rows]) & np.isnan(month_first[rows])]
    return _choose_order(day_first, month_first, cells, order) if example else Dates(day_first)


def _parsed(cells: pl.Series, form: str) -> Floats:
    moments = cells.str.to_datetime(form, strict=False, time_unit="us", cache=False)
    if "%y" in form:  # As in spreadsheets, two digits mean 1950 to 2049.
        moments = moments.dt.offset_by("-100y").zip_with(moments.dt.year() >= 2050, moments)
    values: Floats = moments.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6
    # %Y also takes two digits, as a year of the first century.
    values[values < -500 * 366 * DAY] = np.nan
    return values


def _choose_order(by_day: Floats, by_month: Floats, cells: pl.Series, order: Order | None) -> Dates:
    """The order that parses more cells, or else `order`, or else the more evenly spaced one."""
    ambiguous = None
    if margin := int(np.isnan(by_month).sum() - np.isnan(by_day).sum()):
        order = "day_first" if margin > 0 else "month_first"
    elif not len(differing := np.flatnonzero(np.abs(by_day - by_month) > 0)):
        return Dates(by_day)
    elif order is None:
        cell = cells[int(differing[0])]
        if re.match(r"\d+\.", cell):  # Nobody writes the month first with dots.
            return Dates(by_day)
        ambiguous = cell
        order = "month_first" if _unevenness(by_month) < _unevenness(by_day) else "day_first"
    return Dates(by_day if order == "day_first" else by_month, order, ambiguous)


def _unevenness(values: Floats) -> float:
    """The longest step over the shortest. It is small if day and month are in the right order."""
    steps = np.diff(np.unique(values[~np.isnan(values)] // DAY))
    return float(steps.max() / steps.min()) if len(steps) else 1.0


def read_times(cells: pl.Series) -> Floats:
    """Hours since midnight."""
    parts = cells.str.extract_groups(_TIME).struct.unnest()
    hour, minute, second = (
        pl.coalesce(names).cast(pl.Float64) for names in (["h"], ["m", "dm"], ["s", "ds"])
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    hours = parts.select(hour + minute / 60 + second.fill_null(0) / 3600)
    return hours.to_series().to_numpy(writable=True)


def dates_from_numbers(values: Floats) -> tuple[Floats, str, bool]:
    """The numbers as dates, what they were taken for, and whether that needs no confirming."""
    present = values[~np.isnan(values)]
    low, high = np.percentile(present, [5, 95]) if len(present) else (0, 0)
    for first, last, form, way in (
        (1500, 2300, "%Y", "years"),
        (150001, 230012, "%Y%m", "year and month"),
        (15000101, 23001231, "%Y%m%d", "year, month and day"),
    ):
        if first <= low and high <= last and (present % 1 == 0).all():
            digits = pl.Series(values).cast(pl.Int64, strict=False).cast(pl.String)
            # A year alone is as useful as a number, so it becomes a date only on request.
            return _parsed(digits + "0101"[len(form) - 2 :], "%Y%m%d"), way, form != "%Y"
    if high < 150_000:
        seconds, way = np.round((values - 25_569) * DAY), "a spreadsheet's day numbers"
    else:
        seconds, way = values / 1000 ** max(0, int(np.log10(high) - 8) // 3), "Unix times"
    # Unix times before 1979 are small enough to be ordinary numbers.
    likely = high < 150_000 or not (seconds < 3e8).any()
    return np.where(np.abs(seconds) < 2e11, seconds, np.nan), way, bool(likely)
