"""Dates as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from orbcore.dates import iso_date

DAY_FIRST, MONTH_FIRST = DATE_ORDERS = "dmy", "mdy"
MAX_DATE_LENGTH = 80

_NUMERIC = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?))?[.月日]?)?")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)  # of spreadsheets
# Missing parts come from these. A month alone stands for its first day.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 2, 1)


class DateError(ValueError):
    pass


@lru_cache(maxsize=4096)
def spelled_date(text: str, order: str) -> str:
    """As metadata keeps it. Without an `order`, one that could be read both ways is refused."""
    with suppress(OverflowError, OSError):
        if len(text) <= MAX_DATE_LENGTH and (date := _read(text, order)):
            return date
    raise DateError("is not understood; write it as 2024-12-31")


def order_shown(texts: Iterable[str]) -> str:
    """The order that some of these prove, as 25/12/2024 does, if none contradicts it."""
    pairs = [(int(one[1]), int(one[3])) for one in map(_NUMERIC.match, texts) if one]
    shown = {DAY_FIRST if a > b else MONTH_FIRST for a, b in pairs if min(a, b) <= 12 < max(a, b)}
    return shown.pop() if len(shown) == 1 else ""


def _read(text: str, order: str) -> str:
    if parts := _YEAR_FIRST.fullmatch(text):
        return iso_date("{}-{:0>2}-{:0>2}".format(*parts.groups("1")))
    if parts := _NUMERIC.match(text):
        order = order or order_shown([text])
        if not order and int(parts[1]) != int(parts[3]):
            raise DateError("may have its day or its month first; give --date-order dmy or mdy")
        day, month = (parts[1], parts[3]) if order == DAY_FIRST else (parts[3], parts[1])
        year = parts[4] if len(parts[4]) == 4 else datetime.strptime(parts[4], "%y").year
        return _in_words(f"{year}-{month}-{day}{text[parts.end() :]}") if int(month) <= 12 else ""
    if _NUMBER.fullmatch(text):
        return _counted(text)
    return (text[:4].isdigit() and iso_date(text)) or _in_words(text)


def _counted(text: str) -> str:
    """By its digits: a spreadsheet's days, 20241231, or Unix seconds or milliseconds."""
    match len(text.partition(".")[0]):
        case 5:
            return iso_date(str(_DAY_ZERO + timedelta(seconds=round(float(text) * 86400))))
        case 8:
            return iso_date(text[:8])
        case 9 | 10:
            return iso_date(str(datetime.fromtimestamp(float(text), UTC)))
        case 12 | 13:
            return iso_date(str(datetime.fromtimestamp(float(text) / 1000, UTC)))
    return ""


def _in_words(text: str) -> str:
    from dateutil.parser import parse

    def zone(_: str | None, offset: int | None) -> int:
        return offset or 0

    try:
        one, other = (parse(text, default=date, tzinfos=zone) for date in _DEFAULTS)
    except ValueError:
        return ""
    return iso_date(one.isoformat()) if one == other else ""  # else it lacks a year or a month
