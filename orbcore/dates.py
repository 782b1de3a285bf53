"""Dates as pages, feeds, headers and files write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime


def parse_date(text: str) -> datetime | None:
    """A date of ISO 8601, RFC 822 or RFC 850, in UTC unless it names a zone."""
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    text = text.strip().upper()
    readings = (
        (datetime.fromisoformat, re.sub(r"\s*(UTC|GMT)$", "", text)),
        (parsedate_to_datetime, text),
        (parsedate_to_datetime, f"{text} 00:00"),
    )
    for parse, spelling in readings:
        with suppress(ValueError, OverflowError):
            date = parse(spelling)
            return date.replace(tzinfo=date.tzinfo or UTC)
    return None


def iso_date(text: str) -> str:
    """The date as metadata keeps it, or "". It stays in its writer's zone, so that its first ten
    characters are the day that they meant; midnight is left out."""
    if not (date := parse_date(text)):
        return ""
    written = date.isoformat(timespec="seconds")
    return written[:10] if written[11:19] == "00:00:00" else written
