"""wrk against `orbseek serve`, ten hits with snippets a request, while a new index is published."""

import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

import orbseek
from benchmarks.measure import require, timed
from benchmarks.query import words
from benchmarks.setup import ORBSEEK, SITES, Site, served
from orbcore.store import generations
from orbcore.store.folder import DataFolder

SECONDS, CONNECTIONS = 30, 16
QUERIES, SAMPLED_PAGES = 50_000, 3000
SCRIPT = """
local paths, at = {}, 0
function init(args) for line in io.lines(args[1]) do paths[#paths + 1] = line end end
function request() at = at % #paths + 1; return wrk.format("GET", paths[at]) end
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(summary.requests, summary.duration, errors,
        latency:percentile(50), latency:percentile(99), latency.max)
end
"""


def main(options) -> None:
    seeds = [url for site in served(options.on or list(SITES)) for url in seeds_of(site)]
    with tempfile.TemporaryDirectory() as data:
        timed(ORBSEEK, "run", *seeds, "--data", data)
        measure(DataFolder(data), options.rounds, options.seed)


def seeds_of(site: Site) -> list[str]:
    if site.name != "handbook":
        return [site.url]
    return [site.url.replace("en-US", folder.name) for folder in sorted(site.folder.glob("*-*"))]


def measure(folder: DataFolder, rounds: int = 1, seed: int = 0, seconds: int = SECONDS) -> None:
    chance = random.Random(seed)
    with orbseek.open(folder.path) as index, tempfile.TemporaryDirectory() as scratch:
        pages = index.snapshot().pages
        chosen = chance.sample(range(len(pages)), min(SAMPLED_PAGES, len(pages)))
        rows = [{"text": index.text(pages.id(page))} for page in chosen]
        script, paths = Path(scratch, "wrk.lua"), Path(scratch, "paths")
        script.write_text(SCRIPT)
        for _ in range(rounds):
            queries = [" ".join(words(rows, chance)) for _ in range(QUERIES)]
            paths.write_text("".join(f"/api/search?{urlencode({'q': q})}\n" for q in queries))
            search = search_seconds(index, queries[-2000:])
            print(
                f"{len(pages):,} pages: a search with snippets takes {search * 1e3:.2f} ms of CPU"
            )
            load(folder, ["--script", script, "--", paths], seconds)


def search_seconds(index: orbseek.Index, queries: list[str]) -> float:
    index.search("missspelt").as_json()
    started = time.process_time()
    found = sum(bool(index.search(query).as_json()["hits"]) for query in queries)
    require(found >= 0.95 * len(queries), "too few queries have hits")
    return (time.process_time() - started) / len(queries)


def load(folder: DataFolder, script: list[object], seconds: int) -> None:
    """The next index is built beforehand: a build beside the server would take half its cores."""
    old = generations.live_name(folder)
    timed(ORBSEEK, "build", "--force", "--data", folder.path)
    new = generations.live_name(folder)
    generations.switch(folder, old, new)
    with serving(folder) as (url, workers):
        wrk = ["wrk", url, "-t1", "-T60", f"-c{CONNECTIONS}", f"-d{seconds}", *map(str, script)]
        before = [sum(worker.cpu_times()[:2]) for worker in workers]
        with subprocess.Popen(wrk, stdout=subprocess.PIPE, text=True) as running:
            time.sleep(seconds / 2)
            generations.switch(folder, new)
            figures = running.communicate()[0].splitlines()[-1].split()
        spent = sum(sum(worker.cpu_times()[:2]) for worker in workers) - sum(before)
        with urlopen(f"{url}metrics") as metrics:
            followed = f"orbseek_index_generation {int(new)}." in metrics.read().decode()
    require(followed, "the server did not follow the publish")
    requests, micros, errors, median, p99, worst = map(float, figures)
    print(
        f"{requests / micros * 1e6:,.0f} searches a second for {seconds} s on {CONNECTIONS} "
        f"connections; median {median / 1e3:.1f} ms, p99 {p99 / 1e3:.1f} ms, worst "
        f"{worst / 1e3:.0f} ms; {errors:.0f} errors; {spent / requests * 1e3:.2f} ms of CPU each",
        flush=True,
    )


@contextmanager
def serving(folder: DataFolder) -> Iterator[tuple[str, list[psutil.Process]]]:
    command = [ORBSEEK, "serve", "--data", folder.path, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"], psutil.Process(server.pid).children()
        finally:
            server.terminate()
