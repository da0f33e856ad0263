"""The units that a row under the header gives its columns."""

import re

from engine.tables.patterns import SIGN

_MEASURE = (
    r"(?:[GMkhdcmµμunp]?(?:m|g|s|l|t|w|wh|pa|hz|v|a|ah|j|n|nm|k|b|mol|bar|cal|ev|ω|ohm|sv|gy)"
    r"|min|mins|h|hrs?|hours?|d|days?|wk|weeks?|mo|months?|y|yrs?|years?|sec|ft|in|mi|lbs?|oz|ha"
    r"|gal|psi|atm|mmhg|rpm|pp[mb]|db|deg ?[cf]?|rad|mph|kph|hp|cc|iu|u|bpm|lux|pcs|°[cf]?|[℃℉㎡]"
    rf"|(?:wt|vol|mol|at)\.? ?%|% ?rh|[km]?{SIGN}"
    r"|[万亿萬億千百]?(?:元|吨|噸|人|个|個|件|次)|[千毫微]?[克米升秒瓦]|公[斤里顷]|厘米|[平立]方米"
    r"|分钟|分鐘|小时|小時|[天年月岁歲度分])(?:\^?-?[123]|⁻?[¹²³])?"
)
_is_unit = re.compile(rf"(?i)(?:1|{_MEASURE})(?:[/·* ]{_MEASURE})*").fullmatch
_BRACKETED = re.compile(r"[\[(（](.*)[\])）]")
_NO_UNIT = ("", "-", "–", "—", "/", "1")
_LONGEST = 12


def units_in(cells: list[str]) -> list[str]:
    """Each cell's unit, or an empty string. Where most of the row is units, so is a rare one."""
    inner = [(_BRACKETED.fullmatch(cell) or (None, cell))[1] or "" for cell in cells]
    units = ["" if each.strip() in _NO_UNIT else each.strip() for each in inner]
    known = [bool(_is_unit(unit)) for unit in units]
    trusted = 2 * sum(known) >= sum(map(bool, units))
    return [
        unit if is_known or (trusted and len(unit) <= _LONGEST) else ""
        for unit, is_known in zip(units, known, strict=True)
    ]
