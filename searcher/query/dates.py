"""The dates of `after:` and `before:`."""

import re
from contextlib import suppress
from datetime import date

from orbcore.errors import SettingsError
from orbcore.store.metadata import day_number

DATE = re.compile(r"([12]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", re.ASCII)


def first_day(period: str) -> int:
    """The first day of a year, a month or a day."""
    if parts := DATE.fullmatch(period):
        with suppress(ValueError):
            return day_number(date(*map(int, parts.groups("1"))))
    raise SettingsError(f"{period!r} is not a date. Write one as 2025, 2025-03 or 2025-03-31.")
