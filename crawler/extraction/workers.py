"""Extraction in other processes. A page that hangs or kills its worker costs that page alone."""

import asyncio
import gc
import os
import resource
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from typing import Any

import loky

from crawler.records import Download, NoPage, Page, Reading
from store.crawls import Outcome
from store.errors import CrawlError
from store.text import printable

PAGE_CPU_SECONDS = 10  # parsing is quadratic in how deeply tags nest
WEIGHTY_TIMES = 6  # as long for a PDF, or what may be a sitemap
WORKER_BYTES = 4 << 30  # a small PDF can unpack to any size

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Keep freed memory: otherwise glibc hands each page's tree back, and faults in the next.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def prepare(download: Download, reading: Reading) -> Page | NoPage:
    """Everything but the write: decode, extract, pack and compress."""
    from crawler.extraction.response import read  # Numba is for the workers alone

    try:
        return read(download, reading)
    except Exception as error:
        return NoPage(Outcome.FAILED, "unreadable", printable(str(error) or repr(error))[:200])


def _prepare_all(
    downloads: list[Download], reading: Reading, seconds: float
) -> list[Page | NoPage]:
    results = []
    for download in downloads:
        weighty = download.listing or download.seed or download.body.startswith(b"%PDF")
        # Its signal kills, even inside C code.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds * (WEIGHTY_TIMES if weighty else 1))
        results.append(prepare(download, reading))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return results


def _start_worker(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    gc.disable()  # importing Numba makes many objects and no garbage
    with suppress(ValueError, OSError):  # the limit may be lower already
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_BYTES, WORKER_BYTES))
    prepare(Download("http://localhost/", {}, b"<html>"), Reading())  # compile before any is timed
    gc.freeze()
    gc.enable()


def _pool(size: int) -> tuple[Any, "asyncio.Future[int]"]:
    """An executor whose workers are starting, and a future that is done when one is ready."""
    # Ctrl-C goes to the whole process group. Children inherit a blocked signal, which covers
    # their start-up; the tracker comes first because starting it unblocks the signal.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        pool = loky.ProcessPoolExecutor(
            size, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        return pool, asyncio.wrap_future(pool.submit(os.getpid))
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class Workers:
    def __init__(self, count: int, reading: Reading) -> None:
        self._reading = reading
        # One event loop cannot fetch enough to keep more than about eight busy.
        self.count = count or min(loky.cpu_count(), 8)
        self._pool, self._ready = _pool(self.count)
        self._healthy = asyncio.Event()
        self._healthy.set()
        self._recovery = asyncio.Lock()
        self._recovering = 0

    async def prepare(self, downloads: list[Download]) -> list[Page | NoPage]:
        await self._healthy.wait()
        pool = self._pool
        try:
            return await self._submit(downloads)
        except BrokenExecutor:
            pass
        # A death fails every batch under way. Try each page alone to find the one to blame.
        self._recovering += 1
        self._healthy.clear()
        async with self._recovery:
            if pool is self._pool:
                await self._replace_pool()
            results = [await self._alone(download) for download in downloads]
        self._recovering -= 1
        if not self._recovering:
            self._healthy.set()
        return results

    def close(self) -> None:
        self._ready.add_done_callback(lambda ready: ready.exception())
        self._pool.shutdown(kill_workers=True)

    async def _submit(self, downloads: list[Download]) -> list[Page | NoPage]:
        future = self._pool.submit(_prepare_all, downloads, self._reading, PAGE_CPU_SECONDS)
        results: list[Page | NoPage] = await asyncio.wrap_future(future)
        return results

    async def _alone(self, download: Download) -> Page | NoPage:
        try:
            return (await self._submit([download]))[0]
        except BrokenExecutor:
            await self._replace_pool()
            return NoPage(Outcome.FAILED, "unreadable", "it hung or crashed the parser")

    async def _replace_pool(self) -> None:
        self.close()
        self._pool, self._ready = _pool(self.count)
        try:
            await asyncio.shield(self._ready)
        except BrokenExecutor as error:
            raise CrawlError(
                "The processes that extract pages cannot start. If memory is short, lower "
                "`workers` in the config. The same command resumes the crawl."
            ) from error
