"""Lengths of time, as operators write and read them."""

import re
from datetime import UTC, datetime

from orbcore.errors import SettingsError

UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?) *(weeks?|days?|hours?|min(?:ute)?s?|sec(?:ond)?s?|[wdhms]) *"


def seconds(typed: str) -> float:
    """Such as `90s`, `1h30m` or `2 days`."""
    text = typed.strip().lower()
    total = sum(float(count) * UNITS[unit[0]] for count, unit in re.findall(_PART, text))
    if not total or re.sub(_PART, "", text):
        raise SettingsError(f"{typed!r} is not a length of time. Write it like 90s, 15m, 6h or 2d.")
    return total


def spoken(seconds: float) -> str:
    for unit in "day", "hour", "minute":
        if seconds >= 2 * UNITS[unit[0]]:
            return f"{seconds // UNITS[unit[0]]:.0f} {unit}s"
    return f"{max(seconds, 0):.0f} s"


def age(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
