"""How soon a first crawl can be searched, and what its interim builds cost.

A real site is served with 50 ms of latency. Loopback is crawled with no delay, so its robots.txt
asks for the default delay of remote hosts."""

import json
import mimetypes
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measure import require, timed
from benchmarks.setup import ORBSEEK, served
from crawler.settings import CrawlSettings
from orbcore.store.folder import DataFolder
from tests.web import Hit, Reply, Site, robots

LATENCY = 0.05
CRAWL_SECONDS = 60

scratch_folder = partial(tempfile.TemporaryDirectory, ignore_cleanup_errors=True)


def slowed(folder: Path) -> Site:
    def file(hit: Hit) -> Reply:
        name = hit.path.partition("?")[0].lstrip("/")
        path = folder / name / "index.html" if (folder / name).is_dir() else folder / name
        if not path.is_file():
            return Reply(status=404, delay=LATENCY)
        return Reply(path.read_bytes(), type=mimetypes.guess_type(path)[0], delay=LATENCY)

    pace = robots(f"User-agent: *\nCrawl-delay: {CrawlSettings().delay}")
    pace.delay = LATENCY
    return Site({"/robots.txt": pace, "*": file})


def first_hit(url: str, query: str, environment: dict[str, str]) -> tuple[float, int]:
    """Seconds from the start of `run` to the end of a `search` with hits, and how many it had."""
    with scratch_folder() as scratch:
        folder, started = DataFolder(f"{scratch}/data"), time.perf_counter()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        command = [ORBSEEK, "run", url, "--data", folder.path]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, **quiet) as run:
            total = 0
            while not total:
                require(run.poll() is None, "the run ended with no hit")
                time.sleep(0.02)
                if folder.live.exists():
                    words = "search", query, "--json", "--data", folder.path
                    answer = timed(ORBSEEK, *words, statuses=(0, 1), env=environment)
                    total = json.loads(answer.output)["total"]
            seconds = time.perf_counter() - started
            for process in psutil.Process(run.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()  # a compiler would go on, and slow the next round
            run.terminate()
    return seconds, total


def main(options) -> None:
    for site in served(options.on or ["python", "java"]):
        with slowed(site.folder) as server:
            url, query = server.url(f"/{site.start}"), site.name
            with scratch_folder() as scratch:
                words = "run", url, "--max-seconds", CRAWL_SECONDS, "--json"
                timed(ORBSEEK, "run", url, "--max-pages", 20, "--data", f"{scratch}/warm")
                report = json.loads(timed(ORBSEEK, *words, "--data", f"{scratch}/data").output)
            crawl, spent = report["crawl"], report["interim_seconds"]
            print(
                f"{site.name}: {crawl['stored']} pages in {crawl['seconds']:.0f} s, with "
                f"{report['interim_builds']} interim builds in {spent / crawl['seconds']:.1%} of it"
            )
            for label in "first hit", "first hit with nothing compiled":
                runs = []
                for _ in range(options.rounds):
                    with scratch_folder() as empty:
                        cache = {"NUMBA_CACHE_DIR": empty} if "nothing" in label else {}
                        runs.append(first_hit(url, query, os.environ | cache))
                seconds, hits = map(median, zip(*runs, strict=True))
                print(f"{site.name}: {label} after {seconds:.1f} s, of {hits:.0f}", flush=True)
