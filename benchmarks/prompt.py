"""The time from a key to its hits on the screen, at the real prompt in a pseudo-terminal.

Queries are sampled from the site and typed at eight keys a second. A key is timed if it changes
the count, which is drawn together with the hits.
"""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.query import indexed
from benchmarks.setup import ORBSEEK
from orbseek.wording import counted
from searcher.request import SearchRequest
from tests.terminal import Terminal

QUERIES, KEY_SECONDS = 10, 0.125  # in a round; between keys
COLUMNS, LINES = 120, 36


def main(options) -> None:
    for name in options.on or ["java"]:
        with tempfile.TemporaryDirectory() as scratch:
            index, rows = indexed(name, Path(scratch, "data"))
            queries = sampled([row["text"] for row in rows], options.seed, QUERIES * options.rounds)
            measure(name, index, Path(scratch, "data"), queries)


def sampled(texts: list[str], seed: int, count: int) -> list[str]:
    """Two or three words that follow each other in a page."""
    chance, queries = random.Random(seed), []
    while len(queries) < count:
        words = [word for word in chance.choice(texts).lower().split() if word.isalpha()]
        if len(words) > 3:
            start = chance.randrange(len(words) - 3)
            queries.append(" ".join(words[start : start + chance.randint(2, 3)]))
    return queries


def measure(name: str, index, data: Path, queries: list[str]) -> None:
    texts = {query[:end] for query in queries for end in range(1, len(query) + 1)}
    totals = {text: index.answer(SearchRequest(text, partial=True)).total for text in texts}
    command, started = [ORBSEEK, "search", "--data", str(data)], time.perf_counter()
    seconds, cpu_seconds = [], []
    with Terminal(command, COLUMNS, LINES, XDG_STATE_HOME=str(data.parent)) as terminal:
        terminal.press("", " pages ")
        print(f"{name}: the prompt opens in {time.perf_counter() - started:.2f} s")
        process = psutil.Process(terminal.pid)
        while process.cpu_percent(1):  # the compiled scorer is loading
            pass
        for query in queries:
            before = None
            for end, key in enumerate(query, 1):
                following, total = time.perf_counter() + KEY_SECONDS, totals[query[:end]]
                if total and total != before:
                    cpu = cpu_time(terminal.pid)
                    seconds.append(terminal.press(key, f"  {counted(total, 'hit')} "))
                    cpu_seconds.append(cpu_time(terminal.pid) - cpu)
                else:
                    terminal.press(key)
                before = total
                while (left := following - time.perf_counter()) > 0:
                    terminal.read(left)
            terminal.press("\x15", " pages ")
    for clock, figures in ("wall", seconds), ("CPU", cpu_seconds):
        middle, high, highest = np.percentile(figures, [50, 95, 99]) * 1000
        print(
            f"{name}: {len(figures)} keys to their hits, {clock} time: "
            f"median {middle:.0f} ms, p95 {high:.0f} ms, p99 {highest:.0f} ms"
        )


def cpu_time(pid: int) -> float:
    """By the clock that clock_getcpuclockid gives on Linux; psutil's ticks are 10 ms apart."""
    return time.clock_gettime(~pid << 3 | 2)
