"""A clock that cannot be set, for intervals and ages."""

import time
from pathlib import Path


def uptime() -> float:
    """Monotonic seconds. Linux also counts the time that the machine was suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def boot_id() -> str:
    """Two uptimes can be compared while this is the same. It is empty where it is unknown."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""
