"""wrk against `orbseek serve`, ten hits with snippets a request, no query twice.

$RELEASE may name the `orbseek` command of another version. It gets its own crawl of the same site
and the same queries, in turn with this one. A last run has a new index published halfway through.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

import orbseek
from benchmarks.measure import compare, require, timed
from benchmarks.query import words
from benchmarks.setup import ORBSEEK, Site, served
from orbcore.store import generations
from orbcore.store.folder import DataFolder

SECONDS, CONNECTIONS = 15, 8
QUERIES, SAMPLED_PAGES = 100_000, 3000
SCRIPT = """
local paths, at = {}, 0
function init(args) for line in io.lines(args[1]) do paths[#paths + 1] = line end end
function request() at = at % #paths + 1; return wrk.format("GET", paths[at]) end
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(summary.requests, summary.duration, errors, latency:percentile(50), latency:percentile(99))
end
"""


class Load(NamedTuple):
    rate: float  # searches a second
    median: float  # these three are milliseconds
    p99: float
    cpu: float


def main(options) -> None:
    seeds = [url for site in served(options.on or ["java"]) for url in seeds_of(site)]
    commands = {"orbseek": ORBSEEK, "release": os.environ.get("RELEASE")}
    with tempfile.TemporaryDirectory() as scratch:
        sides = {name: (one, Path(scratch, name)) for name, one in commands.items() if one}
        for command, data in sides.values():
            timed(command, "run", *seeds, "--data", data)
        measure(sides, options.rounds, options.seed)


def seeds_of(site: Site) -> list[str]:
    if site.name != "handbook":
        return [site.url]
    return [site.url.replace("en-US", folder.name) for folder in sorted(site.folder.glob("*-*"))]


def measure(
    sides: dict[str, tuple[object, Path]], rounds: int = 1, seed: int = 0, seconds: int = SECONDS
) -> None:
    """Each side is a command and its data folder."""
    chance, folder = random.Random(seed), DataFolder(sides["orbseek"][1])
    with orbseek.open(folder.path) as index:
        pages = index.snapshot().pages
        chosen = chance.sample(range(len(pages)), min(SAMPLED_PAGES, len(pages)))
        rows = [{"text": index.text(pages.id(page))} for page in chosen]
    loads = {name: [] for name in sides}
    for _ in range(rounds):
        queries = [*dict.fromkeys(" ".join(words(rows, chance)) for _ in range(QUERIES))]
        for name, side in sides.items():
            with serving(*side) as server:
                loads[name].append(load(*server, queries, seconds))
    for name, own in loads.items():
        show(name, Load(*map(median, zip(*own, strict=True))))
    times = {name: 1e3 / median(one.rate for one in own) for name, own in loads.items()}
    compare("from one answer to the next", times, "ms")
    show("orbseek, across a publish", across_publish(folder, queries, seconds))


def across_publish(folder: DataFolder, queries: list[str], seconds: int) -> Load:
    """The next index is built beforehand: a build beside the server would take half its cores."""
    old = generations.live_name(folder)
    timed(ORBSEEK, "build", "--force", "--data", folder.path)
    new = generations.live_name(folder)
    generations.switch(folder, old, new)
    with serving(ORBSEEK, folder.path) as (url, workers):
        figures = load(url, workers, queries, seconds, lambda: generations.switch(folder, new))
        with urlopen(f"{url}metrics") as metrics:
            followed = f"orbseek_index_generation {int(new)}." in metrics.read().decode()
    require(followed, "the server did not follow the publish")
    return figures


def load(
    url: str,
    workers: list[psutil.Process],
    queries: list[str],
    seconds: int,
    halfway: Callable[[], object] = lambda: None,
) -> Load:
    paths = [f"/api/search?{urlencode({'q': query})}" for query in queries]
    hits = [hit for path in paths[-20:] for hit in json.load(urlopen(url + path[1:]))["hits"]]
    require(sum(bool(hit["snippet"]) for hit in hits) > 150, "too few hits have snippets")
    with tempfile.TemporaryDirectory() as scratch:
        script, listed = Path(scratch, "wrk.lua"), Path(scratch, "paths")
        script.write_text(SCRIPT)
        listed.write_text("\n".join(paths))
        options = "-t1", "-T60", f"-c{CONNECTIONS}", f"-d{seconds}", "--script", script
        before = sum(sum(worker.cpu_times()[:2]) for worker in workers)
        with subprocess.Popen(["wrk", url, *options, "--", listed], stdout=subprocess.PIPE) as wrk:
            time.sleep(seconds / 2)
            halfway()
            figures = wrk.communicate()[0].splitlines()[-1].split()
    spent = sum(sum(worker.cpu_times()[:2]) for worker in workers) - before
    requests, micros, errors, middle, p99 = map(float, figures)
    require(not errors, f"{errors:.0f} requests failed")
    require(requests < len(queries), "some queries were asked twice")
    return Load(requests / micros * 1e6, middle / 1e3, p99 / 1e3, spent / requests * 1e3)


def show(label: str, figures: Load) -> None:
    print(
        f"{label}: {figures.rate:,.0f} searches a second on {CONNECTIONS} connections; median "
        f"{figures.median:.1f} ms, p99 {figures.p99:.1f} ms; {figures.cpu:.2f} ms of CPU each",
        flush=True,
    )


@contextmanager
def serving(command: object, data: Path) -> Iterator[tuple[str, list[psutil.Process]]]:
    arguments = [command, "serve", "--data", data, "--port", "0", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"], psutil.Process(server.pid).children()
        finally:
            server.terminate()
