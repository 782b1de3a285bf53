"""Crawls on a Dask scheduler and workers, each a process of its own on loopback."""

import asyncio
import gc
import multiprocessing
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import psutil
import uvloop

import orbseek
from benchmarks.measure import require
from benchmarks.setup import served
from tests.dask_cluster import Dask, documents

HOSTS, PAGES = 200, 7
LATENCY, DELAY = 0.5, 0.25  # seconds that a host takes to answer, and asks for between requests
CONNECTIONS = 10  # of each worker


def main(options) -> None:
    slow_hosts()
    for site in served(options.on or ["java"]):
        real_site(site)


def slow_hosts() -> None:
    seconds = {}
    for workers in 4, 1:
        with Dask(workers) as dask, tempfile.TemporaryDirectory() as scratch, SlowHosts() as hosts:
            (config := Path(scratch, "orbseek.toml")).write_text(
                f"[crawl]\nconnections = {CONNECTIONS}"
            )
            print(f"{HOSTS} slow hosts, {workers} worker(s):", end=" ")
            stored, seconds[workers] = crawl(dask, hosts.urls, Path(scratch, "data"), config)
        gap = min(b - a for times in hosts.arrivals.values() for a, b in pairwise(times))
        print(f"  at most {hosts.busiest} requests at once; the shortest gap was {gap:.3f} s")
        require(stored == HOSTS * PAGES, f"{stored} pages were stored")
        require(hosts.busiest <= workers * CONNECTIONS, "the workers' connections were not capped")
        require(gap >= DELAY, f"a host's delay of {DELAY} s was broken")
    print(f"Four workers are {seconds[1] / seconds[4]:.2f} times as fast as one.", flush=True)


def real_site(site) -> None:
    with Dask(2) as dask, tempfile.TemporaryDirectory() as scratch:
        far, near = Path(scratch, "far"), Path(scratch, "near")
        print(f"{site.name}, 2 workers:", end=" ")
        crawl(dask, [site.url], far)
        orbseek.crawl(site.url, near)
        require(documents(far) == documents(near), "the cluster stored other pages")


def crawl(dask: Dask, urls: list[str], data: Path, config: Path | None = None) -> tuple[int, float]:
    """A few cores cannot saturate the coordinator, so its ceiling is taken from its CPU time."""
    processes = {"coordinator": psutil.Process(), "scheduler": psutil.Process(dask.scheduler.pid)}
    before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
    started = time.perf_counter()
    stored = orbseek.crawl(urls, data, config=config, cluster=dask.address).stored
    seconds = time.perf_counter() - started
    ceilings = [
        f"{name} {stored / (sum(process.cpu_times()[:2]) - before[name]):,.0f}"
        for name, process in processes.items()
    ]
    print(f"{stored:,} pages in {seconds:.1f} s; pages a CPU second:", ", ".join(ceilings))
    return stored, seconds


class SlowHosts:
    """Each port is a host. They have a process of their own, or the coordinator's pauses would
    shift the times that they note."""

    def __init__(self) -> None:
        self.arrivals: dict[int, list[float]] = defaultdict(list)
        self.busy = self.busiest = 0

    def __enter__(self) -> SlowHosts:
        self._pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        context.Process(target=lambda: uvloop.run(self._serve(theirs)), daemon=True).start()
        self.urls = self._pipe.recv()
        return self

    def __exit__(self, *exception: object) -> None:
        self._pipe.send("stop")
        self.arrivals, self.busiest = self._pipe.recv()

    async def _serve(self, pipe) -> None:
        gc.disable()
        servers = [await asyncio.start_server(self._answer, "127.0.0.1", 0) for _ in range(HOSTS)]
        pipe.send([f"http://127.0.0.1:{one.sockets[0].getsockname()[1]}/" for one in servers])
        await asyncio.to_thread(pipe.recv)
        pipe.send((self.arrivals, self.busiest))

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
        port = writer.get_extra_info("sockname")[1]
        self.arrivals[port].append(time.monotonic())
        self.busy += 1
        self.busiest = max(self.busiest, self.busy)
        await asyncio.sleep(LATENCY)
        self.busy -= 1
        links = "".join(f'<a href="/{page}">Page {page}</a> ' for page in range(1, PAGES))
        status, body = {
            "/robots.txt": (200, f"User-agent: *\nCrawl-delay: {DELAY}"),
            "/sitemap.xml": (404, ""),
        }.get(path, (200, f"<title>{port}{path}</title><p>{links}"))
        writer.write(
            f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n"
            f"Connection: close\r\n\r\n{body}".encode()
        )
        writer.close()
