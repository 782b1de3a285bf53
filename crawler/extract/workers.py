"""Extraction in other processes. A page that hangs or kills its worker costs that page alone.

Workers are forked from `forkserver`, so Numba loads once for all. A library's pool would load it
in each worker, or run the caller's `__main__` again, and one worker's death would fail them all.
"""

import os
import socket
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from queue import Empty, SimpleQueue

from crawler.extract.forkserver import FINISHED
from crawler.records import UNREADABLE, Download, FetchFailure, Page, Reading
from orbcore.cores import cpu_count
from orbcore.errors import CrawlError
from orbcore.store.crawl_records import Outcome

PAGE_CPU_SECONDS = 10  # parsing is quadratic in how deeply tags nest
MAX_WORKERS = 8  # by default: one event loop cannot fetch enough to keep more busy

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "RUST_BACKTRACE": "0",
    # Keep freed memory: otherwise glibc hands each page's tree back, and faults in the next.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def environment() -> dict[str, str]:
    return os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}


class Workers:
    def __init__(self, count: int, reading: Reading) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", "crawler.extract.forkserver"],
                stdin=theirs.fileno(),
                env=environment(),
                start_new_session=True,  # Ctrl-C is for the caller, which may want the last pages
            )
        self.count: int = count or min(cpu_count(), MAX_WORKERS)
        self._reading = reading
        self._threads = ThreadPoolExecutor(self.count)  # each waits for a worker
        self._idle: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, downloads: list[Download]) -> Future[list[Page | FetchFailure]]:
        return self._threads.submit(self._read, downloads)

    def close(self) -> None:
        with self._control, suppress(OSError):
            self._control.send(FINISHED)
            self._control.shutdown(socket.SHUT_RDWR)  # a fork of the caller may have a copy
        self._server.terminate()  # it may still be loading
        self._server.wait()
        self._threads.shutdown(cancel_futures=True)

    def _read(self, downloads: list[Download]) -> list[Page | FetchFailure]:
        if (results := self._attempt(downloads)) is not None:
            return results
        # Try each page alone, to find the one to blame.
        failure = [FetchFailure(Outcome.FAILED, UNREADABLE, "it hung or crashed the parser")]
        return [(self._attempt([download], is_retry=True) or failure)[0] for download in downloads]

    def _attempt(
        self, downloads: list[Download], is_retry: bool = False
    ) -> list[Page | FetchFailure] | None:
        """None if the worker dies."""
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = self._start_worker()
        try:
            worker.send((downloads, self._reading, PAGE_CPU_SECONDS, is_retry))
            results: list[Page | FetchFailure] = worker.recv()
        except EOFError, OSError:
            return None
        self._idle.put(worker)
        return results

    def _start_worker(self) -> Connection:
        worker, theirs = Pipe()
        try:
            with theirs:
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            worker.recv()  # no page is blamed for a worker that never started
        except (EOFError, OSError) as error:
            raise CrawlError(
                "The processes that extract pages cannot start. If memory is short, lower "
                "`workers` in the config. The same command carries on."
            ) from error
        return worker
