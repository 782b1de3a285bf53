"""Times whole processes, and prints the comparisons."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of anonymous memory, summed over its processes
    output: str


def timed(*command: object, statuses: tuple[int, ...] = (0,), **options) -> Run:
    peak, finished = 0.0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            with suppress(psutil.Error):
                family = psutil.Process(process.pid)
                memories = [one.memory_info() for one in (family, *family.children(recursive=True))]
                peak = max(peak, sum(memory.rss - memory.shared for memory in memories) / 1e6)

    started = time.perf_counter()
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(list(map(str, command)), text=True, **pipes, **options)
    threading.Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - started
    finished.set()
    if process.returncode not in statuses:
        raise SystemExit(f"{command} exited {process.returncode}:\n{errors[-2000:]}")
    return Run(seconds, peak, output)


def in_turn(sides: dict[str, Callable[[Path], float]], rounds: int) -> dict[str, float]:
    """Each side's median, taking turns, and each time in a new empty folder."""
    figures: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            with tempfile.TemporaryDirectory() as scratch:
                figures[name].append(side(Path(scratch)))
    return {name: median(values) for name, values in figures.items()}


def compare(label: str, figures: dict[str, float], unit: str = "s") -> None:
    """Print figures of which lower is better, with each peer's as a multiple of orbseek's."""
    ours = figures["orbseek"]
    peers = [
        f"{name} {value:.4g} {unit} ({value / ours:.2f}x)"
        for name, value in figures.items()
        if name != "orbseek"
    ]
    print(f"{label:34}orbseek {ours:.4g} {unit}", *peers, sep="; ", flush=True)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"The run is void: {complaint}")
