"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")  # a quota and its period; the quota may be "max"


def cpu_count() -> int:
    """A container sees all of its host's cores, whatever share of them it is allowed."""
    cores = os.process_cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, CPU_LIMIT.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
