"""A crawl that is killed, repeated, spread over many slow hosts, or given a huge frontier."""

import asyncio
import json
import random
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import psutil
from aiohttp import web

from benchmarks.measure import require, timed
from benchmarks.setup import ORBSEEK, SITES_DIR, served
from crawler.records import digest
from orbcore.errors import DataError
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore

KILLS = 20
HOSTS, PAGES, DELAY, LATENCY = 200, 20, 1.0, 0.7
LINKS = 10_000  # on each page that fills the frontier


def main(options) -> None:
    parts = {"kills": kills, "recrawl": recrawl, "hosts": slow_hosts, "frontier": frontier}
    for name in [name for name in options.on or () if name in parts] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), random.Random(options.seed))


def contents(data: Path) -> tuple[list[bytes], list[tuple[bytes, bytes]]]:
    with PageStore(DataFolder(data)) as store:
        return [*map(digest, store.packed_documents())], [*store.redirects()]


def stored(data: Path) -> int:
    with suppress(DataError), PageStore(DataFolder(data)) as store:
        return store.count("documents")
    return 0


def kills(scratch: Path, chance: random.Random) -> None:
    """Each kill comes a random moment after a random share of the pages is stored."""
    url, data = served(["java"])[0].url, scratch / "killed"
    total = json.loads(timed(ORBSEEK, "crawl", url, "--data", scratch / "whole", "--json").output)
    command = [ORBSEEK, "crawl", url, "--data", data]
    for share in sorted(chance.uniform(0, 0.7) for _ in range(KILLS)):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as crawl:
            while stored(data) < share * total["stored"] and crawl.poll() is None:
                time.sleep(0.05)
            time.sleep(chance.uniform(0, 0.8))
            crawl.kill()
        require(crawl.returncode == -9, "a crawl ended before it was killed")
    left = json.loads(timed(*command, "--json").output)["stored"]
    whole, killed = contents(scratch / "whole"), contents(scratch / "killed")
    require(whole == killed, "the killed crawl's pages differ from the unbroken one's")
    print(f"{KILLS} kills, then {left:,} pages more: the same {len(whole[0]):,} documents")


def recrawl(scratch: Path, _: random.Random) -> None:
    url, log = served(["java"])[0].url, SITES_DIR / "access.log"
    first = timed(ORBSEEK, "crawl", url, "--data", scratch)
    with log.open() as requests:
        requests.seek(0, 2)
        again = timed(ORBSEEK, "crawl", "--data", scratch, "--json")
        statuses = [line.split()[8] for line in requests if "orbseek" in line]
    report = json.loads(again.output)
    print(
        f"java, unchanged: {again.seconds:.1f} s against {first.seconds:.1f} s; "
        f"{statuses.count('304'):,} answers of 304 and {statuses.count('200')} of 200; "
        f"{report['parsed']} pages parsed"
    )


@contextmanager
def hosts(count: int, answer: Callable[..., Awaitable[web.Response]]) -> Iterator[list[str]]:
    """So many loopback origins, served from one thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def start() -> web.ServerRunner:
        runner = web.ServerRunner(web.Server(answer, access_log=None))
        await runner.setup()
        for _ in range(count):
            await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield [f"http://127.0.0.1:{port}/" for _, port in runner.addresses]
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


def slow_hosts(scratch: Path, _: random.Random) -> None:
    arrivals: defaultdict[str, list[float]] = defaultdict(list)
    links = "".join(f"<a href=/{n}>{n}</a>" for n in range(1, PAGES))

    async def answer(request: web.BaseRequest) -> web.Response:
        arrivals[request.host].append(time.monotonic())
        await asyncio.sleep(LATENCY)
        if request.path == "/robots.txt":
            return web.Response(text=f"User-agent: *\nCrawl-delay: {DELAY}")
        return web.Response(text=f"<title>{request.path}</title>{links}", content_type="text/html")

    with hosts(HOSTS, answer) as urls:
        run = timed(ORBSEEK, "crawl", *urls, "--data", scratch, "--json")
    require(json.loads(run.output)["stored"] == HOSTS * PAGES, "some pages were not stored")
    gaps = [after - before for times in arrivals.values() for before, after in pairwise(times)]
    span = max(map(max, arrivals.values())) - min(map(min, arrivals.values()))
    least = len(gaps) / HOSTS * DELAY
    print(
        f"{HOSTS} hosts that answer in {LATENCY} s and ask for {DELAY:g} s: {least / span:.0%} of "
        f"the allowed rate ({(least + LATENCY) / run.seconds:.0%} with start-up); the shortest gap "
        f"was {min(gaps):.3f} s, and {sum(gap < DELAY for gap in gaps)} broke the delay"
    )


def frontier(scratch: Path, _: random.Random) -> None:
    async def answer(request: web.BaseRequest) -> web.Response:
        links = "".join(f"<a href={request.path}p{n}></a>" for n in range(LINKS))
        return web.Response(text=f"<title>{request.path}</title>{links}", content_type="text/html")

    with hosts(1, answer) as urls:
        for size in (100_000, 1_000_000):
            options = ["--data", scratch / str(size), "--max-pages", str(size // LINKS), "--json"]
            peak, quiet = 0, {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with psutil.Popen([ORBSEEK, "crawl", *urls, *options], **quiet) as crawl:
                while crawl.poll() is None:
                    with suppress(psutil.Error):
                        memories = [one.memory_info() for one in (crawl, *crawl.children())]
                        peak = max(peak, sum(memory.rss - memory.shared for memory in memories))
                    time.sleep(0.05)
                queued = json.loads(crawl.stdout.read())["seeds"][0]["queued"]
            print(f"{queued:,} URLs queued: {peak / 1e6:.0f} MB of anonymous memory at the peak")
