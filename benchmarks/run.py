"""`orbseek run` against mirroring with wget2 and indexing the mirror."""

import json
import re
import subprocess
import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.crawl import wget_pages
from benchmarks.measure import compare, in_turn, require, timed
from benchmarks.setup import ORBSEEK, Site, served
from benchmarks.sidebar import sidebar_site

QUIET_FOR = 4.0  # seconds


def main(options) -> None:
    for name in options.on or ["java", "cpp", "django", "linux", "rust", "sidebar"]:
        with sidebar_site() if name == "sidebar" else nullcontext(served([name])[0]) as site:
            race(site, options.rounds)


def race(site: Site, rounds: int) -> None:
    pages, memory = len(wget_pages(site)), []
    sides = {
        "orbseek": partial(ours, site, pages, memory),
        "wget2 + omindex": partial(omindex, site, pages),
        "wget2 + Pagefind": partial(pagefind, site, pages),
    }
    compare(f"{site.name}, {pages:,} pages", in_turn(sides, rounds))
    print(f"{'':34}orbseek's anonymous memory peaked at {max(memory):.0f} MB")


def ours(site: Site, pages: int, memory: list[float], scratch: Path) -> float:
    run = timed(ORBSEEK, "run", site.url, "--data", scratch, "--json")
    require(json.loads(run.output)["build"]["documents"] >= 0.99 * pages, "orbseek skipped pages")
    memory.append(run.megabytes)
    return run.seconds


def omindex(site: Site, pages: int, scratch: Path) -> float:
    seconds = mirror(site, pages, scratch / "site")
    only_html = "--mime-type=*:ignore", "--mime-type=html:text/html"
    return (
        seconds
        + timed(
            "omindex", "--db", scratch / "db", "--url", "/", *only_html, scratch / "site"
        ).seconds
    )


def pagefind(site: Site, pages: int, scratch: Path) -> float:
    seconds = mirror(site, pages, scratch / "site")
    run = timed(sys.executable, "-m", "pagefind", "--site", scratch / "site")
    indexed = int(re.search(r"Indexed (\d+) pages", run.output)[1])
    require(indexed >= 0.99 * pages, f"Pagefind indexed {indexed} of {pages} pages")
    return seconds + run.seconds


def mirror(site: Site, pages: int, folder: Path) -> float:
    """Seconds until wget2 had its last page: it sometimes hangs after that. With robots.txt, it
    would ask every port that a page links to for one."""
    started = time.time()
    command = [
        "wget2",
        "-q",
        "--no-robots",
        "-r",
        "-l",
        "0",
        "-np",
        "-nH",
        site.own_urls,
        "-P",
        folder,
        site.url,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as wget2:
        arrivals, earlier = [], None
        while wget2.poll() is None and len(arrivals) != earlier:
            try:
                wget2.wait(QUIET_FOR)
            except subprocess.TimeoutExpired:
                earlier, arrivals = len(arrivals), list(folder.rglob("*.html"))
        wget2.kill()
    arrivals = [path.stat().st_ctime for path in folder.rglob("*.html")]
    require(len(arrivals) >= 0.99 * pages, f"wget2 fetched {len(arrivals)} of {pages} pages")
    return max(arrivals) - started
